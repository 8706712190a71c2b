//! Adds the rollup up into totals and rows.

mod breakdown;
mod measure;
mod selection;
mod unlogged;

use anyhow::Result;
use serde::Serialize;

pub use breakdown::{By, Row};
pub use measure::{Extras, Measure};
pub use selection::{NoMatch, Query};

use crate::calendar::Calendar;
use crate::ledger::Reader;
use crate::level::Level;
use crate::model::gap::GapKind;
use crate::model::totals::{Tokens, Totals};
use crate::price::{self, Prices};
use breakdown::Breakdown;
use measure::Cost;
use selection::Selection;

#[derive(Serialize)]
pub struct Report {
    pub totals: Totals,
    #[serde(flatten)]
    pub extras: Extras,
    pub cache_hit_rate: Option<f64>,
    pub prices_as_of: &'static str,
    pub unlogged: Tokens,
    /// What the client's own meters show beyond the list price of the sessions' replies.
    pub unlogged_cost_usd: f64,
    /// Of the lifetime, whatever the query.
    pub level: Level,
    /// Of the lifetime, whatever the query.
    pub bad_lines: i64,
    pub by: Option<By>,
    pub rows: Vec<Row>,
}

impl Report {
    pub fn new(
        ledger: &Reader,
        query: &Query,
        by: Option<By>,
        calendar: &Calendar,
        prices: Prices,
    ) -> Result<Self> {
        let selection = Selection::new(ledger, query, calendar)?;
        let mut breakdown = by.map(|by| Breakdown::new(by, calendar, &selection));
        let Measure { totals, extras } =
            add_up(ledger, &selection, prices, breakdown.as_mut_slice())?;
        let (unlogged, unlogged_cost_usd) = unlogged::of(ledger, &selection)?;
        Ok(Self {
            cache_hit_rate: totals.tokens.cache_hit_rate(),
            totals,
            extras,
            prices_as_of: price::as_of(),
            unlogged,
            unlogged_cost_usd,
            level: Level::at(ledger.lifetime()?.xp()),
            bad_lines: ledger.gap_count(GapKind::BadLine)?,
            by,
            rows: breakdown.map(Breakdown::into_rows).unwrap_or_default(),
        })
    }
}

/// Adds each group to the whole and to exactly one row of every breakdown, so rows always add up to the totals.
fn add_up(
    ledger: &Reader,
    selection: &Selection,
    mut prices: Prices,
    breakdowns: &mut [Breakdown],
) -> Result<Measure> {
    let mut whole = Measure::default();
    ledger.each_reply_group(&selection.scope, |group| {
        if selection.has(group.session) {
            let cost = Cost {
                usd: prices.usd(&group),
                miss_usd: prices.miss_usd(&group),
            };
            whole.add_replies(&group, cost);
            breakdowns
                .iter_mut()
                .for_each(|breakdown| breakdown.row_of_replies(&group).add_replies(&group, cost));
        }
    })?;
    ledger.each_tag_group(&selection.scope, |group| {
        if selection.has(group.session) {
            whole.add_tags(&group);
            breakdowns
                .iter_mut()
                .for_each(|breakdown| breakdown.row_of_tags(&group).add_tags(&group));
        }
    })?;
    Ok(whole)
}
