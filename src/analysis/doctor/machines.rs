//! Which machines share the history, when each was last heard from, and what could not be read.

use anyhow::Result;

use super::finding::{Area, Check, Finding};
use crate::config::home::Home;
use crate::ledger::Reader;
use crate::model::calendar::{self, DAY};
use crate::sync;
use crate::sync::status::{MachineStatus, SyncStatus};

const FILES_LISTED: usize = 100;
const LONG_SILENCE: i64 = 30 * DAY;

pub fn examine(home: &Home, ledger: &Reader) -> Result<Vec<Finding>> {
    let Some(folder) = sync::remembered(home) else {
        return Ok(Vec::new());
    };
    let status = SyncStatus::of(ledger, &home.machine()?)?;
    let check = Check(Area::Machines, "sync");
    let mut findings = vec![match &status.problem {
        Some(problem) => check.action(
            format!("the last sync failed: {problem}"),
            "Nothing is lost meanwhile. When the folder works again, run `xptally sync`.",
        ),
        None => check.ok(format!(
            "the history is shared through {}",
            folder.display()
        )),
    }];
    findings.extend(status.machines.iter().map(of_machine));
    Ok(findings)
}

fn of_machine(machine: &MachineStatus) -> Finding {
    let (check, name) = (Check(Area::Machines, "machine"), &machine.name);
    let time = machine
        .heard
        .map(|at| calendar::timestamp(at).strftime("%Y-%m-%d %H:%M UTC"));
    let message = match (time, machine.is_this) {
        (Some(time), true) => format!("{name}, this machine, last sent at {time}"),
        (Some(time), false) => format!("{name} was last heard from at {time}"),
        (None, _) => format!("{name} has not been heard from"),
    };
    if machine.unread.is_empty() {
        let is_silent = machine
            .heard
            .is_some_and(|at| calendar::now() - at > LONG_SILENCE);
        return if is_silent && !machine.is_this {
            check.note(message, "That is over 30 days ago. If you still work on that machine, run `xptally doctor` there.")
        } else {
            check.ok(message)
        };
    }
    let message = format!(
        "{message}; files that could not be read: {}",
        machine.unread.len()
    );
    let is_newer = machine
        .unread
        .iter()
        .any(|(_, problem)| problem.contains("newer than"));
    let finding = if is_newer {
        check.action(
            message,
            "That machine has a newer xptally. Upgrade this one.",
        )
    } else {
        check.note(message, "Each sync tries them again. A file that stays damaged is replaced by its machine's next sync.")
    };
    let files = machine.unread.iter().take(FILES_LISTED);
    Finding {
        count: Some(machine.unread.len() as i64),
        details: files
            .map(|(file, problem)| format!("{file}: {problem}"))
            .collect(),
        ..finding
    }
}
