//! An audit as a document. Every list is cut to a few rows, so it stays a page or two whatever the transcript.

mod compactions;
mod parts;
mod source;
mod tags;
mod tools;
mod usage;

use super::document::{Block, Document};
use super::{Style, terminal};
use crate::context::audit::Audit;
pub use compactions::only_dropped_names;

/// The text may go to a file, so it is not fitted to the screen's height.
pub fn render(audit: &Audit, style: Style) -> String {
    terminal::render(document(audit), style, None)
}

fn document(audit: &Audit) -> Document {
    let sections = [
        ("Source", source::blocks(audit)),
        ("Usage", usage::blocks(audit)),
        ("Tags", tags::blocks(audit)),
        ("Reminders and the next reply", tags::after_reminders(audit)),
        ("Tools", tools::blocks(audit)),
        ("Compactions", compactions::blocks(audit)),
        ("How to read this", rules(audit)),
    ];
    let mut document = Document::default();
    for (title, blocks) in sections
        .into_iter()
        .filter(|(_, blocks)| !blocks.is_empty())
    {
        let blocks = [vec![Block::heading(title)], blocks].concat();
        for section in blocks.chunk_by(belong_together) {
            document.section(section.to_vec());
        }
    }
    document
}

/// A table stands apart, but for the words that introduce it.
fn belong_together(first: &Block, second: &Block) -> bool {
    !matches!(
        (first, second),
        (Block::Table(_) | Block::Fact { .. }, Block::Table(_))
    )
}

fn rules(audit: &Audit) -> Vec<Block> {
    let closing = format!(
        "`--json` lists everything in full. Generated at {}.",
        audit.generated_at
    );
    audit
        .rules
        .into_iter()
        .chain([&*closing])
        .map(Block::sentence)
        .collect()
}
