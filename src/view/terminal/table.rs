//! A table fitted to the width: exact numbers if they fit, else short ones, else fewer columns.
//!
//! It pads by hand: a table crate's layout was a quarter of the work of a report on 12,000 sessions.

use std::iter::repeat_n;

use crate::view::document::{Kind, Table, Value};
use crate::view::style::Style;

const GAP: usize = 2;
const NARROWEST_TEXT: usize = 7;
const WIDEST_TEXT: usize = 60;
/// A detail that cannot have this much room stands under its row.
const ROOM_FOR_DETAIL: usize = 32;
const WIDEST_SHORT_NUMBER: usize = 10;
const SHORTEST_BAR: usize = 8;
const LONGEST_BAR: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Heading,
    Row,
    Rest,
    Total,
}

struct TableLine<'a> {
    role: Role,
    values: &'a [Value],
    /// One for each column.
    cells: Vec<String>,
}

impl TableLine<'_> {
    fn has_a_value_in(&self, column: usize) -> bool {
        self.role != Role::Heading && !self.cells[column].is_empty()
    }
}

/// A column that has found room.
#[derive(Clone, Copy)]
struct Placed {
    index: usize,
    width: usize,
}

/// The text of each row, with its line break and any details under it, and the row's link.
pub fn lines(table: &Table, label_width: usize, style: Style) -> Vec<(String, &[String])> {
    let titles = titles(table);
    let rest = table.rest_row();
    let mut lines = unfitted_lines(table, &titles, rest.as_deref(), style);
    let (mut numbers, mut words): (Vec<Placed>, Vec<Placed>) = (0..table.columns.len())
        .filter(|&index| index == 0 || lines.iter().any(|line| line.has_a_value_in(index)))
        .map(|index| measured(&lines, index))
        .partition(|placed| table.columns[placed.index].kind == Kind::Number);
    for placed in &mut words {
        placed.width = match table.columns[placed.index].kind {
            Kind::Label => placed.width.max(label_width - GAP),
            _ => placed.width.min(WIDEST_TEXT),
        };
    }

    let bar = table.bar.map_or(0, |_| GAP + SHORTEST_BAR);
    let below = fit_words(&mut words, &numbers, table, bar, style.width);
    let room = (style.width + GAP).saturating_sub(span(&words));
    if span(&numbers) + bar > room {
        for placed in &mut numbers {
            for line in &mut lines {
                line.cells[placed.index] = style.plain(&line.values[placed.index].shown(true));
            }
            *placed = measured(&lines, placed.index);
        }
        drop_numbers(&mut numbers, table, room, bar);
    }
    let bar_room = room.saturating_sub(span(&numbers) + GAP).min(LONGEST_BAR);

    let size = |values: &[Value]| values[table.bar?].number();
    let sizes = table.rows.iter().filter_map(|row| size(&row.cells));
    let largest = sizes.fold(0.0, f64::max);
    let mut rows = table.rows.iter();
    let mut texts = Vec::new();
    for line in &lines {
        let cells = joined(line, &words, &numbers, table, style);
        let styled = match line.role {
            Role::Heading if table.title.is_some() => style.bold(cells.trim_end()),
            Role::Heading | Role::Rest => style.dim(cells.trim_end()),
            Role::Total => style.bold(cells.trim_end()),
            Role::Row => {
                let share = size(line.values).map_or(0.0, |size| size / largest);
                format!("{cells}  {}", style.bar(share, bar_room))
            }
        };
        let (mut text, mut link) = (format!("{}\n", styled.trim_end()), &[][..]);
        if line.role == Role::Row {
            link = rows.next().map_or(link, |row| &row.link);
            text += &details(line, &below, span(&words[..1.min(words.len())]), style);
        }
        texts.push((text, link));
    }
    if let Some(hint) = table.rest.as_ref().and(table.to_see_all) {
        texts.push((style.paragraph(0, &style.dim(hint)), &[]));
    }
    texts
}

fn titles(table: &Table) -> Vec<Value> {
    let columns = table.columns.iter();
    let mut titles: Vec<Value> = columns.map(|column| Value::text(&column.title)).collect();
    if let Some(title) = &table.title {
        titles[0] = Value::text(title);
    }
    titles
}

fn unfitted_lines<'a>(
    table: &'a Table,
    titles: &'a [Value],
    rest: Option<&'a [Value]>,
    style: Style,
) -> Vec<TableLine<'a>> {
    let line = |role: Role, values: &'a [Value]| {
        let shown = values.iter().map(|value| style.plain(&value.shown(false)));
        let mut cells: Vec<String> = shown.collect();
        if table.title.is_some() && role != Role::Heading {
            cells[0].insert_str(0, "  ");
        }
        TableLine {
            role,
            values,
            cells,
        }
    };
    let rows = table.rows.iter();
    let mut lines: Vec<TableLine> = rows.map(|row| line(Role::Row, &row.cells)).collect();
    if table.is_grouped {
        for (pair, line) in table.rows.windows(2).zip(lines.iter_mut().skip(1)) {
            if pair[0].cells[0] == pair[1].cells[0] {
                line.cells[0].clear();
            }
        }
    }
    if let Some(rest) = rest {
        let place = if table.is_sequence { 0 } else { lines.len() };
        lines.insert(place, line(Role::Rest, rest));
    }
    let heading = line(Role::Heading, titles);
    if heading.cells.iter().any(|title| !title.is_empty()) {
        lines.insert(0, heading);
    }
    lines.extend(table.total.iter().map(|total| line(Role::Total, total)));
    lines
}

fn measured(lines: &[TableLine], index: usize) -> Placed {
    let widths = lines.iter().map(|line| width(&line.cells[index]));
    Placed {
        index,
        width: widths.max().unwrap_or(0),
    }
}

/// The width of some columns, each with its gap.
fn span(columns: &[Placed]) -> usize {
    columns.iter().map(|placed| placed.width + GAP).sum()
}

/// The words get their share of the width, or more if the figures need less, but never the room of the
/// figures that always stay. Gives the details that must stand under their rows.
fn fit_words(
    words: &mut Vec<Placed>,
    numbers: &[Placed],
    table: &Table,
    bar: usize,
    width: usize,
) -> Vec<usize> {
    let staying = numbers
        .iter()
        .filter(|placed| table.columns[placed.index].spare == 0);
    let least: usize = staying
        .map(|placed| placed.width.min(WIDEST_SHORT_NUMBER) + GAP)
        .sum();
    let room = |columns: usize| {
        let eighths = match columns {
            1 => 4,
            2 => 5,
            _ => 6,
        };
        let share = (width * eighths / 8).min(width.saturating_sub(least));
        share.max(width.saturating_sub(span(numbers) + bar)) + GAP
    };
    let needed = |words: &[Placed]| -> usize {
        let widths = words.iter().map(|placed| placed.width.min(ROOM_FOR_DETAIL));
        widths.map(|width| width + GAP).sum()
    };
    let mut below = Vec::new();
    while needed(words) > room(words.len())
        && let Some(last) = words.pop_if(|last| table.columns[last.index].kind == Kind::Detail)
    {
        below.insert(0, last.index);
    }
    for _ in room(words.len())..span(words) {
        let texts = words
            .iter_mut()
            .filter(|placed| table.columns[placed.index].kind != Kind::Label);
        match texts.max_by_key(|placed| placed.width) {
            Some(widest) if widest.width > NARROWEST_TEXT => widest.width -= 1,
            _ => break,
        }
    }
    below
}

/// The bar gives up its room before the last spare column does.
fn drop_numbers(numbers: &mut Vec<Placed>, table: &Table, room: usize, bar: usize) {
    let spare = |placed: &Placed| table.columns[placed.index].spare;
    while let Some(highest @ 1..) = numbers.iter().map(spare).max()
        && span(numbers) + if highest > 1 { bar } else { 0 } > room
    {
        numbers.retain(|placed| spare(placed) < highest);
    }
}

fn joined(
    line: &TableLine,
    words: &[Placed],
    numbers: &[Placed],
    table: &Table,
    style: Style,
) -> String {
    let mut text = String::new();
    for placed in words.iter().chain(numbers) {
        let (kind, cell) = (table.columns[placed.index].kind, &line.cells[placed.index]);
        let cell = match kind {
            Kind::Path if line.role == Role::Row => style.cut_start(cell, placed.width),
            _ => style.cut_end(cell, placed.width),
        };
        let padding = repeat_n(' ', placed.width.saturating_sub(width(&cell)));
        match kind {
            Kind::Number => text.extend(padding.chain(cell.chars())),
            Kind::Label if line.role == Role::Row => {
                text.extend(style.dim(cell).chars().chain(padding));
            }
            _ => text.extend(cell.chars().chain(padding)),
        }
        text.extend(repeat_n(' ', GAP));
    }
    text.truncate(text.len().saturating_sub(GAP));
    text
}

fn details(line: &TableLine, below: &[usize], indent: usize, style: Style) -> String {
    let cells = below.iter().map(|&index| line.cells[index].clone());
    let details = style.list(cells.filter(|cell| !cell.is_empty()));
    if details.is_empty() {
        return details;
    }
    let details = style.cut_end(&details, style.width.saturating_sub(indent));
    format!("{:indent$}{}\n", "", style.dim(details))
}

/// Cells hold no escape sequences, and nearly all are ASCII.
pub fn width(cell: &str) -> usize {
    if cell.is_ascii() {
        cell.len()
    } else {
        console::measure_text_width(cell)
    }
}
