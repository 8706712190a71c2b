//! Splits what replies cost among the things that their contexts hold.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::context::{Held, PartId};
use super::source::{BySource, Part, Source};
use crate::ledger::ReplyGroup;
use crate::ledger::threads::ThreadReply;
use crate::model::price::{Rates, WEB_SEARCH_USD};

static OUTPUT: Part = Part::whole(Source::Output);
static MISSES: Part = Part::whole(Source::CacheMisses);
static SEARCHES: Part = Part::whole(Source::Searches);

/// A part's share of a cost, without prices: the tokens that it pays for as cache reads, as input, as 5-minute writes
/// and as 1-hour writes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "[i64; 4]", into = "[i64; 4]")]
pub struct Weights([f64; 4]);

/// Stored weights are whole numbers of this many to a token, which take a third of the room of floats.
const STEPS_IN_A_TOKEN: f64 = (1 << 20) as f64;

impl Weights {
    /// Tokens that are all priced as reads.
    fn read(tokens: f64) -> Self {
        Self([tokens, 0.0, 0.0, 0.0])
    }

    /// What a group's input and cache writes cost beyond the price of a read. A miss's part of that is left out.
    fn premium(group: &ReplyGroup) -> Self {
        let written = group.tokens.cache_write - group.miss_tokens;
        let written_1h = group.cache_write_1h - group.miss_tokens_1h;
        let input = group.tokens.input;
        Self([-(input + written), input, written - written_1h, written_1h].map(|n| n as f64))
    }

    fn plus(self, share: f64, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + share * other.0[i]))
    }

    fn usd(self, rates: Rates) -> f64 {
        let [read, input, write_5m, write_1h] = self.0;
        read * rates.cache_read
            + input * rates.input
            + write_5m * rates.cache_write_5m
            + write_1h * rates.cache_write_1h
    }

    /// As they would be read back from the cache.
    pub fn rounded(self) -> Self {
        <[i64; 4]>::from(self).into()
    }
}

impl AddAssign for Weights {
    fn add_assign(&mut self, other: Self) {
        *self = self.plus(1.0, other);
    }
}

impl From<Weights> for [i64; 4] {
    fn from(weights: Weights) -> Self {
        (weights.0).map(|tokens| (tokens * STEPS_IN_A_TOKEN).round() as i64)
    }
}

impl From<[i64; 4]> for Weights {
    fn from(steps: [i64; 4]) -> Self {
        Self(steps.map(|steps| steps as f64 / STEPS_IN_A_TOKEN))
    }
}

/// The weights of each thing in a reply's context, and last of the input that it was billed beyond that context.
///
/// Every token pays the price of a read. The premium falls on the new tokens, and where more was written than was new,
/// on all that the context holds.
pub(super) fn weigh(reply: &ThreadReply, held: &[Held]) -> impl Iterator<Item = (PartId, Weights)> {
    let has_context = !reply.is_further && reply.context_tokens > 0;
    let held = if has_context { held } else { &[] };
    let (billed, premium) = (
        reply.group.tokens.request_size(),
        Weights::premium(&reply.group),
    );
    let context = reply.context_tokens as f64;
    let unread = (-premium.0[0]).max(1.0);
    let new: f64 = held.iter().map(|held| held.new_tokens).sum();
    let per_new_token = 1.0 / unread.max(new);
    let per_token = (1.0 - new / unread).max(0.0) / context;
    let in_context = held.iter().map(move |held| {
        let share = held.new_tokens * per_new_token + held.tokens * per_token;
        (held.part, Weights::read(held.tokens).plus(share, premium))
    });
    let beyond = match has_context {
        true => Weights::read(billed as f64 - context),
        false => Weights::read(billed as f64).plus(1.0, premium),
    };
    in_context.chain((beyond.0 != [0.0; 4]).then_some((Source::Advisor.into(), beyond)))
}

/// A group of replies, and what their cost is put down to.
pub struct Charged<'a> {
    pub group: &'a ReplyGroup,
    pub(super) weights: Vec<(&'a Part, Weights)>,
    /// None if their model has no price.
    pub(super) rates: Option<Rates>,
}

impl Charged<'_> {
    /// Dollars, which add up to the group's cost. There are none if its model has no price.
    pub fn parts(&self) -> impl Iterator<Item = (&Part, f64)> {
        self.rates
            .into_iter()
            .flat_map(|rates| self.parts_at(rates))
    }

    /// The same at other rates for a token.
    pub fn parts_at(&self, rates: Rates) -> impl Iterator<Item = (&Part, f64)> {
        let group = self.group;
        let (lost, lost_1h) = (group.miss_tokens, group.miss_tokens_1h);
        let missed = Weights([-lost, 0, lost - lost_1h, lost_1h].map(|tokens| tokens as f64));
        let own = [
            (&OUTPUT, group.tokens.output as f64 * rates.output),
            (&MISSES, missed.usd(rates)),
            (&SEARCHES, group.web_searches as f64 * WEB_SEARCH_USD),
        ];
        let weights = self.weights.iter();
        let carried = weights.map(move |&(part, weights)| (part, weights.usd(rates)));
        carried.chain(own).filter(|&(_, usd)| usd != 0.0)
    }

    pub fn cost(&self) -> BySource {
        self.parts().map(|(part, usd)| (part.source, usd)).collect()
    }
}
