//! A chart as stacked bars. The bars stretch with the page, and the words around them keep their size.

use std::iter;

use maud::{Markup, html};

use super::colour;
use crate::os::text::escape;
use crate::view::document::{Chart, Unit};
use crate::view::number::{short, usd};

/// More would be thinner than a pointer can pick. Each bar then shows the tallest of the columns that it stands for.
pub const MOST_BARS: usize = 120;
const MOST_LABELS: usize = 8;
/// A few columns get bars no wider than these many would.
const FEWEST_BARS_TO_FILL: usize = 10;
/// The drawing's own units.
const PITCH: usize = 100;
const HEIGHT: f64 = 1000.0;

/// `period` is what a column stands for, such as a day, if the columns add up. A context's sizes do not.
pub fn render(chart: &Chart, period: Option<&str>) -> Markup {
    let bars = Bars::new(chart);
    let colours = colour::of_series(chart.series.iter().map(|series| &*series.name));
    let ticks = ticks(bars.tallest());
    let top = ticks[ticks.len() - 1];
    let paths = bars.paths(top);
    let end = |bar: usize| {
        format!(
            "{:.2}%",
            100.0 * (1.0 - chart.total(bars.columns[bar]) / top)
        )
    };
    let lead = if period == Some("week") {
        "Week of "
    } else {
        ""
    };
    let count = bars.columns.len();
    let middle = |bar: usize| format!("{:.2}%", (bar as f64 + 0.5) * 100.0 / count as f64);
    let mut labels: Vec<(usize, &String)> = (0..count)
        .step_by(count.div_ceil(MOST_LABELS))
        .map(|bar| (bar, &chart.labels[bars.columns[bar]]))
        .collect();
    labels.dedup_by_key(|&mut (_, label)| label);
    html! {
        figure.chart {
            .scale aria-hidden="true" { @for &tick in &ticks { span { (tick_label(chart.unit, tick)) } } }
            .plot tabindex="0" role="group" aria-label="Chart. The arrow keys show each bar's values."
                data-columns=(bars.values(lead)) {
                svg aria-hidden="true" {
                    @for line in 0..ticks.len() {
                        @let y = format!("{:.2}%", line as f64 * 100.0 / (ticks.len() - 1) as f64);
                        line.grid x2="100%" y1=(y) y2=(y) {}
                    }
                    rect.cursor width="0" height="100%" {}
                    svg viewBox={ "0 0 " (count * PITCH) " " (HEIGHT) } preserveAspectRatio="none" {
                        @for (path, colour) in paths.iter().zip(&colours) { path.(colour) d=(path) {} }
                    }
                    @for bar in 0..count {
                        @if let Some((symbol, _)) = bars.marks(bar).next() { text x=(middle(bar)) y=(end(bar)) dy="-4" { (symbol) } }
                    }
                }
                .tip role="status" {}
            }
            svg.axis aria-hidden="true" {
                @for (bar, label) in labels { text x=(middle(bar)) y="19" { (escape(label)) } }
            }
            ul.legend {
                @for (series, colour) in chart.series.iter().zip(&colours) {
                    li data-name=(escape(&series.name)) {
                        span.swatch.(colour) {} (escape(&series.name))
                        @if period.is_some() { span.quiet { (chart.unit.of(series.values.iter().sum()).shown(true)) } }
                    }
                }
                @for mark in chart.marks.iter().filter(|mark| !mark.columns.is_empty()) {
                    li { (mark.symbol) " " (mark.noun) }
                }
            }
        }
    }
}

struct Bars<'a> {
    chart: &'a Chart,
    columns_in_a_bar: usize,
    /// The column that each bar shows.
    columns: Vec<usize>,
}

impl<'a> Bars<'a> {
    fn new(chart: &'a Chart) -> Self {
        let all: Vec<usize> = (0..chart.labels.len()).collect();
        let columns_in_a_bar = all.len().div_ceil(MOST_BARS);
        let by_height = |&a: &usize, &b: &usize| chart.total(a).total_cmp(&chart.total(b));
        let tallest = |columns: &[usize]| columns.iter().copied().max_by(by_height);
        Self {
            chart,
            columns_in_a_bar,
            columns: all.chunks(columns_in_a_bar).filter_map(tallest).collect(),
        }
    }

    fn tallest(&self) -> f64 {
        let totals = self.columns.iter().map(|&column| self.chart.total(column));
        totals.fold(0.0, f64::max)
    }

    fn marks(&self, bar: usize) -> impl Iterator<Item = (char, &str)> {
        let is_in_bar = move |column: &usize| column / self.columns_in_a_bar == bar;
        let marks = self.chart.marks.iter();
        marks
            .filter(move |mark| mark.columns.iter().any(is_in_bar))
            .map(|mark| (mark.symbol, mark.noun))
    }

    /// One for each series, with its piece of every bar.
    fn paths(&self, top: f64) -> Vec<String> {
        let count = self.columns.len();
        let width = PITCH * 4 / 5 * count.min(FEWEST_BARS_TO_FILL) / FEWEST_BARS_TO_FILL;
        let y_of = |amount: f64| (HEIGHT * (1.0 - amount / top)).round();
        let mut paths = vec![String::new(); self.chart.series.len()];
        for (bar, &column) in self.columns.iter().enumerate() {
            let (x, mut below) = (bar * PITCH + (PITCH - width) / 2, 0.0);
            for (series, path) in self.chart.series.iter().zip(&mut paths) {
                let above = below + series.values[column];
                let (from, to) = (y_of(below), y_of(above));
                if from != to {
                    *path += &format!("M{x} {from}V{to}h{width}V{from}");
                }
                below = above;
            }
        }
        paths
    }

    /// For the script: a line for each bar, with tabs between its label, its total and each series' value. Escaped text
    /// holds neither a tab nor a line's end. `lead` goes before each label.
    fn values(&self, lead: &str) -> String {
        let shown = |amount: f64| self.chart.unit.of(amount).shown(false);
        let line = |(bar, &column): (usize, &usize)| {
            let mut label = lead.to_owned() + &escape(&self.chart.labels[column]);
            label.extend(self.marks(bar).map(|(_, noun)| format!(", {noun}")));
            let series = self.chart.series.iter();
            let values = series.map(|series| match series.values[column] {
                0.0 => String::new(),
                amount => shown(amount),
            });
            let cells = [label, shown(self.chart.total(column))].into_iter();
            cells.chain(values).collect::<Vec<_>>().join("\t")
        };
        let lines: Vec<String> = self.columns.iter().enumerate().map(line).collect();
        lines.join("\n")
    }
}

/// From 0 to just above `tallest`, in at most five steps of 1, 2 or 5 times a power of ten.
fn ticks(tallest: f64) -> Vec<f64> {
    const SMALLEST_STEP: f64 = 0.01;
    let least = (tallest / 5.0).max(SMALLEST_STEP);
    let power = 10_f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    let step = steps.find(|&step| step >= least).unwrap_or(10.0 * power);
    let count = (tallest / step).ceil().max(1.0) as usize;
    let ticks = iter::successors(Some(0.0), |tick| Some(tick + step));
    ticks.take(count + 1).collect()
}

fn tick_label(unit: Unit, tick: f64) -> String {
    match unit {
        Unit::Tokens => short(tick as i64),
        Unit::Usd => usd(tick).replace(".00", ""),
    }
}
