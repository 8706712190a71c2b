//! The table of a report, fitted to the width: exact numbers if they fit, else short ones, else fewer columns.

use super::columns::{self, Column, Number, Source};
use super::labels::Labels;
use crate::calendar::Calendar;
use crate::report::{Report, Row, Rows, Subject, Tally};
use crate::view::Paint;
use crate::view::number::{exact, short};
use crate::view::table::{self, GAP};

const SHORTEST_BAR: usize = 8;
const LONGEST_BAR: usize = 24;
const BELOW_INDENT: usize = 10;

struct Line<'a> {
    labels: Vec<String>,
    tally: &'a Tally,
    /// None for the rest and the total.
    row: Option<&'a Row>,
}

pub fn render(report: &Report, rows: &Rows, calendar: &Calendar, paint: Paint) -> String {
    let labels = Labels::new(report, rows, calendar, paint.width);
    let mut lines = lines_of(report, rows, &labels);
    if lines.iter().all(|line| line.row.is_none()) {
        return nothing(rows.keys.subject(), &report.whole).into();
    }
    let label_width = cut_labels(&mut lines, &labels, paint);
    let room = paint.width.saturating_sub(label_width + GAP + SHORTEST_BAR);
    let (columns, number) = fit(
        columns::of(rows, paint),
        &report.whole,
        room,
        paint.width.saturating_sub(label_width),
    );

    let mut heading: Vec<String> = labels.columns.iter().map(|label| label.title()).collect();
    heading.extend(columns.iter().map(|column| column.title.into()));
    let cells = |line: &mut Line| {
        let source = Source {
            row: line.tally,
            whole: &report.whole,
            number,
        };
        let mut cells = std::mem::take(&mut line.labels);
        cells.extend(columns.iter().map(|column| (column.cell)(&source)));
        cells
    };
    let texts = table::lines(
        [heading].into_iter().chain(lines.iter_mut().map(cells)),
        labels.columns.len(),
    );

    let size = |row: &Row| row.tally.size(rows.keys.subject()).0;
    let largest = lines
        .iter()
        .filter_map(|line| line.row)
        .map(size)
        .max()
        .unwrap_or(0);
    let bar_room = paint
        .width
        .saturating_sub(table::width(&texts[0]) + GAP)
        .min(LONGEST_BAR);
    let mut text = paint.dim(&texts[0]) + "\n";
    for (line, cells) in lines.iter().zip(&texts[1..texts.len() - 1]) {
        let Some(row) = line.row else {
            text += &(paint.dim(cells) + "\n");
            continue;
        };
        text += format!("{cells}  {}", paint.bar(size(row), largest, bar_room)).trim_end();
        text += "\n";
        let below = paint.list(labels.below(row));
        if !below.is_empty() {
            let below = paint.cut_end(&below, paint.width.saturating_sub(BELOW_INDENT));
            text += &format!("{:BELOW_INDENT$}{}\n", "", paint.dim(below));
        }
    }
    text + &paint.bold(&texts[texts.len() - 1]) + "\n"
}

fn nothing(subject: Subject, whole: &Tally) -> &'static str {
    match subject {
        Subject::Replies => "",
        // The totals say for how many replies it is not known.
        Subject::Misses if whole.misses().unknown_replies > 0 => "No cache misses are known.\n",
        Subject::Misses => "No cache misses were counted.\n",
        Subject::Reminders => "No reminders were counted.\n",
        Subject::Tools => "No tool calls were counted.\n",
    }
}

/// The rows, the sum of those that were left out, and last the total.
fn lines_of<'a>(report: &'a Report, rows: &'a Rows, labels: &Labels) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = Vec::new();
    let mut previous = None;
    for row in rows.list.iter().filter(|row| rows.is_on_subject(row)) {
        let mut texts = labels.of(row);
        let first = rows.values(row).next();
        if first == previous {
            texts[0].clear();
        }
        previous = first;
        lines.push(Line {
            labels: texts,
            tally: &row.tally,
            row: Some(row),
        });
    }
    let sum = |name: String, tally| {
        let mut texts = vec![String::new(); labels.columns.len()];
        texts[0] = name;
        Line {
            labels: texts,
            tally,
            row: None,
        }
    };
    if let Some(rest) = &rows.rest {
        let count = exact(rest.rows as i64);
        if rest.is_earlier {
            lines.insert(0, sum(format!("{count} earlier"), &rest.tally));
        } else {
            lines.push(sum(format!("{count} more"), &rest.tally));
        }
    }
    lines.push(sum("total".into(), &report.whole));
    lines
}

/// Cuts the labels to their share of the width, and gives the width that they then take.
fn cut_labels(lines: &mut [Line], labels: &Labels, paint: Paint) -> usize {
    let natural = labels.columns.iter().enumerate().map(|(index, label)| {
        let cells = lines.iter().map(|line| table::width(&line.labels[index]));
        cells
            .max()
            .unwrap_or(0)
            .clamp(label.title().len(), label.widest())
    });
    let share = match labels.columns.len() {
        1 => paint.width / 2,
        2 => paint.width * 5 / 8,
        _ => paint.width * 3 / 4,
    };
    let widths = table::narrowed(natural.collect(), share);
    for line in lines {
        for ((text, label), &width) in line.labels.iter_mut().zip(&labels.columns).zip(&widths) {
            *text = label.cut(text, width, paint);
        }
    }
    widths.iter().sum::<usize>() + GAP * (widths.len() - 1)
}

/// `room` leaves space for a bar, which goes before the last two columns do. `most` is all that there is.
fn fit(mut columns: Vec<Column>, whole: &Tally, room: usize, most: usize) -> (Vec<Column>, Number) {
    /// A short number in a row can be wider than the total's, as `99.9k` is than `1M`.
    const WIDEST_SHORT: usize = 5;
    let width = |columns: &[Column], number: Number| -> usize {
        let source = Source {
            row: whole,
            whole,
            number,
        };
        let width_of = |column: &Column| {
            let total = table::width(&(column.cell)(&source));
            GAP + total.max(table::width(column.title)).max(WIDEST_SHORT)
        };
        columns.iter().map(width_of).sum()
    };
    if width(&columns, exact) <= room {
        return (columns, exact);
    }
    for spare in (1..=columns.len() as u8).rev() {
        if width(&columns, short) > if spare == 1 { most } else { room } {
            columns.retain(|column| column.spare < spare);
        }
    }
    (columns, short)
}
