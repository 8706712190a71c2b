//! `xptally background`: the hidden verb for all work that outlives a hook, the status line or a command's answer.
//! `common::background` starts it. Its errors go to the doctor.

use anyhow::Result;

use super::advise;
use super::common::backfill_first::usual_plan;
use super::common::silent::Silent;
use crate::analysis::game::{earlier, review};
use crate::analysis::money;
use crate::ingest::backfill;
use crate::ledger::{self, Fault, Ledger, Timeout};
use crate::model::calendar::{self, Calendar, Window};
use crate::sync;

#[derive(Clone, Copy, Default, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Task {
    /// Upgrade the ledger, count what no hook saw, and go on as after a count
    #[default]
    CatchUp,
    /// Back up, and work out what later screens will show
    AfterCount,
    /// Exchange with the user's other machines
    Sync,
    /// Empty the ledger's write-ahead log
    Checkpoint,
}

/// Without a task that it knows, it catches up.
pub fn run(task: Option<&String>) {
    let task = task.and_then(|name| name.parse().ok()).unwrap_or_default();
    let Ok(silent) = Silent::begin("background", None) else {
        return;
    };
    let done = work(task, &silent);
    if done.as_ref().is_err_and(Fault::is_damage) {
        ledger::confirm_damage(&silent.home);
    }
    silent.logged(done);
}

fn work(task: Task, silent: &Silent) -> Result<()> {
    let home = &silent.home;
    // A purge may have deleted the ledger since this was started.
    if !matches!(task, Task::CatchUp) && !Ledger::was_created(home) {
        return Ok(());
    }
    let mut ledger = Ledger::open(home, Timeout::Command)?;
    match task {
        Task::CatchUp => {
            let summary = backfill::run(&mut ledger, &usual_plan(home, &silent.config), |_| {})?;
            update_game(&ledger)?;
            ledger.back_up_if_due(summary.new_replies)?;
            prepare_screens(&ledger, silent)?;
        }
        Task::AfterCount => {
            update_game(&ledger)?;
            ledger.back_up()?;
            prepare_screens(&ledger, silent)?;
        }
        Task::Sync => {
            backfill::identify_machine(&ledger, &usual_plan(home, &silent.config))?;
            drop(ledger);
            // The exchange records its own failure, which the next good one clears.
            let _ = sync::exchange(home);
            return Ok(());
        }
        Task::Checkpoint => {}
    }
    ledger.close();
    Ok(())
}

fn prepare_screens(ledger: &Ledger, silent: &Silent) -> Result<()> {
    money::refill(ledger, Window::default(), &mut |_, _| {})?;
    advise::prepare_news(ledger, &silent.home, &silent.config)
}

/// Takes in what the client remembers from before the logs, and looks for new achievements.
pub fn update_game(ledger: &Ledger) -> Result<()> {
    let now = calendar::now();
    earlier::remember(ledger, &Calendar::new(None, now))?;
    review::run(ledger, now)
}
