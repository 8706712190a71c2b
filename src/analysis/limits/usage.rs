//! What used a window: which replies drew on it, and what they add up to.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::period::LimitPeriod;
use super::window;
use crate::analysis::query::{By, Filter, Query, Rows, Sum};
use crate::ledger::{Reader, ReplyGroup, SessionId};
use crate::model::billing::Billing;
use crate::model::calendar::{Calendar, HOUR, MINUTE};
use crate::model::limit::is_of_subscription;
use crate::model::price::Prices;
use crate::model::session::Session;
use crate::model::totals::Name;

fn is_otherwise(billing: Option<Billing>) -> bool {
    billing.is_some_and(|billing| billing != Billing::Subscription)
}

/// Whether a session is known not to be on a subscription. An older client names no route, but the ids of its latest
/// replies can tell.
pub fn is_billed_otherwise(ledger: &Reader, id: SessionId, session: &Session) -> Result<bool> {
    let (None, Some(at)) = (session.route, session.last_at) else {
        return Ok(is_otherwise(session.billing()));
    };
    let billing = |group: &ReplyGroup| Billing::of(&group.facts, group.subagent, session);
    let latest = ledger.session_groups(id, at, at)?;
    Ok(latest.iter().map(billing).any(is_otherwise))
}

/// The replies that a window or a block is made of.
pub struct Drawing {
    pub from: i64,
    pub to: i64,
    /// None for a block, which has all replies of its time.
    pub on: Option<Login>,
}

/// What tells the replies of one window from all others of its time.
pub struct Login {
    name: Name,
    machine: Name,
    account: Name,
    elsewhere: BTreeSet<(Name, Name)>,
    readers: HashSet<SessionId>,
    /// The sessions that read another login's window.
    strangers: HashSet<SessionId>,
}

impl Drawing {
    pub fn on(period: &LimitPeriod, all: &[LimitPeriod], machine: &Name, account: &Name) -> Self {
        let rivals = all.iter().filter(|other| period.is_of_another_login(other));
        let strangers = rivals.flat_map(|rival| &rival.sessions);
        let login = Login {
            name: period.trail.name.clone(),
            machine: machine.clone(),
            account: account.clone(),
            elsewhere: period.elsewhere.clone(),
            readers: period.sessions.iter().map(|id| SessionId::of(id)).collect(),
            strangers: strangers.map(|id| SessionId::of(id)).collect(),
        };
        Self {
            from: period.begins_at(all),
            to: period.trail.resets_at,
            on: Some(login),
        }
    }
}

impl Login {
    fn has(&self, group: &ReplyGroup, session: &Session) -> bool {
        let has_read = self.readers.contains(&group.session);
        if !is_of_subscription(&self.name) {
            // Only its readers are known to be behind the same gateway.
            return has_read;
        }
        let is_at_a_known_place = || {
            let (machine, account) = (group.facts.machine.as_ref(), group.facts.account.as_ref());
            let is_here =
                machine == Some(&self.machine) && account.is_none_or(|own| *own == self.account);
            is_here
                || self
                    .elsewhere
                    .iter()
                    .any(|place| (Some(&place.0), Some(&place.1)) == (machine, account))
        };
        (has_read || is_at_a_known_place() && !self.strangers.contains(&group.session))
            && !is_otherwise(Billing::of(&group.facts, group.subagent, session))
            && window::family(&self.name).is_none_or(|family| group.model.contains(family))
    }
}

/// Each list has the costliest first.
pub struct Users {
    pub whole: Sum,
    /// The start of the first quarter-hour that has a reply.
    first_at: Option<i64>,
    pub machines: Vec<User>,
    pub sessions: Vec<User>,
    pub agents: Vec<User>,
    pub models: Vec<User>,
}

pub struct User {
    pub name: Name,
    /// Of a session.
    pub repository: Option<Name>,
    pub sum: Sum,
}

impl Users {
    pub fn of(
        drawing: &Drawing,
        ledger: &Reader,
        calendar: &Calendar,
        prices: &mut Prices,
    ) -> Result<Self> {
        let sessions: RefCell<HashMap<SessionId, Session>> = RefCell::default();
        let draws = |group: &ReplyGroup| {
            let mut sessions = sessions.borrow_mut();
            // The query reads every session too, and fails where one cannot be read.
            let read = || {
                ledger
                    .session(group.session)
                    .ok()
                    .flatten()
                    .unwrap_or_default()
            };
            let session = sessions.entry(group.session).or_insert_with(read);
            group.at < drawing.to && drawing.on.iter().all(|login| login.has(group, session))
        };
        let mut query = Query::new(ledger, calendar, &Filter::default())?;
        // An open end costs no pass over the replies, and a window's end is still to come.
        query.window.from = Some(drawing.from);
        query.only = Some(&draws);
        let mut tables =
            [By::Machine, By::Session, By::Agent, By::Model].map(|by| Rows::new(&[by]));
        let mut first_at = None;
        let whole = query.add_up(&mut tables, prices, |group| {
            first_at.get_or_insert(group.at);
        })?;
        let [machines, mut sessions, agents, models] = tables.map(|rows| {
            let users = rows.by_cost().into_iter().map(|(name, sum)| User {
                name: name.clone(),
                repository: None,
                sum: sum.clone(),
            });
            Vec::from_iter(users)
        });
        for user in &mut sessions {
            user.repository = query
                .session(&user.name)
                .and_then(|one| one.repository.clone());
        }
        Ok(Self {
            whole,
            first_at,
            machines,
            sessions,
            agents,
            models,
        })
    }

    /// XP and cost, since the first reply. A rate over less than a quarter-hour would say little.
    pub fn per_hour(&self, now: i64) -> (i64, Option<f64>) {
        let passed = now - self.first_at.unwrap_or(now);
        let hours = passed.max(15 * MINUTE) as f64 / HOUR as f64;
        let xp = self.whole.xp() as f64 / hours;
        (xp as i64, self.whole.cost_usd.map(|cost| cost / hours))
    }
}
