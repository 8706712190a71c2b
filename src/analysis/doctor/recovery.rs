//! Runs a repair, and says what came back from where.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::config::home::Home;
use crate::ingest::backfill::{self, BackfillPlan};
use crate::ledger::{self, Ledger, SessionId, Timeout};
use crate::model::calendar;
use crate::model::totals::Totals;

#[derive(Debug, Serialize)]
pub struct Recovery {
    /// What was wrong, if the ledger had to be built anew.
    pub damage: Option<String>,
    pub totals_rebuilt: bool,
    pub set_aside: Option<String>,
    /// The newest backup that had replies which the ledger lacked.
    pub backup: Option<String>,
    pub backup_time: Option<Timestamp>,
    pub sources: Vec<Source>,
    /// All that did not have to come from the logs.
    pub replies_kept: i64,
    pub replies_from_logs: i64,
    /// Those that the ledger is known to have held, and that nothing still has.
    pub replies_lost: i64,
    pub totals: Totals,
}

#[derive(Debug, Serialize)]
pub struct Source {
    pub path: String,
    /// Those that no source before it had.
    pub replies: i64,
    pub problem: Option<String>,
}

impl Recovery {
    pub fn run(home: &Home, plan: &BackfillPlan) -> Result<Self> {
        let repair = ledger::repair(home, &|ledger| {
            Ok(backfill::run(ledger, plan, |_| {})?.new_replies)
        })?;
        let standing = || {
            Ledger::open(home, Timeout::Command)?
                .read(|reader| reader.session_totals(SessionId::LIFETIME))
        };
        let totals = standing().or_else(|_| standing())?.totals;
        let backup = repair
            .sources
            .iter()
            .find(|source| source.is_backup && source.replies > 0);
        Ok(Self {
            totals_rebuilt: repair.damage.is_some(),
            damage: repair.damage,
            set_aside: repair.set_aside.map(|folder| folder.display().to_string()),
            backup: backup.map(|backup| backup.path.display().to_string()),
            backup_time: backup
                .and_then(|backup| backup.modified)
                .map(|time| calendar::timestamp(calendar::millis(time))),
            sources: repair
                .sources
                .into_iter()
                .map(|source| Source {
                    path: source.path.display().to_string(),
                    replies: source.replies,
                    problem: source.problem,
                })
                .collect(),
            replies_kept: totals.replies - repair.replies_from_logs,
            replies_from_logs: repair.replies_from_logs,
            replies_lost: repair.replies_lost,
            totals,
        })
    }
}
