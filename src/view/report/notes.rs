//! What stands under a table to explain it, the most important first, or in place of an empty one.

use crate::analysis::query::{By, NONE, Subject};
use crate::analysis::report::RankedRows;
use crate::model::facts::UNKNOWN;
use crate::model::reply::Cause;
use crate::view::document::Block;

pub fn of(listing: &RankedRows) -> Vec<Block> {
    let rows = &listing.rows;
    if listing.shown().next().is_none() {
        return nothing(listing).map(Block::sentence).into_iter().collect();
    }
    let none_means = rows.keys.iter().find_map(|by| match by {
        By::Hook => Some((NONE, "what Claude Code sent by itself")),
        By::Pr => Some((NONE, "work that no session linked to a pull request")),
        _ => None,
    });
    let unknown_means = match rows.subject {
        Subject::StartUp => "start-up whose parts are not logged, as in older versions",
        _ => "what the logs or an older ledger did not record",
    };
    let glosses = [(UNKNOWN, unknown_means)];
    let glosses = glosses.into_iter().chain(none_means).filter(|(word, _)| {
        let mut values = listing.shown().flat_map(|(row, _)| rows.values(row));
        values.any(|value| **value == **word)
    });
    let glosses = glosses.map(|(word, meaning)| Block::Gloss { word, meaning });
    let notes = [
        (
            matches!(
                rows.subject,
                Subject::Reminders | Subject::Tools | Subject::StartUp
            ),
            "The cost includes what later replies paid to read them again.",
        ),
        (
            rows.subject == Subject::Sources,
            "The total is exact and its split is an estimate. `xptally advise` says more.",
        ),
    ];
    let notes = notes.into_iter().filter(|(holds, _)| *holds);
    let mut blocks: Vec<Block> = glosses
        .chain(notes.map(|(_, note)| Block::sentence(note)))
        .collect();
    if rows.subject == Subject::Misses {
        let mut causes: Vec<_> = listing.total.misses.causes.iter().collect();
        causes.sort_by_key(|(_, count)| -**count);
        blocks.extend(causes.into_iter().map(|(&cause, _)| {
            Block::sentence(format!("{}: {}", <&str>::from(cause), what_avoids(cause)))
        }));
    }
    blocks
}

fn nothing(listing: &RankedRows) -> Option<&'static str> {
    let total = &listing.total;
    match listing.rows.subject {
        Subject::Replies => None,
        Subject::Sources | Subject::StartUp => {
            Some("No reply has a price, so there is no cost to split.")
        }
        Subject::Misses if total.misses.unknown_replies > 0 => {
            Some("No cache misses are known, but an older ledger did not record them.")
        }
        Subject::Misses => Some("No cache misses were counted."),
        Subject::Reminders => Some("No reminders were counted."),
        Subject::Tools => Some("No tool calls were counted."),
    }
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
