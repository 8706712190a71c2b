//! Makes every miss visible, because hooks fail silently by design. Only a repair changes anything.

mod coverage;
mod finding;
mod installation;
mod machines;
mod prices;
mod recovery;
mod storage;

use anyhow::Result;
use serde::Serialize;

use crate::config::home::Home;
use crate::config::home::errorlog;
use crate::ingest::backfill::BackfillPlan;
use finding::Check;
pub use finding::{Area, Finding, Status};
pub use recovery::Recovery;

const ERRORS_SHOWN: usize = 5;

/// What keeps the plugin or the badge from working in the current folder.
pub fn installation_faults(home: &Home) -> Vec<Finding> {
    let mut findings = installation::examine(home);
    findings.retain(|finding| finding.status == Status::Action);
    findings
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    pub repair: Option<Recovery>,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn examine(home: &Home, plan: &BackfillPlan) -> Self {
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
    pub fn repair(home: &Home, mut plan: BackfillPlan) -> Result<Self> {
        plan.rescan = true;
        let recovery = Recovery::run(home, &plan)?;
        plan.rescan = false;
        Ok(Self::new(Some(recovery), storage::examine(home, &plan)))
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
