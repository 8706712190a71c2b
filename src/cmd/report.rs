//! `xptally report`.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use jiff::tz::TimeZone;

use super::common::backfill_first::BackfillFirst;
use super::common::failure::WrongCall;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::calendar::{self, Calendar, When, parse_when, parse_zone};
use crate::os;
use crate::price::Prices;
use crate::report::{By, Keys, Layout, Query, Report, Sort, Subject};
use crate::view;

/// For a slash command, which cannot ask the terminal.
const USUAL_SCREEN_HEIGHT: usize = 30;
/// A table's heading and sums, the totals under it, and the prompt.
const LINES_AROUND_THE_ROWS: usize = 10;
const FEWEST_LINES_FOR_ROWS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The time to cover, such as today, week, month or 2026-11; any form of --since
    #[arg(value_parser = parse_when, conflicts_with_all = ["since", "until"])]
    when: Option<When>,
    /// Add a row for each of these; two keys go as in day,model
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    by: Vec<By>,
    /// From when: 2026-11-03, 2026-11, 2026, 14:30, today, yesterday, week, month, 5h, 7d or 4w
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<When>,
    /// Up to when, in the same forms; a day or a month is included
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    until: Option<When>,
    /// Only this session: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this project, with its subfolders and worktrees: its path, its last folders, or any part of the path
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    project: Option<String>,
    /// Only this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only the models that have this in their name
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only this type of subagent, or `main`
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// Only the sessions that have these words in their id, dates, folders, branches or title
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// The order of the rows [default: times in order, anything else largest first]
    #[arg(long, value_name = "ORDER")]
    sort: Option<Sort>,
    /// Show this many rows and sum the rest; 0 shows all [default: a screenful on a terminal]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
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

impl Args {
    fn layout(&self, is_screen: bool) -> Result<Option<Layout>, WrongCall> {
        let Some(keys) = Keys::new(&self.by).map_err(WrongCall)? else {
            if self.sort.is_some() || self.top.is_some() {
                return Err(WrongCall("--sort and --top need rows; add --by KEY".into()));
            }
            return Ok(None);
        };
        if self.model.is_some() && matches!(keys.subject(), Subject::Tools | Subject::Reminders) {
            return Err(WrongCall(format!(
                "--model does not go with `--by {keys}`: tool calls and reminders have no model"
            )));
        }
        let top = match self.top {
            Some(0) => None,
            None if !is_screen || self.json || self.csv => None,
            // A session can take two lines.
            None if self.by == [By::Session] => Some(lines_for_rows() / 2),
            None => Some(lines_for_rows()),
            chosen => chosen,
        };
        Ok(Some(Layout {
            keys,
            sort: self.sort,
            top,
        }))
    }
}

fn lines_for_rows() -> usize {
    let size = console::Term::stdout().size_checked();
    size.map_or(USUAL_SCREEN_HEIGHT, |(height, _)| height.into())
        .saturating_sub(LINES_AROUND_THE_ROWS)
        .max(FEWEST_LINES_FOR_ROWS)
}

pub fn run(mut args: Args, out: &mut Output) -> Result<()> {
    // Whoever searches wants to see what was found.
    if args.search.is_some() && args.by.is_empty() {
        args.by.push(By::Session);
    }
    let layout = args.layout(out.is_screen)?;
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(args.timezone, calendar::now());
    let window = match args.when {
        Some(when) => calendar.span(Some(when), when.own_end()),
        None => calendar.span(args.since, args.until),
    };
    ensure!(
        args.until.is_none() || !window.is_backwards(),
        WrongCall("--since is after --until".into())
    );
    ensure!(
        !window.is_backwards(),
        WrongCall("that time is still to come today".into())
    );
    let query = Query {
        window,
        session: args.session,
        project: args.project.map(absolute_if_dotted),
        branch: args.branch,
        model: args.model,
        agent: args.agent,
        search: args.search,
    };
    let report = args.sync.read(&home, &config, |ledger| {
        Report::new(
            ledger,
            &query,
            layout,
            &calendar,
            Prices::new(&config.prices),
        )
    })?;
    match (args.json, args.csv) {
        (true, _) => out.json(&view::report::json::of(&report)),
        (_, true) => out.write(view::report::csv::render(&report)?),
        _ => out.write(view::report::render(
            &report,
            &calendar,
            out.paint,
            out.is_screen,
        )),
    }
}

/// `.` and `../app` name folders here; the ledger knows projects by their full paths.
fn absolute_if_dotted(project: String) -> String {
    let path =
        Some(Path::new(&project)).filter(|path| path.starts_with(".") || path.starts_with(".."));
    path.and_then(|path| os::canonicalize(path).ok())
        .map_or(project, |path| path.to_string_lossy().into_owned())
}
