//! Decides what each tag in a record counts as.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::record::{Record, RecordKind};
use super::tags::{Opening, may_hold_tag, openings};
use crate::model::totals::SYSTEM_REMINDER;
use crate::transcript::json::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Class {
    Reminder,
    Mention,
    /// Not counted: it stands outside the conversation, or inside a block that is counted already.
    Copy,
}

/// The part of a record whose tags can count. Tags anywhere else are copies.
fn counted_part<'a>(record: &Record<'a>, kind: RecordKind) -> Json<'a> {
    match kind {
        RecordKind::User | RecordKind::Assistant => record.message.content,
        RecordKind::Attachment => record.rendered,
        _ => Json::default(),
    }
}

/// Beside those that end in `_reminder`, the types of attachment that the client sends to the model.
const SENT_TYPES: [&str; 11] = [
    "agent_listing_delta",
    "compact_file_reference",
    "deferred_tools_delta",
    "file",
    "hook_additional_context",
    "mcp_instructions_delta",
    "nested_memory",
    "plan_mode",
    "plan_mode_exit",
    "skill_listing",
    "task_status",
];

/// Whether this is a reminder as clients before 2.1.260 logged one: an attachment without its text.
pub fn is_unrendered_reminder(record: &Record, kind: RecordKind) -> bool {
    if kind != RecordKind::Attachment || !record.rendered.is_null() {
        return false;
    }
    let [name, content, event] = record.attachment.fields(["type", "content", "hookEvent"]);
    match &*name.text().unwrap_or_default() {
        "hook_success" => {
            content.text_length() > 0 && (event.is("SessionStart") || event.is("UserPromptSubmit"))
        }
        name => name.ends_with("_reminder") || SENT_TYPES.contains(&name),
    }
}

/// A lower bound on the size of such a reminder: the bytes of its attachment's strings.
pub fn unrendered_size(record: &Record) -> usize {
    let mut bytes = 0;
    record
        .attachment
        .each_string(|string| bytes += string.text_length());
    bytes
}

/// Visits every opening tag in the record's counted part, in order, with the string that it stands in.
pub fn classify<'a>(
    record: &Record<'a>,
    kind: RecordKind,
    mut visit: impl FnMut(Json<'a>, &Opening, Class),
) {
    let texts = texts_with_tags(counted_part(record, kind));
    if texts.is_empty() {
        return;
    }
    let printed = if kind == RecordKind::User {
        printed_blocks(&texts, record.tool_use_result)
    } else {
        HashSet::new()
    };
    let quoting = !record.prompt_source.is_null() || record.is_compact_summary.is_true();
    for (string, text) in &texts {
        each_opening(text, |opening, block, nested| {
            let class = match (kind, block) {
                _ if nested => Class::Copy,
                (RecordKind::Attachment, None) => Class::Copy,
                (RecordKind::Attachment, Some(_)) => Class::Reminder,
                (RecordKind::User, Some(block)) if printed.contains(block) => Class::Mention,
                (RecordKind::User, Some(_)) if !quoting || opening.name == SYSTEM_REMINDER => {
                    Class::Reminder
                }
                _ => Class::Mention,
            };
            visit(*string, opening, class);
        });
    }
}

type TaggedText<'a> = (Json<'a>, Cow<'a, [u8]>);

fn texts_with_tags(value: Json<'_>) -> Vec<TaggedText<'_>> {
    let mut texts = Vec::new();
    if may_hold_tag(value.raw()) {
        value.each_string(|string| {
            if may_hold_tag(string.raw()) {
                texts.extend(string.bytes().map(|text| (string, text)));
            }
        });
    }
    texts
}

/// Visits each opening tag with the block that it begins, and whether it stands inside an earlier block.
fn each_opening<'t>(text: &'t [u8], mut visit: impl FnMut(&Opening, Option<&'t [u8]>, bool)) {
    let mut block_end = 0;
    for opening in openings(text) {
        let nested = opening.span.start < block_end;
        let block = opening.block(text).filter(|_| !nested);
        block_end = block.as_ref().map_or(block_end, |block| block.end);
        visit(&opening, block.map(|block| &text[block]), nested);
    }
}

/// The blocks of `texts` whose exact text is also inside a string of the tool's own result.
fn printed_blocks<'t>(texts: &'t [TaggedText], result: Json) -> HashSet<&'t [u8]> {
    let outputs = texts_with_tags(result);
    if outputs.is_empty() {
        return HashSet::new();
    }
    // By length first, so that a long run of opening tags does not hash the same bytes again for each.
    let mut blocks: HashMap<usize, HashSet<&[u8]>> = HashMap::new();
    for (_, text) in texts {
        each_opening(text, |_, block, _| {
            if let Some(block) = block {
                blocks.entry(block.len()).or_default().insert(block);
            }
        });
    }
    let mut printed = HashSet::new();
    for (_, output) in &outputs {
        let candidates = openings(output)
            .filter_map(|opening| Some(&output[opening.span.start..opening.closed_at?]));
        printed.extend(candidates.filter_map(|text| blocks.get(&text.len())?.get(text).copied()));
    }
    printed
}
