//! All that `xptally limits` says: the current windows, what used them, and the past ones.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::trail::{Forecast, Point, Trail};
use super::{Kind, blocks, is_same_reset};
use crate::calendar::{DAY, HOUR, MINUTE, Window};
use crate::game::spent::Spent;
use crate::ledger::{Reader, ReplyGroup, SessionEntry, SessionId};
use crate::model::event::Event;
use crate::model::limit::{Hit, Reading};
use crate::model::totals::Name;
use crate::price::Prices;

/// How far back the past windows go.
const HISTORY: i64 = 35 * DAY;

pub struct Overview {
    pub now: i64,
    pub windows: Vec<Current>,
    /// Only where no reading shows the current 5-hour window.
    pub block: Option<Block>,
    /// The latest first.
    pub past: Vec<Period>,
}

pub struct Current {
    pub kind: Kind,
    pub period: Period,
    pub latest: Point,
    pub forecast: Forecast,
    pub usage: Usage,
}

pub struct Block {
    pub from: i64,
    pub to: i64,
    pub usage: Usage,
}

/// One window of one limit, as readings and hits show it.
pub struct Period {
    pub account: Option<Name>,
    /// None for hits that do not name their limit.
    pub kind: Option<Kind>,
    /// For hits that do not name their reset, the time of the first.
    pub resets_at: i64,
    pub peak: Option<f64>,
    pub hits: Vec<i64>,
    trail: Option<Trail>,
}

/// What this machine's sessions used in a window. Each list has the costliest first.
#[derive(Default)]
pub struct Usage {
    pub whole: Spent,
    /// The start of the first quarter-hour that has a reply.
    first_at: Option<i64>,
    pub sessions: Vec<User>,
    pub agents: Vec<User>,
    pub models: Vec<User>,
}

pub struct User {
    pub name: Name,
    /// Of a session.
    pub project: Option<Name>,
    pub spent: Spent,
}

impl Overview {
    /// Readings and hits of other accounts than these are left out.
    pub fn new(ledger: &Reader, accounts: &[Name], now: i64, mut prices: Prices) -> Result<Self> {
        let mut readings = ledger.readings_since(now - HISTORY - Kind::SevenDay.length())?;
        readings.retain(|reading| accounts.contains(&reading.account));
        let mut periods = periods_of(&readings);
        for hit in ledger.hits()? {
            if hit
                .facts
                .account
                .as_ref()
                .is_none_or(|account| accounts.contains(account))
            {
                add_hit(&mut periods, &hit);
            }
        }
        let (current, mut past) = split_off_current(periods, now);
        past.retain(|period| period.resets_at > now - HISTORY);
        past.sort_by_key(|period| -period.resets_at);

        let sessions = ledger.sessions()?.into_iter();
        let sessions: HashMap<_, _> = sessions.map(|session| (session.id, session)).collect();
        let mut usage_in = |from, to| Usage::new(ledger, from, to, &sessions, &mut prices);
        let mut windows = Vec::new();
        for (period, trail) in current {
            let was_refused = period.hits.last().is_some_and(|&at| at >= trail.latest.at);
            windows.push(Current {
                kind: trail.kind,
                period,
                latest: trail.latest,
                forecast: if was_refused {
                    Forecast::Full
                } else {
                    trail.forecast(now)
                },
                usage: usage_in(trail.begins_at(), trail.resets_at)?,
            });
        }
        let mut block = None;
        if !windows.iter().any(|window| window.kind == Kind::FiveHour)
            && let Some((from, to)) = current_block(ledger, &readings, now)?
        {
            block = Some(Block {
                from,
                to,
                usage: usage_in(from, to)?,
            });
        }
        Ok(Self {
            now,
            windows,
            block,
            past,
        })
    }
}

fn periods_of(readings: &[Reading]) -> Vec<Period> {
    let mut stated: Vec<(&Name, Kind, i64, Point)> = readings
        .iter()
        .filter_map(|reading| {
            let point = Point {
                at: reading.at,
                used: reading.used_percent,
            };
            Some((
                &reading.account,
                Kind::named(&reading.window)?,
                reading.resets_at?,
                point,
            ))
        })
        .collect();
    stated.sort_by_key(|&(account, kind, resets_at, _)| (account, kind, resets_at));
    let windows = stated.chunk_by_mut(
        |(account, kind, reset, _), (next_account, next_kind, next_reset, _)| {
            account == next_account && kind == next_kind && is_same_reset(*reset, *next_reset)
        },
    );
    let mut periods = Vec::new();
    for window in windows {
        window.sort_by(|(.., a), (.., b)| a.at.cmp(&b.at).then(a.used.total_cmp(&b.used)));
        let (account, kind, resets_at, first) = window[0];
        let mut trail = Trail::new(kind, first, resets_at);
        let mut peak = first.used;
        for &(_, _, resets_at, point) in &window[1..] {
            trail.add(point, resets_at);
            peak = peak.max(point.used);
        }
        periods.push(Period {
            account: Some(account.clone()),
            kind: Some(kind),
            resets_at: trail.resets_at,
            peak: Some(peak),
            hits: Vec::new(),
            trail: Some(trail),
        });
    }
    periods
}

/// A hit belongs to the window that it names, and makes one if no reading has.
fn add_hit(periods: &mut Vec<Period>, hit: &Event<Hit>) {
    let kind = hit.body.window.as_deref().and_then(Kind::named);
    let resets_at = hit.body.resets_at.unwrap_or(hit.time.at);
    let named = periods.iter_mut().find(|period| {
        period.kind == kind
            && is_same_reset(period.resets_at, resets_at)
            && (hit.facts.account.is_none() || hit.facts.account == period.account)
    });
    match named {
        Some(period) => period.hits.push(hit.time.at),
        None => periods.push(Period {
            account: hit.facts.account.clone(),
            kind,
            resets_at,
            peak: None,
            hits: vec![hit.time.at],
            trail: None,
        }),
    }
}

/// Of each account and limit, the window that was read last is current until it resets.
fn split_off_current(mut periods: Vec<Period>, now: i64) -> (Vec<(Period, Trail)>, Vec<Period>) {
    let read_at = |period: &Period| period.trail.as_ref().map(|trail| trail.latest.at);
    periods.sort_by_key(|period| (read_at(period), period.resets_at));
    let (mut latest, mut past) = (BTreeMap::new(), Vec::new());
    for period in periods {
        past.extend(latest.insert((period.account.clone(), period.kind), period));
    }
    let mut current = Vec::new();
    for mut period in latest.into_values() {
        match period.trail.take() {
            Some(trail) if trail.resets_at > now => current.push((period, trail)),
            _ => past.push(period),
        }
    }
    (current, past)
}

/// Blocks begin on the hour, so the quarter-hours with replies show them without a pass over the replies.
fn current_block(ledger: &Reader, readings: &[Reading], now: i64) -> Result<Option<(i64, i64)>> {
    let within: Vec<i64> = ledger
        .active_quarters()?
        .iter()
        .map(|start| start + 1)
        .collect();
    let found = blocks::around(&within, &blocks::resets(readings))
        .into_iter()
        .find(|block| block.contains(now));
    Ok(found.and_then(|block| block.from.zip(block.to)))
}

impl Usage {
    /// Since the first reply. A rate over less than a quarter-hour would say little.
    pub fn hours(&self, now: i64) -> f64 {
        let passed = now - self.first_at.unwrap_or(now);
        passed.max(15 * MINUTE) as f64 / HOUR as f64
    }

    fn new(
        ledger: &Reader,
        from: i64,
        to: i64,
        known: &HashMap<SessionId, SessionEntry>,
        prices: &mut Prices,
    ) -> Result<Self> {
        let mut usage = Self::default();
        let mut sessions: HashMap<SessionId, Spent> = HashMap::default();
        let (mut agents, mut models) = (HashMap::default(), HashMap::default());
        // An open end costs no pass over the replies, and a window's end is still to come.
        let window = Window {
            from: Some(from),
            to: None,
        };
        ledger.each_reply_group(&window.into(), |group| {
            if group.at >= to {
                return;
            }
            let spent = Spent::of(&group, prices);
            usage.whole += spent;
            usage.first_at.get_or_insert(group.at);
            *sessions.entry(group.session).or_default() += spent;
            *agents.entry(agent_of(&group)).or_default() += spent;
            *models.entry(group.model).or_default() += spent;
        })?;
        usage.sessions = by_cost(sessions.into_iter().filter_map(|(id, spent)| {
            let session = known.get(&id)?;
            Some(User {
                name: session.name.clone(),
                project: session.repository.clone(),
                spent,
            })
        }));
        let named = |(name, spent)| User {
            name,
            project: None,
            spent,
        };
        usage.agents = by_cost(agents.into_iter().map(named));
        usage.models = by_cost(models.into_iter().map(named));
        Ok(usage)
    }
}

fn agent_of(group: &ReplyGroup) -> Name {
    match &group.facts.agent_type {
        Some(agent) if group.subagent => agent.clone(),
        None if group.subagent => "subagent".into(),
        _ => "main".into(),
    }
}

fn by_cost(users: impl Iterator<Item = User>) -> Vec<User> {
    let mut users: Vec<User> = users.collect();
    users.sort_by(|a, b| {
        let by_cost = b.spent.usd.total_cmp(&a.spent.usd);
        by_cost
            .then(b.spent.xp.cmp(&a.spent.xp))
            .then(a.name.cmp(&b.name))
    });
    users
}
