//! What several commands say of a sum, in the same words.

use super::document::{Block, Tone, Value};
use super::number::{counted, exact, percent, share, usd};
use crate::analysis::query::{Sum, Unlogged};
use crate::analysis::report::Plan;
use crate::model::price::{self, Basis};
use crate::model::totals::{TagCounts, Tokens};

pub const COUNTER_LABELS: [&str; 4] = ["input", "output", "cache write", "cache read"];
const TAGS_LISTED: usize = 8;
const LONGEST_TAG: usize = 40;
const NAMES_LISTED: usize = 4;

pub fn counters(tokens: Tokens, number: fn(i64) -> String) -> impl Iterator<Item = String> {
    let counts = COUNTER_LABELS.into_iter().zip(tokens.counters());
    counts.map(move |(label, count)| format!("{label} {}", number(count)))
}

pub fn cost_of(sum: &Sum) -> Value {
    let cost = Value::cost(sum.cost_usd, sum.is_partial());
    match cost {
        Value::Usd(_) if sum.is_estimate() => Value::About(cost.into()),
        Value::AtLeast(usd) if sum.is_estimate() => Value::AtLeast(Value::About(usd).into()),
        cost => cost,
    }
}

/// `your prices` or `list prices`
pub fn whose_prices(sum: &Sum) -> &'static str {
    match sum.has_own_prices() {
        true => "your prices",
        false => "list prices",
    }
}

pub fn cost(sum: &Sum) -> Block {
    let amount = cost_of(sum).shown(false);
    let priced = sum.cost_usd.map(|_| match sum.has_own_prices() {
        true => format!("{amount} at your prices"),
        false => format!("{amount} at the list prices of {}", price::as_of()),
    });
    let unpriced = sum.unpriced_models.iter();
    let unpriced = unpriced.map(|model| format!("{model} is unpriced"));
    let unlisted = sum.other_prices.iter();
    let unlisted = unlisted.filter_map(|(model, &basis)| unlisted_price(model, basis));
    Block::fact(
        "Cost",
        priced
            .into_iter()
            .chain(first_few(unpriced.chain(unlisted))),
    )
}

/// For beneath a cost. Left out where nothing was charged.
pub fn extra_usage(extra: &Sum) -> Block {
    let amount = Tone::Strong.of(cost_of(extra).shown(false));
    let charged = amount + " of that is charged on top of your subscription";
    Block::fact("Extra usage", extra.cost_usd.map(|_| charged))
}

/// How a model is priced that neither the list nor the config has.
pub fn unlisted_price(model: &str, basis: Basis) -> Option<String> {
    let how = match basis {
        Basis::Own | Basis::List => return None,
        Basis::Meter => "as Claude Code prices it".into(),
        Basis::Family => format!("like {}", price::newest_of_family(model)?),
    };
    Some(format!("{model} is priced {how}"))
}

/// What to add to the config to give a model a price.
pub fn how_to_price(model: &str) -> [Block; 3] {
    let [table, like] = price::lines_to_add(model).map(Block::Paste);
    [
        Block::sentence(format!(
            "To price {model}, add this to config.toml, with a listed model that costs the same:"
        )),
        table,
        like,
    ]
}

/// The largest first.
pub fn cost_parts(sum: &Sum) -> Block {
    let parts = sum.cost_parts;
    let amounts = [
        parts.input,
        parts.output,
        parts.cache_write,
        parts.cache_read,
    ];
    let mut named: Vec<(&str, f64)> = COUNTER_LABELS.into_iter().zip(amounts).collect();
    named.push(("web search", parts.web_search));
    named.retain(|(_, amount)| *amount >= 0.005);
    named.sort_by(|a, b| b.1.total_cmp(&a.1));
    let items = named
        .iter()
        .map(|(label, amount)| format!("{label} {}", usd(*amount)));
    Block::fact("Spent on", items)
}

pub fn plan(plan: Plan) -> String {
    let (used_usd, price) = (plan.used_usd, usd(plan.price_usd));
    let price = price.trim_end_matches(".00");
    let whose = if plan.has_own_prices { "your" } else { "list" };
    let used = match used_usd {
        ..100.0 => usd(used_usd),
        _ => format!("${}", exact(used_usd.round() as i64)),
    };
    let about = if plan.is_estimate { "≈" } else { "" };
    let or_more = if plan.is_partial { "+" } else { "" };
    let known = format!("{about}{used}{or_more} of use at {whose} prices, on a {price} plan");
    match plan.unknown_usd {
        ..0.005 => known,
        unknown => format!(
            "{known}; {} on other machines is of unknown billing",
            usd(unknown)
        ),
    }
}

/// A share of the cost, or of the XP where nothing has a price.
pub fn part_of(sum: &Sum, usd: f64, xp: i64) -> String {
    if sum.usd() > 0.0 {
        format!("{} of cost", share(usd / sum.usd()))
    } else {
        format!("{} of XP", percent(xp, sum.xp()))
    }
}

/// The items of a line on cache misses, of which there are none if no reply can have missed.
pub fn cache_misses(sum: &Sum) -> Vec<String> {
    let (misses, mut items) = (&sum.misses, Vec::new());
    if misses.count > 0 {
        items.push(exact(misses.count));
        items.extend((misses.cost_usd > 0.0).then(|| usd(misses.cost_usd)));
        if misses.cost_usd > 0.0 || sum.cost_usd.is_none() {
            items.push(part_of(sum, misses.cost_usd, misses.tokens));
        }
    }
    if misses.unknown_replies > 0 {
        let replies = counted(misses.unknown_replies, "reply");
        items.push(format!("not known for {replies}"));
    }
    items
}

pub fn unlogged(unlogged: Unlogged) -> Block {
    let mut items = Vec::new();
    if unlogged.tokens != Tokens::default() {
        items.extend(counters(unlogged.tokens, exact));
    }
    if unlogged.usd > 0.0 {
        items.push(format!("{} more", usd(unlogged.usd)));
    }
    Block::fact("Unlogged", items)
}

/// The most frequent first. Without any, the fact is left out.
pub fn tags(label: &str, counts: &TagCounts) -> Block {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| -**count);
    let listed = sorted.iter().take(TAGS_LISTED).map(|(name, count)| {
        let name = console::truncate_str(name, LONGEST_TAG, "…");
        format!("{name} {}", exact(**count))
    });
    let more = (counts.len() > TAGS_LISTED).then(|| format!("{} more", counts.len() - TAGS_LISTED));
    Block::fact(label, listed.chain(more))
}

pub fn first_few(names: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    let mut names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() > NAMES_LISTED {
        let more = names.split_off(NAMES_LISTED).len();
        names.push(format!("{more} more"));
    }
    names
}
