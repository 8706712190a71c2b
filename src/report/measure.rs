//! All that a report says of some replies and tags.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::ledger::{ReplyGroup, TagGroup};
use crate::model::reply::{Cache, Cause};
use crate::model::totals::{Name, Totals};
use crate::price::Prices;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Measure {
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(flatten)]
    pub extras: Extras,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Extras {
    /// Of the replies that have a price. None if there is no such reply.
    pub cost_usd: Option<f64>,
    pub unpriced_models: BTreeSet<Name>,
    pub subagent_replies: i64,
    pub subagent_xp: i64,
    pub unfinished_replies: i64,
    pub web_searches: i64,
    pub cache_misses: CacheMisses,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CacheMisses {
    pub count: i64,
    pub tokens: i64,
    /// Of the misses whose model has a price.
    pub cost_usd: f64,
    /// How many have no price.
    #[serde(skip)]
    pub unpriced: i64,
    pub causes: BTreeMap<Cause, i64>,
    /// The replies of which it is not known whether they missed.
    pub unknown_replies: i64,
}

/// What a group costs, and what of that its cache misses cost. None if its model has no price.
#[derive(Clone, Copy)]
pub struct Cost {
    pub usd: Option<f64>,
    pub miss_usd: Option<f64>,
}

impl Cost {
    pub fn of(group: &ReplyGroup, prices: &mut Prices) -> Self {
        let usd = prices.usd(group);
        let miss_usd = if group.miss_tokens > 0 {
            prices.miss_usd(group)
        } else {
            usd.map(|_| 0.0)
        };
        Self { usd, miss_usd }
    }
}

impl Extras {
    fn absorb(&mut self, other: &Self) {
        if let Some(usd) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += usd;
        }
        self.unpriced_models
            .extend(other.unpriced_models.iter().cloned());
        self.subagent_replies += other.subagent_replies;
        self.subagent_xp += other.subagent_xp;
        self.unfinished_replies += other.unfinished_replies;
        self.web_searches += other.web_searches;
        let (misses, more) = (&mut self.cache_misses, &other.cache_misses);
        misses.count += more.count;
        misses.tokens += more.tokens;
        misses.cost_usd += more.cost_usd;
        misses.unpriced += more.unpriced;
        misses.unknown_replies += more.unknown_replies;
        for (&cause, count) in &more.causes {
            *misses.causes.entry(cause).or_default() += count;
        }
    }
}

impl Measure {
    /// Of the replies alone.
    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        parts.into_iter().for_each(|part| sum.absorb_replies(part));
        sum
    }

    pub fn absorb_replies(&mut self, other: &Self) {
        self.totals
            .add_replies(other.totals.replies, other.totals.tokens);
        self.extras.absorb(&other.extras);
    }

    pub fn add_replies(&mut self, group: &ReplyGroup, cost: Cost) {
        self.totals.add_replies(group.replies, group.tokens);
        let extras = &mut self.extras;
        match cost.usd {
            Some(usd) => *extras.cost_usd.get_or_insert(0.0) += usd,
            None => drop(extras.unpriced_models.insert(group.model.clone())),
        }
        if group.subagent {
            extras.subagent_replies += group.replies;
            extras.subagent_xp += group.tokens.xp();
        }
        extras.unfinished_replies += group.unfinished;
        extras.web_searches += group.web_searches;
        let misses = &mut extras.cache_misses;
        match group.cache {
            Cache::Kept => {}
            Cache::Unknown => misses.unknown_replies += group.replies,
            Cache::Missed(cause) => {
                misses.count += group.replies;
                misses.tokens += group.miss_tokens;
                match cost.miss_usd {
                    Some(usd) => misses.cost_usd += usd,
                    None => misses.unpriced += group.replies,
                }
                *misses.causes.entry(cause).or_default() += group.replies;
            }
        }
    }

    pub fn add_tags(&mut self, group: &TagGroup) {
        self.totals
            .add_tags(&group.name, group.mention, group.count);
    }
}
