//! How much of each budget is spent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::limits::history::Account;
use super::limits::window::SEVEN_DAY;
use super::news::limits::{LIMITS, LimitUse, account};
use super::news::spending::{Pricer, SpendingSince, Spent};
use crate::config::Config;
use crate::config::budget::{Allowance, BudgetSpan, SpendingBudget};
use crate::ledger::{Reader, SessionId, StateKey};
use crate::model::calendar::{Calendar, DAY, HOUR, add_days, monday_of};
use crate::model::price::settled;

/// The share of a budget at which the user is warned.
pub const WARNING_SHARE: f64 = 0.8;
/// The share of a stopping budget at which Claude is told to wrap up.
pub const WRAP_UP_SHARE: f64 = 0.9;

pub const PERIODS: StateKey<BTreeMap<BudgetSpan, SpendingSince>> = StateKey::transient("periods");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BudgetUse {
    pub budget: SpendingBudget,
    /// In the allowance's unit. None for a percentage while no limit has been read.
    pub used: Option<f64>,
    /// The replies that a budget in dollars is made of.
    pub spent: Spent,
    /// When it starts afresh.
    pub resets_at: Option<i64>,
}

impl BudgetUse {
    pub fn share(&self) -> f64 {
        settled(self.used.unwrap_or(0.0) / self.budget.allowance.number())
    }

    pub fn is_reached(&self) -> bool {
        self.share() >= 1.0
    }
}

/// Works out what the day, the week and the month have cost, building on what an earlier run kept.
pub struct Periods<'a> {
    pricer: Pricer<'a>,
    calendar: &'a Calendar,
    known: BTreeMap<BudgetSpan, SpendingSince>,
    has_news: bool,
}

impl<'a> Periods<'a> {
    pub fn new(ledger: &'a Reader<'a>, config: &'a Config, calendar: &'a Calendar) -> Result<Self> {
        Ok(Self {
            pricer: Pricer {
                ledger,
                config,
                now: calendar.now,
            },
            calendar,
            known: ledger.state(PERIODS, ())?,
            has_news: false,
        })
    }

    pub fn spent(&mut self, span: BudgetSpan) -> Result<Spent> {
        let known = self.known.get(&span);
        let found = self.pricer.since(edges(span, self.calendar).0, known)?;
        self.has_news |= found.is_worth_keeping(known);
        let spent = found.spending.whole.clone();
        self.known.insert(span, found);
        Ok(spent)
    }

    /// Each budget in the config, given what the session has cost and the limits that apply to it.
    pub fn budgets(&mut self, session: &Spent, limits: &[LimitUse]) -> Result<Vec<BudgetUse>> {
        let mut uses = Vec::new();
        for &budget in &self.pricer.config.budget.0 {
            let in_dollars = |spent: Spent, resets_at| BudgetUse {
                budget,
                used: Some(spent.usd),
                spent,
                resets_at,
            };
            uses.push(match (budget.span, budget.allowance) {
                (_, Allowance::Percent(_)) => {
                    let mut limits = limits.iter().map(|one| &one.limit);
                    let week = limits.find(|limit| &*limit.name == SEVEN_DAY);
                    BudgetUse {
                        budget,
                        used: week.map(|week| week.used_percent),
                        spent: Spent::default(),
                        resets_at: week.and_then(|week| week.resets_at),
                    }
                }
                (BudgetSpan::Session, _) => in_dollars(session.clone(), None),
                (span, _) => in_dollars(self.spent(span)?, Some(edges(span, self.calendar).1)),
            });
        }
        Ok(uses)
    }

    /// What to store under [`PERIODS`], if that would spare the next run some work.
    pub fn into_saved(self) -> Option<BTreeMap<BudgetSpan, SpendingSince>> {
        self.has_news.then_some(self.known)
    }
}

/// The start and the end of the present day, week or month.
fn edges(span: BudgetSpan, calendar: &Calendar) -> (i64, i64) {
    let today = calendar.today;
    let (first, last) = match span {
        BudgetSpan::Session | BudgetSpan::Day => (today, today),
        BudgetSpan::Week => (monday_of(today), add_days(monday_of(today), 6)),
        BudgetSpan::Month => (today.first_of_month(), today.last_of_month()),
    };
    (
        calendar.start_of(first),
        calendar.start_of(add_days(last, 1)),
    )
}

/// Each budget, for a command. A session's is of `session`, or else of the one that worked last.
pub fn status<'a>(
    ledger: &'a Reader<'a>,
    config: &'a Config,
    calendar: &'a Calendar,
    session: Option<SessionId>,
) -> Result<Vec<BudgetUse>> {
    if config.budget.0.is_empty() {
        return Ok(Vec::new());
    }
    let mut periods = Periods::new(ledger, config, calendar)?;
    let mut spent = Spent::default();
    if let Some(id) = session.map_or_else(|| ledger.latest_session(), |id| Ok(Some(id)))? {
        spent = periods
            .pricer
            .session_so_far(id, &ledger.session_totals(id)?.totals)?;
    }
    let limits = ledger.state(LIMITS, ())?;
    periods.budgets(
        &spent,
        &limits.latest(Account::of(&account(None)), calendar.now),
    )
}

/// What the month will have cost if it goes on as it has. Its first day says too little.
pub fn month_projection(spent_usd: f64, calendar: &Calendar) -> Option<f64> {
    let (start, end) = edges(BudgetSpan::Month, calendar);
    let elapsed = calendar.now - start;
    (elapsed >= DAY && spent_usd > 0.0).then(|| spent_usd * (end - start) as f64 / elapsed as f64)
}

/// What has been said of each budget. That lapses when its allowance changes or it starts afresh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Warned(BTreeMap<BudgetSpan, (Allowance, Option<i64>, BTreeSet<String>)>);

impl Warned {
    /// Notes that `what` is being said, and tells whether that is for the first time.
    pub fn is_first(&mut self, used: &BudgetUse, what: &str) -> bool {
        // A limit's reset drifts by seconds between readings.
        let hour = used.resets_at.map(|at| (at + HOUR / 3) / HOUR);
        let fresh = || (used.budget.allowance, hour, BTreeSet::new());
        let entry = self.0.entry(used.budget.span).or_insert_with(fresh);
        if (entry.0, entry.1) != (used.budget.allowance, hour) {
            *entry = fresh();
        }
        entry.2.insert(what.into())
    }
}
