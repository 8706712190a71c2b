//! Makes every miss visible, because hooks fail silently by design. Only a repair changes anything.

mod coverage;
mod installation;
mod storage;

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::home::Home;
use crate::ingest::backfill;
use crate::ledger::{self, Ledger, Patience, Repair};
use crate::model::gap::FileGap;
use crate::model::totals::Totals;
use crate::{calendar, errorlog};

const ERRORS_SHOWN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Installation,
    Ledger,
    Coverage,
    Errors,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub area: Area,
    /// A stable name for what was checked; for gaps, their kind.
    pub check: &'static str,
    pub status: Status,
    pub message: String,
    pub advice: Option<String>,
    pub count: Option<i64>,
    pub details: Vec<String>,
    pub examples: Vec<FileGap>,
}

/// Something to check, from which its finding is made.
#[derive(Clone, Copy)]
struct Check(Area, &'static str);

impl Check {
    fn ok(self, message: impl Into<String>) -> Finding {
        let Self(area, check) = self;
        Finding {
            area,
            check,
            status: Status::Ok,
            message: message.into(),
            advice: None,
            count: None,
            details: Vec::new(),
            examples: Vec::new(),
        }
    }

    fn note(self, message: impl Into<String>, advice: impl Into<String>) -> Finding {
        Finding {
            status: Status::Note,
            advice: Some(advice.into()),
            ..self.ok(message)
        }
    }

    fn action(self, message: impl Into<String>, advice: impl Into<String>) -> Finding {
        Finding {
            status: Status::Action,
            ..self.note(message, advice)
        }
    }
}

/// What a repair got back, and from where.
#[derive(Debug, Serialize)]
pub struct Recovery {
    pub totals_rebuilt: bool,
    pub set_aside: Option<String>,
    pub backup: Option<String>,
    pub backup_time: Option<Timestamp>,
    /// What the ledger, or the backup that replaced it, held before the logs were read again.
    pub replies_kept: i64,
    pub replies_from_logs: i64,
    pub totals: Totals,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    pub repair: Option<Recovery>,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn examine(home: &Home, roots: &[PathBuf]) -> Self {
        let mut findings = installation::examine(home);
        findings.extend(storage::examine(home, roots));
        findings.extend(errorlog::latest(home, ERRORS_SHOWN).into_iter().map(|entry| {
            let message = format!("{} {}: {}", entry.time, entry.command, entry.error);
            Check(Area::Errors, "swallowed_error")
                .note(message, "If it keeps coming, mend its cause; `xptally backfill` counts what was missed.")
        }));
        Self::new(None, findings)
    }

    /// Mends the ledger, reads the logs again, and examines the result.
    pub fn repair(home: &Home, roots: &[PathBuf]) -> Result<Self> {
        let repair = ledger::repair(home)?;
        let mut ledger = Ledger::open(home, Patience::COMMAND)?;
        let replies_kept = ledger.lifetime()?.totals.replies;
        let replies_from_logs = backfill::run(home, &mut ledger, roots, true, |_| {})?.new_replies;
        ledger.back_up_if_due(replies_from_logs)?;
        let totals = ledger.standing("")?.unwrap_or_default().totals;
        ledger.close();
        let totals_rebuilt = repair == Repair::TotalsRebuilt;
        let (set_aside, backup) = match repair {
            Repair::Replaced { set_aside, backup } => {
                (Some(set_aside.display().to_string()), backup)
            }
            _ => (None, None),
        };
        let (backup, backup_time) = backup
            .map(|(path, time)| {
                (
                    path.display().to_string(),
                    calendar::timestamp(calendar::millis(time)),
                )
            })
            .unzip();
        let recovery = Recovery {
            totals_rebuilt,
            set_aside,
            backup,
            backup_time,
            replies_kept,
            replies_from_logs,
            totals,
        };
        Ok(Self::new(Some(recovery), storage::examine(home, roots)))
    }

    fn new(repair: Option<Recovery>, findings: Vec<Finding>) -> Self {
        Self {
            ok: findings
                .iter()
                .all(|finding| finding.status != Status::Action),
            repair,
            findings,
        }
    }
}
