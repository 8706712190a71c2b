//! Splits one reply's cost among the things that its context holds.

use super::context::Held;
use super::source::{BySource, Part, Source};
use crate::ledger::ReplyGroup;
use crate::ledger::threads::ThreadReply;
use crate::model::price::{Rates, WEB_SEARCH_USD};

static OUTPUT: Part = Part::whole(Source::Output);
static MISSES: Part = Part::whole(Source::CacheMisses);
static ADVISOR: Part = Part::whole(Source::Advisor);
static SEARCHES: Part = Part::whole(Source::Searches);

/// A reply, and what its cost is put down to.
pub struct Charged<'a> {
    /// This reply alone.
    pub group: &'a ReplyGroup,
    /// It is a further reply in another's iterations, and has no context of its own.
    pub is_further: bool,
    pub context_tokens: i64,
    held: &'a [Held],
    /// None if its model has no price.
    split: Option<Split>,
}

/// In dollars.
#[derive(Clone, Copy, Default)]
struct Split {
    /// For each token in the context.
    per_token: f64,
    /// For each new one, on top of that.
    per_new_token: f64,
    output: f64,
    misses: f64,
    advisor: f64,
    searches: f64,
}

impl<'a> Charged<'a> {
    pub(super) fn new(reply: &'a ThreadReply, held: &'a [Held], rates: Option<Rates>) -> Self {
        let held = if reply.is_further { &[] } else { held };
        Self {
            group: &reply.group,
            is_further: reply.is_further,
            context_tokens: reply.context_tokens,
            held,
            split: rates.map(|rates| Split::new(reply, held, rates)),
        }
    }

    /// Dollars, which add up to the reply's cost. There are none if its model has no price.
    pub fn parts(&self) -> impl Iterator<Item = (&Part, f64)> {
        let split = self.split.unwrap_or_default();
        let carried = self.carried().map(|(held, usd)| (&held.part, usd));
        let own = [
            (&OUTPUT, split.output),
            (&MISSES, split.misses),
            (&ADVISOR, split.advisor),
            (&SEARCHES, split.searches),
        ];
        carried.chain(own).filter(|&(_, usd)| usd != 0.0)
    }

    /// What its context holds, and the dollars that fall on each part of that.
    pub(super) fn carried(&self) -> impl Iterator<Item = (&Held, f64)> {
        let split = self.split.unwrap_or_default();
        self.held.iter().map(move |held| {
            let usd = held.tokens * split.per_token + held.new_tokens * split.per_new_token;
            (held, usd)
        })
    }

    /// The dollars of `parts`, with each source once.
    pub fn sources(&self) -> impl Iterator<Item = (Source, f64)> + use<> {
        self.cost().iter()
    }

    pub fn cost(&self) -> BySource {
        self.parts().collect()
    }

    /// The tokens in its context.
    pub fn context(&self) -> BySource {
        let held = self.held.iter();
        held.map(|held| (&held.part, held.tokens)).collect()
    }
}

impl Split {
    /// Every token pays the price of a read. What input and cache writes cost beyond that falls on the new tokens, and
    /// where more was written than was new, on the cache miss.
    fn new(reply: &ThreadReply, held: &[Held], rates: Rates) -> Self {
        let (group, tokens) = (&reply.group, reply.group.tokens);
        let written_5m = tokens.cache_write - group.cache_write_1h;
        let premium = tokens.input as f64 * (rates.input - rates.cache_read)
            + written_5m as f64 * (rates.cache_write_5m - rates.cache_read)
            + group.cache_write_1h as f64 * (rates.cache_write_1h - rates.cache_read);
        let output = tokens.output as f64 * rates.output;
        let searches = group.web_searches as f64 * WEB_SEARCH_USD;
        if reply.is_further {
            return Self {
                advisor: tokens.request_size() as f64 * rates.cache_read + premium + output,
                searches,
                ..Self::default()
            };
        }
        let unread = (tokens.input + tokens.cache_write) as f64;
        let new: f64 = held.iter().map(|held| held.new_tokens).sum();
        // Estimates add up to whole tokens, but for rounding.
        let written_again = (unread - new.round()).max(0.0);
        let per_unread = premium / unread.max(new).max(1.0);
        Self {
            per_token: rates.cache_read,
            per_new_token: per_unread,
            output,
            misses: written_again * per_unread,
            advisor: (tokens.request_size() - reply.context_tokens) as f64 * rates.cache_read,
            searches,
        }
    }
}
