//! Why a period cost more or less than the usual.
//!
//! Cost is replies × tokens a reply × price. Going from the usual to this period, one thing is changed at a time, in
//! the order of [`Factor`], so the steps add up to the difference.

use serde::{Serialize, Serializer};

use crate::analysis::query::Sum;
use crate::model::price::settled;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Factor {
    Replies,
    /// What each reply reads and writes, cache misses aside.
    Context,
    Output,
    Misses,
    /// The mix of models.
    Prices,
}

#[derive(Clone, Copy)]
pub struct Difference {
    pub factor: Factor,
    pub usd: f64,
    /// What changed, as it usually is and as it is now: the number of replies, or tokens for each reply.
    pub usual: f64,
    pub now: f64,
}

pub struct Why(pub [Difference; 5]);

impl Why {
    /// `earlier` is the sum of the one or two periods whose mean cost is `usual_usd`.
    pub fn new(earlier: &Sum, usual_usd: f64, now: &Sum) -> Self {
        let price = |of: fn(&Sum) -> (f64, i64)| {
            let (usd, tokens) = Some(of(earlier))
                .filter(|&(_, tokens)| tokens > 0)
                .unwrap_or(of(now));
            usd / tokens.max(1) as f64
        };
        let input = price(|sum| (sum.cost_parts.input, sum.tokens.input));
        let output = price(|sum| (sum.cost_parts.output, sum.tokens.output));
        let write = price(|sum| (sum.cost_parts.cache_write, sum.tokens.cache_write));
        let read = price(|sum| (sum.cost_parts.cache_read, sum.tokens.cache_read));
        // The tokens of each reason, and their cost at the usual prices. A missed token would have been a read.
        let at_usual_prices = |sum: &Sum| {
            let (tokens, missed) = (sum.tokens, sum.misses.tokens);
            let context = tokens.input as f64 * input
                + (tokens.cache_write - missed) as f64 * write
                + (tokens.cache_read + missed) as f64 * read;
            let totals = [
                (tokens.request_size(), context),
                (tokens.output, tokens.output as f64 * output),
                (missed, missed as f64 * (write - read)),
            ];
            let replies = sum.replies.max(1) as f64;
            totals.map(|(tokens, usd)| (tokens as f64 / replies, usd / replies))
        };
        let (before, after) = (at_usual_prices(earlier), at_usual_prices(now));
        let per_reply = |factor, index: usize| Difference {
            factor,
            usd: (after[index].1 - before[index].1) * now.replies as f64,
            usual: before[index].0,
            now: after[index].0,
        };
        let usual_replies = earlier.replies as f64 * usual_usd / earlier.usd();
        let replies = Difference {
            factor: Factor::Replies,
            usd: usual_usd * (now.replies as f64 / usual_replies - 1.0),
            usual: usual_replies,
            now: now.replies as f64,
        };
        let context = per_reply(Factor::Context, 0);
        let output = per_reply(Factor::Output, 1);
        let misses = per_reply(Factor::Misses, 2);
        let prices = Difference {
            factor: Factor::Prices,
            usd: now.usd() - usual_usd - replies.usd - context.usd - output.usd - misses.usd,
            usual: 0.0,
            now: 0.0,
        };
        Self([replies, context, output, misses, prices])
    }

    /// First those that did most to move the cost the way it went.
    pub fn largest_first(&self) -> [Difference; 5] {
        let mut all = self.0;
        let direction = all.iter().map(|one| one.usd).sum::<f64>().signum();
        all.sort_by(|a, b| (direction * b.usd).total_cmp(&(direction * a.usd)));
        all
    }
}

impl Serialize for Why {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Adding 0 makes a -0 a 0.
        serializer.collect_map(
            self.0
                .iter()
                .map(|one| (one.factor, settled(one.usd) + 0.0)),
        )
    }
}
