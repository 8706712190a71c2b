//! All that a report says of some replies and tags.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::ledger::{ReplyGroup, TagGroup};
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
}

impl Measure {
    pub(super) fn add_replies(&mut self, group: &ReplyGroup, usd: Option<f64>) {
        self.totals.add_replies(group.replies, group.tokens);
        let extras = &mut self.extras;
        match usd {
            Some(usd) => *extras.cost_usd.get_or_insert(0.0) += usd,
            None => drop(extras.unpriced_models.insert(group.model.clone())),
        }
        if group.subagent {
            extras.subagent_replies += group.replies;
            extras.subagent_xp += group.tokens.xp();
        }
        extras.unfinished_replies += group.unfinished;
        extras.web_searches += group.web_searches;
    }

    pub(super) fn add_tags(&mut self, group: &TagGroup) {
        self.totals
            .add_tags(&group.name, group.mention, group.count);
    }
}
