//! What an audit read.

use super::parts::{FEW, SOME, commonest};
use crate::context::audit::Audit;
use crate::view::document::Block;
use crate::view::facts::first;
use crate::view::number::{bytes, counted};

pub fn blocks(audit: &Audit) -> Vec<Block> {
    let source = &audit.source;
    let mut size = vec![
        bytes(source.bytes),
        counted(source.lines, "line"),
        counted(source.parsed_records, "record"),
        counted(source.bad_lines, "bad line"),
    ];
    size.extend(
        source
            .unfinished_last_line
            .map(|_| "the last line is unfinished".into()),
    );
    size.extend(
        source
            .grew_meanwhile
            .then(|| "grew while it was read".into()),
    );
    let agents = &audit.subagent_sources;
    let sums = [
        counted(agents.len() as i64, "file"),
        bytes(agents.iter().map(|file| file.bytes).sum()),
        counted(agents.iter().map(|file| file.bad_lines).sum(), "bad line"),
    ];
    let window = [("from", audit.from), ("before", audit.to)]
        .into_iter()
        .filter_map(|(word, time)| Some(format!("{word} {}", time?)));
    let gaps = source
        .gaps
        .iter()
        .map(|gap| format!("line {}: {}", gap.line, gap.detail));
    let mut blocks = Vec::from_iter(source.path.clone().map(Block::Paste));
    blocks.extend([
        Block::fact("SHA-256", [&*source.sha256]),
        Block::fact("Read", size),
        Block::fact("Not counted", first(gaps, SOME)),
        Block::fact("Subagents", sums.into_iter().filter(|_| !agents.is_empty())),
        Block::fact("Window", window),
        Block::fact("Kinds", commonest(&source.record_kinds, SOME)),
        Block::fact("Clients", commonest(&source.client_versions, FEW)),
    ]);
    blocks
}
