//! `xptally backfill`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::background::{Task, update_game};
use super::common::backfill_first::{usual_plan, warn_of_older_plugin};
use super::common::background;
use super::common::failure::{WrongCall, describe, wrong_call};
use super::common::output::{Output, progress_bar, warn};
use super::common::setup::set_up;
use crate::analysis::game::review::{ANNOUNCED, Announced};
use crate::claude::folders;
use crate::ingest::backfill::{self, BackfillPlan, BackfillSummary};
use crate::ledger::{Ledger, Timeout};
use crate::model::level::Level;
use crate::os;
use crate::sync::exchange;
use crate::transcript::files;
use crate::view;

/// After this many new replies the backup takes a noticeable time, so the answer does not wait for it.
const REPLIES_WORTH_A_JOB: i64 = 2000;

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
}

#[derive(Serialize)]
struct BackfillJson<'a> {
    #[serde(flatten)]
    summary: &'a BackfillSummary,
    level: Level,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let mut named_files = args.paths.iter().filter(|path| path.is_file());
    if let Some(export) = named_files.find(|path| exchange::is_export(path)) {
        bail!(WrongCall(format!(
            "{} is an export and no transcript; `xptally import` merges it",
            export.display()
        )));
    }
    let (named, missing): (Vec<_>, Vec<_>) = args
        .paths
        .iter()
        .map(|path| {
            os::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))
        })
        .partition(Result::is_ok);
    let roots = if args.paths.is_empty() {
        folders::existing_roots(&config)
    } else {
        files::as_roots(named.into_iter().flatten().collect())
    };
    let mut missing = missing.into_iter().filter_map(Result::err).map(wrong_call);
    let last_missing = missing.next_back().map_or(Ok(()), Err);
    missing.for_each(|error| warn(&(describe(&error) + "\n")));
    if roots.is_empty() && last_missing.is_err() {
        return last_missing;
    }

    let plan = BackfillPlan {
        roots,
        rescan: args.rescan,
        is_whole_history: args.paths.is_empty(),
        ..usual_plan(&home, &config)
    };
    let mut ledger = Ledger::open(&home, Timeout::Command)?;
    warn_of_older_plugin();
    let summary = with_progress(&mut ledger, &plan, !args.quiet)?;
    let level = Level::at(ledger.read(|reader| reader.lifetime())?.xp());
    if !args.quiet && !args.json {
        let announce = |told: &mut Announced| told.level = told.level.max(level.level);
        ledger.write(|writer| writer.update_state(ANNOUNCED, (), announce))?;
    }
    if summary.new_replies < REPLIES_WORTH_A_JOB {
        update_game(&ledger)?;
        ledger.back_up_if_due(summary.new_replies)?;
        ledger.close();
    } else {
        ledger.close();
        background::start(Task::AfterCount)?;
    }

    warn(&view::backfill::problems(&summary));
    if args.json {
        out.json(&BackfillJson {
            summary: &summary,
            level,
        })?;
    } else if summary.files == 0 && !args.quiet {
        let searched = if args.paths.is_empty() {
            folders::roots()
        } else {
            plan.roots
        };
        out.show(view::backfill::no_transcripts(&searched))?;
    } else if !args.quiet {
        out.show(view::backfill::document(&summary, level))?;
    }
    last_missing
}

fn with_progress(ledger: &mut Ledger, plan: &BackfillPlan, show: bool) -> Result<BackfillSummary> {
    let (mut bar, mut read, mut total) = (progress_bar("Counting"), 0, 0);
    if show && io::stderr().is_terminal() && io::stdout().is_terminal() {
        backfill::each_unread(ledger, plan, |_, _, bytes| {
            total += bytes;
            true
        })?;
    }
    backfill::run(ledger, plan, |bytes| {
        read += bytes;
        if total > 0 {
            bar(read, total);
        }
    })
}
