//! What a backfill says when it ends.

use std::path::PathBuf;

use super::document::{Block, Document, Tone};
use super::number::{bytes, counted, exact, short};
use crate::ingest::backfill::BackfillSummary;
use crate::model::gap::FileGap;
use crate::model::level::Level;
use crate::os::text::escape;

const PROBLEMS_SHOWN: usize = 5;

pub fn document(summary: &BackfillSummary, level: Level) -> Document {
    let (files, added) = (counted(summary.files, "transcript"), summary.added);
    let mut blocks = vec![Block::sentence(match summary.new_replies {
        0 if added.sum() == 0 => format!("Found {files} and no new replies."),
        new => format!(
            "Found {files} and read {}: {}, +{} XP.",
            bytes(summary.bytes_read),
            counted(new, "new reply"),
            exact(added.xp())
        ),
    })];
    // In a later run, some of the lines read are of replies that were counted before.
    if added.xp() > 0 && added.xp() == level.xp && summary.line_sum.xp() > added.xp() {
        blocks.push(Block::sentence(format!(
            "The logs repeat replies, and each is counted once. With the repeats it would be {} XP.",
            short(summary.line_sum.xp())
        )));
    }
    blocks.push(level_meter(level));
    blocks.into_iter().collect()
}

/// How a command that adds to the history ends.
pub(super) fn level_meter(level: Level) -> Block {
    let next = format!("{} to Lv {}", short(level.remaining()), level.level + 1);
    Block::Meter {
        label: Tone::Accent.of("⚔") + format!(" Lv {} {}", level.level, level.title()),
        share: level.progress(),
        note: format!("{} XP · {next}", short(level.xp)).into(),
    }
}

pub fn no_transcripts(searched: &[PathBuf]) -> Document {
    let folders = Vec::from_iter(searched.iter().map(|root| root.to_string_lossy()));
    Document::from_iter([
        Block::sentence(format!("No transcripts in {} yet.", folders.join(" or "))),
        Block::sentence(
            "Use Claude Code and they count as they come. For logs elsewhere, run `xptally backfill PATH`.",
        ),
    ])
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
