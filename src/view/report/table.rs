//! A listing as a table.

use foldhash::HashMap;

use super::columns;
use crate::analysis::money::Source;
use crate::analysis::query::{
    self, About, By, NO_COMMAND, NO_FILE, NO_MISS, NO_REMINDER, NO_START_UP, NO_TOOL, Subject, Sum,
};
use crate::analysis::report::RankedRows;
use crate::model::calendar::{Calendar, add_days};
use crate::view::document::{Column, Kind, Link, Rest, Row, Table, Value};
use crate::view::names::{distinct_ends, short_id, title};

/// What tells sessions apart, in a table by session alone.
const ABOUT: [(&str, Kind); 4] = [
    ("date", Kind::Text),
    ("repo", Kind::Detail),
    ("branch", Kind::Detail),
    ("title", Kind::Detail),
];

pub fn table(listing: &RankedRows, calendar: &Calendar) -> Table {
    let keys = &listing.rows.keys;
    let mut columns: Vec<Column> = keys.iter().map(|&by| key_column(by)).collect();
    if keys[..] == [By::Session] {
        columns.extend(ABOUT.map(|(title, kind)| Column::new(title, kind)));
    }
    if keys[..] == [By::Source] {
        columns.push(Column::new("what it is", Kind::Detail));
    }
    let words = columns.len();
    let figures = columns::in_table(listing);
    columns.extend(
        figures
            .iter()
            .map(|figure| Column::number(figure.title.unwrap_or_default()).spare(figure.spare)),
    );

    let cells = |mut cells: Vec<Value>, sum: &Sum| {
        cells.resize(words, Value::Empty);
        cells.extend(
            figures
                .iter()
                .map(|figure| (figure.value)(sum, &listing.total)),
        );
        cells
    };
    let repositories = listing
        .sessions
        .values()
        .filter_map(|about| about.repository.as_deref());
    let labels = Labels {
        listing,
        calendar,
        repositories: distinct_ends(repositories),
    };
    let row = |(row, rank): (&query::SumRow, usize)| Row {
        cells: cells(labels.of(row), &row.sum),
        rank,
        link: link(&listing.rows, row).unwrap_or_default(),
    };
    Table {
        rows: listing.shown().map(row).collect(),
        rest: listing.rest.as_ref().map(|(rows, sum)| Rest {
            rows: *rows,
            cells: cells(Vec::new(), sum),
        }),
        is_sequence: listing.is_sequence,
        total: Some(cells(vec![Value::text("total")], &listing.total)),
        bar: Some(columns.len() - 1),
        is_grouped: keys.len() > 1,
        columns,
        ..Table::default()
    }
}

/// What a row of one key opens in the pane: the same report, narrowed to that row and split more finely.
fn link(rows: &query::Rows, row: &query::SumRow) -> Option<Link> {
    let [by] = rows.keys[..] else {
        return None;
    };
    let value = rows
        .value(row, by)
        .filter(|value| !value.starts_with('('))?;
    let span = |last: &str| vec![format!("--since={value}"), format!("--until={last}")];
    let (finer, filter) = match by {
        By::Session => return Some(vec!["session".into(), value.to_string()]),
        By::Day => (By::Session, span(value)),
        By::Week => (By::Day, span(&add_days(value.parse().ok()?, 6).to_string())),
        By::Month => (By::Day, span(value)),
        By::Repo => (By::Branch, vec![format!("--project={value}")]),
        By::Project
        | By::Remote
        | By::Branch
        | By::Pr
        | By::Machine
        | By::Account
        | By::Billing
        | By::Model
        | By::Agent => (By::Session, vec![format!("--{by}={value}")]),
        _ => return None,
    };
    Some([vec!["report".into(), format!("--by={finer}")], filter].concat())
}

fn key_column(by: By) -> Column {
    let kind = match by {
        By::Repo
        | By::Remote
        | By::Project
        | By::Pr
        | By::Account
        | By::Reminder
        | By::Tool
        | By::File
        | By::Model => Kind::Path,
        _ => Kind::Text,
    };
    Column::new(&by.to_string(), kind)
}

struct Labels<'a> {
    listing: &'a RankedRows,
    calendar: &'a Calendar,
    /// The short name of each session's repository.
    repositories: HashMap<&'a str, &'a str>,
}

impl Labels<'_> {
    fn of(&self, row: &query::SumRow) -> Vec<Value> {
        let (rows, about) = (&self.listing.rows, self.listing.about(row));
        let values = rows.keys.iter().zip(rows.values(row));
        let mut cells: Vec<Value> = values
            .map(|(&by, value)| self.key(by, value, about))
            .collect();
        if let Some(about) = about.filter(|_| cells.len() == 1) {
            let date = about
                .last_at
                .map(|at| self.calendar.date(at.as_millisecond()).to_string());
            let title = about.title.as_deref().map(title);
            let details = [
                date.as_deref(),
                self.repository(about),
                about.branch.as_deref(),
                title.as_deref(),
            ];
            cells.extend(details.map(|detail| detail.map_or(Value::Empty, Value::text)));
        }
        if rows.keys[..] == [By::Source] {
            let mut sources = Source::ALL.iter();
            let source = sources.find(|source| cells[0] == Value::text(source.name()));
            cells.extend(source.map(|source| Value::text(source.meaning())));
        }
        cells
    }

    fn key(&self, by: By, value: &str, about: Option<&About>) -> Value {
        let rows = &self.listing.rows;
        let is_pair = rows.keys.len() > 1;
        let has_no_part = rows.subject == Subject::Sources
            && matches!(
                value,
                NO_MISS | NO_TOOL | NO_FILE | NO_COMMAND | NO_START_UP | NO_REMINDER
            );
        match (by, about.and_then(|about| self.repository(about))) {
            _ if has_no_part => Value::Empty,
            (By::Session, Some(repository)) if is_pair => {
                Value::Text(format!("{} {repository}", short_id(value)))
            }
            (By::Session, _) => Value::text(short_id(value)),
            (By::Reminder, _) if is_pair => {
                Value::text(value.trim_start_matches("system-reminder/"))
            }
            _ => Value::text(value),
        }
    }

    fn repository(&self, about: &About) -> Option<&str> {
        self.repositories.get(about.repository.as_deref()?).copied()
    }
}
