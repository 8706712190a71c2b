//! The one sum: of replies with their cost, of reminders and of tool calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;

use serde::{Serialize, Serializer};

use crate::ledger::{ReplyGroup, TagGroup, ToolGroup};
use crate::model::price::{Basis, Cost, CostParts, settled};
use crate::model::reply::{Cache, Cause, without_account};
use crate::model::totals::{Name, Tokens, Totals};

/// Between real replies the median is 2.3 to 3.0, by model.
const BYTES_PER_TOKEN: f64 = 2.5;

pub fn estimated_tokens(bytes: i64) -> i64 {
    (bytes as f64 / BYTES_PER_TOKEN).round() as i64
}

#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub replies: i64,
    pub tokens: Tokens,
    /// Of the replies that have a price. None if there is no such reply.
    pub cost_usd: Option<f64>,
    pub cost_parts: CostParts,
    pub unpriced_models: BTreeSet<Name>,
    /// The models whose price is not from the list, and where it is from.
    pub other_prices: BTreeMap<Name, Basis>,
    pub unpriced_replies: i64,
    /// Those that are priced like another model of their family.
    pub estimated_replies: i64,
    pub subagent_replies: i64,
    pub subagent_xp: i64,
    pub subagent_usd: f64,
    pub unfinished_replies: i64,
    pub web_searches: i64,
    pub misses: CacheMisses,
    /// In order of name. There can be very many rows, and a map takes ten times the room.
    tags: Vec<TagCount>,
    /// Of the reminders whose size is known.
    pub reminder_bytes: i64,
    pub reminders_without_size: i64,
    pub tools: ToolSums,
    /// What replies paid to have these reminders or results in their context.
    pub carried_usd: f64,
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

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ToolSums {
    pub calls: i64,
    pub errors: i64,
    pub result_bytes: i64,
    pub images: i64,
}

#[derive(Clone, Debug)]
struct TagCount {
    name: Name,
    mention: bool,
    count: i64,
}

impl Sum {
    /// `cost` is None if the group's model has no price.
    pub fn add_replies(&mut self, group: &ReplyGroup, cost: Option<Cost>) {
        self.replies += group.replies;
        self.tokens += group.tokens;
        self.unfinished_replies += group.unfinished;
        self.web_searches += group.web_searches;
        if let Some(cost) = cost {
            self.add_cost(cost.usd);
            self.cost_parts += cost.parts;
        }
        self.note_price(group, cost.map(|cost| cost.basis));
        if group.subagent {
            self.subagent_replies += group.replies;
            self.subagent_xp += group.tokens.xp();
            self.subagent_usd += cost.map_or(0.0, |cost| cost.usd);
        }
        let misses = &mut self.misses;
        match group.cache {
            Cache::Kept => {}
            Cache::Unknown => misses.unknown_replies += group.replies,
            Cache::Missed(cause) => {
                misses.count += group.replies;
                misses.tokens += group.miss_tokens;
                match cost {
                    Some(cost) => misses.cost_usd += cost.miss_usd,
                    None => misses.unpriced += group.replies,
                }
                *misses.causes.entry(cause).or_default() += group.replies;
            }
        }
    }

    fn note_price(&mut self, group: &ReplyGroup, basis: Option<Basis>) {
        let model = || Name::from(without_account(&group.model));
        match basis {
            Some(Basis::List) => {}
            Some(basis) => {
                self.other_prices.insert(model(), basis);
                self.estimated_replies += i64::from(basis == Basis::Family) * group.replies;
            }
            None => {
                self.unpriced_models.insert(model());
                self.unpriced_replies += group.replies;
            }
        }
    }

    pub fn has_own_prices(&self) -> bool {
        self.other_prices.values().any(|&basis| basis == Basis::Own)
    }

    pub fn is_estimate(&self) -> bool {
        self.estimated_replies > 0
    }

    /// Whether its cost leaves out a model that has no price.
    pub fn is_partial(&self) -> bool {
        self.unpriced_replies > 0
    }

    pub fn add_cost(&mut self, usd: f64) {
        *self.cost_usd.get_or_insert(0.0) += usd;
    }

    pub fn add_tags(&mut self, group: &TagGroup) {
        self.count_tag(&group.name, group.mention, group.count);
        if !group.mention {
            self.reminder_bytes += group.bytes;
            self.reminders_without_size += group.without_size;
        }
    }

    pub fn add_tools(&mut self, group: &ToolGroup) {
        self.tools += ToolSums {
            calls: group.calls,
            errors: group.errors,
            result_bytes: group.result_bytes,
            images: group.images,
        };
    }

    fn count_tag(&mut self, name: &Name, mention: bool, count: i64) {
        let order = |tag: &TagCount| (&tag.name, tag.mention).cmp(&(name, mention));
        match self.tags.binary_search_by(order) {
            Ok(index) => self.tags[index].count += count,
            Err(index) => {
                let tag = TagCount {
                    name: name.clone(),
                    mention,
                    count,
                };
                self.tags.reserve_exact(1);
                self.tags.insert(index, tag);
            }
        }
    }

    pub fn xp(&self) -> i64 {
        self.tokens.xp()
    }

    /// The cost of the replies that have a price.
    pub fn usd(&self) -> f64 {
        self.cost_usd.map_or(0.0, settled)
    }

    pub fn reminders(&self) -> i64 {
        let reminders = self.tags.iter().filter(|tag| !tag.mention);
        reminders.map(|tag| tag.count).sum()
    }

    pub fn mentions(&self) -> i64 {
        let mentions = self.tags.iter().filter(|tag| tag.mention);
        mentions.map(|tag| tag.count).sum()
    }

    /// A key to sort by. XP orders what has no price.
    pub fn costliest_first(&self) -> impl Ord + use<> {
        Reverse(((self.usd() * 1e9) as i64, self.xp()))
    }

    /// The exact counts, which every layer shows alike.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        totals.add_replies(self.replies, self.tokens);
        for tag in &self.tags {
            totals.add_tags(&tag.name, tag.mention, tag.count);
        }
        totals
    }

    /// What JSON gives beside the totals.
    pub fn extras(&self) -> Extras<'_> {
        Extras {
            cost_usd: self.cost_usd.map(settled),
            cost_parts_usd: self.cost_usd.map(|_| self.cost_parts.settled()),
            unpriced_models: &self.unpriced_models,
            other_prices: &self.other_prices,
            subagent_replies: self.subagent_replies,
            subagent_xp: self.subagent_xp,
            unfinished_replies: self.unfinished_replies,
            web_searches: self.web_searches,
            cache_misses: CacheMisses {
                cost_usd: settled(self.misses.cost_usd),
                ..self.misses.clone()
            },
        }
    }
}

#[derive(Serialize)]
pub struct Extras<'a> {
    cost_usd: Option<f64>,
    cost_parts_usd: Option<CostParts>,
    unpriced_models: &'a BTreeSet<Name>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    other_prices: &'a BTreeMap<Name, Basis>,
    subagent_replies: i64,
    subagent_xp: i64,
    unfinished_replies: i64,
    web_searches: i64,
    cache_misses: CacheMisses,
}

/// The totals and the extras, side by side.
impl Serialize for Sum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Both<'a> {
            #[serde(flatten)]
            totals: Totals,
            #[serde(flatten)]
            extras: Extras<'a>,
        }
        let (totals, extras) = (self.totals(), self.extras());
        Both { totals, extras }.serialize(serializer)
    }
}

impl AddAssign<&Sum> for Sum {
    fn add_assign(&mut self, other: &Self) {
        self.replies += other.replies;
        self.tokens += other.tokens;
        if let Some(usd) = other.cost_usd {
            self.add_cost(usd);
        }
        self.cost_parts += other.cost_parts;
        self.unpriced_models
            .extend(other.unpriced_models.iter().cloned());
        self.other_prices.extend(other.other_prices.clone());
        self.unpriced_replies += other.unpriced_replies;
        self.estimated_replies += other.estimated_replies;
        self.subagent_replies += other.subagent_replies;
        self.subagent_xp += other.subagent_xp;
        self.subagent_usd += other.subagent_usd;
        self.unfinished_replies += other.unfinished_replies;
        self.web_searches += other.web_searches;
        self.misses += &other.misses;
        for tag in &other.tags {
            self.count_tag(&tag.name, tag.mention, tag.count);
        }
        self.reminder_bytes += other.reminder_bytes;
        self.reminders_without_size += other.reminders_without_size;
        self.tools += other.tools;
        self.carried_usd += other.carried_usd;
    }
}

impl AddAssign<&CacheMisses> for CacheMisses {
    fn add_assign(&mut self, other: &Self) {
        self.count += other.count;
        self.tokens += other.tokens;
        self.cost_usd += other.cost_usd;
        self.unpriced += other.unpriced;
        self.unknown_replies += other.unknown_replies;
        for (&cause, count) in &other.causes {
            *self.causes.entry(cause).or_default() += count;
        }
    }
}

impl AddAssign for ToolSums {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.errors += other.errors;
        self.result_bytes += other.result_bytes;
        self.images += other.images;
    }
}
