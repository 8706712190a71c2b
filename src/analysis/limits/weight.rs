//! What tokens weigh in a subscription's limits: their list cost, but for cache reads, which count for little.

use crate::ledger::ReplyGroup;
use crate::model::price::Rates;

/// A limit counts a cache read as about this much of an input token, by the readings that others have published.
pub const READ_WEIGHT: f64 = 0.02;

pub fn with_read_weight(rates: Rates, weight: f64) -> Rates {
    Rates {
        cache_read: weight * rates.input,
        ..rates
    }
}

pub fn token_usd(group: &ReplyGroup, rates: Rates) -> f64 {
    let (tokens, for_an_hour) = (group.tokens, group.cache_write_1h);
    tokens.input as f64 * rates.input
        + tokens.output as f64 * rates.output
        + (tokens.cache_write - for_an_hour) as f64 * rates.cache_write_5m
        + for_an_hour as f64 * rates.cache_write_1h
        + tokens.cache_read as f64 * rates.cache_read
}
