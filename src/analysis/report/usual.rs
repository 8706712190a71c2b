//! Was this day, week or month unusual? The usual is the median of the earlier ones that had any use, each up to
//! the same point.

use anyhow::Result;
use jiff::civil::Date;
use jiff::{Span, ToSpan};
use serde::Serialize;

use super::why::Why;
use crate::analysis::query::{By, Query, Rows, Sum};
use crate::model::calendar::{Calendar, When, Window};
use crate::model::price::Prices;
use crate::model::totals::Name;

/// Within this factor of the usual, either way, nothing needs explaining.
const ORDINARY: f64 = 1.25;
/// The first of these that has several values explains a difference.
const KEYS_OF_A_CHANGE: [By; 3] = [By::Repo, By::Branch, By::Model];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Period {
    Day,
    Week,
    Month,
}

#[derive(Serialize)]
pub struct Usual {
    pub period: Period,
    /// How many earlier ones it is the median of.
    pub periods: usize,
    /// The period is not over yet.
    pub is_partial: bool,
    pub cost_usd: f64,
    pub xp: i64,
    /// This period over the usual: of cost, or of XP where either lacks a price for some model.
    pub ratio: f64,
    /// None if the ratio is of XP.
    #[serde(rename = "why_usd")]
    pub why: Option<Why>,
    pub change: Option<LargestChange>,
}

/// What made the largest part of a difference in cost.
#[derive(Serialize)]
pub struct LargestChange {
    pub by: By,
    pub key: Name,
    pub usd: f64,
    /// All the values that were compared.
    #[serde(skip)]
    pub among: Vec<Name>,
}

impl Period {
    pub fn of(when: When) -> Option<Self> {
        match when {
            When::Day(_) => Some(Self::Day),
            When::ThisWeek | When::LastWeek => Some(Self::Week),
            When::ThisMonth | When::LastMonth | When::Month(_) => Some(Self::Month),
            _ => None,
        }
    }

    /// Its length, how many earlier ones are looked at, and how many of them must have had use.
    fn rules(self) -> (Span, i64, usize) {
        match self {
            Self::Day => (1.day(), 28, 3),
            Self::Week => (1.week(), 8, 2),
            Self::Month => (1.month(), 4, 2),
        }
    }
}

impl Usual {
    /// `whole` is the sum of the query's window, which must be one `period`. None with too little history.
    pub(super) fn new(
        mut query: Query,
        period: Period,
        whole: &Sum,
        prices: &mut Prices,
    ) -> Result<Option<Self>> {
        let (window, calendar) = (query.window, query.context.calendar);
        let history = query.context.ledger.history()?;
        let Some((from, (began, _))) = window
            .from
            .filter(|&from| from <= calendar.now)
            .zip(history)
        else {
            return Ok(None);
        };
        let (length, _, fewest) = period.rules();
        let first_day = calendar.date(from);
        let is_partial = calendar.today < first_day.saturating_add(length);
        let earlier = earlier(
            period,
            first_day,
            is_partial,
            calendar.date(began),
            calendar,
        );
        let Some((first, last)) = earlier.first().zip(earlier.last()) else {
            return Ok(None);
        };
        let past = Window {
            from: first.from,
            to: last.to,
        };
        (query.window, query.context.blocks) = (past, earlier);
        let (_, [periods]) = query.ask([&[By::Block]], prices)?;
        let sums: Vec<&Sum> = periods
            .by_cost()
            .into_iter()
            .filter(|(name, _)| !is_between(name))
            .map(|(_, sum)| sum)
            .collect();
        if sums.len() < fewest {
            return Ok(None);
        }

        let cost_usd = median(sums.iter().map(|sum| sum.usd()));
        let xp = median(sums.iter().map(|sum| sum.xp() as f64));
        let mut all_earlier = Sum::default();
        sums.iter().for_each(|sum| all_earlier += sum);
        // The sums are in order of cost, so these are the one or two that make the median.
        let mut middle = Sum::default();
        for sum in &sums[(sums.len() - 1) / 2..=sums.len() / 2] {
            middle += sum;
        }
        let is_of_cost = cost_usd > 0.0 && !all_earlier.is_partial() && !whole.is_partial();
        let ratio = if is_of_cost {
            whole.usd() / cost_usd
        } else {
            whole.xp() as f64 / xp.max(1.0)
        };
        let mut usual = Self {
            period,
            periods: sums.len(),
            is_partial,
            cost_usd,
            xp: xp as i64,
            ratio,
            why: is_of_cost.then(|| Why::new(&middle, cost_usd, whole)),
            change: None,
        };
        if !usual.is_ordinary() && is_of_cost && whole.usd() > 0.0 {
            let (_, before) = query.ask(
                KEYS_OF_A_CHANGE
                    .map(|by| [by, By::Block])
                    .each_ref()
                    .map(|keys| &keys[..]),
                prices,
            )?;
            query.window = window;
            let (_, now) = query.ask(
                KEYS_OF_A_CHANGE.each_ref().map(std::slice::from_ref),
                prices,
            )?;
            let scale = cost_usd / all_earlier.usd();
            let mut pairs = now.iter().zip(&before);
            usual.change =
                pairs.find_map(|(now, before)| largest_change(now, before, scale, ratio > 1.0));
        }
        Ok(Some(usual))
    }

    pub fn is_ordinary(&self) -> bool {
        (1.0 / ORDINARY..=ORDINARY).contains(&self.ratio)
    }
}

/// The periods before the one that begins on `first_day`, in order, and none that began before the history did.
fn earlier(
    period: Period,
    first_day: Date,
    is_partial: bool,
    history_began: Date,
    calendar: &Calendar,
) -> Vec<Window> {
    let (length, count, _) = period.rules();
    let since_midnight = calendar.present() - calendar.start_of(calendar.today);
    let window = |start: Date| {
        let end = calendar.start_of(start.saturating_add(length));
        let same_day = start.saturating_add(calendar.today - first_day);
        let same_point = calendar.start_of(same_day) + since_midnight;
        Window {
            from: Some(calendar.start_of(start)),
            to: Some(if is_partial { end.min(same_point) } else { end }),
        }
    };
    let starts = (1..=count)
        .rev()
        .map(|back| first_day.saturating_sub(length * back));
    starts
        .filter(|&start| start >= history_began)
        .map(window)
        .collect()
}

fn is_between(block: &str) -> bool {
    block == crate::analysis::query::NO_BLOCK
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// Each value's part of the usual is its part of all the earlier periods, so the changes add up to the
/// whole difference. None if there is only one value.
fn largest_change(now: &Rows, before: &Rows, scale: f64, is_more: bool) -> Option<LargestChange> {
    let mut changes = std::collections::BTreeMap::new();
    for (name, sum) in now.by_cost() {
        changes.insert(name, sum.usd());
    }
    for row in &before.list {
        if !is_between(before.value(row, By::Block)?) {
            *changes.entry(before.values(row).next()?).or_default() -= row.sum.usd() * scale;
        }
    }
    let sign = if is_more { 1.0 } else { -1.0 };
    let (key, &usd) = changes
        .iter()
        .max_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)))?;
    (changes.len() > 1).then(|| LargestChange {
        by: now.keys[0],
        key: (*key).clone(),
        usd,
        among: changes.keys().copied().cloned().collect(),
    })
}
