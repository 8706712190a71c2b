//! A plain table: text columns on the left, numbers on the right, and a dim heading.
//!
//! It only pads: a table crate's layout was a quarter of the work of a report on 12,000 sessions.

use std::iter::repeat_n;

use super::Paint;

/// Between two columns.
pub const GAP: usize = 2;

/// One line per row. The first `text_columns` are aligned left.
pub fn lines(rows: impl IntoIterator<Item = Vec<String>>, text_columns: usize) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    let widths = widths(&rows);
    let line = |row: &Vec<String>| {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            let (gap, padding) = (
                if column == 0 { 0 } else { GAP },
                widths[column] - width(cell),
            );
            let (before, after) = if column < text_columns {
                (gap, padding)
            } else {
                (gap + padding, 0)
            };
            line.extend(
                repeat_n(" ", before)
                    .chain([&**cell])
                    .chain(repeat_n(" ", after)),
            );
        }
        line
    };
    rows.iter().map(line).collect()
}

/// Of the widest cell in each column.
pub fn widths(rows: &[Vec<String>]) -> Vec<usize> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| width(cell))
            .max()
            .unwrap_or(0)
    };
    (0..columns).map(widest).collect()
}

/// Cells hold no escape sequences, and nearly all are ASCII.
pub fn width(cell: &str) -> usize {
    if cell.is_ascii() {
        cell.len()
    } else {
        console::measure_text_width(cell)
    }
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
    let styled = |(index, line): (usize, &String)| {
        if index == 0 {
            paint.dim(line.trim_end())
        } else {
            line.trim_end().into()
        }
    };
    lines
        .iter()
        .enumerate()
        .map(styled)
        .map(|line| format!("  {line}\n"))
        .collect()
}
