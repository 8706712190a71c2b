//! What replies would cost at list prices. Nothing here is stored, so a corrected price also corrects the past.

mod model_id;
mod rates;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use once_cell::sync::Lazy;
use serde::Deserialize;

use crate::model::group::{Requests, SizeTier};
use crate::model::totals::Name;
use model_id::ModelId;
pub use model_id::shown_name;
pub use rates::{Cost, CostParts, Rates, WEB_SEARCH_USD, settled};

const WRITE_5M_FACTOR: f64 = 1.25;
const WRITE_1H_FACTOR: f64 = 2.0;
const READ_FACTOR: f64 = 0.1;
/// For inference kept in the US, or in one of Bedrock's regions.
const REGIONAL_FACTOR: f64 = 1.1;

#[derive(Deserialize)]
struct List {
    as_of: String,
    prices: BTreeMap<String, Price>,
}

/// Parsed on first use, which hooks without price overrides never make.
static LIST: Lazy<List> =
    Lazy::new(|| toml::from_str(include_str!("prices.toml")).expect("a test parses prices.toml"));

pub fn as_of() -> &'static str {
    &LIST.as_of
}

/// US dollars per million tokens. What an override leaves out comes from the list, or else follows from `input`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: Option<f64>,
    output: Option<f64>,
    cache_read: Option<f64>,
    cache_write_5m: Option<f64>,
    cache_write_1h: Option<f64>,
    /// The factor for fast mode.
    fast: Option<f64>,
    long: Option<LongPrice>,
}

/// The rates for the whole of a request that is over a size.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPrice {
    over: Threshold,
    input: f64,
    output: f64,
    cache_read: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Threshold {
    #[serde(rename = "100k")]
    Over100k,
    #[serde(rename = "200k")]
    Over200k,
}

impl Price {
    fn over(self, base: Self) -> Self {
        Self {
            input: self.input.or(base.input),
            output: self.output.or(base.output),
            cache_read: self.cache_read.or(base.cache_read),
            cache_write_5m: self.cache_write_5m.or(base.cache_write_5m),
            cache_write_1h: self.cache_write_1h.or(base.cache_write_1h),
            fast: self.fast.or(base.fast),
            long: self.long.or(base.long),
        }
    }

    fn for_band(self, band: SizeTier) -> Self {
        match self.long {
            Some(LongPrice {
                over,
                input,
                output,
                cache_read,
            }) if matches!(
                (over, band),
                (_, SizeTier::Above200k) | (Threshold::Over100k, SizeTier::UpTo200k)
            ) =>
            {
                Self {
                    input: Some(input),
                    output: Some(output),
                    cache_read,
                    fast: self.fast,
                    ..Self::default()
                }
            }
            _ => self,
        }
    }

    /// For a million tokens.
    fn rates(self, requests: Requests) -> Option<Rates> {
        let price = self.for_band(requests.band);
        let input = price.input?;
        let rates = Rates {
            input,
            output: price.output?,
            cache_write_5m: price.cache_write_5m.unwrap_or(input * WRITE_5M_FACTOR),
            cache_write_1h: price.cache_write_1h.unwrap_or(input * WRITE_1H_FACTOR),
            cache_read: price.cache_read.unwrap_or(input * READ_FACTOR),
        };
        let fast = price.fast.filter(|_| requests.speed == "fast");
        Some(rates.times(fast.unwrap_or(1.0)))
    }
}

pub fn check_override(model: &str, price: &Price) -> Result<()> {
    let Price {
        input,
        output,
        cache_read,
        cache_write_5m,
        cache_write_1h,
        fast,
        long,
    } = price.over(listed(model));
    ensure!(
        input.and(output).is_some(),
        "the price of {model} needs `input` and `output`"
    );
    let long = long
        .into_iter()
        .flat_map(|long| [Some(long.input), Some(long.output), long.cache_read]);
    let mut numbers = [
        input,
        output,
        cache_read,
        cache_write_5m,
        cache_write_1h,
        fast,
    ]
    .into_iter()
    .chain(long)
    .flatten();
    ensure!(
        numbers.all(|number| number.is_finite() && number >= 0.0),
        "the price of {model} must be 0 or more"
    );
    Ok(())
}

fn listed(model: &str) -> Price {
    public_name(model)
        .map(|name| LIST.prices[name])
        .unwrap_or_default()
}

/// The name under which the list has a model, which tells nothing of whose id it was.
pub fn public_name(model: &str) -> Option<&'static str> {
    let name = ModelId::parse(model).name;
    LIST.prices
        .keys()
        .map(String::as_str)
        .find(|listed| ModelId::parse(listed).name == name)
}

#[derive(Clone, Copy)]
struct ModelPrice {
    price: Price,
    is_regional: bool,
}

/// The list with the user's overrides.
pub struct Prices<'a> {
    overrides: &'a BTreeMap<String, Price>,
    known: HashMap<Name, ModelPrice>,
}

impl<'a> Prices<'a> {
    pub fn new(overrides: &'a BTreeMap<String, Price>) -> Self {
        Self {
            overrides,
            known: HashMap::default(),
        }
    }

    /// None, here and below, if the model has no price.
    pub fn cost<'r>(&mut self, requests: impl Into<Requests<'r>>) -> Option<Cost> {
        let requests = requests.into();
        Some(self.for_a_million(requests)?.cost(requests))
    }

    pub fn usd<'r>(&mut self, requests: impl Into<Requests<'r>>) -> Option<f64> {
        Some(self.cost(requests)?.usd)
    }

    /// For one token.
    pub fn rates<'r>(&mut self, requests: impl Into<Requests<'r>>) -> Option<Rates> {
        Some(self.for_a_million(requests.into())?.times(1e-6))
    }

    fn for_a_million(&mut self, requests: Requests) -> Option<Rates> {
        let model = *self
            .known
            .entry(requests.model.clone())
            .or_insert_with(|| model_price(requests.model, self.overrides));
        let is_regional = model.is_regional || requests.geo == Some("us");
        let factor = if is_regional { REGIONAL_FACTOR } else { 1.0 };
        Some(model.price.rates(requests)?.times(factor))
    }
}

/// An override holds for the model however its id is written. One that names a region holds only there, as it stands.
fn model_price(model: &str, overrides: &BTreeMap<String, Price>) -> ModelPrice {
    let id = ModelId::parse(model);
    let candidates = overrides
        .iter()
        .map(|(written, price)| (written == model, ModelId::parse(written), price));
    let own = candidates
        .filter(|(_, other, _)| {
            other.name == id.name && (other.region.is_none() || other.region == id.region)
        })
        .min_by_key(|(is_exact, other, _)| (!is_exact, other.region.is_none()));
    let names_region = own
        .as_ref()
        .is_some_and(|(_, other, _)| other.region.is_some());
    ModelPrice {
        price: own
            .map(|(.., price)| *price)
            .unwrap_or_default()
            .over(listed(model)),
        is_regional: id.has_regional_price() && !names_region,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_price_is_whole_and_can_be_found() {
        for (model, price) in &LIST.prices {
            assert_eq!(listed(model).input, price.input, "{model}");
            check_override(model, price).unwrap();
        }
    }
}
