//! A small chart of stacked columns. Colour tells the series apart, so without it only the sum shows.

use std::ops::Range;

use console::Color;

use crate::view::document::{Chart, Mark, Value};
use crate::view::number::counted;
use crate::view::style::Style;

const HEIGHT: usize = 4;
const AXIS: usize = 8;
const WIDEST: usize = 100;
const WIDEST_COLUMN: usize = 3;
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const COLOURS: [Color; 6] = [
    Color::Cyan,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Red,
];

pub fn render(chart: &Chart, style: Style) -> String {
    let totals: Vec<f64> = (0..chart.labels.len()).map(|at| chart.total(at)).collect();
    let peak = totals.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let top = Value::Count(peak.round() as i64).shown(true);
    let axis = AXIS.max(top.len() + 2);
    let room = style.width.min(WIDEST).saturating_sub(axis).max(1);
    let ranges = ranges(totals.len(), room);
    // A cell that stands for several columns shows the highest.
    let highest = |range: &Range<usize>| {
        range
            .clone()
            .max_by(|&a, &b| totals[a].total_cmp(&totals[b]))
    };
    let shown: Vec<usize> = ranges.iter().filter_map(highest).collect();

    let mut text = String::new();
    let mut is_drawn = vec![false; chart.series.len()];
    for level in (0..HEIGHT).rev() {
        let label = match level {
            0 => "0",
            _ if level == HEIGHT - 1 => &top,
            _ => "",
        };
        let mut line = style.dim(format!("{label:>0$} {1}", axis - 2, style.glyph("│", "|")));
        for &column in &shown {
            let height = (totals[column] / peak * (HEIGHT * 8) as f64).ceil() as usize;
            let eighths = height.saturating_sub(level * 8).min(8);
            if eighths == 0 {
                line.push(' ');
                continue;
            }
            let band = [level, level + 1].map(|edge| peak * edge as f64 / HEIGHT as f64);
            let series = largest_in(band, chart, column);
            is_drawn[series] = true;
            let cell = style.glyph(EIGHTHS[eighths], if eighths > 4 { "#" } else { "." });
            line += &style.coloured(COLOURS[series % COLOURS.len()], cell);
        }
        text.extend([line.trim_end(), "\n"]);
    }

    let mut legend = Vec::new();
    if style.colour && chart.series.len() > 1 {
        for (index, series) in chart
            .series
            .iter()
            .enumerate()
            .filter(|(at, _)| is_drawn[*at])
        {
            let swatch = style.coloured(COLOURS[index % COLOURS.len()], style.glyph("█", "#"));
            legend.push(format!("{swatch} {}", style.plain(&series.name)));
        }
    }
    for mark in chart.marks.iter().filter(|mark| !mark.columns.is_empty()) {
        let line = style.notable(style.plain(&marked(mark, &ranges)));
        text += &format!("{:axis$}{line}\n", "");
        let symbol = style.notable(style.plain(&mark.symbol.to_string()));
        let count = counted(mark.columns.len() as i64, mark.noun);
        legend.push(format!("{symbol} {count}"));
    }
    if !legend.is_empty() {
        text += &style.labelled("", axis, legend);
    }
    text
}

/// The columns that each cell stands for. A few columns get several cells each.
fn ranges(columns: usize, room: usize) -> Vec<Range<usize>> {
    let cells = if columns > room {
        room
    } else {
        columns * (room / columns).min(WIDEST_COLUMN)
    };
    let range = |cell: usize| {
        let start = cell * columns / cells;
        start..((cell + 1) * columns / cells).max(start + 1)
    };
    (0..cells).map(range).collect()
}

/// The series that fills most of a column between two heights.
fn largest_in([low, high]: [f64; 2], chart: &Chart, column: usize) -> usize {
    let (mut bottom, mut largest, mut most) = (0.0, 0, 0.0);
    for (index, series) in chart.series.iter().enumerate() {
        let top = bottom + series.values[column];
        let filled = high.min(top) - low.max(bottom);
        if filled > most {
            (largest, most) = (index, filled);
        }
        bottom = top;
    }
    largest
}

fn marked(mark: &Mark, ranges: &[Range<usize>]) -> String {
    let mut cells = vec![' '; ranges.len()];
    for &column in &mark.columns {
        let cell = ranges.partition_point(|range| range.end <= column);
        cells[cell.min(ranges.len() - 1)] = mark.symbol;
    }
    String::from_iter(cells).trim_end().into()
}
