//! The totals of a report. A line with nothing to say is left out.

use super::usual;
use crate::analysis::query::Filter;
use crate::analysis::report::Report;
use crate::model::totals::Tokens;
use crate::view::document::{Block, Text, Tone};
use crate::view::facts;
use crate::view::number::{counted, exact, share, usd};

/// Those that stand under a table, the most important first.
pub fn brief(report: &Report, filter: &Filter) -> Vec<Block> {
    vec![
        cost(report, filter),
        Block::fact(
            "Not counted",
            not_counted(report, filter).into_iter().take(1),
        ),
        facts::extra_usage(&report.extra),
    ]
}

fn cost(report: &Report, filter: &Filter) -> Block {
    let is_all_time = filter.window == Default::default();
    match (report.whole.replies, filter.is_only_of_time()) {
        (1.., _) => facts::cost(&report.whole),
        (_, true) if is_all_time => Block::sentence("No replies have been counted yet."),
        (_, true) => Block::sentence("There are no replies in that time."),
        (_, false) => Block::sentence("No replies match."),
    }
}

/// Where the month will end, and how much of its budget is used.
pub fn pace(report: &Report) -> Block {
    let or_more = if report.whole.is_partial() { "+" } else { "" };
    let end = report
        .projected_usd
        .map(|end| format!("at this pace it ends at ≈{}{or_more}", usd(end)));
    let budget = report.budget_usd.map(|budget| {
        let (used, budget) = (share(report.whole.usd() / budget), facts::round_usd(budget));
        format!("{used}{or_more} of your {budget} budget is used")
    });
    Block::fact("This month", end.into_iter().chain(budget))
}

pub fn all(report: &Report, filter: &Filter) -> Vec<Block> {
    let (whole, level, totals) = (&report.whole, report.level, report.whole.totals());
    let mut replies = Vec::from_iter((whole.replies > 0).then(|| exact(whole.replies)));
    if whole.web_searches > 0 {
        replies.push(format!("web searches {}", exact(whole.web_searches)));
    }
    let subagents = (whole.subagent_replies > 0).then(|| {
        let part = facts::part_of(whole, whole.subagent_usd, whole.subagent_xp);
        [part, counted(whole.subagent_replies, "reply")]
    });
    let tokens = facts::counters(whole.tokens, exact).filter(|_| whole.tokens != Tokens::default());
    let lifetime = [
        format!("Lv {} {}", level.level, level.title()),
        format!("{} XP", exact(level.xp)),
        format!("next level at {}", exact(level.next_at)),
    ];
    let compared = report.usual.iter().flat_map(usual::against_the_usual);
    let xp = (whole.replies > 0).then(|| Tone::Strong.of(exact(whole.xp())));
    vec![
        cost(report, filter),
        facts::extra_usage(&report.extra),
        facts::cost_parts(whole),
        Block::fact("Compared", compared),
        usual::why(report),
        pace(report),
        Block::fact("Plan", report.plan.map(facts::plan)),
        Block::fact("Cache misses", facts::cache_misses(whole)),
        Block::fact("Not counted", not_counted(report, filter)),
        Block::fact("XP", xp),
        Block::fact("Tokens", tokens),
        Block::fact("Cache hits", whole.tokens.cache_hit_rate().map(share)),
        Block::fact("Replies", replies),
        Block::fact("Subagents", subagents.into_iter().flatten()),
        facts::unlogged(report.unlogged),
        facts::tags("Reminders", &totals.reminders),
        facts::tags("Only quoted", &totals.mentions),
        Block::fact("Lifetime", lifetime),
    ]
}

/// Why the totals are too low.
fn not_counted(report: &Report, filter: &Filter) -> Vec<Text> {
    let mut items = Vec::new();
    if report.skipped_lines > 0 {
        let lines = counted(report.skipped_lines, "unreadable line");
        let text = Text::from(format!("{lines} in the logs; see "));
        items.push(text + Tone::Command.of("xptally doctor"));
    }
    if report.replies_without_usage > 0 {
        let replies = counted(report.replies_without_usage, "reply");
        // Such a reply is only a gap of its file, and has no time or session.
        let is_everything = filter.is_only_of_time() && filter.window == Default::default();
        let scope = if is_everything {
            ""
        } else {
            ", in your whole history"
        };
        items.push(format!("{replies} logged without any usage{scope}").into());
    }
    items.extend(facts::unfinished(&report.whole).map(Text::from));
    items
}
