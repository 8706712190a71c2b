//! What is about to be spent, where the user can still do something about it.

use crate::analysis::money::compaction::{
    LEFT_BY_COMPACTION, SUMMARY_OUTPUT, USUAL_REWORK, WRITE_AFTER_COMPACTION,
};
use crate::claude::payload::{Payload, PromptCache};
use crate::ledger::ReplyGroup;
use crate::model::calendar::MINUTE;
use crate::model::price::{Prices, Rates};
use crate::model::reply::{STANDARD_SPEED, Usage};
use crate::model::totals::Tokens;

/// Less than this is not worth a word.
pub const WORTH_SAYING_USD: f64 = 0.50;
/// No list price makes fewer tokens worth a word, so the prices need not be loaded for them.
const FEWEST_TOKENS: i64 = 5_000;
pub const LONG_CONTEXT: i64 = 200_000;
/// What a long context puts at stake is what this many replies spend on reading it.
const REPLIES_AHEAD: f64 = 20.0;
/// A first request larger than this had more in it than the client's own start-up.
const LARGEST_START_UP: i64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LongContext {
    pub tokens: i64,
    pub usd_a_reply: f64,
    /// After how many replies a compaction would have paid for itself.
    pub pays_after: i64,
}

impl PromptCache {
    /// Whether it is cold, or in its last minutes.
    pub fn is_nearly_cold(self, now: i64) -> bool {
        let last_minutes = if self.lasts_an_hour { 5 } else { 2 };
        self.expires_at
            .is_none_or(|at| at - now <= last_minutes * MINUTE)
    }
}

/// What the next prompt would cost on a cold cache, if that is worth saying.
pub fn cold_prompt_usd(payload: &Payload, prices: &mut Prices) -> Option<f64> {
    let cache = payload.cache?;
    let cache_write = cache
        .tokens_if_cold
        .filter(|&tokens| tokens >= FEWEST_TOKENS)?;
    let cache_write_1h = if cache.lasts_an_hour { cache_write } else { 0 };
    let request = Usage {
        tokens: Tokens {
            cache_write,
            ..Tokens::default()
        },
        cache_write_5m: cache_write - cache_write_1h,
        cache_write_1h,
        web_searches: 0,
        model: payload.model_id.as_deref()?.into(),
        speed: if payload.is_fast {
            "fast"
        } else {
            STANDARD_SPEED
        }
        .into(),
        geo: None,
    };
    let usd = prices.usd(&request)?;
    (usd >= WORTH_SAYING_USD).then_some(usd)
}

/// Dollars a token.
#[derive(Clone, Copy)]
pub struct ContextRates {
    rates: Rates,
    /// To the cache, for as long as this thread keeps it.
    pub write: f64,
}

impl ContextRates {
    /// Those of the main thread's longest requests among `groups`.
    pub fn of(groups: &[ReplyGroup], prices: &mut Prices) -> Option<Self> {
        let of_main = groups.iter().filter(|group| !group.subagent);
        let longest =
            of_main.max_by_key(|group| group.tokens.request_size() / group.replies.max(1))?;
        let rates = prices.rates(longest)?;
        let write = if longest.cache_write_1h > 0 {
            rates.cache_write_1h
        } else {
            rates.cache_write_5m
        };
        Some(Self { rates, write })
    }
}

/// `start_up` is the size of the thread's first request.
pub fn long_context(
    ContextRates { rates, write }: ContextRates,
    tokens: i64,
    start_up: i64,
) -> Option<LongContext> {
    let usd_a_reply = tokens as f64 * rates.cache_read;
    let compaction = usd_a_reply
        + SUMMARY_OUTPUT * rates.output
        + (WRITE_AFTER_COMPACTION + USUAL_REWORK) * (write - rates.cache_read);
    let left = start_up.min(LARGEST_START_UP) as f64 + LEFT_BY_COMPACTION + USUAL_REWORK;
    let saved_a_reply = usd_a_reply - left * rates.cache_read;
    (usd_a_reply * REPLIES_AHEAD >= WORTH_SAYING_USD).then(|| LongContext {
        tokens,
        usd_a_reply,
        pays_after: (compaction / saved_a_reply).ceil() as i64,
    })
}
