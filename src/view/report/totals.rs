//! The totals of a report. A line with nothing to say is left out.

use crate::analysis::query::{By, Filter};
use crate::analysis::report::{Report, Usual};
use crate::model::totals::Tokens;
use crate::view::document::{Block, Text, Tone};
use crate::view::facts;
use crate::view::names::distinct_ends;
use crate::view::number::{counted, exact, one_decimal, share, short, usd};

/// Those that stand under any table.
pub fn main(report: &Report, filter: &Filter) -> Vec<Block> {
    let whole = &report.whole;
    // The row of that source has the small misses too, and a second figure would only confuse.
    let is_by_source = report
        .listings
        .iter()
        .any(|listing| listing.rows.has(By::Source));
    let misses = facts::cache_misses(whole)
        .into_iter()
        .filter(|_| !is_by_source);
    let nothing = match (
        filter.is_only_of_time(),
        filter.window == Default::default(),
    ) {
        (true, true) => "No replies have been counted yet.",
        (true, false) => "There are no replies in that time.",
        (false, _) => "No replies match.",
    };
    vec![
        match whole.replies {
            0 => Block::sentence(nothing),
            _ => facts::cost(whole),
        },
        facts::cost_parts(whole),
        Block::fact("Compared", report.usual.iter().flat_map(against_the_usual)),
        Block::fact("Plan", report.plan.map(facts::plan)),
        Block::fact("Cache misses", misses),
        Block::fact(
            "XP",
            (whole.replies > 0).then(|| Tone::Strong.of(exact(whole.xp()))),
        ),
        Block::fact("Too low", too_low(report, filter)),
    ]
}

pub fn further(report: &Report) -> Vec<Block> {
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
    let gaps = (report.bad_lines > 0).then(|| counted(report.bad_lines, "bad line"));
    vec![
        Block::fact("Tokens", tokens),
        Block::fact("Cache hits", whole.tokens.cache_hit_rate().map(share)),
        Block::fact("Replies", replies),
        Block::fact("Subagents", subagents.into_iter().flatten()),
        facts::unlogged(report.unlogged),
        facts::tags("Reminders", &totals.reminders),
        facts::tags("Mentions", &totals.mentions),
        Block::fact("Lifetime", lifetime),
        Block::fact(
            "Gaps",
            gaps.map(|lines| {
                Text::from(lines) + "; " + Tone::Command.of("xptally doctor") + " lists them"
            }),
        ),
    ]
}

fn too_low(report: &Report, filter: &Filter) -> Vec<String> {
    let mut reasons = Vec::new();
    if report.replies_without_usage > 0 {
        let count = exact(report.replies_without_usage);
        let (noun, verb) = if report.replies_without_usage == 1 {
            ("reply", "has")
        } else {
            ("replies", "have")
        };
        // A reply without usage is only a gap of its file, and has no time or session.
        reasons.push(
            if filter.is_only_of_time() && filter.window == Default::default() {
                format!("{count} more {noun} {verb} no usage in the logs")
            } else {
                format!("{count} {noun} of your whole history {verb} no usage in the logs")
            },
        );
    }
    if report.whole.unfinished_replies > 0 {
        let replies = counted(report.whole.unfinished_replies, "reply");
        reasons.push(format!(
            "Claude Code logged only a part of the output of {replies}"
        ));
    }
    reasons
}

/// How a period compares with the usual, and what made the difference.
pub fn against_the_usual(usual: &Usual) -> Vec<Text> {
    let period: &str = usual.period.into();
    let size = match usual.ratio {
        _ if usual.is_ordinary() => "about".into(),
        ratio @ 1.0.. => format!("{}×", one_decimal(ratio)),
        ratio => format!("{:.0}% of", ratio * 100.0),
    };
    let figure = if usual.cost_usd > 0.0 {
        usd(usual.cost_usd)
    } else {
        format!("{} XP", short(usual.xp))
    };
    let point = if usual.is_partial {
        "by this point of"
    } else {
        "for"
    };
    let mut items = vec![
        Tone::Strong.of(size) + format!(" your usual {figure} {point} a {period}"),
        format!("median of {}", counted(usual.periods as i64, period)).into(),
    ];
    if let Some(change) = &usual.change {
        let name = match change.by {
            By::Repo => distinct_ends(change.among.iter().map(|path| &**path))[&*change.key],
            _ => &change.key,
        };
        let direction = if change.usd > 0.0 { "more" } else { "less" };
        let amount = usd(change.usd.abs());
        items.push(
            format!(
                "the largest change is {} {name}, with {amount} {direction}",
                change.by
            )
            .into(),
        );
    }
    items
}
