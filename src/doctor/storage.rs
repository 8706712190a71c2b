//! Is the ledger sound, backed up, and on a file system that can hold it?

use std::path::PathBuf;

use anyhow::Result;

use super::{Area, Check, Finding, coverage};
use crate::home::{DAY, Home};
use crate::ledger::{Fault, Ledger, Patience};
use crate::{calendar, os};

const STALE_BACKUP_DAYS: u32 = 7;

pub fn examine(home: &Home, roots: &[PathBuf]) -> Vec<Finding> {
    let (integrity, path) = (Check(Area::Ledger, "integrity"), home.ledger());
    let mut findings = Vec::new();
    if let Some(kind) = os::network_file_system(&home.dir) {
        let advice = "SQLite's locks are not safe there. Set XPTALLY_HOME to a local folder and move the files into it.";
        findings.push(Check(Area::Ledger, "file_system").action(
            format!(
                "{} is on a network file system ({kind})",
                home.dir.display()
            ),
            advice,
        ));
    }
    if !Ledger::was_created(home) {
        findings.push(integrity.action(
            format!("there is no ledger at {} yet", path.display()),
            "Run `xptally backfill`.",
        ));
        return findings;
    }
    let mut examined = || -> Result<()> {
        let ledger = Ledger::open(home, Patience::COMMAND)?;
        ledger.check()?;
        let replies = ledger.lifetime()?.totals.replies;
        findings.push(integrity.ok(format!(
            "{} is sound, and its running totals equal their rows (replies: {replies})",
            path.display()
        )));
        if let Err(error) = ledger.try_write() {
            findings.push(Check(Area::Ledger, "writable").action(
                format!("{error:#}"),
                "Free some space or mend the permissions, then run `xptally backfill`.",
            ));
        }
        findings.push(backup(&ledger, replies));
        findings.extend(coverage::examine(&ledger, roots)?);
        Ok(())
    };
    if let Err(error) = examined() {
        let advice = Fault::noted(home, &error).map_or(
            "check the folder's permissions and the free space",
            |fault| fault.remedy(),
        );
        findings.push(integrity.action(
            format!("{error:#}"),
            format!("{}{}.", advice[..1].to_uppercase(), &advice[1..]),
        ));
    }
    findings
}

fn backup(ledger: &Ledger, replies: i64) -> Finding {
    let (check, advice) = (
        Check(Area::Ledger, "backup"),
        "Run `xptally backfill`, which makes one.",
    );
    let Some(time) = ledger.last_backup() else {
        return if replies == 0 {
            check.ok("there is nothing to back up yet")
        } else {
            check.note("there is no backup yet", advice)
        };
    };
    let message = format!(
        "the last backup was made at {:.0}",
        calendar::timestamp(calendar::millis(time))
    );
    if time
        .elapsed()
        .is_ok_and(|age| age > DAY * STALE_BACKUP_DAYS)
    {
        check.action(message, advice)
    } else {
        check.ok(message)
    }
}
