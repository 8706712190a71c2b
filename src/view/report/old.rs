use crate::model::totals::{TagCounts, Tokens};
use crate::price;
use crate::report::Measure;
use crate::text::escape;
use crate::view::Paint;
use crate::view::facts::{counters, first_few};
use crate::view::number::{cost, counted, exact, percent, usd};

const INDENT: usize = 13;
const TAGS_LISTED: usize = 8;
type Line = (&'static str, Vec<String>);

pub fn labelled(lines: Vec<Line>, paint: Paint) -> String {
    let filled = lines.into_iter().filter(|(_, items)| !items.is_empty());
    filled
        .map(|(label, items)| paint.labelled(label, INDENT, items))
        .collect()
}

pub fn cache_misses(whole: &Measure) -> Vec<String> {
    let misses = &whole.extras.cache_misses;
    let mut items = Vec::new();
    if misses.count > 0 {
        items.push(exact(misses.count));
        items.push(format!(
            "{} of XP",
            percent(misses.tokens, whole.totals.xp())
        ));
    } else if misses.unknown_replies < whole.totals.replies {
        items.push("none".into());
    }
    if misses.cost_usd > 0.0 {
        items.push(usd(misses.cost_usd));
    }
    if misses.unknown_replies > 0 {
        items.push(format!(
            "not known for {}",
            counted(misses.unknown_replies, "reply")
        ));
    }
    items
}

pub fn price(whole: &Measure) -> Vec<String> {
    let (extras, mut items) = (&whole.extras, Vec::new());
    if extras.cost_usd.is_some() {
        items.push(format!(
            "{} at the list prices of {}",
            cost(extras),
            price::as_of()
        ));
    }
    let unpriced = extras.unpriced_models.iter();
    items.extend(first_few(
        unpriced
            .map(|model| format!("{} is unpriced", escape(model)))
            .collect::<Vec<_>>(),
    ));
    items
}

pub fn unlogged(tokens: Tokens, cost_usd: f64) -> Vec<String> {
    let mut items = Vec::new();
    if tokens != Tokens::default() {
        items.extend(counters(tokens, exact));
    }
    if cost_usd > 0.0 {
        items.push(format!("{} more", usd(cost_usd)));
    }
    items
}

pub fn tag_counts(counts: &TagCounts, paint: Paint) -> Vec<String> {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| -**count);
    let mut items: Vec<String> = sorted
        .iter()
        .take(TAGS_LISTED)
        .map(|(name, count)| format!("{} {}", paint.cut_end(&escape(name), 40), exact(**count)))
        .collect();
    match counts.len() {
        0 => items.push("none".into()),
        1..=TAGS_LISTED => {}
        all => items.push(format!("{} more", all - TAGS_LISTED)),
    }
    items
}
