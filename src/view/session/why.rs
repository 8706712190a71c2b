//! Why a session cost what it did, in a sentence or two.

use crate::analysis::session::SessionReport;
use crate::model::reply::Cause;
use crate::view::document::{Text, Tone};
use crate::view::facts;
use crate::view::number::{counted, short, usd};

/// A second reason is given from this share of the cost.
const NOTABLE_SHARE: f64 = 0.2;
/// Nobody would have compacted a smaller context, so it says nothing that they did not.
const WORTH_COMPACTING: i64 = 150_000;

/// None if nothing in it has a price.
pub fn sentences(story: &SessionReport) -> Option<Text> {
    let total = story.whole.usd();
    if total == 0.0 {
        return None;
    }
    let mut reasons = reasons(story);
    reasons.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let [(most, first), (next, second), ..] = reasons;
    let of_all = match [usd(most), facts::cost_of(&story.whole).shown(false)] {
        [part, whole] if part == whole => format!("All of the {whole}"),
        [part, whole] => format!("{part} of {whole}"),
    };
    let mut text = Tone::Strong.of(of_all) + format!(" went on {first}.");
    if next >= NOTABLE_SHARE * total && next >= 0.005 {
        text = text + format!(" Another {} went on {second}.", usd(next));
    }
    Some(text)
}

/// Parts of the cost that do not overlap, each with what it went on.
fn reasons(story: &SessionReport) -> [(f64, String); 6] {
    let main = &story.main.sum;
    let (parts, misses) = (main.cost_parts, &main.misses);
    let new_tokens = main.tokens.input + main.tokens.cache_write - misses.tokens;
    let subagents = story
        .subagent_count()
        .map_or("subagents".into(), |count| counted(count, "subagent"));
    [
        (parts.cache_read, rereading(story)),
        (story.whole.subagent_usd, subagents),
        (misses.cost_usd, missing(story)),
        (
            parts.output,
            format!("writing {} tokens of output", short(main.tokens.output)),
        ),
        (
            parts.input + parts.cache_write - misses.cost_usd,
            format!("loading {} new tokens into the context", short(new_tokens)),
        ),
        (parts.web_search, "web searches".into()),
    ]
}

fn rereading(story: &SessionReport) -> String {
    let peak = story.main.largest().map_or(0, |request| request.tokens);
    if story.main.context.len() == 1 {
        return format!("reading a context of {} from the cache", short(peak));
    }
    let end = match story.main.compactions.len() {
        0 if peak >= WORTH_COMPACTING => " and was never compacted".into(),
        0 => format!(
            ", over {}",
            counted(story.main.context.len() as i64, "reply")
        ),
        1 => " and was compacted once".into(),
        times => format!(" and was compacted {times} times"),
    };
    format!("re-reading a context that grew to {}{end}", short(peak))
}

/// With their most frequent cause, if any is known.
fn missing(story: &SessionReport) -> String {
    let misses = &story.main.sum.misses;
    let named = misses
        .causes
        .iter()
        .filter_map(|(&cause, &count)| Some((count, what_came_before(cause)?)));
    let all = counted(misses.count, "cache miss");
    match named.max() {
        None => all,
        Some((count, cause)) if count == misses.count => format!("{all} after {cause}"),
        Some((count, cause)) => format!("{all}, {count} of them after {cause}"),
    }
}

/// Of a cache miss, to follow "after".
pub fn what_came_before(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::Expired => "a break",
        Cause::ModelChanged => "a change of model",
        Cause::ToolsChanged => "a change of tools",
        Cause::SystemChanged => "a change of the system prompt",
        Cause::MessagesChanged => "a change of earlier messages",
        Cause::ClientUpdated => "an update of Claude Code",
        Cause::Unknown => return None,
    })
}
