//! Reads `usage` objects and the client's meter.

use crate::json::Json;
use crate::model::event::{Meter, TIME_RANGE};
use crate::model::totals::{COUNTERS, Tokens};

pub const LARGEST_COUNTER: i64 = 10_000_000_000;
/// A meter adds up a whole session, so it may pass what one reply can use.
pub const LARGEST_READING: i64 = 10_000_000_000_000;

/// A whole number from 0 to `largest`.
pub fn whole(value: Json, largest: i64) -> Option<i64> {
    let number = value.number()?;
    (number >= 0.0 && number <= largest as f64 && number == (number as i64) as f64)
        .then_some(number as i64)
}

#[derive(Default)]
pub struct RawUsage<'a> {
    counters: [Json<'a>; 4],
    cache_creation: Json<'a>,
    server_tool_use: Json<'a>,
    iterations: Json<'a>,
    r#type: Json<'a>,
    pub speed: Json<'a>,
    pub model: Json<'a>,
}

impl<'a> RawUsage<'a> {
    pub fn of(usage: Json<'a>) -> Self {
        let mut raw = Self::default();
        usage.each_field(|key, value| match key {
            b"cache_creation" => raw.cache_creation = value,
            b"server_tool_use" => raw.server_tool_use = value,
            b"iterations" => raw.iterations = value,
            b"type" => raw.r#type = value,
            b"speed" => raw.speed = value,
            b"model" => raw.model = value,
            _ => {
                if let Some(index) = COUNTERS.iter().position(|name| name.as_bytes() == key) {
                    raw.counters[index] = value;
                }
            }
        });
        raw
    }

    /// The four counters, and the name of the first that holds something other than a count.
    pub fn tokens(&self) -> (Tokens, Option<&'static str>) {
        let counts = self.counters.map(|counter| whole(counter, LARGEST_COUNTER));
        let unusable =
            (0..4).find(|&index| counts[index].is_none() && !self.counters[index].is_null());
        (
            counts.map(Option::unwrap_or_default).into(),
            unusable.map(|index| COUNTERS[index]),
        )
    }

    /// Which of the four counters are there and not null.
    pub fn present(&self) -> [bool; 4] {
        self.counters.map(|counter| !counter.is_null())
    }

    /// The 5-minute and the 1-hour part of the cache write.
    pub fn cache_split(&self) -> [i64; 2] {
        let parts = self
            .cache_creation
            .fields(["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"]);
        parts.map(|part| whole(part, LARGEST_COUNTER).unwrap_or(0))
    }

    pub fn web_searches(&self) -> i64 {
        whole(
            self.server_tool_use.field("web_search_requests"),
            LARGEST_COUNTER,
        )
        .unwrap_or(0)
    }

    fn iterations(&self, kind: &'static str) -> impl Iterator<Item = RawUsage<'a>> + use<'a> {
        self.iterations
            .items()
            .map(Self::of)
            .filter(move |iteration| iteration.r#type.is(kind))
    }

    /// The usage of each advisor that the model consulted, which the top-level counters leave out.
    pub fn advisors(&self) -> impl Iterator<Item = RawUsage<'a>> + use<'a> {
        self.iterations("advisor_message")
    }

    /// The size of the context that the reply was given. Several iterations each read it, so only the last tells.
    pub fn context(&self) -> i64 {
        let last = self.iterations("message").skip(1).last();
        last.as_ref().unwrap_or(self).tokens().0.request_size()
    }
}

/// The reading in a `cost-state` record.
pub fn meter(record: Json) -> Meter {
    let [models, start, cost] = record.fields(["modelUsage", "startTime", "totalCostUSD"]);
    let mut tokens = Tokens::default();
    models.each_field(|_, model| {
        let counters = model.fields([
            "inputTokens",
            "outputTokens",
            "cacheCreationInputTokens",
            "cacheReadInputTokens",
        ]);
        let reading: Tokens = counters
            .map(|counter| whole(counter, LARGEST_READING).unwrap_or(0))
            .into();
        tokens = (tokens + reading).map(|count| count.min(LARGEST_READING));
    });
    let micro_usd = ((cost.number().unwrap_or(0.0) * 1e6).round() as i64).clamp(0, LARGEST_READING);
    Meter {
        tokens,
        start: whole(start, *TIME_RANGE.end()),
        micro_usd,
    }
}
