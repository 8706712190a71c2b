//! What has not been read yet, and what could not be counted.

use std::io;

use anyhow::Result;

use super::finding::{Area, Check, Finding};
use crate::config::home::changed_within;
use crate::ingest::backfill::{self, BackfillPlan};
use crate::ledger::{GapGroup, Ledger};
use crate::model::calendar;
use crate::model::calendar::{DAY, HOUR};
use crate::model::gap::{FileGap, GapKind};
use crate::os;

const EXAMPLES: usize = 100;
/// A sign of a changed log format asks for action this long after it was last met, and is a note from then on.
const ALARM_DAYS: i64 = 7;
const UPGRADE: &str =
    "The log format may have changed. Upgrade xptally, then run `xptally backfill --rescan`.";

pub fn examine(ledger: &Ledger, plan: &BackfillPlan) -> Result<Vec<Finding>> {
    let mut findings = vec![unread(ledger, plan)?];
    let groups = ledger.read(|reader| reader.gap_groups(EXAMPLES as i64))?;
    if groups.is_empty() {
        findings.push(Check(Area::Coverage, "gaps").ok("no gaps"));
    }
    findings.extend(groups.into_iter().map(gaps));
    Ok(findings)
}

fn unread(ledger: &Ledger, plan: &BackfillPlan) -> Result<Finding> {
    let check = Check(Area::Coverage, "unread_files");
    if plan.roots.is_empty() {
        return Ok(check.note(
            "no folder of transcripts was found",
            "If Claude Code keeps its logs elsewhere, set CLAUDE_CONFIG_DIR, or `roots` in config.toml.",
        ));
    }
    let (mut count, mut overdue, mut details) = (0, false, Vec::new());
    backfill::each_unread(ledger, plan, |path, known, bytes| {
        count += 1;
        // A session that is open now is always a little ahead of its cursor.
        overdue |= !known || !changed_within(&path, HOUR);
        if details.len() < EXAMPLES {
            details.push(format!("{}: {bytes} bytes", path.display()));
        }
        true
    })?;
    if count == 0 {
        return Ok(check.ok("every transcript has been read"));
    }
    let finding = check.note(
        format!("transcripts not yet read to their end: {count}"),
        "Run `xptally backfill`.",
    );
    Ok(Finding {
        count: Some(count),
        details,
        ..finding.urgent_if(overdue)
    })
}

/// Backfill clears this gap only under the folders that it walks.
fn is_still_unreadable(gap: &FileGap) -> bool {
    let error = os::open_options().read(true).open(&gap.file).err();
    error.is_some_and(|error| error.kind() != io::ErrorKind::NotFound)
}

fn gaps(group: GapGroup) -> Finding {
    let recent = calendar::now() - group.latest < ALARM_DAYS * DAY;
    let needs_action = match group.kind {
        GapKind::Unreadable => group.examples.iter().any(is_still_unreadable),
        GapKind::NoUsage | GapKind::UnknownKindWithUsage => recent,
        _ => false,
    };
    let (what, advice) = match group.kind {
        GapKind::BadLine => (
            "bad lines",
            "Whole records on them were counted. They clear once you mend or remove the file and run `xptally backfill`.",
        ),
        GapKind::LongLine => (
            "over-long lines",
            "Nothing to do: such lines hold progress or images, and a reply in one is not counted.",
        ),
        GapKind::Rewritten => (
            "rewritten files",
            "Nothing to do: they were read again, and what had been counted was kept.",
        ),
        GapKind::Vanished => (
            "files that vanished before their end was read",
            "If you have a copy, run `xptally backfill` on it.",
        ),
        GapKind::UnfinishedTail => (
            "last lines unfinished for a day",
            "Nothing to do: the client stopped in the middle of a record.",
        ),
        GapKind::Skipped => (
            "links and special files skipped",
            "To count what a link leads to, name it: `xptally backfill PATH`.",
        ),
        GapKind::Unreadable => (
            "unreadable files",
            "Make them readable, then run `xptally backfill`.",
        ),
        GapKind::UnusableCounter => (
            "unusable counters",
            "Each was counted as 0. `xptally audit FILE` shows the replies.",
        ),
        GapKind::IdConflict => (
            "id conflicts",
            "Nothing to do: a gateway reused an id or opened with an estimate, and each finished version counts.",
        ),
        GapKind::NoId => (
            "lines of replies without an id",
            "They were counted by another key. `xptally audit FILE` shows them.",
        ),
        GapKind::ZeroUsage => (
            "replies without usage",
            "They count as 0 XP. A gateway may be leaving the usage out.",
        ),
        GapKind::TooManyNames => (
            "places with too many different tags",
            "Nothing to do: the rest were counted as (other).",
        ),
        GapKind::Lost => (
            "times that committed replies went missing",
            "Those whose logs still exist are counted again. `xptally doctor --repair` looks for the others in every copy.",
        ),
        GapKind::NoUsage => ("assistant records with no usage", UPGRADE),
        GapKind::UnknownKindWithUsage => ("records of unknown kinds that carry usage", UPGRADE),
        GapKind::UnknownKind => (
            "records of unknown kinds",
            "Nothing to do: they hold no usage.",
        ),
    };
    let finding =
        Check(Area::Coverage, group.kind.into()).note(format!("{what}: {}", group.count), advice);
    let counted = GapKind::COUNTED.contains(&group.kind);
    Finding {
        count: Some(group.count),
        details: group
            .details
            .iter()
            .filter(|_| counted)
            .map(|(detail, count)| format!("{detail}: {count}"))
            .collect(),
        examples: group.examples,
        ..finding.urgent_if(needs_action)
    }
}
