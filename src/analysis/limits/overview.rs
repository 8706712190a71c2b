//! All that `xptally limits` says: the current windows, what used them, and the past ones.

use std::cmp::Reverse;

use anyhow::Result;

use super::accounts::{Accounts, Observed};
use super::blocks;
use super::histories::is_here;
use super::history::{Forecast, Point};
use super::period::LimitPeriod;
use super::usage::{Users, WindowUsage};
use super::window::{CLOCK_SKEW, FIVE_HOUR, SEVEN_DAY, is_same_reset};
use crate::analysis::query::Query;
use crate::model::calendar::{DAY, HOUR};
use crate::model::event::Event;
use crate::model::limit::{Hit, Reading};
use crate::model::totals::Name;

/// How far back the past windows go.
const HISTORY: i64 = 35 * DAY;
/// A percent buys less if it now buys under this much of what it did, over this many points on each side.
const LESS: f64 = 0.75;
const POINTS_TO_COMPARE: usize = 30;

pub struct Overview {
    pub now: i64,
    /// By account, and then by name.
    pub windows: Vec<Current>,
    /// Only where no reading shows the current 5-hour window.
    pub block: Option<InferredBlock>,
    /// False for a plan that has no 5-hour limit.
    pub has_blocks: bool,
    /// Whether another machine has read a window that is still open.
    pub is_read_elsewhere: bool,
    /// The latest first.
    pub past: Vec<Past>,
}

pub struct Current {
    pub name: Name,
    pub account: Name,
    pub begins_at: i64,
    pub resets_at: i64,
    pub latest: Point,
    pub forecast: Forecast,
    pub hits: Vec<i64>,
    pub users: Users,
    pub usd_per_percent: Option<f64>,
    /// How much less a percent buys than in the two weeks before, from 0 to 1, where that is beyond doubt.
    pub buys_less: Option<f64>,
}

pub struct InferredBlock {
    pub from: i64,
    pub to: i64,
    pub users: Users,
}

/// A window that has ended, or some hits that do not say which window refused them.
pub struct Past {
    pub name: Option<Name>,
    pub account: Option<Name>,
    pub resets_at: Option<i64>,
    pub peak: Option<f64>,
    /// Of a week.
    pub usd_per_percent: Option<f64>,
    pub hits: Vec<i64>,
}

impl Overview {
    pub fn new(query: &Query, accounts: &Accounts) -> Result<Self> {
        let (ledger, now) = (query.context.ledger, query.context.calendar.now);
        let Observed {
            readings,
            hits,
            periods,
        } = accounts.observed(ledger, now - HISTORY - 7 * DAY..=now + CLOCK_SKEW)?;
        let is_open =
            |period: &LimitPeriod| now < period.history.resets_at && !period.is_replaced(&periods);
        // Of a past 5-hour window only the peak is shown, so its replies are not read.
        let (shared, brief): (Vec<_>, Vec<_>) = (accounts.windows(&periods).into_iter())
            .partition(|(period, _)| is_open(period) || &*period.history.name == SEVEN_DAY);
        let usages = WindowUsage::of_windows(query, &shared, &periods)?;

        let (mut windows, mut past) = (Vec::new(), hits_without_window(&hits, accounts));
        past.extend(
            brief
                .iter()
                .map(|(period, login)| Past::of(period, &login.account, None)),
        );
        for ((period, login), usage) in shared.iter().zip(&usages) {
            if !is_open(period) {
                past.push(Past::of(period, &login.account, usage.usd_per_percent()));
                continue;
            }
            let (history, begins_at) = (&period.history, period.begins_at(&periods));
            let before = shared.iter().zip(&usages).filter(|((other, _), _)| {
                (other.history.account, &other.history.name) == (history.account, &history.name)
                    && (begins_at - 13 * DAY..begins_at + HOUR).contains(&other.history.resets_at)
            });
            windows.push(Current {
                name: history.name.clone(),
                account: login.account.clone(),
                begins_at,
                resets_at: history.resets_at,
                latest: history.latest,
                forecast: history.forecast(now),
                hits: period.hits.clone(),
                users: usage.users(query),
                usd_per_percent: usage.usd_per_percent(),
                buys_less: buys_less(usage, before.map(|(_, usage)| usage)),
            });
        }
        windows.sort_by_key(|window| {
            (
                window.account.clone(),
                window.name.clone(),
                Reverse(window.latest.at),
            )
        });
        past.retain(|past| past.time() > now - HISTORY);
        past.sort_by_key(|past| Reverse(past.time()));

        let (mut block, has_blocks) = (None, !has_only_a_week(&readings, &accounts.machine));
        if windows.iter().all(|window| &*window.name != FIVE_HOUR) && has_blocks {
            block = current_block(query)?;
        }
        let is_read_elsewhere = readings.iter().any(|reading| {
            !is_here(&reading.machine, &accounts.machine) && reading.resets_at > Some(now)
        });
        Ok(Self {
            now,
            windows,
            block,
            has_blocks,
            is_read_elsewhere,
            past,
        })
    }

    /// The limit that matters most: the week's, or else any.
    pub fn main_window(&self) -> Option<&Current> {
        let weeks = self
            .windows
            .iter()
            .filter(|window| &*window.name == SEVEN_DAY);
        weeks
            .max_by_key(|week| week.latest.at)
            .or(self.windows.first())
    }
}

/// Whether the plan has no 5-hour limit: the latest day's readings name a week and no such window.
fn has_only_a_week(readings: &[Reading], machine: &str) -> bool {
    let latest = |name: &str| {
        let is_of_window =
            |reading: &&Reading| &*reading.window == name && is_here(&reading.machine, machine);
        readings
            .iter()
            .rfind(is_of_window)
            .map(|reading| reading.at)
    };
    latest(SEVEN_DAY).is_some_and(|week| latest(FIVE_HOUR) < Some(week - DAY))
}

/// Use elsewhere can only make a point look small, so the upper quartiles are compared, and only of one model.
fn buys_less<'a>(now: &WindowUsage, before: impl Iterator<Item = &'a WindowUsage>) -> Option<f64> {
    let now = now.weights_of_points();
    let before = Vec::from_iter(before.flat_map(WindowUsage::weights_of_points));
    let upper_quartile = |points: &[(Name, f64)], model: &Name| {
        let of_model = points.iter().filter(|point| point.0 == *model);
        let mut weights = Vec::from_iter(of_model.map(|point| point.1));
        weights.sort_by(f64::total_cmp);
        (weights.len() >= POINTS_TO_COMPARE).then(|| weights[weights.len() * 3 / 4])
    };
    let ratio = |(model, _): &(Name, f64)| {
        Some(upper_quartile(&now, model)? / upper_quartile(&before, model)?)
    };
    let ratio = now.iter().filter_map(ratio).reduce(f64::max)?;
    (ratio < LESS).then_some(1.0 - ratio)
}

impl Current {
    /// An even share of what is left, for each day until the reset. None for a window of less than a day.
    pub fn percent_per_day_left(&self, now: i64) -> Option<f64> {
        let left = (100.0 - self.latest.used).max(0.0);
        (&*self.name != FIVE_HOUR).then(|| left / days(self.resets_at - now))
    }

    /// The recent pace, or without one the mean since the window began.
    pub fn percent_per_day(&self, now: i64) -> f64 {
        match self.forecast.percent_an_hour() {
            Some(hourly) => hourly * (DAY / HOUR) as f64,
            None => self.latest.used / days(now - self.begins_at),
        }
    }
}

/// Part of a day counts as a whole one, since a day's work can be done in it.
fn days(millis: i64) -> f64 {
    millis.max(DAY) as f64 / DAY as f64
}

impl Past {
    fn of(period: &LimitPeriod, account: &Name, usd_per_percent: Option<f64>) -> Self {
        let used = period.readings.iter().map(|point| point.used);
        Self {
            name: Some(period.history.name.clone()),
            account: Some(account.clone()),
            resets_at: Some(period.history.resets_at),
            peak: Some(used.fold(0.0, f64::max)),
            usd_per_percent,
            hits: period.hits.clone(),
        }
    }

    fn time(&self) -> i64 {
        self.resets_at.or(self.hits.first().copied()).unwrap_or(0)
    }
}

/// The hits that are no reading, because they lack the window or the reset. Those that come close together share a row.
fn hits_without_window(hits: &[Event<Hit>], accounts: &Accounts) -> Vec<Past> {
    let mut rows: Vec<Past> = Vec::new();
    for hit in hits {
        let (
            Hit {
                window, resets_at, ..
            },
            account,
        ) = (&hit.body, &hit.facts.account);
        let is_ours = is_here(&hit.facts.machine, &accounts.machine)
            && account
                .iter()
                .all(|account| accounts.folders.contains(account));
        if !is_ours || window.is_some() && resets_at.is_some() {
            continue;
        }
        let is_same = |row: &&mut Past| {
            (&row.name, &row.account) == (window, account)
                && is_same_reset(row.time(), resets_at.unwrap_or(hit.time.at))
        };
        match rows.last_mut().filter(is_same) {
            Some(row) => row.hits.push(hit.time.at),
            None => rows.push(Past {
                name: window.clone(),
                account: account.clone(),
                resets_at: *resets_at,
                peak: None,
                usd_per_percent: None,
                hits: vec![hit.time.at],
            }),
        }
    }
    rows
}

/// Blocks begin on the hour, so the quarter-hours with replies show them without a pass over the replies.
fn current_block(query: &Query) -> Result<Option<InferredBlock>> {
    let (ledger, now) = (query.context.ledger, query.context.calendar.now);
    let within = Vec::from_iter(ledger.active_quarters()?.iter().map(|start| start + 1));
    let mut blocks = blocks::around(&within, &blocks::resets(ledger, now - HISTORY)?).into_iter();
    let span = blocks.find(|block| block.contains(now)).unwrap_or_default();
    let Some((from, to)) = span.from.zip(span.to) else {
        return Ok(None);
    };
    let users = WindowUsage::of_block(query, span)?.users(query);
    Ok(Some(InferredBlock { from, to, users }))
}
