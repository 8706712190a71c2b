//! What a backfill says when it ends.

use super::Style;
use super::messages::greeting;
use super::number::{bytes, counted, exact, one_decimal, short};
use crate::ingest::backfill::BackfillSummary;
use crate::model::gap::FileGap;
use crate::model::level::Level;
use crate::os::text::escape;

const PROBLEMS_SHOWN: usize = 5;

pub fn render(summary: &BackfillSummary, level: Level, style: Style) -> String {
    let (files, added, claimed) = (
        counted(summary.files, "transcript"),
        summary.added,
        summary.line_sum,
    );
    let mut text = match summary.new_replies {
        0 if added.sum() == 0 => format!("Found {files} and no new replies.\n"),
        new => format!(
            "Found {files} and read {}: {}, +{} XP.\n",
            bytes(summary.bytes_read),
            counted(new, "new reply"),
            exact(added.xp())
        ),
    };
    // In a later run, some of the lines read are of replies that were counted before.
    if added.xp() > 0 && added.xp() == level.xp {
        let factor = one_decimal(claimed.xp() as f64 / added.xp() as f64);
        text += &format!(
            "Adding up the lines would have claimed {} XP, {factor}{} as much.\n",
            short(claimed.xp()),
            style.times()
        );
    }
    text + &greeting(level, false, style) + "\n"
}

/// What could not be counted, for stderr.
pub fn problems(summary: &BackfillSummary) -> String {
    let mut text: String = summary
        .problems
        .iter()
        .take(PROBLEMS_SHOWN)
        .map(|gap| format!("xptally: not counted: {}\n", gap_line(gap)))
        .collect();
    if summary.problem_count > PROBLEMS_SHOWN {
        text += &format!(
            "xptally: and {} more; `xptally doctor` lists them\n",
            summary.problem_count - PROBLEMS_SHOWN
        );
    }
    text
}

pub(super) fn gap_line(FileGap { file, gap }: &FileGap) -> String {
    let line = if gap.line > 0 {
        format!(":{}", gap.line)
    } else {
        String::new()
    };
    escape(&format!(
        "{file}{line}: {} ({})",
        <&str>::from(gap.kind).replace('_', " "),
        gap.detail
    ))
}
