//! `xptally audit`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::common::failure::{WrongCall, wrong_call};
use super::common::output::{Output, write_private};
use super::common::setup::set_up;
use crate::claude::folders;
use crate::config::Config;
use crate::config::home::Home;
use crate::context::audit::redact::Redaction;
use crate::context::audit::{Audit, AuditRequest};
use crate::model::calendar::{Window, parse_moment};
use crate::os;
use crate::transcript::files;
use crate::transcript::json;
use crate::view::{self, Style};

#[derive(clap::Args)]
pub struct Args {
    /// A transcript, or a session's id or the start of it
    file: PathBuf,
    /// Add the files of the session's subagents
    #[arg(long)]
    subagents: bool,
    /// Also count this literal text; can be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    count: Vec<String>,
    /// Only from this time on: 2026-11-03T10:00:00Z, or local without the Z
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    from: Option<i64>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    to: Option<i64>,
    /// Leave only aggregates, hashes and the rules: no path, id, excerpt or private name
    #[arg(long)]
    redact: bool,
    /// Show only the names that compactions dropped
    #[arg(long, conflicts_with_all = ["redact", "json", "count"])]
    dropped: bool,
    /// Print JSON, which lists everything
    #[arg(long)]
    json: bool,
    /// Write to this file, with mode 600
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    set_up(out)?;
    let mut audit = read(
        &args.file,
        args.subagents,
        Window {
            from: args.from,
            to: args.to,
        },
        args.count,
    )?;
    if let Some(path) = &args.out {
        refuse_source(path, &audit)?;
    }
    if args.redact {
        Redaction::default().apply(&mut audit);
    }
    let style = Style {
        colour: out.style.colour && args.out.is_none(),
        ..out.style
    };
    let report = if args.json {
        json::write::pretty(&audit)?
    } else if args.dropped {
        view::terminal::render(view::audit::only_dropped_names(&audit), style, None)
    } else {
        view::audit::render(&audit, style)
    };
    args.out
        .map_or_else(|| out.write(&report), |path| write_private(&path, &report))
}

/// Audits a transcript that is named by its path or its session.
pub fn read(name: &Path, subagents: bool, window: Window, texts: Vec<String>) -> Result<Audit> {
    ensure!(
        !window.is_backwards(),
        WrongCall("the window ends before it begins".into())
    );
    let mut path = name.to_owned();
    if !name.is_file() && name.components().count() == 1 && name.extension().is_none() {
        let id = name.to_string_lossy();
        let roots = folders::existing_roots(&Config::load(&Home::from_env()?.config)?);
        path = match &files::sessions_beginning(&roots, &id)[..] {
            [one] => one.clone(),
            [] if name.exists() => path,
            [] => bail!(WrongCall(format!(
                "there is no file `{id}`, and no transcript of a session with that id"
            ))),
            many => bail!(WrongCall(format!(
                "{} sessions begin with `{id}`",
                many.len()
            ))),
        };
    }
    Audit::new(&AuditRequest {
        path,
        subagents,
        window,
        texts,
    })
    .map_err(wrong_call)
}

/// Transcripts are only ever read.
pub fn refuse_source(out: &Path, audit: &Audit) -> Result<()> {
    let is_source = audit
        .sources()
        .flat_map(|source| &source.path)
        .any(|source| os::is_same_file(out, Path::new(source)));
    ensure!(
        !is_source,
        WrongCall(format!(
            "--out would overwrite the transcript {}",
            out.display()
        ))
    );
    Ok(())
}
