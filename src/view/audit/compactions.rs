//! An audit's compactions, and the names that they dropped.

use super::parts::{FEW, at, columns, listing};
use crate::context::audit::Audit;
use crate::context::audit::usage::AuditedCompaction;
use crate::context::guard::Loss;
use crate::view::document::{Block, Document, Value};
use crate::view::facts::first;
use crate::view::number::{counted, exact, one_decimal};

const NAMES: usize = 40;

pub fn blocks(audit: &Audit) -> Vec<Block> {
    let size = |tokens: Option<i64>| tokens.map_or(Value::Unknown("?"), Value::Rounded);
    let row = |row: &AuditedCompaction| {
        vec![
            Value::Text(at(&row.location)),
            Value::text(&row.compaction.trigger),
            size(row.compaction.tokens_before),
            size(row.compaction.tokens_after),
            row.ratio
                .map_or(Value::Empty, |ratio| Value::Text(one_decimal(ratio) + "×")),
        ]
    };
    let columns = columns(&["at", "trigger"], &["tokens before", "after", "ratio"]);
    let mut blocks = listing(
        columns,
        audit.compactions.iter().map(row),
        FEW,
        ".compactions",
    );
    // Only the latest loss still matters.
    blocks.extend(
        losses(audit)
            .last()
            .into_iter()
            .flat_map(|loss| loss_blocks(loss, NAMES)),
    );
    blocks
}

/// Every dropped name, those of the latest compaction last.
pub fn only_dropped_names(audit: &Audit) -> Document {
    let mut document = Document::default();
    for loss in losses(audit) {
        document.section(loss_blocks(loss, usize::MAX));
    }
    if document.sections.is_empty() {
        document.section([Block::sentence(
            "No compaction is known to have dropped a name.",
        )]);
    }
    document
}

fn losses(audit: &Audit) -> &[Loss] {
    audit
        .evidence
        .as_ref()
        .map_or(&[], |evidence| &evidence.dropped_names)
}

fn loss_blocks(loss: &Loss, most: usize) -> [Block; 2] {
    let time = loss
        .time
        .map_or("an unknown time".into(), |time| time.to_string());
    let (kept, names) = (
        exact(loss.kept.len() as i64),
        counted(loss.names() as i64, "name"),
    );
    [
        Block::sentence(format!("The compaction at {time} kept {kept} of {names}.")),
        Block::fact("Dropped", first(&loss.dropped, most)),
    ]
}
