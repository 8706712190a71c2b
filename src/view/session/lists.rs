//! A session's turns, subagents, tools and reminders: the largest of each, and the rest summed.

use std::collections::BTreeMap;

use crate::calendar::Calendar;
use crate::report::{Measure, estimated_tokens};
use crate::session::{Reminder, Story, Subagent, Tool, Turn};
use crate::text::escape;
use crate::view::Paint;
use crate::view::number::{cost, exact, partly_known, short};
use crate::view::table::{self, GAP};

const LISTED: usize = 5;

pub fn turns(story: &Story, calendar: &Calendar, paint: Paint) -> String {
    // Where no prompt is known there is one turn, and the totals have said all of it.
    if story.turns.iter().all(|turn| turn.number.is_none()) {
        return String::new();
    }
    let day = |at: jiff::Timestamp| calendar.date(at.as_millisecond());
    let is_one_day = story.about.first_at.map(day) == story.about.last_at.map(day);
    let row = |turn: &Turn| {
        let began = calendar.local_time(turn.at.as_millisecond());
        let began = began.strftime(if is_one_day { "%H:%M" } else { "%m-%d %H:%M" });
        let name = turn
            .number
            .map_or("(unknown)".into(), |number| format!("turn {number}"));
        let missed = if turn.measure.extras.cache_misses.count > 0 {
            ", cache miss"
        } else {
            ""
        };
        usage_row(name, format!("{began}{missed}"), &turn.measure)
    };
    let (listed, rest) = split(&story.turns);
    let mut rows: Vec<_> = listed.iter().map(row).collect();
    if !rest.is_empty() {
        let sum = Measure::sum(rest.iter().map(|turn| &turn.measure));
        rows.push(usage_row(more(rest), String::new(), &sum));
    }
    list(
        &["Costliest turns", "", "replies", "XP", "cost"],
        rows,
        2,
        paint,
    )
}

pub fn subagents(story: &Story, paint: Paint) -> String {
    let row = |agent: &Subagent| {
        let description = agent.description.as_deref().unwrap_or_default();
        usage_row(escape(&agent.kind), escape(description), &agent.measure)
    };
    let (listed, rest) = split(&story.subagents);
    let mut rows: Vec<_> = listed.iter().map(row).collect();
    let mut by_type: BTreeMap<&str, Vec<&Measure>> = BTreeMap::new();
    for agent in rest {
        by_type.entry(&agent.kind).or_default().push(&agent.measure);
    }
    for (kind, measures) in by_type {
        rows.push(usage_row(
            escape(kind),
            more(&measures),
            &Measure::sum(measures),
        ));
    }
    list(&["Subagents", "", "replies", "XP", "cost"], rows, 2, paint)
}

pub fn tools(story: &Story, paint: Paint) -> String {
    let row = |name: String, tools: &[Tool]| {
        let sum = |of: fn(&Tool) -> i64| tools.iter().map(of).sum();
        let tokens = estimated_tokens(sum(|tool| tool.sums.result_bytes));
        vec![
            name,
            exact(sum(|tool| tool.sums.calls)),
            exact(sum(|tool| tool.sums.errors)),
            short(tokens),
        ]
    };
    let rows = named_and_rest(&story.tools, |tool| escape(&tool.name), row);
    list(
        &["Tool results", "calls", "errors", paint.about_tokens()],
        rows,
        1,
        paint,
    )
}

pub fn reminders(story: &Story, paint: Paint) -> String {
    let name = |reminder: &Reminder| match &reminder.hook {
        Some(hook) => escape(&format!("hook {hook}")),
        None => escape(&reminder.name),
    };
    let row = |name: String, reminders: &[Reminder]| {
        let sum = |of: fn(&Reminder) -> i64| reminders.iter().map(of).sum();
        let (count, tokens) = (sum(|one| one.count), estimated_tokens(sum(|one| one.bytes)));
        vec![
            name,
            exact(count),
            partly_known(short(tokens), sum(|one| one.without_size), count),
        ]
    };
    let rows = named_and_rest(&story.reminders, name, row);
    list(
        &["Reminders", "count", paint.about_tokens()],
        rows,
        1,
        paint,
    )
}

/// Those that are listed, and the rest. A rest of one is listed too.
fn split<T>(items: &[T]) -> (&[T], &[T]) {
    items.split_at(if items.len() > LISTED + 1 {
        LISTED
    } else {
        items.len()
    })
}

fn more<T>(rest: &[T]) -> String {
    format!("{} more", exact(rest.len() as i64))
}

fn named_and_rest<T>(
    items: &[T],
    name: impl Fn(&T) -> String,
    row: impl Fn(String, &[T]) -> Vec<String>,
) -> Vec<Vec<String>> {
    let (listed, rest) = split(items);
    let mut rows: Vec<_> = listed
        .chunks(1)
        .map(|one| row(name(&one[0]), one))
        .collect();
    if !rest.is_empty() {
        rows.push(row(more(rest), rest));
    }
    rows
}

fn usage_row(name: String, detail: String, measure: &Measure) -> Vec<String> {
    vec![
        name,
        detail,
        exact(measure.totals.replies),
        short(measure.totals.xp()),
        cost(&measure.extras),
    ]
}

/// A table whose first heading is its title. Its columns of text are cut to fit.
fn list(heading: &[&str], mut rows: Vec<Vec<String>>, text_columns: usize, paint: Paint) -> String {
    if rows.is_empty() {
        return String::new();
    }
    for row in &mut rows {
        row[0].insert_str(0, "  ");
    }
    rows.insert(0, heading.iter().map(|&title| title.into()).collect());
    let mut widths = table::widths(&rows);
    let numbers: usize = widths
        .split_off(text_columns)
        .iter()
        .map(|width| GAP + width)
        .sum();
    let widths = table::narrowed(widths, paint.width.saturating_sub(numbers));
    for row in &mut rows {
        for (cell, &width) in row.iter_mut().zip(&widths) {
            *cell = paint.cut_end(cell, width);
        }
    }
    let mut lines = table::lines(rows, text_columns);
    lines[0] = paint.bold(&lines[0]);
    lines.join("\n") + "\n"
}
