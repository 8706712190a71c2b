//! `xptally report`.

use std::path::Path;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;

use super::backfill_first::BackfillFirst;
use super::failure::WrongCall;
use super::output::Output;
use super::setup::set_up;
use crate::calendar::{self, Calendar, Day, parse_day, parse_zone};
use crate::os;
use crate::price::Prices;
use crate::report::{By, Query, Report};
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Add a row for each of these
    #[arg(long, value_name = "KEY")]
    by: Option<By>,
    /// The first day: 2026-11-03, today, yesterday, 7d (the last 7 days) or 4w
    #[arg(long, value_name = "DAY", value_parser = parse_day)]
    since: Option<Day>,
    /// The last day, in the same forms
    #[arg(long, value_name = "DAY", value_parser = parse_day)]
    until: Option<Day>,
    /// Only this session: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this project: its path, its last folders, or any part of the path
    #[arg(long, value_name = "PATH")]
    project: Option<String>,
    /// Where days begin: UTC, Europe/Berlin, +05:30 [default: local]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, allow_hyphen_values = true)]
    timezone: Option<TimeZone>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(args.timezone, calendar::now());
    let window = calendar.window(args.since, args.until);
    ensure!(
        !window.is_backwards(),
        WrongCall("--since is after --until".into())
    );
    let query = Query {
        window,
        session: args.session,
        project: args.project.map(absolute_if_dotted),
    };
    let report = args.sync.read(&home, &config, |ledger| {
        Report::new(
            ledger,
            &query,
            args.by,
            &calendar,
            Prices::new(&config.prices),
        )
    })?;
    match (args.json, args.csv) {
        (true, _) => out.json(&report),
        (_, true) => out.write(view::csv::render(&report)?),
        _ => out.write(view::report::render(&report, out.paint)),
    }
}

/// `.` and `../app` name folders here; the ledger knows projects by their full paths.
fn absolute_if_dotted(project: String) -> String {
    let path =
        Some(Path::new(&project)).filter(|path| path.starts_with(".") || path.starts_with(".."));
    path.and_then(|path| os::canonicalize(path).ok())
        .map_or(project, |path| path.to_string_lossy().into_owned())
}
