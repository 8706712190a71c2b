//! The figures of `xptally report`: the query's sums, charged by source, put in order and set against the usual.

pub mod charges;
mod listing;
mod order;
mod usual;
mod why;

use anyhow::Result;
use serde::Serialize;

pub use listing::{KeyedSum, Layout, RankedRows};
pub use order::{Sort, Weight};
pub use usual::{Period, Usual};
pub use why::{Difference, Factor};

use crate::analysis::budget::month_projection;
use crate::analysis::limits::blocks;
use crate::analysis::query::{Branches, By, Matched, Query, Rows, Sum, Unlogged};
use crate::model::billing::Billing;
use crate::model::calendar::When;
use crate::model::facts::UNKNOWN;
use crate::model::gap::GapKind;
use crate::model::level::Level;
use crate::model::price::{Prices, settled};
use crate::model::totals::Name;

/// What a report is to say.
#[derive(Default)]
pub struct Wanted {
    pub layout: Option<Layout>,
    /// The day, week or month that the query's window is, to compare it with earlier ones.
    pub when: Option<When>,
    /// What a subscription costs a month. It is set against a month of all work.
    pub plan_usd: Option<f64>,
    /// What this month may cost.
    pub budget_usd: Option<f64>,
}

pub struct Report {
    pub whole: Sum,
    /// The part of it that a subscriber is charged for on top of the plan.
    pub extra: Sum,
    pub unlogged: Unlogged,
    /// The lines of its time and sessions that could not be read, and may have held usage.
    pub skipped_lines: i64,
    pub listing: Option<RankedRows>,
    pub usual: Option<Usual>,
    pub plan: Option<Plan>,
    /// These two are only of the present month: what it will cost at this pace, and what it may cost.
    pub projected_usd: Option<f64>,
    pub budget_usd: Option<f64>,
    pub matched: Matched,
    /// Under a filter by branch, the repositories that have such a branch, the costliest first.
    pub repositories: Vec<Name>,
    /// The rest is of the lifetime, whatever the filter.
    pub level: Level,
    pub bad_lines: i64,
    pub replies_without_usage: i64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Plan {
    pub price_usd: f64,
    /// What the subscription's replies would have cost at list prices.
    pub used_usd: f64,
    /// What was charged on top of the plan.
    pub extra_usd: f64,
    /// The cost of other machines' replies whose logs do not say how they were billed.
    pub unknown_usd: f64,
    #[serde(skip)]
    pub has_own_prices: bool,
    /// These two are as for the sum of the subscription's replies.
    #[serde(skip)]
    pub is_estimate: bool,
    #[serde(skip)]
    pub is_partial: bool,
}

impl Plan {
    /// Of the query's window.
    pub fn new(price_usd: f64, query: &Query, prices: &mut Prices) -> Result<Self> {
        let (whole, [billings]) = query.ask([&[By::Billing]], prices)?;
        let usd = |billing| billings.sum_of(billing).map_or(0.0, Sum::usd);
        let used = billings.sum_of(Billing::Subscription.name());
        Ok(Self {
            price_usd,
            used_usd: used.map_or(0.0, Sum::usd),
            extra_usd: usd(Billing::Extra.name()),
            unknown_usd: usd(UNKNOWN),
            has_own_prices: whole.has_own_prices(),
            is_estimate: used.is_some_and(Sum::is_estimate),
            is_partial: used.is_some_and(Sum::is_partial),
        })
    }
}

impl Report {
    /// `progress` hears how far the walk is that keys of source, tool, reminder and hook need.
    pub fn new(
        mut query: Query,
        wanted: &Wanted,
        prices: &mut Prices,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Self> {
        let ledger = query.context.ledger;
        let keys = wanted.layout.as_ref().map(|layout| &layout.keys[..]);
        let mut tables = Vec::from_iter(keys.map(Rows::new));
        let is_by = |by| keys.is_some_and(|keys| keys.contains(&by));
        if is_by(By::Block) {
            query.context.blocks = blocks::of(ledger)?;
        }
        if query.filters_by(By::Branch) {
            tables.push(Rows::new(&[By::Repo]));
        }

        let (mut meters, mut branches) = (query.meters()?, Branches::default());
        // Billing needs the sessions, so they are read only if some replies may be extra.
        let mut may_be_extra = Vec::new();
        let whole = query.add_up(&mut tables, prices, |group| {
            if &*group.speed == "fast"
                || group.facts.billing.as_deref() == Some(Billing::Extra.name())
            {
                may_be_extra.push(group.clone());
            }
            meters.see(group);
            if is_by(By::Session) {
                branches.see(group);
            }
        })?;
        let mut extra = Sum::default();
        for group in &may_be_extra {
            query.sessions()?;
            if query.context.billing(&group.into()) == Some(Billing::Extra) {
                extra.add_replies(group, prices.cost(group));
            }
        }
        let skipped = ledger.skipped_lines(query.window)?.into_iter();
        let skipped = skipped.filter(|(session, _)| session.is_none_or(|id| query.has(id)));
        let skipped_lines = skipped.map(|(_, lines)| lines).sum();
        let matched = query.matched()?;
        charges::add(&query, &mut tables, prices, progress)?;

        let mut tables = tables.into_iter();
        let listing = wanted.layout.iter().zip(&mut tables).next();
        let listing =
            listing.map(|(layout, rows)| RankedRows::new(rows, layout, &whole, &query, &branches));
        let by_repository = tables.next();
        let with_replies = by_repository
            .iter()
            .flat_map(Rows::by_cost)
            .filter(|(_, sum)| sum.replies > 0);
        let (query, period) = (query.replies_only(), wanted.when.and_then(Period::of));
        let calendar = query.context.calendar;
        let is_this_month = period == Some(Period::Month) && query.window.contains(calendar.now);
        let projected_usd = month_projection(whole.usd(), calendar).filter(|_| is_this_month);
        let plan_usd = wanted.plan_usd.filter(|_| period == Some(Period::Month));
        let plan = plan_usd
            .map(|usd| Plan::new(usd, &query, prices))
            .transpose()?;
        let usual = match period {
            Some(period) => Usual::new(query, period, &whole, prices)?,
            None => None,
        };
        Ok(Self {
            whole,
            extra,
            skipped_lines,
            unlogged: meters.unlogged(ledger)?,
            listing: listing.transpose()?,
            usual,
            plan,
            projected_usd: projected_usd.map(settled),
            budget_usd: wanted.budget_usd.filter(|_| is_this_month),
            matched,
            repositories: with_replies.map(|(name, _)| name.clone()).collect(),
            level: Level::at(ledger.lifetime()?.xp()),
            bad_lines: ledger.gap_count(GapKind::BadLine)?,
            replies_without_usage: ledger.gap_count(GapKind::ZeroUsage)?,
        })
    }
}
