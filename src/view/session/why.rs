//! Why a session cost what it did, in a sentence or two.

use crate::analysis::query::Sum;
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
pub fn sentences(report: &SessionReport) -> Option<Text> {
    let total = report.whole.usd();
    if total == 0.0 {
        return None;
    }
    let mut reasons = reasons(report);
    reasons.sort_by(|a, b| b.usd.total_cmp(&a.usd));
    let [first, second, ..] = reasons;
    let of_all = match [usd(first.usd), facts::cost_of(&report.whole).shown(false)] {
        [part, whole] if part == whole => format!("All of the {whole}"),
        [part, whole] => format!("{part} of {whole}"),
    };
    let mut text = Tone::Strong.of(of_all) + format!(" went on {}.", first.went_on);
    if second.usd >= NOTABLE_SHARE * total && second.usd >= 0.005 {
        let (amount, went_on) = (usd(second.usd), &second.went_on);
        text = text
            + match first.overlaps(&second) || second.overlaps(&first) {
                true => format!(" Partly the same money, {amount} went on {went_on}."),
                false => format!(" Another {amount} went on {went_on}."),
            };
    }
    Some(text)
}

struct Reason {
    usd: f64,
    went_on: String,
    whose: Whose,
}

#[derive(PartialEq)]
enum Whose {
    Main,
    Subagents,
    Both,
}

impl Reason {
    fn overlaps(&self, other: &Self) -> bool {
        self.whose == Whose::Subagents && other.whose == Whose::Both
    }
}

/// Cache misses and output are the whole session's, as everywhere else on the screen.
fn reasons(report: &SessionReport) -> [Reason; 6] {
    let (whole, main) = (&report.whole, &report.main.sum);
    let reason = |whose, usd, went_on| Reason {
        usd,
        went_on,
        whose,
    };
    let of_whole = |usd: fn(&Sum) -> f64, went_on| {
        let is_shared = usd(whole) - usd(main) >= 0.005;
        reason(
            if is_shared { Whose::Both } else { Whose::Main },
            usd(whole),
            went_on,
        )
    };
    let subagents = report
        .subagent_count()
        .map_or("subagents".into(), |count| counted(count, "subagent"));
    let output = format!("writing {} tokens of output", short(whole.tokens.output));
    let new_tokens = main.tokens.input + main.tokens.cache_write - main.misses.tokens;
    let loading = format!("loading {} new tokens into the context", short(new_tokens));
    let loading_usd = main.cost_parts.input + main.cost_parts.cache_write - main.misses.cost_usd;
    [
        reason(Whose::Main, main.cost_parts.cache_read, rereading(report)),
        reason(Whose::Subagents, whole.subagent_usd, subagents),
        of_whole(|sum| sum.misses.cost_usd, missing(report)),
        of_whole(|sum| sum.cost_parts.output, output),
        reason(Whose::Main, loading_usd, loading),
        of_whole(|sum| sum.cost_parts.web_search, "web searches".into()),
    ]
}

fn rereading(report: &SessionReport) -> String {
    let peak = report.main.largest().map_or(0, |request| request.tokens);
    if report.main.context.len() == 1 {
        return format!("reading a context of {} from the cache", short(peak));
    }
    let end = match report.main.compactions.len() {
        0 if peak >= WORTH_COMPACTING => " and was never compacted".into(),
        0 => format!(
            ", over {}",
            counted(report.main.context.len() as i64, "reply")
        ),
        1 => " and was compacted once".into(),
        times => format!(" and was compacted {times} times"),
    };
    format!("re-reading a context that grew to {}{end}", short(peak))
}

/// With their most frequent cause, if any is known.
fn missing(report: &SessionReport) -> String {
    let misses = &report.whole.misses;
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
