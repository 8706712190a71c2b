//! The names of one or more stretches, and how much each was used.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{names, shape};
use crate::transcript::stretch::{Passage, Speaker};

/// A name that only the model used counts from this many messages on. Fewer are passing remarks.
const USES_BY_THE_MODEL: u32 = 3;
/// Each is looked for in the summary, so a pasted log must not make them countless.
const MOST_NAMES: usize = 2000;

#[derive(Clone, Copy)]
pub struct Uses {
    /// In how many of the messages that were summarized.
    messages: u32,
    typed_or_edited: bool,
    /// Whether a tool was given it, which makes it a file's whole path.
    given_to_tool: bool,
    /// How many stretches back its latest use lies.
    age: u32,
    /// Whether it is also in a message that stayed in the context.
    pub preserved: bool,
}

impl Uses {
    fn merge(&mut self, other: Self) {
        self.messages += other.messages;
        self.typed_or_edited |= other.typed_or_edited;
        self.given_to_tool |= other.given_to_tool;
        self.age = self.age.min(other.age);
        self.preserved |= other.preserved;
    }

    /// Takes the rank of a shorter form of the name. One message may hold both, so their counts are not added.
    fn stand_for(&mut self, shorter: Self) {
        self.messages = self.messages.max(shorter.messages);
        self.typed_or_edited |= shorter.typed_or_edited;
        self.age = self.age.min(shorter.age);
    }
}

#[derive(Default)]
pub struct NameTally {
    uses: HashMap<String, Uses>,
    /// The outermost folder that the session was in.
    folder: Option<String>,
    /// How many stretches back the passages now added lie.
    age: u32,
}

impl NameTally {
    pub fn go_back_a_stretch(&mut self) {
        self.age += 1;
    }

    pub fn add(&mut self, passage: &Passage) {
        let known = self.folder.as_deref();
        if let Some(folder) = passage.folder
            && known.is_none_or(|known| folder.len() < known.len())
        {
            self.folder = Some(folder.into());
        }
        let found: HashSet<String> = match passage.source {
            Speaker::Typed | Speaker::Replied => names::find(passage.text).into_iter().collect(),
            Speaker::EditedPath | Speaker::ReadPath => [passage.text.into()].into(),
        };
        // What one compaction preserved, the next one summarizes.
        let is_summarized = !passage.preserved || self.age > 0;
        let uses = Uses {
            messages: is_summarized.into(),
            typed_or_edited: is_summarized
                && matches!(passage.source, Speaker::Typed | Speaker::EditedPath),
            given_to_tool: matches!(passage.source, Speaker::EditedPath | Speaker::ReadPath),
            age: self.age,
            preserved: !is_summarized,
        };
        for name in found {
            self.uses
                .entry(name)
                .and_modify(|known| known.merge(uses))
                .or_insert(uses);
        }
    }

    /// What the user typed and the model edited, then the rest; of each, the latest stretch's and the most used first.
    pub fn ranked(&self) -> Vec<(&str, Uses)> {
        let mut merged: HashMap<&str, Uses> = HashMap::new();
        for (name, &uses) in &self.uses {
            merged
                .entry(self.relative(name))
                .and_modify(|known| known.merge(uses))
                .or_insert(uses);
        }
        merged.retain(|name, uses| {
            (uses.typed_or_edited || uses.messages >= USES_BY_THE_MODEL) && shape::is_fit(name)
        });
        let mut ranked = without_shorter_forms(&merged);
        ranked.sort_by_key(|&(name, uses)| {
            (
                Reverse(uses.typed_or_edited),
                uses.age,
                Reverse(uses.messages),
                name,
            )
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

/// Each name once, in its fullest form: `MAX_RETRIES=5` stands for `MAX_RETRIES`, and `src/pay.rs` for `pay.rs`.
fn without_shorter_forms<'a>(all: &HashMap<&'a str, Uses>) -> Vec<(&'a str, Uses)> {
    let mut fullest = Vec::new();
    let mut covered = HashSet::new();
    for (&name, &(mut uses)) in all {
        let label = names::JOINTS
            .iter()
            .find_map(|joint| Some(name.split_once(joint)?.0));
        let ends = name
            .match_indices(['/', '\\'])
            .map(|(at, _)| &name[at + 1..]);
        for form in label
            .into_iter()
            .chain(ends.filter(|_| !name.contains("://")))
        {
            if let Some(&shorter) = all.get(form).filter(|shorter| !shorter.given_to_tool) {
                uses.stand_for(shorter);
                covered.insert(form);
            }
        }
        // In a prompt, `@src/pay.rs` names the file.
        if name
            .strip_prefix('@')
            .is_none_or(|file| !all.contains_key(file))
        {
            fullest.push((name, uses));
        }
    }
    fullest.retain(|(name, _)| !covered.contains(name));
    fullest
}
