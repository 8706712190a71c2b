//! An audit's tool calls, and whether each has its result.

use std::cmp::Reverse;

use super::parts::{FEW, SOME, columns, commonest, listing};
use crate::context::audit::Audit;
use crate::context::audit::tools::Completeness;
use crate::view::document::{Block, Value};

const CLASSES: usize = 8;

pub fn blocks(audit: &Audit) -> Vec<Block> {
    let mut mix = Vec::from_iter(&audit.tools);
    mix.sort_by_key(|(_, used)| Reverse(used.result_bytes));
    let mix = mix.into_iter().map(|(class, used)| {
        vec![
            Value::text(class),
            Value::Count(used.calls),
            Value::Count(used.result_bytes as i64),
        ]
    });
    let mut blocks = listing(
        columns(&["class"], &["calls", "result bytes"]),
        mix,
        CLASSES,
        ".tools",
    );

    let others = audit
        .other_tools
        .iter()
        .map(|(tool, used)| (tool, &used.calls));
    blocks.push(Block::fact("Other calls", commonest(others, SOME)));

    let loose_ends = |row: &Completeness| {
        [
            row.calls_without_result,
            row.results_without_call,
            row.subagents_without_file,
        ]
    };
    let mut agents = Vec::from_iter(&audit.completeness);
    agents.sort_by_key(|row| loose_ends(row) == [0; 3]);
    let agents = agents.into_iter().map(|row| {
        let start = [Value::text(&row.agent), Value::Count(row.tool_calls)];
        start
            .into_iter()
            .chain(loose_ends(row).map(Value::Count))
            .collect()
    });
    let columns = columns(
        &["file"],
        &["calls", "no result", "no call", "missing subagents"],
    );
    blocks.extend(listing(columns, agents, FEW, ".completeness"));
    blocks
}
