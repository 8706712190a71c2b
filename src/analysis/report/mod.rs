//! The figures of `xptally report`: the query's sums, charged by source, put in order and set against the usual.

pub mod charges;
mod listing;
mod order;
mod usual;

use anyhow::Result;
use serde::Serialize;

pub use listing::{KeyedSum, Layout, Listing};
pub use order::{Sort, Weight};
pub use usual::{Period, Usual};

use crate::analysis::limits::blocks;
use crate::analysis::query::{Branches, By, Matched, Query, Rows, Sum, Unlogged};
use crate::model::billing::Billing;
use crate::model::calendar::When;
use crate::model::facts::UNKNOWN;
use crate::model::gap::GapKind;
use crate::model::level::Level;
use crate::model::price::Prices;
use crate::model::totals::Name;

/// What a report is to say.
#[derive(Default)]
pub struct Wanted {
    pub layouts: Vec<Layout>,
    /// The day, week or month that the query's window is, to compare it with earlier ones.
    pub when: Option<When>,
    /// What a subscription costs a month. It is set against a month of all work.
    pub plan_usd: Option<f64>,
}

pub struct Report {
    pub whole: Sum,
    pub unlogged: Unlogged,
    /// One for each layout.
    pub listings: Vec<Listing>,
    pub usual: Option<Usual>,
    pub plan: Option<Plan>,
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
    /// The cost of the replies whose logs do not say how they were billed.
    pub unknown_usd: f64,
}

impl Plan {
    /// Of the query's window.
    pub fn new(price_usd: f64, query: &Query, prices: &mut Prices) -> Result<Self> {
        let (_, [billings]) = query.ask([&[By::Billing]], prices)?;
        let usd = |billing| billings.sum_of(billing).map_or(0.0, Sum::usd);
        Ok(Self {
            price_usd,
            used_usd: usd(Billing::Subscription.name()),
            unknown_usd: usd(UNKNOWN),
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
        let layouts = wanted.layouts.iter();
        let mut tables: Vec<Rows> = layouts.map(|layout| Rows::new(&layout.keys)).collect();
        let is_by = |by| tables.iter().any(|rows| rows.has(by));
        let is_by_session = is_by(By::Session);
        if is_by(By::Block) {
            query.context.blocks = blocks::of(ledger)?;
        }
        if query.tests(By::Branch) {
            tables.push(Rows::new(&[By::Repo]));
        }

        let (mut meters, mut branches) = (query.meters()?, Branches::default());
        let whole = query.add_up(&mut tables, prices, |group| {
            meters.see(group);
            if is_by_session {
                branches.see(group);
            }
        })?;
        let matched = query.matched()?;
        charges::add(&query, &mut tables, prices, progress)?;

        let further = tables.split_off(wanted.layouts.len());
        let further = further.iter().flat_map(Rows::by_cost);
        let with_replies = further.filter(|(_, sum)| sum.replies > 0);
        let mut listings = Vec::new();
        for (rows, layout) in tables.into_iter().zip(&wanted.layouts) {
            listings.push(Listing::new(rows, layout, &whole, &query, &branches)?);
        }
        let (query, period) = (query.replies_only(), wanted.when.and_then(Period::of));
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
            unlogged: meters.unlogged(ledger)?,
            listings,
            usual,
            plan,
            matched,
            repositories: with_replies.map(|(name, _)| name.clone()).collect(),
            level: Level::at(ledger.lifetime()?.xp()),
            bad_lines: ledger.gap_count(GapKind::BadLine)?,
            replies_without_usage: ledger.gap_count(GapKind::ZeroUsage)?,
        })
    }
}
