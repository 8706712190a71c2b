//! What an audit read.

use super::page::{FEW, INDENT, Page, SOME};
use crate::text::escape;
use crate::view::number::{bytes, counted};

impl Page<'_> {
    pub(super) fn source(&self) -> String {
        let (audit, source) = (self.audit, &self.audit.source);
        let mut size = vec![
            bytes(source.bytes),
            counted(source.lines, "line"),
            counted(source.parsed_records, "record"),
            counted(source.bad_lines, "bad line"),
        ];
        if source.unfinished_last_line.is_some() {
            size.push("the last line is unfinished".into());
        }
        size.push(
            if source.grew_meanwhile {
                "grew while it was read"
            } else {
                "did not grow meanwhile"
            }
            .into(),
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
            .map(|gap| format!("line {}: {}", gap.line, escape(&gap.detail)));
        [
            source
                .path
                .iter()
                .map(|path| {
                    format!(
                        "{}{}\n",
                        self.paint.dim(format!("{:INDENT$}", "  File")),
                        escape(path)
                    )
                })
                .collect(),
            self.line("SHA-256", [source.sha256.clone()]),
            self.line("Read", size),
            self.line("Not counted", self.first(gaps, SOME)),
            self.line("Subagents", sums.into_iter().filter(|_| !agents.is_empty())),
            self.line("Window", window),
            self.line("Kinds", self.commonest(&source.record_kinds, SOME)),
            self.line("Clients", self.commonest(&source.client_versions, FEW)),
        ]
        .concat()
    }
}
