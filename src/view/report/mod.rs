//! A report as a document: what its filters matched, a table if it has rows, then the totals.

mod columns;
pub mod csv;
pub mod json;
mod notes;
mod table;
mod totals;
mod usual;

pub use usual::{against_the_usual, look_closer};

use super::document::{Block, Document, Table};
use super::facts::{self, first_few};
use super::number::counted;
use crate::analysis::query::{Filter, LISTED_KEYS};
use crate::analysis::report::Report;
use crate::model::calendar::Calendar;

const LINES_UNDER_A_TABLE: usize = 3;

/// With `gives_way`, a screen may leave out rows so that all of the document fits on it.
pub fn document(
    report: &Report,
    filter: &Filter,
    calendar: &Calendar,
    gives_way: bool,
) -> Document {
    let mut document = Document::default();
    if filter.window.from.is_some_and(|from| from > calendar.now) && report.whole.replies == 0 {
        document.section([Block::sentence("That time is still to come.")]);
        return document;
    }
    document.section(matched(report));
    let Some(listing) = report.listing.as_ref() else {
        document.section(usual::lead(report));
        document.section(totals::all(report, filter));
        let unpriced = report.whole.unpriced_models.first();
        document.section(
            unpriced
                .into_iter()
                .flat_map(|model| facts::how_to_price(model)),
        );
        return document;
    };
    document.section([Block::Table(Table {
        gives_way,
        to_see_all: Some("--top 0 shows all rows."),
        ..table::table(listing, calendar)
    })]);
    let mut lines = totals::brief(report, filter);
    lines.extend(notes::of(listing));
    lines.push(totals::pace(report));
    lines.push(Block::fact(
        "Compared",
        report.usual.as_ref().map(usual::ratio),
    ));
    lines.retain(|line| !line.is_empty());
    lines.truncate(LINES_UNDER_A_TABLE);
    lines.sort_by_key(|line| matches!(line, Block::Fact { .. }));
    document.section(lines);
    document
}

fn matched(report: &Report) -> Vec<Block> {
    let (matched, mut facts) = (&report.matched, Vec::new());
    if let Some(found) = &matched.project {
        let mut items = first_few(&found.folders);
        items.push(format!(
            "{} in {}, with subfolders and worktrees",
            counted(found.sessions.len() as i64, "session"),
            counted(found.projects.len() as i64, "folder"),
        ));
        let wholes = found.part_of.iter();
        items.extend(first_few(
            wholes.map(|repository| format!("part of {repository}")),
        ));
        facts.push(Block::fact("Project", items));
    }
    if let count @ 2.. = report.repositories.len() {
        let mut items = vec![format!(
            "added up over {count} repositories; --project chooses one"
        )];
        items.extend(first_few(&report.repositories));
        facts.push(Block::fact("Branch", items));
    }
    for (_, field, label) in LISTED_KEYS {
        let names = matched.names.get(field).into_iter().flatten();
        facts.push(Block::fact(label, first_few(names)));
    }
    if let Some(sessions) = matched.sessions {
        let mut items = vec![counted(sessions as i64, "session")];
        if let Some(untitled @ 1..) = matched.sessions_without_title {
            let sessions = counted(untitled as i64, "other session");
            items.push(format!("no title is left to search for {sessions}"));
        }
        facts.push(Block::fact("Search", items));
    }
    facts
}
