//! Is the ledger sound, backed up, and on a file system that can hold it?

use anyhow::Result;

use super::finding::{Area, Check, Finding};
use super::{coverage, machines, prices};
use crate::config::Config;
use crate::config::home::Home;
use crate::ingest::backfill::BackfillPlan;
use crate::ledger::{self, Fault, Ledger, Timeout};
use crate::model::calendar;
use crate::model::calendar::DAY;
use crate::os;
use crate::transcript::files;

const STALE_BACKUP_DAYS: i64 = 7;

pub fn examine(home: &Home, plan: &BackfillPlan) -> Vec<Finding> {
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
    findings.extend(unusable_files(home));
    if !Ledger::was_created(home) {
        let message = format!("there is no ledger at {} yet", path.display());
        let mut transcripts = plan.roots.iter().flat_map(|root| files::transcripts(root));
        findings.push(match transcripts.next() {
            Some(_) => integrity.action(message, "Run `xptally backfill`."),
            None => integrity.note(
                message,
                "There are no transcripts to count. Counting begins with your first session in Claude Code.",
            ),
        });
        return findings;
    }
    // One failed read looks like damage, so look twice.
    let examined = examine_ledger(home, plan).or_else(|error| match Fault::of(&error) {
        Some(Fault::Busy) => Err(error),
        _ => examine_ledger(home, plan),
    });
    findings.extend(examined.unwrap_or_else(|error| {
        if Fault::is_damage(&error) {
            ledger::confirm_damage(home);
        }
        let fault = Fault::of(&error);
        let advice = fault.map_or(
            "check the folder's permissions and the free space",
            |fault| fault.remedy(),
        );
        vec![integrity.action(
            ledger::explain(&error),
            format!("{}{}.", advice[..1].to_uppercase(), &advice[1..]),
        )]
    }));
    findings
}

/// Our files that are neither a file nor a folder, and a machine id that cannot be read, which stops all counting.
fn unusable_files(home: &Home) -> impl Iterator<Item = Finding> {
    home.own_files().into_iter().filter_map(|path| {
        let is_odd = path.exists() && !path.is_file() && !path.is_dir();
        let is_suspect = is_odd || path == home.machine_file();
        let error = is_suspect.then(|| os::open_regular(&path))?.err()?;
        Some(Check(Area::Ledger, "own_file").action(
            format!("cannot use {}: {error}", path.display()),
            "Make it a readable file or remove it, then run `xptally backfill`.",
        ))
    })
}

fn examine_ledger(home: &Home, plan: &BackfillPlan) -> Result<Vec<Finding>> {
    let mut ledger = Ledger::open(home, Timeout::Command)?;
    let replies = ledger
        .read(|reader| reader.check().and_then(|()| reader.lifetime()))?
        .replies;
    let mut findings = vec![Check(Area::Ledger, "integrity").ok(format!(
        "{} is sound, and its running totals equal their rows (replies: {replies})",
        home.ledger().display()
    ))];
    if let Err(error) = ledger.try_write() {
        findings.push(match Fault::of(&error) {
            Some(Fault::Busy) => Check(Area::Ledger, "busy").action(
                "the ledger is busy: another process has been writing to it for seconds",
                "Let it finish. If it was stopped, as by Ctrl-Z, resume it or end it.",
            ),
            Some(_) => return Err(error),
            None => Check(Area::Ledger, "writable").action(
                ledger::explain(&error),
                "Free some space or mend the permissions, then run `xptally backfill`.",
            ),
        });
    }
    findings.push(
        match ledger.read(|reader| reader.replies_only_in_a_backup(home))? {
            0 => backup(&ledger, replies),
            missing => Check(Area::Ledger, "backup").action(
                format!("a backup holds replies that the ledger lacks ({missing})"),
                "Run `xptally doctor --repair`, which brings them back.",
            ),
        },
    );
    if ledger.read(|reader| reader.has_marks())? {
        let message =
            "what you asked to forget is kept out; `xptally forget --undo` counts it again";
        findings.push(Check(Area::Ledger, "forgotten").ok(message));
    }
    findings.extend(coverage::examine(&ledger, plan)?);
    let config = Config::load(&home.config).unwrap_or_default();
    findings.extend(ledger.read(|reader| prices::examine(reader, home, &config))?);
    findings.extend(ledger.read(|reader| machines::examine(home, reader))?);
    Ok(findings)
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
    if calendar::now() - calendar::millis(time) > DAY * STALE_BACKUP_DAYS {
        check.action(message, advice)
    } else {
        check.ok(message)
    }
}
