//! A session's title. One that the ledger does not keep is read from the transcript when it is shown.

use std::borrow::Cow;
use std::path::Path;

use super::lines::{Budget, Lines};
use super::record::{Record, RecordKind};
use super::said::Said;
use super::split;
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::session::{Title, TitleKind};

/// The title that a record gives, on one line. A prompt gives one if the user typed it, and a teammate goes by its name.
pub(super) fn in_record(record: &Record, kind: RecordKind) -> Option<(TitleKind, String)> {
    let (kind, text) = match kind {
        RecordKind::Title(kind) => {
            let fields = record.whole.fields(["customTitle", "aiTitle", "summary"]);
            (kind, fields.into_iter().find_map(|field| field.text())?)
        }
        RecordKind::User => {
            let teammate = || record.facts.teammate.text();
            (
                TitleKind::FirstPrompt,
                typed_text(record).or_else(teammate)?,
            )
        }
        _ => return None,
    };
    let words: Vec<&str> = cut(&text, 4 * LONGEST_NAME).split_whitespace().collect();
    Some((kind, cut(&words.join(" "), LONGEST_NAME).to_owned()))
}

/// A slash command reads as it was typed. Any other prompt that opens with a tag was put together by a program.
fn typed_text<'a>(record: &Record<'a>) -> Option<Cow<'a, str>> {
    let text = record
        .message
        .last_text()
        .filter(|_| record.said() == Said::Prompt)?;
    if !text.trim_start().starts_with('<') {
        return Some(text);
    }
    let within = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    };
    let arguments = within("command-args").unwrap_or_default();
    Some(format!("{} {arguments}", within("command-name")?).into())
}

/// Tells a session's transcripts apart, also after their folder has moved.
pub fn file_hash(transcript: &Path) -> u32 {
    crc32fast::hash(
        transcript
            .file_name()
            .unwrap_or_default()
            .as_encoded_bytes(),
    )
}

/// The text of a title, if the transcript still has it where it stood.
pub fn read(transcript: &Path, title: &Title) -> Option<String> {
    if title.file.is_some_and(|file| file != file_hash(transcript)) {
        return None;
    }
    let mut lines = Lines::open(transcript, title.offset as u64).ok()?;
    let budget = Budget {
        deadline: None,
        leave_huge_lines: true,
    };
    let mut text = None;
    split::records(lines.next(&budget).ok()??.bytes?, true, |record| {
        if let Some((kind, found)) = in_record(record, record.kind())
            && kind == title.kind
        {
            text = Some(found);
        }
    });
    text
}
