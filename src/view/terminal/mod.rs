//! Any document as text for a terminal, fitted to its width and height.

mod chart;
mod heat_map;
pub(super) mod table;

use super::document::{Block, Document, Text, Tone};
use super::style::Style;
use crate::os::text::escape;

/// The labels of facts take this much at least, so that all commands line up alike.
const LABEL_WIDTH: usize = 13;
const METER_CELLS: usize = 20;
/// A table that gives way keeps this many rows, however small the screen.
const FEWEST_ROWS: usize = 5;

/// With a `height`, the tables that give way lose rows until the text has no more lines than that.
pub fn render(mut document: Document, style: Style, height: Option<usize>) -> String {
    loop {
        let sections = document.sections.iter();
        let sections: Vec<String> = sections.map(|blocks| section(blocks, style)).collect();
        let text = sections.join("\n");
        let excess = height.map_or(0, |height| text.lines().count().saturating_sub(height));
        if excess == 0 || !shorten(&mut document, excess) {
            return text;
        }
        document.drop_idle_glosses();
    }
}

/// Takes rows off the longest table that gives way. False if none has any to spare.
fn shorten(document: &mut Document, excess_lines: usize) -> bool {
    let blocks = document.sections.iter_mut().flatten();
    let tables = blocks.filter_map(|block| match block {
        Block::Table(table) if table.gives_way => Some(table),
        _ => None,
    });
    let Some(table) = tables.max_by_key(|table| table.rows.len()) else {
        return false;
    };
    let before = table.rows.len();
    // A row can take two lines, and the first cut adds the line of the rest.
    let fewer = excess_lines.div_ceil(2) + usize::from(table.rest.is_none());
    *table = std::mem::take(table).keep(before.saturating_sub(fewer).max(FEWEST_ROWS));
    table.rows.len() < before
}

fn section(blocks: &[Block], style: Style) -> String {
    let indent = label_width(blocks);
    let texts = blocks.iter().map(|one| block(one, indent, style));
    texts.collect()
}

/// The room that the labels of a section take.
pub(super) fn label_width(blocks: &[Block]) -> usize {
    let widths = blocks.iter().filter_map(|block| match block {
        Block::Fact { label, .. } => Some(table::width(&escape(label)) + 1),
        _ => None,
    });
    widths.fold(LABEL_WIDTH, usize::max)
}

pub(super) fn block(block: &Block, indent: usize, style: Style) -> String {
    match block {
        Block::Heading(text) => {
            style.cut_end(&styled(text, Tone::Strong, style), style.width) + "\n"
        }
        Block::Sentence(text) => style.paragraph(0, &styled(text, Tone::Plain, style)),
        Block::Gloss { word, meaning } => style.paragraph(0, &format!("{word} is {meaning}.")),
        Block::Fact { label, items } => {
            let items = items.iter().map(|item| styled(item, Tone::Plain, style));
            style.labelled(&escape(label), indent, items)
        }
        Block::Item {
            mark,
            text,
            details,
            remark,
        } => {
            let indent = table::width(&mark.to_string()) + 4;
            let [mark, text] = [mark, text].map(|text| styled(text, Tone::Plain, style));
            let details = details
                .iter()
                .map(|line| format!("{:indent$}{}\n", "", style.dim(escape(line))));
            let remark = remark
                .iter()
                .map(|text| style.paragraph(indent, &styled(text, Tone::Plain, style)));
            format!("  {mark}  {text}\n") + &details.chain(remark).collect::<String>()
        }
        Block::Meter { label, share, note } => meter(label, *share, note, style),
        Block::Paste(line) => format!("  {}\n", escape(line)),
        Block::Button { .. } => String::new(),
        Block::Table(table) => {
            let lines = table::lines(table, indent, style);
            lines.into_iter().map(|(text, _)| text).collect()
        }
        Block::Chart(chart) => chart::render(chart, style),
        Block::HeatMap(map) => heat_map::render(map, style),
    }
}

fn meter(label: &Text, share: f64, note: &Text, style: Style) -> String {
    let label = styled(label, Tone::Strong, style);
    let label = console::pad_str(&label, LABEL_WIDTH - 1, console::Alignment::Left, None);
    let note = styled(note, Tone::Plain, style);
    let words = console::measure_text_width(&format!("{label}  {note}"));
    let cells = style.width.saturating_sub(words).clamp(5, METER_CELLS);
    let meter = style.progress(share, cells, Style::accent);
    format!("{label} {meter} {note}\n")
}

/// `usual` is the tone of the words that have none of their own.
fn styled(text: &Text, usual: Tone, style: Style) -> String {
    let part = |(tone, words): &(Tone, String)| {
        let words = style.plain(words);
        match if *tone == Tone::Plain { usual } else { *tone } {
            Tone::Plain => words,
            Tone::Strong => style.bold(words),
            Tone::Quiet => style.dim(words),
            Tone::Accent => style.accent(words),
            Tone::Good => style.good(words),
            Tone::Command => format!("`{words}`"),
            Tone::Notable => style.notable(words),
            Tone::Alarm => style.alarm(words),
        }
    };
    text.0.iter().map(part).collect()
}
