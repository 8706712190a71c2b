//! Any document as HTML.

use maud::{Markup, html};
use serde_json::json;

use crate::os::text::escape;
use crate::view::document::{Block, Chart, Document, Kind, Table, Text, Tone, Value};

/// More would be thinner than a pointer can pick.
const MOST_BARS: usize = 100;
/// From these shares on, a meter is coloured as a warning and as an alarm.
const NEARLY_FULL: f64 = 0.7;
const ALL_BUT_FULL: f64 = 0.9;

pub fn render(document: &Document) -> Markup {
    html! { .document { @for section in &document.sections { (blocks(section)) } } }
}

pub fn blocks(blocks: &[Block]) -> Markup {
    html! { .blocks { @for one in blocks { (block(one)) } } }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(heading) => h3 { (text(heading)) },
            Block::Sentence(sentence) => p { (text(sentence)) },
            Block::Gloss { word, meaning } => p.small { (word) " is " (meaning) "." },
            Block::Fact { label, items: all } => dl.fact {
                dt { (escape(label)) }
                dd { (items(all)) }
            },
            Block::Item { mark, text: words, details, remark } => {
                p { (text(mark)) " " (text(words)) }
                @for detail in details { p { code { (escape(detail)) } } }
                @if let Some(remark) = remark { p.quiet { (text(remark)) } }
            },
            Block::Meter { label, share, note } => .meter.nearly-full[*share >= NEARLY_FULL].full[*share >= ALL_BUT_FULL] {
                p { span { (text(label)) } span { (text(note)) } }
                (bar(*share))
            },
            Block::Paste(line) => .paste { code { (escape(line)) } button.button { "Copy" } },
            Block::Table(rows) => (table(rows)),
            Block::Chart(columns) => figure.chart data-chart=(chart(columns)) {},
            // The page shows the card as its picture, and cannot run a button's command.
            _ => {},
        }
    }
}

pub fn items(items: &[Text]) -> Markup {
    html! { span.items { @for item in items { span { (text(item)) } " " } } }
}

pub fn text(text: &Text) -> Markup {
    html! {
        @for (tone, words) in &text.0 {
            @match tone {
                Tone::Plain => (escape(words)),
                Tone::Strong => strong { (escape(words)) },
                Tone::Quiet => span.quiet { (escape(words)) },
                Tone::Accent | Tone::Good => span.accent { (escape(words)) },
                Tone::Command => code { (escape(words)) },
                Tone::Notable => span.notable { (escape(words)) },
                Tone::Alarm => span.alarm { (escape(words)) },
            }
        }
    }
}

/// Filled from 0 to 1.
pub fn bar(share: f64) -> Markup {
    let percent = if share > 0.0 { share * 100.0 } else { 0.0 };
    html! { svg.bar aria-hidden="true" { rect width=(format!("{:.1}%", percent.min(100.0))) height="100%" rx="4" {} } }
}

/// A row's words share one cell that wraps, so that its numbers are always in view.
fn table(table: &Table) -> Markup {
    let columns = table.columns.iter().enumerate();
    let (numbers, words): (Vec<_>, Vec<_>) =
        columns.partition(|(_, column)| column.kind == Kind::Number);
    let drawn = |cells: &[Value]| cells[table.bar?].number();
    let largest = table
        .rows
        .iter()
        .filter_map(|row| drawn(&row.cells))
        .fold(0.0, f64::max);
    let has_groups = table.columns[0].kind == Kind::Label;
    let row = |cells: &[Value], is_a_sum: bool, begins_group: bool| {
        let shown = |place: usize| escape(&cells[place].shown(false));
        let mut words = words[usize::from(has_groups)..]
            .iter()
            .map(|&(place, _)| shown(place))
            .filter(|text| !text.is_empty());
        html! {
            tr {
                @if has_groups { td.group { @if begins_group { (shown(0)) } } }
                td {
                    span.name { (words.next().unwrap_or_default()) }
                    small { (Vec::from_iter(words).join(" · ")) }
                }
                @for &(place, column) in &numbers { td.number.spare[column.spare > 0] { (shown(place)) } }
                @if table.bar.is_some() { td.drawn { @if !is_a_sum { (bar(drawn(cells).unwrap_or(0.0) / largest)) } } }
            }
        }
    };
    html! {
        table {
            @if table.columns.iter().any(|column| !column.title.is_empty()) {
                thead { tr {
                    th.title[table.title.is_some()] colspan=[has_groups.then_some(2)] { (escape(table.title.as_ref().unwrap_or(&table.columns[0].title))) }
                    @for (_, column) in &numbers { th.number.spare[column.spare > 0] { (escape(&column.title)) } }
                    @if table.bar.is_some() { th.drawn {} }
                } }
            }
            tbody {
                @for group in table.rows.chunk_by(|a, b| a.cells[0] == b.cells[0]) {
                    @for (place, one) in group.iter().enumerate() { (row(&one.cells, false, place == 0)) }
                }
            }
            tfoot { @for sums in table.rest_row().iter().chain(&table.total) { (row(sums, true, false)) } }
        }
    }
}

/// For the script to draw. Where there are too many columns, each bar shows the tallest of those that it stands for.
fn chart(chart: &Chart) -> String {
    let all = Vec::from_iter(0..chart.labels.len());
    let runs = Vec::from_iter(all.chunks(all.len().div_ceil(MOST_BARS)));
    let by_height = |&a: &usize, &b: &usize| chart.total(a).total_cmp(&chart.total(b));
    let tallest = Vec::from_iter(
        runs.iter()
            .filter_map(|run| run.iter().copied().max_by(by_height)),
    );
    let bar = |(&column, run): (&usize, &&[usize])| {
        let marks = chart.marks.iter();
        let marks = marks.filter(|mark| mark.columns.iter().any(|column| run.contains(column)));
        let marks = Vec::from_iter(marks.map(|mark| (mark.symbol, mark.noun)));
        json!({"label": escape(&chart.labels[column]), "marks": marks})
    };

    let series = chart.series.iter().map(|series| {
        let values = tallest.iter().map(|&column| series.values[column] as i64);
        json!({"name": escape(&series.name), "values": Vec::from_iter(values)})
    });
    let bars = Vec::from_iter(tallest.iter().zip(&runs).map(bar));
    json!({"unit": "tokens", "bars": bars, "series": Vec::from_iter(series)}).to_string()
}
