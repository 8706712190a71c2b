//! A report as one flat table with every figure: its rows, or the totals as the only row.
//!
//! People read these columns by place, so a new one goes at the end.

use jiff::Timestamp;

use crate::analysis::query::{About, By, Subject, Sum};
use crate::analysis::report::{Entry, Report};
use crate::model::totals::COUNTERS;
use crate::view::document::Value::{self, Count, Usd};
use crate::view::document::{Block, Column, Document, Table};

const KEY_TITLES: [&str; 4] = ["key", "second_key", "third_key", "fourth_key"];

/// A column's title, and its cell in one row.
type Cell = (&'static str, Value);

pub fn document(report: &Report) -> Document {
    let listing = report.listings.first();
    let keys = listing.map_or(&[][..], |listing| &listing.rows.keys);
    let total = Entry {
        keys: vec!["total"; keys.len().max(1)],
        about: None,
        sum: &report.whole,
    };
    let titles = cells(&total, keys)
        .into_iter()
        .map(|(title, _)| Column::text(title));
    let values = |entry: Entry| {
        cells(&entry, keys)
            .into_iter()
            .map(|(_, value)| value)
            .collect()
    };
    let table = match listing {
        Some(listing) => Table::new(titles, listing.entries().map(values)),
        None => Table::new(titles, [values(total)]),
    };
    // A table without rows still has its titles.
    Document {
        sections: vec![vec![Block::Table(table)]],
    }
}

fn cells(
    Entry {
        keys: values,
        about,
        sum,
    }: &Entry,
    keys: &[By],
) -> Vec<Cell> {
    let mut cells: Vec<Cell> = KEY_TITLES
        .into_iter()
        .zip(values.iter().map(Value::text))
        .collect();
    let subject = Subject::of(keys);
    match subject {
        Subject::Sources => cells.push(("cost_usd", Usd(sum.usd()))),
        _ => cells.extend(usage(sum)),
    }
    match subject {
        Subject::Reminders => cells.extend([
            ("bytes", Count(sum.reminder_bytes)),
            ("reminders_without_size", Count(sum.reminders_without_size)),
        ]),
        Subject::Tools => cells.extend([
            ("calls", Count(sum.tools.calls)),
            ("errors", Count(sum.tools.errors)),
            ("result_bytes", Count(sum.tools.result_bytes)),
            ("images", Count(sum.tools.images)),
        ]),
        _ => {}
    }
    if keys.contains(&By::Session) {
        cells.extend(session(about.unwrap_or(&About::default())));
    }
    match subject {
        Subject::Replies | Subject::Misses => cells.extend(cost_parts(sum)),
        Subject::Reminders | Subject::Tools => {
            cells.push(("carried_cost_usd", Usd(sum.carried_usd)))
        }
        Subject::Sources => {}
    }
    cells
}

fn usage(sum: &Sum) -> Vec<Cell> {
    let unpriced: Vec<&str> = sum.unpriced_models.iter().map(|model| &**model).collect();
    let mut cells = vec![("replies", Count(sum.replies))];
    cells.extend(COUNTERS.into_iter().zip(sum.tokens.counters().map(Count)));
    cells.extend([
        ("xp", Count(sum.xp())),
        ("reminders", Count(sum.reminders())),
        ("mentions", Count(sum.mentions())),
        ("subagent_replies", Count(sum.subagent_replies)),
        ("subagent_xp", Count(sum.subagent_xp)),
        ("unfinished_replies", Count(sum.unfinished_replies)),
        ("cost_usd", sum.cost_usd.map_or(Value::Empty, Usd)),
        ("unpriced_models", Value::Text(unpriced.join(" "))),
        ("cache_misses", Count(sum.misses.count)),
        ("cache_miss_tokens", Count(sum.misses.tokens)),
        ("cache_miss_cost_usd", Usd(sum.misses.cost_usd)),
        (
            "cache_miss_unknown_replies",
            Count(sum.misses.unknown_replies),
        ),
    ]);
    cells
}

fn session(about: &About) -> [Cell; 6] {
    let text = |text: Option<&str>| text.map_or(Value::Empty, Value::text);
    let time = |at: Option<Timestamp>| at.map_or(Value::Empty, |at| Value::Text(at.to_string()));
    [
        ("project", text(about.project.as_deref())),
        ("repository", text(about.repository.as_deref())),
        ("branch", text(about.branch.as_deref())),
        ("title", text(about.title.as_deref())),
        ("first_at", time(about.first_at)),
        ("last_at", time(about.last_at)),
    ]
}

fn cost_parts(sum: &Sum) -> [Cell; 5] {
    let (parts, priced) = (sum.cost_parts, |usd| {
        sum.cost_usd.map_or(Value::Empty, |_| Usd(usd))
    });
    [
        ("input_cost_usd", priced(parts.input)),
        ("output_cost_usd", priced(parts.output)),
        ("cache_write_cost_usd", priced(parts.cache_write)),
        ("cache_read_cost_usd", priced(parts.cache_read)),
        ("web_search_cost_usd", priced(parts.web_search)),
    ]
}
