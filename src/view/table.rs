//! A plain table: text columns on the left, numbers on the right, and a dim heading.

use comfy_table::{CellAlignment, Table, presets};

use super::Paint;

/// One line per row, all of the same width. The first `text_columns` are aligned left.
pub fn lines(rows: impl IntoIterator<Item = Vec<String>>, text_columns: usize) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        column.set_cell_alignment(if index < text_columns { CellAlignment::Left } else { CellAlignment::Right });
    }
    table.lines().collect()
}

/// A table under its heading, indented by two.
pub fn with_heading(
    paint: Paint,
    heading: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
    text_columns: usize,
) -> String {
    let heading = heading.iter().map(|&title| title.into()).collect();
    let lines = lines([heading].into_iter().chain(rows), text_columns);
    let styled =
        |(index, line): (usize, &String)| if index == 0 { paint.dim(line.trim_end()) } else { line.trim_end().into() };
    lines.iter().enumerate().map(styled).map(|line| format!("  {line}\n")).collect()
}
