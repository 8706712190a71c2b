//! The rates of a model that is not listed, from what the client's own meter charged for it.

use super::rates::{Rates, WEB_SEARCH_USD};
use crate::model::group::{Requests, SizeTier};
use crate::model::reply::STANDARD_SPEED;
use crate::model::session::ModelCost;

/// A reading is one sum for four kinds of token, so it cannot give four rates. Each of the `shapes` is scaled until it
/// gives the readings' total, and the one that then fits each reading best is taken. Among equals that is the first.
pub fn implied_rates(readings: &[ModelCost], shapes: impl Iterator<Item = Rates>) -> Option<Rates> {
    let charged = |reading: &ModelCost| {
        reading.nano_usd as f64 / 1e9 - reading.web_searches as f64 * WEB_SEARCH_USD
    };
    let total: f64 = readings.iter().map(charged).sum();
    let fitted = shapes.filter_map(|shape| {
        let at_shape: f64 = readings.iter().map(|one| usd_at(shape, one)).sum();
        (total > 0.0 && at_shape > 0.0).then(|| shape.times(total / at_shape))
    });
    fitted.min_by_key(|&rates| {
        let errors = readings.iter().map(|one| usd_at(rates, one) - charged(one));
        let micro_usd = errors.map(f64::abs).sum::<f64>() * 1e6;
        micro_usd.round() as i64
    })
}

fn usd_at(rates: Rates, reading: &ModelCost) -> f64 {
    let requests = Requests {
        model: &reading.model,
        speed: STANDARD_SPEED,
        geo: None,
        band: SizeTier::UpTo100k,
        tokens: reading.tokens,
        cache_write_1h: reading.cache_write_1h.min(reading.tokens.cache_write),
        web_searches: 0,
        miss_tokens: 0,
        miss_tokens_1h: 0,
    };
    rates.cost(requests, super::Basis::Meter).usd
}
