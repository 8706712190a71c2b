//! The figures that a row has. The table, CSV and JSON all take them from here, so a new one is one line.
//!
//! People read CSV by place, so a new figure goes at the end of its list.

use crate::analysis::query::{By, Subject, Sum, estimated_tokens};
use crate::analysis::report::{RankedRows, Weight};
use crate::view::document::Value::{self, Count, Mean, Ratio, Share, Usd};
use crate::view::facts::cost_of;

/// The `spare` of the two figures that can order the rows.
const SIZE: u8 = 1;
const COST: u8 = 0;

#[derive(Clone, Copy)]
pub struct Figure {
    /// Its name in CSV and JSON, if they have it.
    pub name: Option<&'static str>,
    /// Its title in a table, if that has it.
    pub title: Option<&'static str>,
    /// On a narrow terminal the highest goes first.
    pub spare: u8,
    /// Of a row, given the total.
    pub value: fn(&Sum, &Sum) -> Value,
}

fn named(name: &'static str, value: fn(&Sum, &Sum) -> Value) -> Figure {
    Figure {
        name: Some(name),
        title: None,
        spare: 0,
        value,
    }
}

fn only_shown(title: &'static str, spare: u8, value: fn(&Sum, &Sum) -> Value) -> Figure {
    Figure {
        name: None,
        title: Some(title),
        spare,
        value,
    }
}

impl Figure {
    fn shown(self, title: &'static str, spare: u8) -> Self {
        Self {
            title: Some(title),
            spare,
            ..self
        }
    }
}

/// The figure that orders the rows comes last, where the bar is, and always stays.
pub fn in_table(listing: &RankedRows) -> Vec<Figure> {
    let (rows, total) = (&listing.rows, &listing.total);
    let mut figures = match rows.subject {
        Subject::Replies => of_replies(),
        subject => of_subject(subject),
    };
    figures.retain(|figure| match figure.title {
        Some("reminders") if rows.subject == Subject::Replies => rows.places_reminders(),
        Some("only quoted") => !rows.has(By::Hook),
        title => title.is_some(),
    });
    // A filter by model leaves out calls and reminders, and keeps what that model paid for them.
    let counted = match rows.subject {
        Subject::Tools => total.tools.calls,
        Subject::Reminders => total.reminders() + total.mentions(),
        _ => 1,
    };
    figures.retain(|figure| counted > 0 || figure.spare == COST);
    let has_size = figures.iter().any(|figure| figure.spare == SIZE);
    let (second, first) = match listing.weight {
        Weight::Size if has_size => (COST, SIZE),
        _ => (SIZE, COST),
    };
    figures.sort_by_key(|figure| (figure.spare == first, figure.spare == second));
    for figure in &mut figures {
        figure.spare = if figure.spare == first {
            0
        } else {
            figure.spare.max(1)
        };
    }
    figures
}

pub fn in_csv(subject: Subject) -> Vec<Figure> {
    let lists = match subject {
        Subject::Replies | Subject::Misses => [of_replies(), cost_parts()],
        Subject::Reminders | Subject::Tools => [of_replies(), of_subject(subject)],
        Subject::Sources | Subject::StartUp => [Vec::new(), of_subject(subject)],
    };
    let all = lists.into_iter().flatten();
    all.filter(|figure| figure.name.is_some()).collect()
}

/// Those that only the rows of this subject have.
pub fn of_subject(subject: Subject) -> Vec<Figure> {
    match subject {
        Subject::Replies => Vec::new(),
        Subject::Sources => of_sources(),
        Subject::StartUp => of_start_up(),
        Subject::Misses => of_misses(),
        Subject::Reminders => of_reminders(),
        Subject::Tools => of_tools(),
    }
}

fn of_replies() -> Vec<Figure> {
    vec![
        named("replies", |row, _| Count(row.replies)).shown("replies", 2),
        named("input_tokens", |row, _| Count(row.tokens.input)).shown("input", 7),
        named("output_tokens", |row, _| Count(row.tokens.output)).shown("output", 4),
        named("cache_creation_input_tokens", |row, _| {
            Count(row.tokens.cache_write)
        })
        .shown("cache write", 6),
        named("cache_read_input_tokens", |row, _| {
            Count(row.tokens.cache_read)
        })
        .shown("cache read", 5),
        named("xp", |row, _| Count(row.xp())).shown("XP", SIZE),
        named("reminders", |row, _| Count(row.reminders())).shown("reminders", 8),
        named("mentions", |row, _| Count(row.mentions())),
        named("subagent_replies", |row, _| Count(row.subagent_replies)),
        named("subagent_xp", |row, _| Count(row.subagent_xp)),
        named("unfinished_replies", |row, _| Count(row.unfinished_replies)),
        named("cost_usd", |row, _| cost_of(row)).shown("cost", COST),
        named("unpriced_models", unpriced_models),
        named("cache_misses", |row, _| Count(row.misses.count)),
        named("cache_miss_tokens", |row, _| Count(row.misses.tokens)),
        named("cache_miss_cost_usd", |row, _| Usd(row.misses.cost_usd)),
        named("cache_miss_unknown_replies", |row, _| {
            Count(row.misses.unknown_replies)
        }),
        only_shown("cache misses", 3, |row, total| {
            share_of_misses(row, total).partly_known(row.misses.unknown_replies, row.replies)
        }),
    ]
}

fn cost_parts() -> Vec<Figure> {
    fn part(row: &Sum, usd: f64) -> Value {
        row.cost_usd.map_or(Value::Empty, |_| Usd(usd))
    }
    vec![
        named("input_cost_usd", |row, _| part(row, row.cost_parts.input)),
        named("output_cost_usd", |row, _| part(row, row.cost_parts.output)),
        named("cache_write_cost_usd", |row, _| {
            part(row, row.cost_parts.cache_write)
        }),
        named("cache_read_cost_usd", |row, _| {
            part(row, row.cost_parts.cache_read)
        }),
        named("web_search_cost_usd", |row, _| {
            part(row, row.cost_parts.web_search)
        }),
    ]
}

fn of_sources() -> Vec<Figure> {
    vec![
        named("cost_usd", |row, _| Usd(row.usd())),
        only_shown("share", 2, |row, total| share_of_cost(row.usd(), total)),
        only_shown("cost", COST, |row, _| cost_of(row)),
    ]
}

fn of_start_up() -> Vec<Figure> {
    vec![
        named("carried_cost_usd", |row, _| Usd(row.carried_usd)),
        only_shown("of cost", 2, |row, total| {
            share_of_cost(row.carried_usd, total)
        }),
        only_shown("≈ cost", COST, carried),
    ]
}

fn of_misses() -> Vec<Figure> {
    vec![
        only_shown("misses", 2, |row, _| Count(row.misses.count)),
        only_shown("of cost", 3, |row, total| {
            share_of_cost(row.misses.cost_usd, total)
        }),
        only_shown("tokens", SIZE, |row, _| Count(row.misses.tokens)),
        only_shown("cost", COST, |row, _| {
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
        named("bytes", |row, _| Count(row.reminder_bytes)),
        named("reminders_without_size", |row, _| {
            Count(row.reminders_without_size)
        }),
        named("carried_cost_usd", |row, _| Usd(row.carried_usd)),
        named("estimated_tokens", |row, _| {
            Count(estimated_tokens(row.reminder_bytes))
        }),
        only_shown("only quoted", 5, |row, _| Count(row.mentions())),
        only_shown("reminders", 2, |row, _| Count(row.reminders())),
        only_shown("bytes", 4, |row, _| size(row, row.reminder_bytes)),
        only_shown("bytes each", 3, |row, _| {
            let measured = row.reminders() - row.reminders_without_size;
            Mean(row.reminder_bytes, measured)
        }),
        only_shown("≈ tokens", SIZE, |row, _| {
            size(row, estimated_tokens(row.reminder_bytes))
        }),
        only_shown("≈ cost", COST, carried),
    ]
}

fn of_tools() -> Vec<Figure> {
    vec![
        named("calls", |row, _| Count(row.tools.calls)).shown("calls", 2),
        named("errors", |row, _| Count(row.tools.errors)).shown("errors", 4),
        named("result_bytes", |row, _| Count(row.tools.result_bytes)).shown("bytes", 5),
        only_shown("bytes each", 3, |row, _| {
            Mean(row.tools.result_bytes, row.tools.calls)
        }),
        named("images", |row, _| Count(row.tools.images)).shown("images", 6),
        named("carried_cost_usd", |row, _| Usd(row.carried_usd)),
        named("estimated_tokens", |row, _| {
            Count(estimated_tokens(row.tools.result_bytes))
        })
        .shown("≈ tokens", SIZE),
        only_shown("≈ cost", COST, carried),
    ]
}

fn unpriced_models(row: &Sum, _: &Sum) -> Value {
    let models = row.unpriced_models.iter().map(|model| &**model);
    Value::Text(Vec::from_iter(models).join(" "))
}

fn share_of_cost(usd: f64, total: &Sum) -> Value {
    if total.usd() > 0.0 {
        Share(usd / total.usd())
    } else {
        Value::Empty
    }
}

/// The part of a row's cost that cache misses made, or of its XP where nothing has a price.
fn share_of_misses(row: &Sum, total: &Sum) -> Value {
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
