//! An audit's tokens: by model and agent, by the wrong rules, and in its largest replies.

use std::cmp::Reverse;

use super::parts::{FEW, SOME, at, commonest, counter_columns, listing, more, with_counters};
use crate::context::audit::{Audit, Evidence};
use crate::model::totals::Tokens;
use crate::view::document::{Block, Table, Value};
use crate::view::facts::first;
use crate::view::names::cut;
use crate::view::number::exact;

pub fn blocks(audit: &Audit) -> Vec<Block> {
    let (totals, usage) = (&audit.totals, &audit.usage);
    let mut rows = vec![row("counted", Some(totals.replies), totals.tokens)];
    for (model, used) in usage.by_model.iter().take(SOME) {
        rows.push(row(&format!("  {model}"), Some(used.replies), used.tokens));
    }
    rows.extend([
        row("if all lines", None, usage.other_rules.all_lines),
        row("if first line", None, usage.other_rules.first_line),
        row("if last line", None, usage.other_rules.last_line),
    ]);
    let columns = |title| counter_columns(&[title], &["replies", "XP"]);
    let mut blocks = vec![Block::Table(Table::new(columns(""), rows))];
    blocks.extend(more(
        usage.by_model.len().saturating_sub(SOME),
        ".usage.by_model",
    ));

    if usage.by_agent.len() > 1 {
        let mut agents = Vec::from_iter(&usage.by_agent);
        agents.sort_by_key(|(_, used)| Reverse(used.tokens.xp()));
        let rows = agents
            .into_iter()
            .map(|(agent, used)| row(agent, Some(used.replies), used.tokens));
        blocks.extend(listing(columns("agent"), rows, FEW + 1, ".usage.by_agent"));
    }

    let doubts = [
        (usage.replies_without_id, "without an id"),
        (usage.unfinished_replies, "with too little output logged"),
        (usage.replies_whose_versions_differ, "whose versions differ"),
        (usage.conflicts, "in conflict"),
    ];
    let doubts = doubts.into_iter().filter(|&(count, _)| count > 0);
    blocks.push(Block::fact(
        "Replies",
        doubts.map(|(count, what)| format!("{} {what}", exact(count))),
    ));
    blocks.extend(audit.evidence.iter().flat_map(single_replies));
    blocks
}

fn row(label: &str, replies: Option<i64>, tokens: Tokens) -> Vec<Value> {
    let replies = replies.map_or(Value::Empty, Value::Count);
    with_counters(
        [
            Value::Text(cut(label, 30)),
            replies,
            Value::Count(tokens.xp()),
        ],
        tokens,
    )
}

fn single_replies(evidence: &Evidence) -> [Block; 3] {
    let differing = evidence.replies.iter().filter(|row| row.versions_differ);
    let chosen = differing.map(|row| format!("{} {}", cut(&row.key, 30), at(&row.location)));
    let largest = evidence
        .largest_replies
        .iter()
        .map(|row| with_counters([Value::Text(at(&row.location))], row.reply.usage.tokens));
    [
        Block::fact("Line chosen", first(chosen, FEW)),
        Block::fact("Other usage", commonest(&evidence.usage_elsewhere, FEW)),
        Block::Table(Table::new(
            counter_columns(&["largest replies"], &[]),
            largest,
        )),
    ]
}
