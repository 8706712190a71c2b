//! `xptally backfill`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::advise;
use super::common::backfill_first::{usual_plan, warn_of_older_plugin};
use super::common::failure::{WrongCall, describe, wrong_call};
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use super::common::silent::Silent;
use crate::analysis::game::{earlier, review};
use crate::analysis::news::advice;
use crate::analysis::news::told::Told;
use crate::claude::folders;
use crate::ingest::backfill::{self, BackfillPlan, BackfillSummary, Walk};
use crate::ledger::{self, Fault, Ledger, Reader, SessionId, Timeout};
use crate::model::calendar::{self, Calendar};
use crate::model::level::Level;
use crate::os;
use crate::sync::exchange;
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
    summary: &'a BackfillSummary,
    level: Level,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    if args.background {
        return in_background();
    }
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
        walk: if args.paths.is_empty() {
            Walk::Full
        } else {
            Walk::Named
        },
        ..usual_plan(&home, &config)
    };
    let mut ledger = Ledger::open(&home, Timeout::Command)?;
    warn_of_older_plugin();
    let summary = with_progress(&mut ledger, &plan, !args.quiet)?;
    update_game(&ledger)?;
    let level = Level::at(ledger.read(|reader| reader.lifetime())?.xp());
    if !args.quiet && !args.json {
        let announce = |told: &mut Told| told.level = told.level.max(level.level);
        ledger.write(|writer| writer.tell(SessionId::LIFETIME, announce))?;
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
            plan.roots
        };
        let searched: Vec<_> = searched.iter().map(|root| root.to_string_lossy()).collect();
        out.say(format!("No transcripts in {} yet.", searched.join(" or ")))?;
        out.say("Use Claude Code and they count as they come. For logs elsewhere, run `xptally backfill PATH`.")?;
    } else if !args.quiet {
        out.write(view::backfill::render(&summary, level, out.style))?;
    }
    last_missing
}

fn in_background() -> Result<()> {
    let silent = Silent::begin("backfill", None)?;
    let plan = usual_plan(&silent.home, &silent.config);
    let counted = Ledger::open(&silent.home, Timeout::Command).and_then(|mut ledger| {
        let summary = backfill::run(&mut ledger, &plan, |_| {})?;
        update_game(&ledger)?;
        ledger.back_up_if_due(summary.new_replies)?;
        let first_share =
            |reader: &Reader| Ok(advise::of_last_30_days(reader, &silent.config)?.first_share());
        silent.logged(advice::work_out_if_due(
            &ledger,
            calendar::now(),
            first_share,
        ));
        ledger.close();
        Ok(())
    });
    if counted.as_ref().is_err_and(Fault::is_damage) {
        ledger::confirm_damage(&silent.home);
    }
    silent.logged(counted);
    Ok(())
}

/// Takes in what the client remembers from before the logs, and looks for new achievements.
fn update_game(ledger: &Ledger) -> Result<()> {
    let now = calendar::now();
    earlier::remember(ledger, &Calendar::new(None, now))?;
    review::run(ledger, now)
}

fn with_progress(ledger: &mut Ledger, plan: &BackfillPlan, show: bool) -> Result<BackfillSummary> {
    let mut bar = ProgressBar::hidden();
    if show && io::stderr().is_terminal() && io::stdout().is_terminal() {
        let mut total = 0;
        backfill::each_unread(ledger, plan, |_, _, bytes| {
            total += bytes;
            true
        })?;
        bar = ProgressBar::new(total).with_style(ProgressStyle::with_template(
            "Counting {wide_bar} {decimal_bytes} of {decimal_total_bytes}",
        )?);
    }
    let summary = backfill::run(ledger, plan, |bytes| bar.inc(bytes));
    bar.finish_and_clear();
    summary
}
