//! Who speaks in a `user` record. The client files much under that kind that the user never typed.

use super::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Said {
    /// What the user typed for the model, a slash command that expands into a prompt included.
    Prompt,
    /// A command that the client answers by itself, or its output. No request follows.
    LocalCommand,
    Interruption,
    /// Word from a background task. It leads to replies, as a prompt does.
    Notice,
    ToolResult,
    /// Text that the client adds, such as an expanded command or a compaction's summary.
    Added,
}

const BY_FIRST_WORDS: [(&str, Said); 8] = [
    ("<command-name>", Said::LocalCommand),
    ("<local-command-", Said::LocalCommand),
    ("<bash-input>", Said::LocalCommand),
    ("<bash-stdout>", Said::LocalCommand),
    ("<bash-stderr>", Said::LocalCommand),
    ("Caveat: The messages below", Said::LocalCommand),
    ("[Request interrupted by user", Said::Interruption),
    ("<task-notification>", Said::Notice),
];

impl Record<'_> {
    pub fn said(&self) -> Said {
        if !self.message.tool_blocks.is_empty() || !self.tool_use_result.is_null() {
            return Said::ToolResult;
        }
        let flags = [
            self.is_meta,
            self.is_compact_summary,
            self.repeats_compact_summary,
        ];
        if flags.iter().any(|flag| flag.is_true()) {
            return Said::Added;
        }
        let text = self.message.last_text().unwrap_or_default();
        let text = text.trim_start();
        match BY_FIRST_WORDS
            .iter()
            .find(|(start, _)| text.starts_with(start))
        {
            Some(&(_, said)) => said,
            None if self.prompt_source.is("system") => Said::Notice,
            None => Said::Prompt,
        }
    }
}
