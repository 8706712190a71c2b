//! Runs a repair, and says what came back from where.

use anyhow::Result;
use serde::Serialize;

use crate::config::home::Home;
use crate::ingest::backfill::{self, BackfillPlan};
use crate::ledger::{self, Ledger, SessionId, Timeout};
use crate::model::totals::Totals;

#[derive(Debug, Serialize)]
pub struct Recovery {
    /// What was wrong, if the ledger had to be built anew.
    pub damage: Option<String>,
    pub set_aside: Option<String>,
    pub sources: Vec<SearchedFile>,
    pub replies_from_logs: i64,
    /// Those that the ledger is known to have held, and that nothing still has.
    pub replies_lost: i64,
    pub totals: Totals,
}

#[derive(Debug, Serialize)]
pub struct SearchedFile {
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
        let read_totals = || {
            Ledger::open(home, Timeout::Command)?
                .read(|reader| reader.session_totals(SessionId::LIFETIME))
        };
        // One failed read must not fail a repair that is done.
        let totals = read_totals().or_else(|_| read_totals())?.totals;
        Ok(Self {
            damage: repair.damage,
            set_aside: repair.set_aside.map(|folder| folder.display().to_string()),
            sources: repair
                .sources
                .into_iter()
                .map(|source| SearchedFile {
                    path: source.path.display().to_string(),
                    replies: source.replies,
                    problem: source.problem,
                })
                .collect(),
            replies_from_logs: repair.replies_from_logs,
            replies_lost: repair.replies_lost,
            totals,
        })
    }
}
