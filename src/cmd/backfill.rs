//! `xptally backfill`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::failure::{describe, wrong_call};
use super::output::{Output, warn};
use super::setup::set_up;
use super::silent::Silent;
use crate::claude::folders;
use crate::home::Home;
use crate::ingest::backfill::{self, Summary};
use crate::ledger::{Ledger, Patience};
use crate::level::Level;
use crate::transcript::files;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders to count [default: Claude Code's own folders]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read every file from its start; nothing counts twice
    #[arg(long)]
    rescan: bool,
    /// Print only what goes wrong
    #[arg(short, long)]
    quiet: bool,
    /// Print what this run did as JSON
    #[arg(long)]
    json: bool,
    /// How SessionStart runs it: errors go to the doctor's log
    #[arg(long, hide = true)]
    background: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    level: Level,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    if args.background {
        return in_background();
    }
    let (home, _) = set_up(out)?;
    let (named, missing): (Vec<_>, Vec<_>) = args
        .paths
        .iter()
        .map(|path| {
            path.canonicalize()
                .with_context(|| format!("cannot read {}", path.display()))
        })
        .partition(Result::is_ok);
    let roots = if args.paths.is_empty() {
        folders::existing_roots()
    } else {
        files::outermost(named.into_iter().flatten().collect())
    };
    let mut missing = missing.into_iter().filter_map(Result::err).map(wrong_call);
    let last_missing = missing.next_back().map_or(Ok(()), Err);
    missing.for_each(|error| warn(&(describe(&error) + "\n")));
    if roots.is_empty() && last_missing.is_err() {
        return last_missing;
    }

    let mut ledger = Ledger::open(&home, Patience::COMMAND)?;
    let summary = with_progress(&home, &mut ledger, &roots, args.rescan, !args.quiet)?;
    let level = Level::at(ledger.lifetime()?.totals.xp());
    if !args.quiet && !args.json {
        ledger.announce_level(level.level)?;
    }
    ledger.back_up_if_due(summary.new_replies)?;
    ledger.close();

    warn(&view::backfill::problems(&summary));
    if args.json {
        out.json(&Json {
            summary: &summary,
            level,
        })?;
    } else if summary.files == 0 && !args.quiet {
        let searched = if args.paths.is_empty() {
            folders::roots()
        } else {
            roots
        };
        let searched: Vec<_> = searched.iter().map(|root| root.to_string_lossy()).collect();
        out.say(format!("No transcripts in {} yet.", searched.join(" or ")))?;
        out.say("Use Claude Code and they count as they come. For logs elsewhere, run `xptally backfill PATH`.")?;
    } else if !args.quiet {
        out.write(view::backfill::render(&summary, level, out.paint))?;
    }
    last_missing
}

fn in_background() -> Result<()> {
    let silent = Silent::begin("backfill", None)?;
    let counted = Ledger::open(&silent.home, Patience::COMMAND).and_then(|mut ledger| {
        let summary = backfill::run(
            &silent.home,
            &mut ledger,
            &folders::existing_roots(),
            false,
            |_| {},
        )?;
        ledger.back_up_if_due(summary.new_replies)?;
        ledger.close();
        Ok(())
    });
    silent.logged(counted);
    Ok(())
}

fn with_progress(
    home: &Home,
    ledger: &mut Ledger,
    roots: &[PathBuf],
    rescan: bool,
    show: bool,
) -> Result<Summary> {
    let mut bar = ProgressBar::hidden();
    if show && io::stderr().is_terminal() && io::stdout().is_terminal() {
        let mut total = 0;
        backfill::each_unread(ledger, roots, rescan, |_, _, bytes| total += bytes)?;
        bar = ProgressBar::new(total).with_style(ProgressStyle::with_template(
            "Counting {wide_bar} {decimal_bytes} of {decimal_total_bytes}",
        )?);
    }
    let summary = backfill::run(home, ledger, roots, rescan, |bytes| bar.inc(bytes));
    bar.finish_and_clear();
    summary
}
