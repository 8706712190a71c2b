//! A session's turns, subagents, tools, files, commands and reminders: the costliest of each, and the rest summed.

use crate::analysis::query::{Sum, estimated_tokens};
use crate::analysis::session::{Reminders, Results, SessionReport, Subagent, Turn};
use crate::model::calendar::Calendar;
use crate::model::facts::UNKNOWN;
use crate::view::document::{Column, Kind, Table, Value};
use crate::view::facts;

const LISTED: usize = 5;

pub fn turns(report: &SessionReport, calendar: &Calendar) -> Table {
    // Of a single turn, the totals have said it all.
    if report.turns.len() < 2 {
        return Table::default();
    }
    let day = |at: jiff::Timestamp| calendar.date(at.as_millisecond());
    let is_one_day = report.about.first_at.map(day) == report.about.last_at.map(day);
    let row = |turn: &Turn| {
        let began = calendar.local_time(turn.at.as_millisecond());
        let began = began.strftime(if is_one_day { "%H:%M" } else { "%m-%d %H:%M" });
        let name = match turn.number {
            Some(number) => format!("turn {number}, {began}"),
            None => UNKNOWN.into(),
        };
        usage_row(&name, turn.prompt.as_deref(), &turn.sum)
    };
    usage_table("Costliest turns", report.turns.iter().map(row))
}

pub fn subagents(report: &SessionReport) -> Table {
    let row = |agent: &Subagent| usage_row(&agent.kind, agent.description.as_deref(), &agent.sum);
    usage_table("Subagents", report.subagents.iter().map(row))
}

fn usage_row(name: &str, detail: Option<&str>, sum: &Sum) -> Vec<Value> {
    vec![
        Value::text(name),
        detail.map(Value::text).unwrap_or_default(),
        Value::Count(sum.replies),
        Value::Rounded(sum.xp()),
        facts::cost_of(sum),
    ]
}

fn usage_table(title: &str, rows: impl Iterator<Item = Vec<Value>>) -> Table {
    let columns = [
        Column::text(""),
        Column::text(""),
        Column::number("replies"),
        Column::number("XP").spare(1),
        Column::number("cost"),
    ];
    Table::new(columns, rows).titled(title).keep(LISTED)
}

/// `kind` is that of their names.
pub fn results(title: &str, kind: Kind, list: &[Results], report: &SessionReport) -> Table {
    let row = |tool: &Results| {
        let cells = vec![
            Value::text(&tool.name),
            Value::Count(tool.sums.calls),
            Some(tool.sums.errors)
                .filter(|&errors| errors > 0)
                .map(Value::Count)
                .unwrap_or_default(),
            Value::Rounded(estimated_tokens(tool.sums.result_bytes)),
        ];
        (tool.carried_cost_usd, cells)
    };
    let columns = [
        Column::new("", kind),
        Column::number("calls"),
        Column::number("errors").spare(1),
    ];
    carried_table(title, columns, report, list.iter().map(row))
}

pub fn reminders(report: &SessionReport) -> Table {
    let row = |reminder: &Reminders| {
        let name = match &reminder.hook {
            Some(hook) => format!("hook {hook}"),
            None => reminder.name.to_string(),
        };
        let tokens = Value::Rounded(estimated_tokens(reminder.bytes));
        let cells = vec![
            Value::Text(name),
            Value::Count(reminder.count),
            tokens.partly_known(reminder.without_size, reminder.count),
        ];
        (reminder.carried_cost_usd, cells)
    };
    carried_table(
        "Reminders",
        [Column::text(""), Column::number("count")],
        report,
        report.reminders.iter().map(row),
    )
}

/// Each row comes with what it cost to carry, and has the `first` columns and its tokens.
fn carried_table(
    title: &str,
    first: impl IntoIterator<Item = Column>,
    report: &SessionReport,
    rows: impl Iterator<Item = (f64, Vec<Value>)>,
) -> Table {
    let mut rows: Vec<(f64, Vec<Value>)> = rows.collect();
    rows.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let has_unpriced = report.whole.is_partial();
    let rows = rows.into_iter().map(|(usd, mut cells)| {
        cells.push(Value::cost(
            report.whole.cost_usd.map(|_| usd),
            has_unpriced,
        ));
        cells
    });
    let last = [Column::number("≈ tokens"), Column::number("≈ cost")];
    let columns = first.into_iter().chain(last);
    Table::new(columns, rows).titled(title).keep(LISTED)
}
