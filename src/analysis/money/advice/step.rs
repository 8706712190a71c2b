//! A reply, with what every trial needs to know of the replies before it.

use super::amount::Tariff;
use crate::analysis::money::ContextParts;
use crate::ledger::ReplyGroup;
use crate::ledger::threads::{ContextItem, ThreadReply};
use crate::model::calendar::{HOUR, MINUTE};
use crate::model::price::Rates;

/// How long the prompt cache keeps what is written to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Lifetime {
    #[default]
    FiveMinutes,
    OneHour,
}

impl Lifetime {
    pub fn millis(self) -> i64 {
        match self {
            Self::FiveMinutes => 5 * MINUTE,
            Self::OneHour => HOUR,
        }
    }

    /// None if the reply wrote nothing to the cache.
    pub fn written_by(group: &ReplyGroup) -> Option<Self> {
        match (group.tokens.cache_write, group.cache_write_1h) {
            (0, _) => None,
            (_, 0) => Some(Self::FiveMinutes),
            _ => Some(Self::OneHour),
        }
    }
}

pub struct Step<'a> {
    pub group: &'a ReplyGroup,
    /// None unless the filter takes the reply and it has a price. The others are replayed, and count for nothing.
    pub tariff: Option<Tariff>,
    /// What came into the context since the reply before.
    pub arrivals: &'a [(i64, ContextItem)],
    pub context_tokens: f64,
    pub start_up_tokens: f64,
    pub was_compacted: bool,
    pub changed_model: bool,
    /// Since the reply before. It is 0 where there was no cache to lose.
    pub pause: i64,
    /// Of the cache that the reply found.
    pub lifetime: Lifetime,
}

impl<'a> Step<'a> {
    pub fn new(
        before: Option<&Step>,
        reply: &'a ThreadReply,
        arrivals: &'a [(i64, ContextItem)],
        context: &ContextParts,
        tariff: Option<Tariff>,
    ) -> Self {
        let group = &reply.group;
        let cached = before.filter(|_| !context.was_compacted);
        Self {
            group,
            tariff,
            arrivals,
            context_tokens: reply.context_tokens as f64,
            start_up_tokens: context.start_up(),
            was_compacted: context.was_compacted,
            changed_model: before.is_some_and(|before| before.group.model != group.model),
            pause: cached.map_or(0, |before| group.at - before.group.at),
            lifetime: before.map(Step::lifetime_after).unwrap_or_default(),
        }
    }

    pub fn counts(&self) -> bool {
        self.tariff.is_some()
    }

    fn lifetime_after(&self) -> Lifetime {
        Lifetime::written_by(self.group).unwrap_or(self.lifetime)
    }

    /// The cache had expired, and the reply wrote its context again.
    pub fn is_cold(&self) -> bool {
        self.group.miss_tokens > 0 && self.pause > self.lifetime.millis()
    }

    /// What this reply pays to write a token to the cache.
    pub fn write_rate(&self, rates: Rates) -> f64 {
        let for_an_hour = match (self.group.tokens.cache_write, self.lifetime) {
            (0, Lifetime::FiveMinutes) => 0.0,
            (0, Lifetime::OneHour) => 1.0,
            (written, _) => self.group.cache_write_1h as f64 / written as f64,
        };
        rates.cache_write_5m + for_an_hour * (rates.cache_write_1h - rates.cache_write_5m)
    }
}
