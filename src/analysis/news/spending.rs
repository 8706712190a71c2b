//! What a session has cost so far. The older quarter-hours' sum is kept from turn to turn, so that
//! Stop prices only the latest ones.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::game::habits::Habit;
use crate::config::Config;
use crate::ledger::{Reader, ReplyGroup, SessionId};
use crate::model::calendar::QUARTER_HOUR;
use crate::model::price::{self, Cost, Prices};
use crate::model::reply::{Cache, Cause};
use crate::model::totals::Totals;

/// What some replies came to. It has only the figures that hooks show, since one is kept for every session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub replies: i64,
    pub xp: i64,
    /// Of the replies that have a price.
    pub usd: f64,
    /// The XP of those that have none.
    pub unpriced_xp: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    pub spent: Spent,
    /// The tokens that cache misses lost, by the number of their cause.
    missed: BTreeMap<u8, i64>,
    miss_usd: f64,
}

/// The cache misses of one turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    pub tokens: i64,
    /// 0 if the model has no price.
    pub usd: f64,
    /// The one that lost the most.
    pub cause: Cause,
}

impl Bill {
    fn add(&mut self, group: &ReplyGroup, cost: Option<Cost>) {
        self.spent.replies += group.replies;
        self.spent.xp += group.tokens.xp();
        match cost {
            Some(cost) => {
                self.spent.usd += cost.usd;
                self.miss_usd += cost.miss_usd;
            }
            None => self.spent.unpriced_xp += group.tokens.xp(),
        }
        if let Cache::Missed(cause) = group.cache {
            *self.missed.entry(cause as u8).or_default() += group.miss_tokens;
        }
    }

    pub fn miss_since(&self, before: &Self) -> Option<Miss> {
        let lost = self
            .missed
            .iter()
            .map(|(cause, tokens)| (tokens - before.missed.get(cause).unwrap_or(&0), *cause));
        let (_, cause) = lost.clone().max().filter(|&(tokens, _)| tokens > 0)?;
        Some(Miss {
            tokens: lost.map(|(tokens, _)| tokens).sum(),
            usd: self.miss_usd - before.miss_usd,
            cause: Cause::from_repr(cause.into())?,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub whole: Bill,
    /// The part of it that lies before `open_from`.
    settled: Bill,
    open_from: i64,
    /// A hash of the prices that were used.
    prices: u32,
    /// What the groups that were read show of the user's habits.
    #[serde(skip)]
    pub habits: BTreeSet<Habit>,
}

impl Spending {
    /// What was added, unless the prices changed meanwhile.
    pub fn since(&self, before: &Self) -> Option<Spent> {
        let is_comparable = self.prices == before.prices || before.whole.spent.replies == 0;
        let (now, before) = (self.whole.spent, before.whole.spent);
        is_comparable.then_some(Spent {
            replies: now.replies - before.replies,
            xp: now.xp - before.xp,
            usd: now.usd - before.usd,
            unpriced_xp: now.unpriced_xp - before.unpriced_xp,
        })
    }

    /// The result always adds up to the session's `totals`: where `known` does not, it starts afresh.
    pub fn of(
        ledger: &Reader,
        session: SessionId,
        totals: &Totals,
        known: Option<&Self>,
        config: &Config,
        now: i64,
    ) -> Result<Self> {
        if totals.replies == 0 {
            return Ok(Self::default());
        }
        let fingerprint =
            crc32fast::hash(format!("{}{:?}", price::as_of(), config.prices).as_bytes());
        let mut prices = Prices::new(&config.prices);
        let mut read = |settled: Bill, first: i64, last: i64| -> Result<Self> {
            let mut spending = Self {
                whole: settled.clone(),
                settled,
                open_from: now - now.rem_euclid(QUARTER_HOUR),
                prices: fingerprint,
                habits: BTreeSet::new(),
            };
            for group in ledger.session_groups(session, first, last)? {
                let cost = prices.cost(&group);
                spending.whole.add(&group, cost);
                if group.at < spending.open_from {
                    spending.settled.add(&group, cost);
                }
                spending.habits.extend(Habit::shown_by(&group));
            }
            Ok(spending)
        };
        let adds_up = |spending: &Self| {
            let spent = spending.whole.spent;
            (spent.replies, spent.xp) == (totals.replies, totals.xp())
        };
        if let Some(known) = known.filter(|known| known.prices == fingerprint) {
            let spending = read(known.settled.clone(), known.open_from, now)?;
            if adds_up(&spending) {
                return Ok(spending);
            }
        }
        let life = ledger
            .session(session)?
            .and_then(|known| known.first_at.zip(known.last_at));
        if let Some((first, last)) = life {
            let spending = read(Bill::default(), first, last)?;
            if adds_up(&spending) {
                return Ok(spending);
            }
        }
        // Replies without a timestamp lie outside the session's known life.
        read(Bill::default(), i64::MIN, i64::MAX)
    }
}
