//! Reads `usage` objects and the client's meter.

use crate::model::event::TIME_RANGE;
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::reply::without_account;
use crate::model::session::{Meter, MeterCosts, ModelCost};
use crate::model::totals::{COUNTERS, LARGEST_COUNTER, LARGEST_READING, Tokens};
use crate::transcript::json::{Json, Parser};

/// The further replies of one record are numbered by their kind, each kind from its own start.
const FIRST_ADVISOR: u32 = 1;
const FIRST_COMPACTION: u32 = 1 << 24;
const FIRST_DECLINED: u32 = 2 << 24;

/// A whole number from 0 to `largest`.
pub fn whole(value: Json, largest: i64) -> Option<i64> {
    let number = value.number()?;
    (number >= 0.0 && number <= largest as f64 && number == (number as i64) as f64)
        .then_some(number as i64)
}

#[derive(Clone, Copy, Default)]
pub struct RawUsage<'a> {
    counters: [Json<'a>; 4],
    cache_split: [Json<'a>; 2],
    web_searches: Json<'a>,
    pub is_object: bool,
    iterations: Json<'a>,
    r#type: Json<'a>,
    pub speed: Json<'a>,
    pub geo: Json<'a>,
    pub model: Json<'a>,
}

impl<'a> RawUsage<'a> {
    pub fn of(usage: Json<'a>) -> Self {
        let mut raw = Self::default();
        raw.parse(&mut Parser::new(usage.raw()));
        raw
    }

    /// Consumes any value, in place of what this held.
    pub(super) fn parse(&mut self, parser: &mut Parser<'a>) -> Option<()> {
        *self = Self::default();
        self.is_object = parser.peek()? == b'{';
        if !self.is_object {
            return parser.value().map(drop);
        }
        parser.object(|key, parser| {
            let field = match key {
                b"cache_creation" => {
                    self.cache_split = parser
                        .fields(["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"])?;
                    return Some(());
                }
                b"server_tool_use" => {
                    [self.web_searches] = parser.fields(["web_search_requests"])?;
                    return Some(());
                }
                b"iterations" => &mut self.iterations,
                b"type" => &mut self.r#type,
                b"speed" => &mut self.speed,
                b"inference_geo" => &mut self.geo,
                b"model" => &mut self.model,
                _ => match COUNTERS.iter().position(|name| name.as_bytes() == key) {
                    Some(index) => &mut self.counters[index],
                    None => return parser.value().map(drop),
                },
            };
            parser.value().map(|value| *field = value)
        })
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
        self.cache_split
            .map(|part| whole(part, LARGEST_COUNTER).unwrap_or(0))
    }

    pub fn is_compaction(&self) -> bool {
        self.r#type.is("compaction")
    }

    pub fn web_searches(&self) -> i64 {
        whole(self.web_searches, LARGEST_COUNTER).unwrap_or(0)
    }

    pub fn iterations(&self) -> Iterations<'a> {
        Iterations(self.iterations.items().map(Self::of).collect())
    }
}

pub struct Iterations<'a>(Vec<RawUsage<'a>>);

impl<'a> Iterations<'a> {
    /// The usage that the top-level counters leave out, each with its part number: advisors,
    /// compactions, and attempts that were declined after some output.
    pub fn further_replies(&self) -> impl Iterator<Item = (u32, &RawUsage<'a>)> {
        let fallback = self
            .0
            .iter()
            .rposition(|each| each.r#type.is("fallback_message"));
        let declined = of_type(&self.0[..fallback.unwrap_or(0)], "message");
        let declined = (FIRST_DECLINED..)
            .zip(declined)
            .filter(|(_, each)| each.tokens().0.output > 0);
        (FIRST_ADVISOR..)
            .zip(of_type(&self.0, "advisor_message"))
            .chain((FIRST_COMPACTION..).zip(of_type(&self.0, "compaction")))
            .chain(declined)
    }

    /// The first and the last request, if the reply took several. Each of them read the context, so
    /// their sum says nothing of it.
    pub fn first_and_last(&self) -> Option<[Tokens; 2]> {
        let mut requests = of_type(&self.0, "message");
        Some([requests.next()?, requests.last()?].map(|request| request.tokens().0))
    }
}

fn of_type<'i, 'a>(
    iterations: &'i [RawUsage<'a>],
    name: &'static str,
) -> impl Iterator<Item = &'i RawUsage<'a>> {
    iterations
        .iter()
        .filter(move |iteration| iteration.r#type.is(name))
}

/// The reading in a `cost-state` record.
pub fn meter(record: Json) -> (Meter, MeterCosts) {
    let [usages, start, cost, guessed] = record.fields([
        "modelUsage",
        "startTime",
        "totalCostUSD",
        "hasUnknownModelCost",
    ]);
    let (mut tokens, mut models) = (Tokens::default(), Vec::new());
    usages.each_field(|model, usage| {
        let cost = model_cost(&String::from_utf8_lossy(model), usage);
        tokens = (tokens + cost.tokens).map(|count| count.min(LARGEST_READING));
        if models.len() < MeterCosts::MOST_MODELS {
            models.push(cost);
        }
    });
    let meter = Meter {
        tokens,
        start: whole(start, *TIME_RANGE.end()),
        micro_usd: scaled(cost, 1e6),
    };
    // A client that does not say may have guessed too.
    let guessed = guessed.raw() != b"false";
    (meter, MeterCosts { guessed, models })
}

fn model_cost(model: &str, usage: Json) -> ModelCost {
    let [counts @ .., cost] = usage.fields([
        "inputTokens",
        "outputTokens",
        "cacheCreationInputTokens",
        "cacheReadInputTokens",
        "cacheCreationEphemeral1hInputTokens",
        "webSearchRequests",
        "costUSD",
    ]);
    let [counters @ .., cache_write_1h, web_searches] =
        counts.map(|count| whole(count, LARGEST_READING).unwrap_or(0));
    ModelCost {
        model: cut(&without_account(model), LONGEST_NAME).into(),
        tokens: counters.into(),
        cache_write_1h,
        web_searches,
        nano_usd: scaled(cost, 1e9),
    }
}

fn scaled(usd: Json, factor: f64) -> i64 {
    ((usd.number().unwrap_or(0.0) * factor).round() as i64).clamp(0, LARGEST_READING)
}
