//! What stands under a table to explain it.

use std::collections::BTreeMap;

use crate::model::reply::Cause;
use crate::report::{By, Rows, Subject, UNKNOWN};
use crate::view::Paint;

const CAUSE_INDENT: usize = 18;

pub fn render(rows: &Rows, paint: Paint) -> String {
    let shown = || rows.list.iter().filter(|row| rows.is_on_subject(row));
    let mut notes = Vec::new();
    if shown().next().is_none() {
        return String::new();
    }
    if rows.rest.is_some() {
        notes.push("--top N shows N rows, and --top 0 all.");
    }
    if shown().any(|row| rows.values(row).any(|value| &**value == UNKNOWN)) {
        notes.push("(unknown) is what an older client or ledger did not record.");
    }
    if rows.keys.has(By::Hook) {
        notes.push("(none) is what Claude Code sent by itself.");
    }
    if matches!(rows.keys.subject(), Subject::Reminders | Subject::Tools) {
        notes.push("Tokens are estimated from bytes, and every later request reads them again.");
    }
    let mut text: String = notes.iter().map(|note| paint.paragraph(0, note)).collect();
    if rows.keys.has(By::Miss) {
        let mut causes: BTreeMap<Cause, i64> = BTreeMap::new();
        for (&cause, count) in shown().flat_map(|row| &row.tally.misses().causes) {
            *causes.entry(cause).or_default() += count;
        }
        let mut causes: Vec<_> = causes.into_iter().collect();
        causes.sort_by_key(|&(_, count)| -count);
        for (cause, _) in causes {
            text += &paint.labelled(cause.into(), CAUSE_INDENT, [what_avoids(cause).into()]);
        }
    }
    text
}

fn what_avoids(cause: Cause) -> &'static str {
    match cause {
        Cause::Expired => "Before a long break, /compact; after one, /clear if you can.",
        Cause::ToolsChanged => "Set up MCP servers and plugins before a session, not in it.",
        Cause::SystemChanged => "Change settings and output styles between sessions.",
        Cause::MessagesChanged => "Earlier messages were rewritten; go on rather than go back.",
        Cause::ModelChanged => "Each model has its own cache; switch at a session's start.",
        Cause::ClientUpdated => "After an update, start afresh rather than resume a long one.",
        Cause::Unknown => "The log does not say; a rewind or a change of mode can do it.",
    }
}
