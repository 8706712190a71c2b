//! All that a price depends on.

use strum::FromRepr;

use super::reply::Usage;
use super::totals::{Name, Tokens};

/// The size of a request, as far as any price depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, FromRepr)]
pub enum SizeTier {
    UpTo100k = 0,
    UpTo200k = 1,
    Above200k = 2,
}

impl SizeTier {
    pub fn of(tokens: Tokens) -> Self {
        match tokens.request_size() {
            ..=100_000 => Self::UpTo100k,
            100_001..=200_000 => Self::UpTo200k,
            _ => Self::Above200k,
        }
    }
}

/// One request, or several that are billed at the same rates.
#[derive(Clone, Copy)]
pub struct Requests<'a> {
    pub model: &'a Name,
    pub speed: &'a str,
    pub geo: Option<&'a str>,
    pub band: SizeTier,
    pub tokens: Tokens,
    /// The part of the cache write that is kept for an hour.
    pub cache_write_1h: i64,
    pub web_searches: i64,
    /// The part of the cache write that had been cached before.
    pub miss_tokens: i64,
    pub miss_tokens_1h: i64,
}

impl<'a> From<&'a Usage> for Requests<'a> {
    fn from(usage: &'a Usage) -> Self {
        Self {
            model: &usage.model,
            speed: &usage.speed,
            geo: usage.geo.as_deref(),
            band: SizeTier::of(usage.tokens),
            tokens: usage.tokens,
            cache_write_1h: usage.cache_write_1h.min(usage.tokens.cache_write),
            web_searches: usage.web_searches,
            miss_tokens: 0,
            miss_tokens_1h: 0,
        }
    }
}
