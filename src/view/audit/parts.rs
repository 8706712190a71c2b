//! The short lists that the sections of an audit are made of.

use crate::context::audit::location::Location;
use crate::model::totals::Tokens;
use crate::view::document::{Block, Column, Table, Tone, Value};
use crate::view::facts::{self, COUNTER_LABELS};
use crate::view::names::cut;
use crate::view::number::exact;

pub const FEW: usize = 3;
pub const SOME: usize = 6;

pub fn at(location: &Location) -> String {
    format!("{}:{}", cut(&location.agent, 14), location.line)
}

pub fn columns(words: &[&str], numbers: &[&str]) -> Vec<Column> {
    let words = words.iter().map(|title| Column::text(title));
    words
        .chain(numbers.iter().map(|title| Column::number(title)))
        .collect()
}

/// The columns, and one for each of the four counters.
pub fn counter_columns(words: &[&str], numbers: &[&str]) -> Vec<Column> {
    columns(words, &[numbers, &COUNTER_LABELS].concat())
}

pub fn with_counters(cells: impl IntoIterator<Item = Value>, tokens: Tokens) -> Vec<Value> {
    cells
        .into_iter()
        .chain(tokens.counters().map(Value::Count))
        .collect()
}

pub fn commonest<'a>(
    counts: impl IntoIterator<Item = (&'a String, &'a i64)>,
    most: usize,
) -> Vec<String> {
    facts::commonest(counts, 50, most)
}

/// A table of the first rows, and where in the JSON the others are. Nothing without rows.
pub fn listing(
    columns: Vec<Column>,
    mut rows: impl Iterator<Item = Vec<Value>>,
    most: usize,
    field: &str,
) -> Vec<Block> {
    let table = Table::new(columns, rows.by_ref().take(most));
    if table.rows.is_empty() {
        return Vec::new();
    }
    [Block::Table(table)]
        .into_iter()
        .chain(more(rows.count(), field))
        .collect()
}

pub fn more(left: usize, field: &str) -> Option<Block> {
    let note = format!("and {} more: --json | jq {field}", exact(left as i64));
    (left > 0).then(|| Block::sentence(Tone::Quiet.of(note)))
}
