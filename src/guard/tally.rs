//! The names of one stretch, and how much each was used.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::names;
use crate::transcript::stretch::{Passage, Source};

/// A name that only the model used counts from this many messages on. Fewer are passing remarks.
const USES_BY_THE_MODEL: u32 = 3;
/// Each is looked for in the summary, so a pasted log must not make them countless.
const MOST_NAMES: usize = 2000;

#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// In how many of the messages that were summarized.
    messages: u32,
    typed_or_edited: bool,
    /// Whether it is also in a message that stayed in the context.
    pub preserved: bool,
}

impl Uses {
    fn merge(&mut self, other: Self) {
        self.messages += other.messages;
        self.typed_or_edited |= other.typed_or_edited;
        self.preserved |= other.preserved;
    }
}

#[derive(Default)]
pub struct Tally {
    uses: HashMap<String, Uses>,
    /// The outermost folder that the session was in.
    folder: Option<String>,
}

impl Tally {
    pub fn add(&mut self, passage: &Passage) {
        let known = self.folder.as_deref();
        if let Some(folder) = passage.folder
            && known.is_none_or(|known| folder.len() < known.len())
        {
            self.folder = Some(folder.into());
        }
        let found: HashSet<String> = match passage.source {
            Source::Typed | Source::Replied => names::find(passage.text).into_iter().collect(),
            Source::EditedPath | Source::ReadPath => [passage.text.into()].into(),
        };
        let is_summarized = !passage.preserved;
        let uses = Uses {
            messages: is_summarized.into(),
            typed_or_edited: is_summarized
                && matches!(passage.source, Source::Typed | Source::EditedPath),
            preserved: passage.preserved,
        };
        for name in found {
            self.uses.entry(name).or_default().merge(uses);
        }
    }

    /// What the user typed and the model edited, then the rest; of each, the most used first.
    pub fn ranked(&self) -> Vec<(&str, Uses)> {
        let mut merged: HashMap<&str, Uses> = HashMap::new();
        for (name, &uses) in &self.uses {
            merged.entry(self.relative(name)).or_default().merge(uses);
        }
        let mut ranked: Vec<(&str, Uses)> = merged
            .into_iter()
            .filter(|(_, uses)| uses.typed_or_edited || uses.messages >= USES_BY_THE_MODEL)
            .filter(|(name, _)| names::is_fit(name))
            .collect();
        ranked.sort_by_key(|&(name, uses)| {
            (Reverse(uses.typed_or_edited), Reverse(uses.messages), name)
        });
        ranked.truncate(MOST_NAMES);
        ranked
    }

    /// A path inside the session's folder is the same name with and without that folder.
    fn relative<'a>(&self, name: &'a str) -> &'a str {
        let folder = self.folder.as_deref();
        let inside = folder.and_then(|folder| name.strip_prefix(folder)?.strip_prefix(['/', '\\']));
        inside
            .or(name.strip_prefix("./"))
            .filter(|inside| !inside.is_empty())
            .unwrap_or(name)
    }
}
