//! The names of one stretch, and how much each was used.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::names;
use crate::transcript::stretch::{Passage, Source};

/// A name that only the model used counts from this many messages on. Fewer are passing remarks.
const USES_BY_THE_MODEL: u32 = 3;
/// Each is looked for in the summary, so a pasted log must not make them countless.
const MOST_NAMES: usize = 2000;

#[derive(Default)]
struct Uses {
    /// In how many of the messages that were summarized.
    messages: u32,
    typed_or_edited: bool,
    preserved: bool,
}

#[derive(Default)]
pub struct Tally {
    uses: HashMap<String, Uses>,
}

impl Tally {
    pub fn add(&mut self, passage: &Passage) {
        let found = match passage.source {
            Source::Typed | Source::Replied => names::find(passage.text),
            Source::EditedPath | Source::ReadPath => vec![passage.text.into()],
        };
        let distinct: HashSet<&str> = found
            .iter()
            .map(|name| relative(name, passage.folder))
            .filter(|name| names::is_fit(name))
            .collect();
        for name in distinct {
            let uses = self.uses.entry(name.into()).or_default();
            if passage.preserved {
                uses.preserved = true;
            } else {
                uses.messages += 1;
                uses.typed_or_edited |=
                    matches!(passage.source, Source::Typed | Source::EditedPath);
            }
        }
    }

    /// What the user typed and the model edited, then the rest; of each, the most used first.
    pub fn ranked(&self) -> Vec<&str> {
        let mut ranked: Vec<(&String, &Uses)> = self
            .uses
            .iter()
            .filter(|(_, uses)| uses.typed_or_edited || uses.messages >= USES_BY_THE_MODEL)
            .collect();
        ranked.sort_by_key(|&(name, uses)| {
            (Reverse(uses.typed_or_edited), Reverse(uses.messages), name)
        });
        ranked.truncate(MOST_NAMES);
        ranked.into_iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Whether the context still has the name after a compaction with this summary.
    pub fn survives(&self, name: &str, summary: &str) -> bool {
        self.uses.get(name).is_some_and(|uses| uses.preserved) || names::occurs_in(name, summary)
    }
}

/// A path inside the session's folder is the same name with and without that folder.
fn relative<'a>(name: &'a str, folder: Option<&str>) -> &'a str {
    let inside = folder.and_then(|folder| name.strip_prefix(folder)?.strip_prefix(['/', '\\']));
    inside
        .or(name.strip_prefix("./"))
        .filter(|inside| !inside.is_empty())
        .unwrap_or(name)
}
