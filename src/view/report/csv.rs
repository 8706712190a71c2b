//! A report as one flat table with every figure: its rows, or the totals as the only row.

use jiff::Timestamp;

use super::columns;
use crate::analysis::query::{About, By, Subject};
use crate::analysis::report::{KeyedSum, Report};
use crate::view::document::{Block, Column, Document, Table, Value};

const ABOUT_A_SESSION: [&str; 6] = [
    "project",
    "repository",
    "branch",
    "title",
    "first_at",
    "last_at",
];
/// A session's columns stand before the first of these, where they have always been.
const AFTER_A_SESSION: [&str; 2] = ["input_cost_usd", "carried_cost_usd"];

pub fn document(report: &Report) -> Document {
    let listing = report.listing.as_ref();
    let keys = listing.map_or(&[][..], |listing| &listing.rows.keys);
    let figures = columns::in_csv(Subject::of(keys));
    let mut titles = Vec::from_iter(keys.iter().map(By::to_string));
    titles.extend(
        figures
            .iter()
            .flat_map(|figure| figure.name)
            .map(String::from),
    );
    let is_after = |title: &String| AFTER_A_SESSION.contains(&&**title);
    let about_at = titles.iter().position(is_after).unwrap_or(titles.len());
    let is_by_session = keys.contains(&By::Session);
    if is_by_session {
        let about = ABOUT_A_SESSION.map(|name| match titles.iter().any(|key| key == name) {
            true => format!("session_{name}"),
            false => name.into(),
        });
        titles.splice(about_at..about_at, about);
    }

    let cells = |row: KeyedSum| {
        let mut cells = Vec::from_iter(row.keys.iter().map(Value::text));
        cells.extend(
            figures
                .iter()
                .map(|figure| (figure.value)(row.sum, &report.whole)),
        );
        if is_by_session {
            cells.splice(
                about_at..about_at,
                session(row.about.unwrap_or(&About::default())),
            );
        }
        cells
    };
    let total = KeyedSum {
        keys: Vec::new(),
        about: None,
        sum: &report.whole,
    };
    let columns = titles.iter().map(|title| Column::text(title));
    let table = match listing {
        Some(listing) => Table::new(columns, listing.entries().map(cells)),
        None => Table::new(columns, [cells(total)]),
    };
    // A table without rows still has its titles.
    Document {
        sections: vec![vec![Block::Table(table)]],
    }
}

fn session(about: &About) -> [Value; ABOUT_A_SESSION.len()] {
    let text = |text: Option<&str>| text.map_or(Value::Empty, Value::text);
    let time = |at: Option<Timestamp>| at.map_or(Value::Empty, |at| Value::Text(at.to_string()));
    [
        text(about.project.as_deref()),
        text(about.repository.as_deref()),
        text(about.branch.as_deref()),
        text(about.title.as_deref()),
        time(about.first_at),
        time(about.last_at),
    ]
}
