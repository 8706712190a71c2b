//! What several commands say of a sum, in the same words.

use super::document::{Block, Tone, Value};
use super::names::cut;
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
    match sum.cost_usd {
        Some(amount) => Value::Usd(amount).marked(sum.is_estimate(), sum.is_partial()),
        None => Value::cost(None, sum.is_partial()),
    }
}

/// `$4.20 at list prices`. None if nothing has a price.
pub fn cost_at_prices(sum: &Sum) -> Option<String> {
    let cost = sum.cost_usd.map(|_| cost_of(sum).shown(false))?;
    Some(format!("{cost} at {}", whose_prices(sum)))
}

/// An amount that the user chose: `$20` or `$20.50`.
pub fn round_usd(amount: f64) -> String {
    usd(amount).trim_end_matches(".00").into()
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
    let whose = if plan.has_own_prices { "your" } else { "list" };
    let used = match plan.used_usd {
        small @ ..100.0 => usd(small),
        large => round_usd(large.round()),
    };
    let used = Value::Text(used).marked(plan.is_estimate, plan.is_partial);
    let (used, price) = (used.shown(false), round_usd(plan.price_usd));
    let known = format!("{used} of use at {whose} prices, on a {price} plan");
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

/// Why its output is too low, if it is.
pub fn unfinished(sum: &Sum) -> Option<String> {
    let replies = counted(sum.unfinished_replies, "reply");
    (sum.unfinished_replies > 0)
        .then(|| format!("some output of {replies}, which the logs have only in part"))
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
    Block::fact(label, commonest(counts, LONGEST_TAG, TAGS_LISTED))
}

/// The first names, each cut to `width` and followed by its count.
pub fn commonest<'a>(
    counts: impl IntoIterator<Item = (impl AsRef<str>, &'a i64)>,
    width: usize,
    most: usize,
) -> Vec<String> {
    let mut sorted = Vec::from_iter(counts);
    sorted.sort_by_key(|&(_, count)| -count);
    let item = |(name, count): &(_, &i64)| format!("{} {}", cut(name, width), exact(**count));
    first(sorted.iter().map(item), most)
}

/// The first items, and how many more there are.
pub fn first(items: impl IntoIterator<Item = impl ToString>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown = Vec::from_iter(items.by_ref().take(most).map(|item| item.to_string()));
    let left = items.count();
    shown.extend((left > 0).then(|| format!("{} more", exact(left as i64))));
    shown
}

pub fn first_few(names: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    first(names, NAMES_LISTED)
}
