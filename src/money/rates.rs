//! A reply's prices for one token.

use crate::ledger::ReplyGroup;
use crate::price::Prices;

/// In dollars.
#[derive(Clone, Copy)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write_5m: f64,
    pub cache_write_1h: f64,
}

pub fn of(prices: &mut Prices, group: &ReplyGroup) -> Option<Rates> {
    let mut one = group.clone();
    one.web_searches = 0;
    let mut usd = |counters: [i64; 4], for_an_hour| {
        (one.tokens, one.cache_write_1h) = (counters.into(), for_an_hour);
        prices.usd(&one)
    };
    Some(Rates {
        input: usd([1, 0, 0, 0], 0)?,
        output: usd([0, 1, 0, 0], 0)?,
        cache_read: usd([0, 0, 0, 1], 0)?,
        cache_write_5m: usd([0, 0, 1, 0], 0)?,
        cache_write_1h: usd([0, 0, 1, 0], 1)?,
    })
}
