//! The settings in effect, each with what it is for.

use serde_json::Value;

use super::document::{Block, Document, Text, Tone};
use crate::config::Config;

pub const KEYS: [(&str, &str); 17] = [
    ("preset", "the badge: default, minimal or two-line"),
    ("segments", "the badge's parts, in place of a preset"),
    ("style", "unicode or ascii"),
    (
        "greeting",
        "at a session's start: always, news, level-up or never",
    ),
    (
        "summary",
        "after a turn: always, full, news, level-up or never",
    ),
    ("context_warning_percent", "0 gives no warning"),
    (
        "wrapped_timeout_ms",
        "how long your own status line may take",
    ),
    ("plan_usd", "what your subscription costs a month"),
    ("billing", "how you pay, where the logs do not say"),
    ("budget", "see `xptally budget`"),
    ("prices", "the models that you gave a price"),
    ("roots", "more folders of transcripts"),
    ("keep_titles", "true keeps every title, false none"),
    ("machine_name", "by default the host's"),
    ("guide_compaction", "asks a compaction to keep names"),
    ("compaction_instructions", "your own words for that"),
    ("brief_agents", "briefs each new subagent on the project"),
];

/// `values` has a field for each key. Those that the file sets stand out.
pub fn document(opening: &str, values: &Value, config: &Config) -> Document {
    let facts = KEYS.into_iter().filter_map(|(key, meaning)| {
        let tone = if config.is_set(key) {
            Tone::Strong
        } else {
            Tone::Plain
        };
        let items: [Text; 2] = [tone.of(as_typed(values.get(key)?)), Tone::Quiet.of(meaning)];
        Some(Block::fact(key, items))
    });
    let mut document = Document::default();
    document.section([Block::sentence(opening)]);
    document.section(facts);
    document
}

/// As one would type it after `xptally config KEY`.
fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(as_typed)).join(", "),
        Value::Null => "not set".into(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").into(),
        _ => value.to_string(),
    }
}
