//! `xptally compare`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use super::audit;
use super::common::output::{Output, write_private};
use super::common::setup::set_up;
use crate::context::audit::compare::Comparison;
use crate::context::audit::redact::Redaction;
use crate::model::calendar::{Window, parse_moment};
use crate::os;
use crate::transcript::json;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// The run with the change: a transcript or a session's id
    a: PathBuf,
    /// The run without it
    b: PathBuf,
    /// Only A from this time on: 2026-11-03T10:00:00Z, or local without the Z
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    a_from: Option<i64>,
    /// Only A before this time
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    a_to: Option<i64>,
    /// Only B from this time on
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    b_from: Option<i64>,
    /// Only B before this time
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    b_to: Option<i64>,
    /// Add a row that counts this literal text; can be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    count: Vec<String>,
    /// The runs are not comparable if this text occurs in B; can be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    absent_in_b: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Keep each side's usage, tool mix and hash in this folder, and no transcript
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    set_up(out)?;
    let texts = [&args.count[..], &args.absent_in_b].concat();
    let read = |name, from, to| audit::read(name, true, Window { from, to }, texts.clone());
    let mut a = read(&args.a, args.a_from, args.a_to)?;
    let mut b = read(&args.b, args.b_from, args.b_to)?;
    let comparison = Comparison::new(&a, &b, &args.absent_in_b);
    if let Some(dir) = &args.out {
        let paths = ["a.json", "b.json", "comparison.json"].map(|name| dir.join(name));
        paths.iter().try_for_each(|path| {
            audit::refuse_source(path, &a).and(audit::refuse_source(path, &b))
        })?;
        let mut redaction = Redaction::default();
        redaction.apply(&mut a);
        redaction.apply(&mut b);
        let absent_in_b: Vec<String> = args
            .absent_in_b
            .iter()
            .map(|text| redaction.text(text))
            .collect();
        os::create_private_dir(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        for (path, content) in paths.iter().zip([
            json::write::pretty(&a)?,
            json::write::pretty(&b)?,
            json::write::pretty(&Comparison::new(&a, &b, &absent_in_b))?,
        ]) {
            write_private(path, &content)?;
        }
    }
    if args.json {
        out.json(&comparison)
    } else {
        out.show(view::compare::document(&comparison))
    }
}
