//! Cost over time: a chart for each key and each range, from the rows by day and that key.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use maud::{Markup, html};

use super::chart::{self, MOST_BARS};
use super::colour::RANKED;
use super::controls::choices;
use crate::analysis::money::Source;
use crate::analysis::query::{By, Rows, Sum};
use crate::model::calendar::{add_days, monday_of};
use crate::model::price;
use crate::model::totals::Name;
use crate::os::text::escape;
use crate::view::document::{Chart, Series, Unit};
use crate::view::facts::first_few;
use crate::view::names::distinct_ends;

pub const KEYS: [(By, &str); 4] = [
    (By::Source, "Source"),
    (By::Model, "Model"),
    (By::Repo, "Repository"),
    (By::Machine, "Machine"),
];
/// The page opens on the first if that holds the whole history, else on the second if that holds any of it.
const RANGES: [i64; 3] = [7, 30, 90];

pub struct Timeline<'a> {
    /// Each by day and one of the [`KEYS`], with that key's title.
    pub splits: Vec<(&'a str, &'a Rows)>,
    pub unit: Unit,
    /// Where the ranges end.
    pub last_day: Date,
    pub is_private: bool,
    /// A chart of cost leaves them out.
    pub unpriced_models: &'a BTreeSet<Name>,
}

struct Cell {
    day: Date,
    name: String,
    amount: f64,
}

impl Timeline<'_> {
    pub fn render(&self) -> Markup {
        let splits = self.splits.iter();
        let splits: Vec<(&str, Vec<Cell>)> = splits
            .map(|&(title, rows)| (title, self.cells(rows)))
            .collect();
        let days = || {
            splits
                .iter()
                .flat_map(|(_, cells)| cells)
                .map(|cell| cell.day)
        };
        let (Some(first_used), Some(last_used)) = (days().min(), days().max()) else {
            return html! {};
        };
        let back = |days: i64| add_days(self.last_day, 1 - days);
        let mut ranges = RANGES
            .map(|days| (format!("{days} days"), back(days), self.last_day))
            .to_vec();
        ranges.push(("All".into(), first_used, last_used));
        let chosen = match (first_used >= back(RANGES[0]), last_used >= back(RANGES[1])) {
            (true, _) => 0,
            (_, true) => 1,
            _ => RANGES.len(),
        };
        html! {
            section.panel #time {
                header {
                    h2 { @if self.unit == Unit::Usd { "Cost" } @else { "XP" } " over time" }
                    (choices("Split by", splits.iter().map(|(title, _)| *title), 0))
                    (choices("Range", ranges.iter().map(|(title, ..)| &**title), chosen))
                }
                @for (split, (key, cells)) in splits.iter().enumerate() {
                    @for (range, (title, first, last)) in ranges.iter().enumerate() {
                        div data-view={ (key) " " (title) } hidden[(split, range) != (0, chosen)] {
                            @let periods = Periods::new(*first, *last);
                            @let chart = self.chart(cells, &periods, *key == KEYS[0].1);
                            @if chart.series.is_empty() {
                                p.quiet { "Nothing from " (first) " to " (last) "." }
                            } @else {
                                (chart::render(&chart, Some(periods.noun)))
                                @if periods.noun != "day" { p.small { "Each bar is a " (periods.noun) "." } }
                            }
                        }
                    }
                }
                @if self.unit == Unit::Usd && !self.unpriced_models.is_empty() {
                    p.small { "Left out for want of a price: " (escape(&first_few(self.unpriced_models).join(", "))) "." }
                }
            }
        }
    }

    /// A reply dated after the last day is on no chart.
    fn cells(&self, rows: &Rows) -> Vec<Cell> {
        let by = rows.keys[1];
        let short_names = distinct_ends(
            rows.names(1)
                .iter()
                .map(|name| &**name)
                .filter(|_| by == By::Repo),
        );
        let shown = |name: &str| match (by, price::shown_name(name)) {
            (By::Model, Some(model)) => model,
            _ if self.is_private => "other".into(),
            _ => short_names.get(name).copied().unwrap_or(name).into(),
        };
        let names: Vec<String> = rows.names(1).iter().map(|name| shown(name)).collect();
        let amount = |sum: &Sum| match self.unit {
            Unit::Usd => sum.usd(),
            Unit::Tokens => sum.xp() as f64,
        };
        let cells = rows.list.iter().filter_map(|row| {
            Some(Cell {
                day: rows.value(row, By::Day)?.parse().ok()?,
                name: names[row.labels[1] as usize].clone(),
                amount: amount(&row.sum),
            })
        });
        cells
            .filter(|cell| cell.amount > 0.0 && cell.day <= self.last_day)
            .collect()
    }

    fn chart(&self, cells: &[Cell], periods: &Periods, is_by_source: bool) -> Chart {
        let starts = &periods.starts;
        let labels = starts
            .iter()
            .map(|start| start.strftime(periods.form).to_string());
        let mut by_name: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for cell in cells.iter().filter(|cell| cell.day >= starts[0]) {
            let column = starts.partition_point(|&start| start <= cell.day) - 1;
            by_name
                .entry(&cell.name)
                .or_insert_with(|| vec![0.0; starts.len()])[column] += cell.amount;
        }
        let series = by_name.into_iter().map(|(name, values)| Series {
            name: name.into(),
            values,
        });
        let mut series: Vec<Series> = series.collect();
        if is_by_source {
            series.sort_by_key(|one| {
                Source::ALL
                    .iter()
                    .position(|source| source.name() == one.name)
            });
        } else {
            keep_the_largest(&mut series);
        }
        Chart {
            unit: self.unit,
            labels: labels.collect(),
            series,
            marks: Vec::new(),
        }
    }
}

/// What each bar of a chart stands for.
struct Periods {
    noun: &'static str,
    /// Of a label, for `strftime`.
    form: &'static str,
    starts: Vec<Date>,
}

impl Periods {
    /// The shortest of which there are few enough.
    fn new(first: Date, last: Date) -> Self {
        let of = |noun, form, start_of: fn(Date) -> Date| {
            let days = (0..).map(|day| add_days(first, day));
            let mut starts: Vec<Date> = days.take_while(|&day| day <= last).map(start_of).collect();
            starts.dedup();
            Self { noun, form, starts }
        };
        let shorter = [
            of("day", "%b %-d", |day| day),
            of("week", "%b %-d, %Y", monday_of),
            of("month", "%b %Y", Date::first_of_month),
        ];
        let fitting = shorter
            .into_iter()
            .find(|one| one.starts.len() <= MOST_BARS);
        fitting.unwrap_or_else(|| of("year", "%Y", Date::first_of_year))
    }
}

/// The largest first, as many as there are colours, and then the sum of the others.
fn keep_the_largest(series: &mut Vec<Series>) {
    let total = |one: &Series| one.values.iter().sum::<f64>();
    series.sort_by(|a, b| total(b).total_cmp(&total(a)));
    if series.len() > RANKED.len() + 1 {
        let others = series.split_off(RANKED.len());
        let column = |column: usize| others.iter().map(|one| one.values[column]).sum();
        series.push(Series {
            name: format!("{} more", others.len()),
            values: (0..others[0].values.len()).map(column).collect(),
        });
    }
}
