//! Makes every miss visible, because hooks fail silently by design. Only a repair changes anything.

mod coverage;
mod installation;
mod machines;
mod recovery;
mod storage;

use anyhow::Result;
use serde::Serialize;

use crate::home::Home;
use crate::home::errorlog;
use crate::ingest::backfill::Plan;
use crate::model::gap::FileGap;
pub use recovery::Recovery;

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
    Machines,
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

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    pub repair: Option<Recovery>,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn examine(home: &Home, plan: &Plan) -> Self {
        let mut findings = installation::examine(home);
        findings.extend(storage::examine(home, plan));
        findings.extend(errorlog::latest(home, ERRORS_SHOWN).into_iter().map(|entry| {
            let message = format!("{} {}: {}", entry.time, entry.command, entry.error);
            Check(Area::Errors, "swallowed_error")
                .note(message, "If it keeps coming, mend its cause; `xptally backfill` counts what was missed.")
        }));
        Self::new(None, findings)
    }

    /// Mends the ledger, reads the logs again, and examines the result.
    pub fn repair(home: &Home, plan: Plan) -> Result<Self> {
        let plan = Plan {
            rescan: true,
            ..plan
        };
        let recovery = Recovery::run(home, &plan)?;
        Ok(Self::new(
            Some(recovery),
            storage::examine(
                home,
                &Plan {
                    rescan: false,
                    ..plan
                },
            ),
        ))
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
