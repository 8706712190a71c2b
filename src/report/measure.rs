//! All that a report says of some replies and tags.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::ledger::{ReplyGroup, TagGroup};
use crate::model::reply::{Cache, Cause};
use crate::model::totals::{Name, Totals};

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

impl Measure {
    pub(super) fn add_replies(&mut self, group: &ReplyGroup, cost: Cost) {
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
                misses.cost_usd += cost.miss_usd.unwrap_or(0.0);
                *misses.causes.entry(cause).or_default() += group.replies;
            }
        }
    }

    pub(super) fn add_tags(&mut self, group: &TagGroup) {
        self.totals
            .add_tags(&group.name, group.mention, group.count);
    }
}
