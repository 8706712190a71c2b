//! The columns of numbers that a table has for each subject. A new column is one line here.

use crate::analysis::query::{By, Rows, Subject, Sum, estimated_tokens};
use crate::analysis::report::Weight;
use crate::view::document::Value::{self, Count, Mean, Ratio, Share, Usd};
use crate::view::facts::cost_of;

pub struct Figure {
    pub title: &'static str,
    /// On a narrow terminal the highest goes first.
    pub spare: u8,
    /// Of a row, given the total.
    pub value: fn(&Sum, &Sum) -> Value,
}

fn figure(title: &'static str, spare: u8, value: fn(&Sum, &Sum) -> Value) -> Figure {
    Figure {
        title,
        spare,
        value,
    }
}

/// The figure that orders the rows comes last, where the bar is, and always stays.
pub fn of(rows: &Rows, weight: Weight) -> Vec<Figure> {
    let mut figures = match rows.subject {
        Subject::Replies => of_replies(),
        Subject::Sources => of_sources(),
        Subject::Misses => of_misses(),
        Subject::Reminders => of_reminders(),
        Subject::Tools => of_tools(),
    };
    figures.retain(|figure| match figure.title {
        "reminders" if rows.subject == Subject::Replies => rows.places_reminders(),
        "mentions" => !rows.has(By::Hook),
        _ => true,
    });
    let last = figures.len() - 1;
    if weight == Weight::Size && rows.subject != Subject::Sources {
        figures.swap(last - 1, last);
    }
    figures[last].spare = 0;
    figures
}

// Each list ends with the size and then the cost.

fn of_replies() -> Vec<Figure> {
    vec![
        figure("replies", 2, |row, _| Count(row.replies)),
        figure("input", 7, |row, _| Count(row.tokens.input)),
        figure("output", 4, |row, _| Count(row.tokens.output)),
        figure("cache write", 6, |row, _| Count(row.tokens.cache_write)),
        figure("cache read", 5, |row, _| Count(row.tokens.cache_read)),
        figure("reminders", 8, |row, _| Count(row.reminders())),
        figure("missed", 3, |row, total| {
            missed(row, total).partly_known(row.misses.unknown_replies, row.replies)
        }),
        figure("XP", 1, |row, _| Count(row.xp())),
        figure("cost", 1, |row, _| cost_of(row)),
    ]
}

fn of_sources() -> Vec<Figure> {
    vec![
        figure("share", 1, |row, total| share_of_cost(row.usd(), total)),
        figure("cost", 1, |row, _| cost_of(row)),
    ]
}

fn of_misses() -> Vec<Figure> {
    vec![
        figure("misses", 2, |row, _| Count(row.misses.count)),
        figure("of cost", 3, |row, total| {
            share_of_cost(row.misses.cost_usd, total)
        }),
        figure("tokens", 1, |row, _| Count(row.misses.tokens)),
        figure("cost", 1, |row, _| {
            let misses = &row.misses;
            let priced = (misses.unpriced < misses.count).then_some(misses.cost_usd);
            Value::cost(priced, misses.unpriced > 0)
        }),
    ]
}

fn of_reminders() -> Vec<Figure> {
    fn size(row: &Sum, size: i64) -> Value {
        Count(size).partly_known(row.reminders_without_size, row.reminders())
    }
    vec![
        figure("mentions", 5, |row, _| Count(row.mentions())),
        figure("reminders", 2, |row, _| Count(row.reminders())),
        figure("bytes", 4, |row, _| size(row, row.reminder_bytes)),
        figure("bytes each", 3, |row, _| {
            Mean(
                row.reminder_bytes,
                row.reminders() - row.reminders_without_size,
            )
        }),
        figure("≈ tokens", 1, |row, _| {
            size(row, estimated_tokens(row.reminder_bytes))
        }),
        figure("≈ cost", 1, carried),
    ]
}

fn of_tools() -> Vec<Figure> {
    vec![
        figure("calls", 2, |row, _| Count(row.tools.calls)),
        figure("errors", 4, |row, _| Count(row.tools.errors)),
        figure("images", 6, |row, _| Count(row.tools.images)),
        figure("bytes", 5, |row, _| Count(row.tools.result_bytes)),
        figure("bytes each", 3, |row, _| {
            Mean(row.tools.result_bytes, row.tools.calls)
        }),
        figure("≈ tokens", 1, |row, _| {
            Count(estimated_tokens(row.tools.result_bytes))
        }),
        figure("≈ cost", 1, carried),
    ]
}

fn share_of_cost(usd: f64, total: &Sum) -> Value {
    if total.usd() > 0.0 {
        Share(usd / total.usd())
    } else {
        Value::Empty
    }
}

/// The part of a row's cost that cache misses made, or of its XP where nothing has a price.
fn missed(row: &Sum, total: &Sum) -> Value {
    match (row.cost_usd, total.cost_usd) {
        (Some(usd), _) => Ratio(row.misses.cost_usd, usd),
        (None, Some(_)) => Value::Empty,
        (None, None) => Ratio(row.misses.tokens as f64, row.xp() as f64),
    }
}

fn carried(row: &Sum, total: &Sum) -> Value {
    let cost = |_| Usd(row.carried_usd).partly_known(row.reminders_without_size, row.reminders());
    total.cost_usd.map_or(Value::Empty, cost)
}
