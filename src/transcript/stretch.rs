//! The conversation around compactions, read from the file's end towards its start.
//!
//! A stretch is what lies between two compactions. Reading backwards, a hook can stop where the latest one begins,
//! however long the file is.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use super::files;
use super::lines::Budget;
use super::record::{Record, RecordKind};
use super::said::Said;
use super::split;
use crate::os;
use crate::transcript::json::Json;

const READ: u64 = 128 << 10;
/// A longer line is a tool's output or a picture, and is passed over.
const LONGEST_LINE: u64 = 16 << 20;
const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/// Elements that the client puts into the user's messages. The arguments of a slash command are typed, and not here.
const CLIENTS_ELEMENTS: [&str; 11] = [
    "system-reminder",
    "task-notification",
    "command-name",
    "command-message",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "bash-stdout",
    "bash-stderr",
    "ide_opened_file",
    "ide_selection",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    /// The user's own words.
    Typed,
    /// The path of a file that the model changed.
    EditedPath,
    /// The path of a file that the model gave to any other tool.
    ReadPath,
    /// The text of a reply.
    Replied,
}

pub struct Passage<'a> {
    pub source: Speaker,
    pub text: &'a str,
    /// The session's folder when this was written.
    pub folder: Option<&'a str>,
    /// Whether the compaction after it left this message in the context as it was.
    pub preserved: bool,
}

pub enum StretchItem<'a> {
    Passage(Passage<'a>),
    /// It follows its compaction in the file, and so is met first.
    Summary(&'a str),
    Compaction {
        time: Option<i64>,
    },
}

/// Shows `visit` the main thread's items, the latest first. Returns false if the budget ended the reading.
pub fn read_backwards(
    path: &Path,
    budget: Budget,
    mut visit: impl FnMut(StretchItem) -> ControlFlow<()>,
) -> io::Result<bool> {
    let (file, meta) = os::open_regular(path)?;
    let is_agent_file = files::is_agent_file(path);
    let mut lines = LinesBackwards::new(file, meta.len());
    let mut preserved = HashSet::new();
    let mut stopped = false;
    while !stopped && !budget.is_spent() {
        let Some(line) = lines.next(budget)? else {
            return Ok(!budget.is_spent());
        };
        split::records(line, true, |record| {
            if is_agent_file || !record.is_sidechain.is_true() {
                items(record, &mut preserved, &mut |item| {
                    stopped = stopped || visit(item).is_break();
                });
            }
        });
    }
    Ok(stopped)
}

/// The summary in the answer to the client's request for one. The analysis before it never enters the context.
pub fn summary_in(answer: &str) -> Option<&str> {
    let (_, summary) = answer.split_once("<summary>")?;
    Some(summary)
}

fn items(record: &Record, preserved: &mut HashSet<String>, visit: &mut dyn FnMut(StretchItem)) {
    let kind = record.kind();
    if kind == RecordKind::System && record.subtype.is("compact_boundary") {
        let metadata = record.whole.field("compactMetadata");
        let uuids = metadata.field("preservedMessages").field("uuids").items();
        *preserved = uuids.filter_map(Json::text).map(String::from).collect();
        return visit(StretchItem::Compaction {
            time: record.time(),
        });
    }
    if record.is_compact_summary.is_true() {
        return visit(StretchItem::Summary(&text_of(record.message.content)));
    }
    let folder = record.cwd.text();
    let uuid = record.uuid.text().unwrap_or_default();
    let mut passage = |source, text: &str| {
        visit(StretchItem::Passage(Passage {
            source,
            text,
            folder: folder.as_deref(),
            preserved: preserved.contains(&*uuid),
        }));
    };
    match kind {
        RecordKind::User if record.said() == Said::Prompt => {
            passage(Speaker::Typed, &typed(record.message.content))
        }
        RecordKind::Attachment if record.attachment.field("type").is("queued_command") => {
            passage(Speaker::Typed, &typed(record.attachment.field("prompt")));
        }
        RecordKind::Assistant => {
            passage(Speaker::Replied, &text_of(record.message.content));
            for block in record.message.content.items() {
                let [tool, input] = block.fields(["name", "input"]);
                let paths = input.fields(["file_path", "notebook_path"]);
                let source = if EDITING_TOOLS.iter().any(|name| tool.is(name)) {
                    Speaker::EditedPath
                } else {
                    Speaker::ReadPath
                };
                for path in paths.into_iter().filter_map(Json::text) {
                    passage(source, &path);
                }
            }
        }
        _ => {}
    }
}

/// The text of a content, which is a string or a list of blocks.
fn text_of(content: Json) -> String {
    if let Some(text) = content.text() {
        return text.into();
    }
    let texts = content
        .items()
        .filter_map(|block| block.field("text").text());
    texts.collect::<Vec<_>>().join("\n")
}

/// The text of a prompt without what the client added to it.
fn typed(content: Json) -> String {
    let mut text = text_of(content);
    for element in CLIENTS_ELEMENTS {
        let (opening, closing) = (format!("<{element}>"), format!("</{element}>"));
        let mut parts = text.split(&opening);
        let before = parts.next();
        let after_each = parts.filter_map(|part| Some(part.split_once(&closing)?.1));
        text = Vec::from_iter(before.into_iter().chain(after_each)).join("\n");
    }
    text
}

struct LinesBackwards {
    file: File,
    /// Where the next line ends. None once the file's first line has been given out.
    end: Option<u64>,
    block: Vec<u8>,
    block_start: u64,
    /// Holds a line that does not lie within the block.
    line: Vec<u8>,
}

impl LinesBackwards {
    fn new(file: File, size: u64) -> Self {
        Self {
            file,
            end: Some(size),
            block: Vec::new(),
            block_start: size,
            line: Vec::new(),
        }
    }

    /// None at the file's start, or if the budget is spent.
    fn next(&mut self, budget: Budget) -> io::Result<Option<&[u8]>> {
        let Some(end) = self.end else {
            return Ok(None);
        };
        let start = loop {
            let unsearched = self.block.len().min((end - self.block_start) as usize);
            if let Some(newline) = memchr::memrchr(b'\n', &self.block[..unsearched]) {
                break self.block_start + newline as u64 + 1;
            }
            if self.block_start == 0 {
                break 0;
            }
            if budget.is_spent() {
                return Ok(None);
            }
            let earlier = self.block_start.saturating_sub(READ)..self.block_start;
            self.block_start = earlier.start;
            read_range(&self.file, earlier, &mut self.block)?;
        };
        self.end = start.checked_sub(1);
        let within_block = (start - self.block_start) as usize..(end - self.block_start) as usize;
        if within_block.end <= self.block.len() {
            return Ok(Some(&self.block[within_block]));
        }
        self.line.clear();
        if end - start <= LONGEST_LINE {
            read_range(&self.file, start..end, &mut self.line)?;
        }
        Ok(Some(&self.line))
    }
}

fn read_range(file: &File, range: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.resize((range.end - range.start) as usize, 0);
    let count = os::read_fully(file, buffer, range.start)?;
    buffer.truncate(count);
    Ok(())
}
