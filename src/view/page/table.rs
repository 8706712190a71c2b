//! A table that sorts by any column, and is folded if it is long.

use maud::{Markup, html};

use super::colour;
use crate::os::text::escape;
use crate::view::document::{Column, Kind, Table, Value};

/// The script and the style sheet have the same number.
const ROWS_WHEN_FOLDED: usize = 10;

/// What a row has beyond its cells.
#[derive(Default)]
pub struct Link {
    /// The id of the dialog that its first cell opens.
    pub opens: Option<String>,
    /// A search finds the row by these too.
    pub words: Option<String>,
}

/// `links` go with the first rows, if there are any.
pub fn render(table: &Table, links: &[Link]) -> Markup {
    let first_cells = table.rows.iter().map(|row| match &row.cells[0] {
        Value::Text(name) => name.as_str(),
        _ => "",
    });
    let colours = colour::of_sources(first_cells).unwrap_or_default();
    let drawn = |cells: &[Value]| cells[table.bar?].number();
    let rows = table.rows.iter();
    let largest = rows.filter_map(|row| drawn(&row.cells)).fold(0.0, f64::max);
    let is_long = table.rows.len() > ROWS_WHEN_FOLDED && colours.is_empty();
    let no_link = Link::default();
    html! {
        .table.folded[is_long] {
            .rows { table {
                @if table.columns.iter().any(|column| !column.title.is_empty()) { (headings(table)) }
                tbody {
                    @for (index, row) in table.rows.iter().enumerate() {
                        @let (link, colour) = (links.get(index).unwrap_or(&no_link), colours.get(index));
                        tr class=[colour] data-words=[link.words.as_deref().map(escape)] {
                            td.source[colour.is_some()] { (name(&table.columns, &row.cells, link)) }
                            (cells(table, &row.cells))
                            @if table.bar.is_some() { td.drawn { (bar(drawn(&row.cells).unwrap_or(0.0) / largest)) } }
                        }
                    }
                }
                tfoot {
                    @for sums in table.rest_row().iter().chain(&table.total) {
                        tr { td { (shown(&sums[0])) } (cells(table, sums)) @if table.bar.is_some() { td.drawn {} } }
                    }
                }
            } }
            @if is_long { button.button.control.fold aria-expanded="false" { "Show all " (table.rows.len()) } }
        }
    }
}

/// Filled from 0 to 1.
pub fn bar(share: f64) -> Markup {
    let percent = if share > 0.0 { share * 100.0 } else { 0.0 };
    html! { svg.bar aria-hidden="true" { rect width=(format!("{:.1}%", percent.min(100.0))) height="8" rx="4" {} } }
}

/// The columns after the first. Details have none, since they stand under the first cell.
fn further(table: &Table) -> impl Iterator<Item = (usize, &Column)> {
    let columns = table.columns.iter().enumerate().skip(1);
    columns.filter(|(_, column)| column.kind != Kind::Detail)
}

fn headings(table: &Table) -> Markup {
    let heading = |title: &str| {
        html! {
            @if table.rows.len() > 1 && !title.is_empty() { button { (escape(title)) } } @else { (escape(title)) }
        }
    };
    html! {
        thead { tr {
            th.title[table.title.is_some()] { (heading(table.title.as_ref().unwrap_or(&table.columns[0].title))) }
            @for (_, column) in further(table) { th class=(class(column)) { (heading(&column.title)) } }
            @if table.bar.is_some() { th.drawn {} }
        } }
    }
}

fn name(columns: &[Column], values: &[Value], link: &Link) -> Markup {
    let cells = columns.iter().zip(values).skip(1);
    let details = cells.filter(|(column, _)| column.kind == Kind::Detail);
    let mut details: Vec<String> = details.map(|(_, value)| shown(value)).collect();
    details.retain(|detail| !detail.is_empty());
    html! {
        @match &link.opens {
            Some(id) => button.opener data-opens=(id) { span.name { (shown(&values[0])) } },
            None => span.name { (shown(&values[0])) },
        }
        @if !details.is_empty() { " " small { (details.join(" · ")) } }
    }
}

fn cells(table: &Table, values: &[Value]) -> Markup {
    html! {
        @for (place, column) in further(table) {
            td class=(class(column)) data-value=[values[place].number()] { (shown(&values[place])) }
        }
    }
}

fn shown(value: &Value) -> String {
    escape(&value.shown(false))
}

/// A narrow screen leaves out what is spare.
fn class(column: &Column) -> &'static str {
    match (column.kind, column.spare) {
        (Kind::Number, 0) => "number",
        (Kind::Number, _) => "number spare",
        _ => "words",
    }
}
