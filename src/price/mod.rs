//! What replies would cost at list prices. Nothing here is stored, so a corrected price also corrects the past.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use once_cell::sync::Lazy;
use serde::Deserialize;

use crate::ledger::{Band, ReplyGroup};
use crate::model::totals::Name;

const WRITE_5M_FACTOR: f64 = 1.25;
const WRITE_1H_FACTOR: f64 = 2.0;
const READ_FACTOR: f64 = 0.1;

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

    fn for_band(self, band: Band) -> Self {
        match self.long {
            Some(LongPrice {
                over,
                input,
                output,
                cache_read,
            }) if matches!(
                (over, band),
                (_, Band::Above200k) | (Threshold::Over100k, Band::UpTo200k)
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

    fn usd(self, group: &ReplyGroup) -> Option<f64> {
        let (price, tokens) = (self.for_band(group.band), group.tokens);
        let input = price.input?;
        let parts = [
            (tokens.input, input),
            (tokens.output, price.output?),
            (
                tokens.cache_write - group.cache_write_1h,
                price.cache_write_5m.unwrap_or(input * WRITE_5M_FACTOR),
            ),
            (
                group.cache_write_1h,
                price.cache_write_1h.unwrap_or(input * WRITE_1H_FACTOR),
            ),
            (
                tokens.cache_read,
                price.cache_read.unwrap_or(input * READ_FACTOR),
            ),
        ];
        let factor = price
            .fast
            .filter(|_| &*group.speed == "fast")
            .unwrap_or(1.0);
        Some(
            parts
                .iter()
                .map(|&(count, rate)| count as f64 * rate)
                .sum::<f64>()
                * factor
                / 1e6,
        )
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
    LIST.prices
        .get(&format!("claude-{}", plain_name(model)))
        .copied()
        .unwrap_or_default()
}

/// A model id without `claude-`, its date, a `[1m]`, and what Bedrock or Vertex put around it.
fn plain_name(model: &str) -> String {
    let model = model.to_ascii_lowercase();
    let name = model
        .rsplit("claude-")
        .next()
        .and_then(|name| name.split(['[', '@']).next())
        .unwrap_or_default();
    let is_digits = |text: &str| {
        !text.is_empty()
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b':')
    };
    let is_suffix = |part: &str| {
        matches!(part, "latest" | "0")
            || (part.len() == 8 && is_digits(part))
            || part.strip_prefix('v').is_some_and(is_digits)
    };
    let mut parts: Vec<&str> = name.split(['-', '.']).collect();
    // Another maker's `-v3` is a part of its model's name.
    while model.contains("claude-") && parts.last().is_some_and(|part| is_suffix(part)) {
        parts.pop();
    }
    parts.join("-")
}

/// The list with the user's overrides.
pub struct Prices<'a> {
    overrides: &'a BTreeMap<String, Price>,
    known: HashMap<Name, Price>,
}

impl<'a> Prices<'a> {
    pub fn new(overrides: &'a BTreeMap<String, Price>) -> Self {
        Self {
            overrides,
            known: HashMap::default(),
        }
    }

    /// None if the model has no price.
    pub fn usd(&mut self, group: &ReplyGroup) -> Option<f64> {
        let price = self.known.entry(group.model.clone()).or_insert_with(|| {
            let alike = || {
                self.overrides
                    .iter()
                    .find(|(model, _)| plain_name(model) == plain_name(&group.model))
            };
            let own = self
                .overrides
                .get(&*group.model)
                .or_else(|| alike().map(|(_, price)| price));
            own.copied().unwrap_or_default().over(listed(&group.model))
        });
        price.usd(group)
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

    #[test]
    fn ids_lose_their_decoration_and_nothing_else() {
        for (id, name) in [
            ("claude-sonnet-4-5-20250929[1m]", "sonnet-4-5"),
            ("us.anthropic.claude-sonnet-4-20250514-v1:0", "sonnet-4"),
            ("global.anthropic.claude-opus-4-6-v1", "opus-4-6"),
            ("claude-opus-4-1@20250805", "opus-4-1"),
            ("anthropic/claude-haiku-4.5", "haiku-4-5"),
            ("claude-3-5-haiku-latest", "3-5-haiku"),
            ("claude-opus-4-0", "opus-4"),
            ("claude-opus-4-9", "opus-4-9"),
            ("other-chat-v3", "other-chat-v3"),
        ] {
            assert_eq!(plain_name(id), name);
        }
    }
}
