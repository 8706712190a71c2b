//! A comparison as a document.

use super::document::{Block, Column, Document, Table, Text, Tone, Value};
use super::number::{exact, one_decimal};
use crate::context::audit::compare::{ComparedRow, Comparison, Verdict};

pub fn document(comparison: &Comparison) -> Document {
    let numbers = ["A", "B", "A − B", "% of B"].map(Column::number);
    let columns = [Column::text("")].into_iter().chain(numbers);
    let verdict = match comparison.verdict {
        Verdict::ASaves => Tone::Good.of("A saves"),
        Verdict::NoSaving => Tone::Strong.of("no saving"),
        Verdict::NotComparable => Tone::Alarm.of("not comparable"),
    };
    let table = Table::new(columns, comparison.rows.iter().map(cells));
    with_verdict(table, verdict, &comparison.reasons, &[comparison.note])
}

/// Two runs side by side, and which of them won.
pub(super) fn with_verdict(
    table: Table,
    verdict: Text,
    reasons: &[String],
    notes: &[impl AsRef<str>],
) -> Document {
    let verdict = Block::sentence(Text::from("Verdict: ") + verdict);
    let reasons = reasons.iter().map(|reason| Block::sentence(&**reason));
    let mut document = Document::from_iter([Block::Table(table)]);
    document.section([verdict].into_iter().chain(reasons));
    document.section(notes.iter().map(|note| Block::sentence(note.as_ref())));
    document
}

fn cells(row: &ComparedRow) -> Vec<Value> {
    let sign = if row.difference > 0 { "+" } else { "" };
    vec![
        Value::text(&row.measure),
        Value::Count(row.a),
        Value::Count(row.b),
        Value::Text(format!("{sign}{}", exact(row.difference))),
        row.percent_of_b.map_or(Value::Unknown("-"), |percent| {
            Value::Text(format!("{sign}{}%", one_decimal(percent)))
        }),
    ]
}
