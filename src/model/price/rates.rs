//! The rates that hold for some requests, and what those cost at them.

use std::ops::AddAssign;

use serde::Serialize;

use super::Basis;
use crate::model::group::Requests;

pub const WEB_SEARCH_USD: f64 = 0.01;

/// A sum of costs without the noise in its last digits, which depends on the order in which it was added up.
pub fn settled(usd: f64) -> f64 {
    (usd * 1e10).round() / 1e10
}

/// In US dollars.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_write_5m: f64,
    pub cache_write_1h: f64,
    pub cache_read: f64,
}

/// A cost in US dollars, by what was billed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct CostParts {
    pub input: f64,
    pub output: f64,
    pub cache_write: f64,
    pub cache_read: f64,
    pub web_search: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub usd: f64,
    pub parts: CostParts,
    /// What of it the cache misses made: the lost tokens at the write price, less the read price.
    pub miss_usd: f64,
    pub basis: Basis,
}

impl Rates {
    pub(super) fn times(self, factor: f64) -> Self {
        Self {
            input: self.input * factor,
            output: self.output * factor,
            cache_write_5m: self.cache_write_5m * factor,
            cache_write_1h: self.cache_write_1h * factor,
            cache_read: self.cache_read * factor,
        }
    }

    /// Of rates for a million tokens.
    pub(super) fn cost(self, requests: Requests, basis: Basis) -> Cost {
        let tokens = requests.tokens;
        let write = |all: i64, for_an_hour: i64| {
            (all - for_an_hour) as f64 * self.cache_write_5m
                + for_an_hour as f64 * self.cache_write_1h
        };
        let input = tokens.input as f64 * self.input;
        let output = tokens.output as f64 * self.output;
        let cache_write = write(tokens.cache_write, requests.cache_write_1h);
        let cache_read = tokens.cache_read as f64 * self.cache_read;
        let web_search = requests.web_searches as f64 * WEB_SEARCH_USD;
        let missed = write(requests.miss_tokens, requests.miss_tokens_1h)
            - requests.miss_tokens as f64 * self.cache_read;
        Cost {
            usd: (input + output + cache_write + cache_read) / 1e6 + web_search,
            parts: CostParts {
                input: input / 1e6,
                output: output / 1e6,
                cache_write: cache_write / 1e6,
                cache_read: cache_read / 1e6,
                web_search,
            },
            miss_usd: missed / 1e6,
            basis,
        }
    }
}

impl CostParts {
    pub fn settled(self) -> Self {
        Self {
            input: settled(self.input),
            output: settled(self.output),
            cache_write: settled(self.cache_write),
            cache_read: settled(self.cache_read),
            web_search: settled(self.web_search),
        }
    }
}

impl AddAssign for CostParts {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
        self.cache_write += other.cache_write;
        self.cache_read += other.cache_read;
        self.web_search += other.web_search;
    }
}
