//! One model's prices, as the list and `config.toml` write them.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::rates::Rates;
use super::{LIST, public_name};
use crate::model::group::SizeTier;

const WRITE_5M_FACTOR: f64 = 1.25;
const WRITE_1H_FACTOR: f64 = 2.0;
const READ_FACTOR: f64 = 0.1;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// The listed model that gives whatever is left out.
    pub(super) like: Option<ListedName>,
    input: Option<f64>,
    output: Option<f64>,
    cache_read: Option<f64>,
    cache_write_5m: Option<f64>,
    cache_write_1h: Option<f64>,
    /// The factor for fast mode.
    fast: Option<f64>,
    long: Option<LongPrice>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ListedName(pub &'static str);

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

impl<'de> Deserialize<'de> for ListedName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        public_name(&name).map(Self).ok_or_else(|| {
            serde::de::Error::custom(format!(
                "`like` must name a listed model, such as claude-opus-5, and `{name}` is none"
            ))
        })
    }
}

impl Price {
    /// The user's price for a model, with what it leaves out taken from the list.
    pub(super) fn completed(self, model: &str) -> Self {
        let name = self.like.map(|like| like.0).or_else(|| public_name(model));
        self.over(name.map(|name| LIST.prices[name]).unwrap_or_default())
    }

    /// What is left out comes from `base`, and rises or falls with the input or output price that is given.
    fn over(self, base: Self) -> Self {
        let factor = |ours: Option<f64>, theirs: Option<f64>| {
            ours.zip(theirs).map_or(1.0, |(ours, theirs)| ours / theirs)
        };
        let of_input = |price: f64| price * factor(self.input, base.input);
        let long = base.long.map(|long| LongPrice {
            input: of_input(long.input),
            output: long.output * factor(self.output, base.output),
            cache_read: long.cache_read.map(of_input),
            ..long
        });
        Self {
            like: self.like,
            input: self.input.or(base.input),
            output: self.output.or(base.output),
            cache_read: self.cache_read.or(base.cache_read.map(of_input)),
            cache_write_5m: self.cache_write_5m.or(base.cache_write_5m.map(of_input)),
            cache_write_1h: self.cache_write_1h.or(base.cache_write_1h.map(of_input)),
            fast: self.fast.or(base.fast),
            long: self.long.or(long),
        }
    }

    pub(super) fn fast_factor(self) -> f64 {
        self.fast.unwrap_or(1.0)
    }

    /// For a million tokens at standard speed. None without a price for input and for output.
    pub(super) fn rates(self, size: SizeTier) -> Option<Rates> {
        let is_long = |long: &LongPrice| match long.over {
            Threshold::Over100k => size > SizeTier::UpTo100k,
            Threshold::Over200k => size > SizeTier::UpTo200k,
        };
        let price = self.long.filter(is_long).map_or(self, |long| Self {
            input: Some(long.input),
            output: Some(long.output),
            cache_read: long.cache_read,
            ..Self::default()
        });
        let input = price.input?;
        Some(Rates {
            input,
            output: price.output?,
            cache_write_5m: price.cache_write_5m.unwrap_or(input * WRITE_5M_FACTOR),
            cache_write_1h: price.cache_write_1h.unwrap_or(input * WRITE_1H_FACTOR),
            cache_read: price.cache_read.unwrap_or(input * READ_FACTOR),
        })
    }
}

/// The same rates for every size and speed.
impl From<Rates> for Price {
    fn from(rates: Rates) -> Self {
        Self {
            input: Some(rates.input),
            output: Some(rates.output),
            cache_read: Some(rates.cache_read),
            ..Self::default()
        }
    }
}

pub fn check_override(model: &str, price: &Price) -> Result<()> {
    let price = price.completed(model);
    ensure!(
        price.input.and(price.output).is_some(),
        "the price of {model} needs `input` and `output`, or `like`"
    );
    let short = [
        price.input,
        price.output,
        price.cache_read,
        price.cache_write_5m,
        price.cache_write_1h,
        price.fast,
    ];
    let long = price
        .long
        .map(|long| [Some(long.input), Some(long.output), long.cache_read]);
    let mut numbers = short.into_iter().chain(long.unwrap_or_default()).flatten();
    ensure!(
        numbers.all(|number| number.is_finite() && number >= 0.0),
        "the price of {model} must be 0 or more"
    );
    Ok(())
}
