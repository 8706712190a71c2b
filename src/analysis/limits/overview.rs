//! All that `xptally limits` says: the current windows, what used them, and the past ones.

use std::cmp::Reverse;

use anyhow::Result;

use super::blocks;
use super::histories::{is_here, reading_of};
use super::history::{Account, Forecast, Point};
use super::period::{self, LimitPeriod};
use super::usage::{Drawing, Users};
use super::window::{CLOCK_SKEW, FIVE_HOUR, is_same_reset};
use crate::ledger::Reader;
use crate::model::calendar::{Calendar, DAY};
use crate::model::event::Event;
use crate::model::limit::Hit;
use crate::model::price::Prices;
use crate::model::totals::Name;

/// How far back the past windows go.
const HISTORY: i64 = 35 * DAY;

pub struct Overview {
    pub now: i64,
    /// By account, and then by name.
    pub windows: Vec<Current>,
    /// Only where no reading shows the current 5-hour window.
    pub block: Option<Block>,
    /// Whether another machine has read a window that is still open.
    pub is_read_elsewhere: bool,
    /// The latest first.
    pub past: Vec<Past>,
}

pub struct Current {
    pub name: Name,
    pub account: Name,
    pub resets_at: i64,
    pub latest: Point,
    pub forecast: Forecast,
    pub hits: Vec<i64>,
    pub users: Users,
}

pub struct Block {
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
    pub hits: Vec<i64>,
}

/// Whose limits to show.
pub struct Whose {
    pub machine: Name,
    /// Config folders on it, the client's own first.
    pub accounts: Vec<Name>,
}

impl Overview {
    pub fn new(
        ledger: &Reader,
        whose: &Whose,
        calendar: &Calendar,
        prices: &mut Prices,
    ) -> Result<Self> {
        let now = calendar.now;
        let span = now - HISTORY - 7 * DAY..=now + CLOCK_SKEW;
        let mut readings = ledger.readings_since(*span.start())?;
        readings.retain(|reading| span.contains(&reading.at));
        let is_read_elsewhere = readings.iter().any(|reading| {
            !is_here(&reading.machine, &whose.machine) && reading.resets_at > Some(now)
        });
        let client = whose.accounts.first().cloned().unwrap_or_default();
        let mut hits = ledger.hits()?;
        hits.retain(|hit| span.contains(&hit.time.at));
        let full = Vec::from_iter(hits.iter().filter_map(|hit| reading_of(hit, &client)));
        let periods = period::all(readings, &full, &whose.machine);

        let (mut windows, mut past) = (Vec::new(), hits_without_window(&hits, whose));
        for period in &periods {
            let trail = &period.trail;
            let mut accounts = whose.accounts.iter();
            let Some(account) = accounts.find(|folder| Account::of(folder) == trail.account) else {
                continue;
            };
            if trail.resets_at <= now || periods.iter().any(|newer| newer.replaced(period)) {
                past.push(Past::of(period, account));
                continue;
            }
            let drawing = Drawing::on(period, &periods, &whose.machine, account);
            windows.push(Current {
                name: trail.name.clone(),
                account: account.clone(),
                resets_at: trail.resets_at,
                latest: trail.latest,
                forecast: trail.forecast(now),
                hits: period.hits.clone(),
                users: Users::of(&drawing, ledger, calendar, prices)?,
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

        let mut block = None;
        if windows.iter().all(|window| &*window.name != FIVE_HOUR)
            && let Some((from, to)) = current_block(ledger, now)?
        {
            let users = Users::of(&Drawing { from, to, on: None }, ledger, calendar, prices)?;
            block = Some(Block { from, to, users });
        }
        Ok(Self {
            now,
            windows,
            block,
            is_read_elsewhere,
            past,
        })
    }
}

impl Past {
    fn of(period: &LimitPeriod, account: &Name) -> Self {
        Self {
            name: Some(period.trail.name.clone()),
            account: Some(account.clone()),
            resets_at: Some(period.trail.resets_at),
            peak: Some(period.peak),
            hits: period.hits.clone(),
        }
    }

    fn time(&self) -> i64 {
        self.resets_at.or(self.hits.first().copied()).unwrap_or(0)
    }
}

/// The hits that are no reading, because they lack the window or the reset. Those that come close together share a row.
fn hits_without_window(hits: &[Event<Hit>], whose: &Whose) -> Vec<Past> {
    let mut rows: Vec<Past> = Vec::new();
    for hit in hits {
        let (
            Hit {
                window, resets_at, ..
            },
            account,
        ) = (&hit.body, &hit.facts.account);
        let is_ours = is_here(&hit.facts.machine, &whose.machine)
            && account
                .iter()
                .all(|account| whose.accounts.contains(account));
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
                hits: vec![hit.time.at],
            }),
        }
    }
    rows
}

/// Blocks begin on the hour, so the quarter-hours with replies show them without a pass over the replies.
fn current_block(ledger: &Reader, now: i64) -> Result<Option<(i64, i64)>> {
    let within = Vec::from_iter(ledger.active_quarters()?.iter().map(|start| start + 1));
    let mut blocks = blocks::around(&within, &blocks::resets(ledger, now - HISTORY)?).into_iter();
    let found = blocks.find(|block| block.contains(now));
    Ok(found.and_then(|block| block.from.zip(block.to)))
}
