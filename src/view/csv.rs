//! The tables of any document as CSV, with plain numbers and with text that no spreadsheet will run.

use anyhow::Result;

use super::document::{Document, Value};
use crate::model::price::settled;
use crate::os::text::escape;

/// Each table begins with its titles. A total is left out, since the rows add up to it.
pub fn render(document: &Document) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for table in document.tables() {
        writer.write_record(table.columns.iter().map(|column| inert(&column.title)))?;
        let rest = table.rest_row();
        for cells in table.rows.iter().map(|row| &row.cells).chain(&rest) {
            writer.write_record(cells.iter().map(cell))?;
        }
    }
    Ok(writer.into_inner()?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Text(text) => inert(text),
        Value::Count(count) | Value::Rounded(count) => count.to_string(),
        figure => figure
            .number()
            .map(|number| format!("{:.6}", settled(number)))
            .unwrap_or_default(),
    }
}

/// Puts an apostrophe before whatever a spreadsheet would take for a formula. Some split cells at `;` too.
fn inert(text: &str) -> String {
    let guard = |part: &str| {
        let is_formula = part
            .trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    escape(text).split_inclusive(';').map(guard).collect()
}
