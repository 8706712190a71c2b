//! Looks through every string of every record for tags and the user's own texts, and for usage objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use memchr::memmem::Finder;
use serde::Serialize;

use super::Place;
use crate::json::{Json, Node, Step};
use crate::model::totals::Name;
use crate::transcript::extract::Seen;
use crate::transcript::record::Kind;
use crate::transcript::reminders::{self, Class};
use crate::transcript::tags;

const CHARACTERS_AROUND: usize = 32;
/// A text can be as common as a letter, so it is counted in full and listed only this often.
const LISTED_OF_A_TEXT: i64 = 100;
const LONGEST_PATH: usize = 40;
const LONGEST_KEY: usize = 200;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Hits {
    pub occurrences: i64,
    pub records_with_match: i64,
}

#[derive(Debug, Serialize)]
pub struct Occurrence {
    /// The tag's name, or the text that was asked for.
    pub name: Name,
    /// None for a text.
    pub counts_as: Option<Class>,
    #[serde(flatten)]
    pub place: Place,
    pub record_kind: Name,
    pub role: Option<Name>,
    pub path: Name,
    pub before: String,
    pub after: String,
}

pub(super) struct Search {
    pub tags: BTreeMap<Name, Hits>,
    pub texts: Vec<(String, Finder<'static>, Hits)>,
    pub occurrences: Vec<Occurrence>,
    pub usage_elsewhere: BTreeMap<String, i64>,
}

impl Search {
    pub fn new(texts: &[String]) -> Self {
        let texts = BTreeSet::from_iter(texts).into_iter().map(|text| {
            (
                text.clone(),
                Finder::new(text).into_owned(),
                Hits::default(),
            )
        });
        Self {
            tags: BTreeMap::new(),
            texts: texts.collect(),
            occurrences: Vec::new(),
            usage_elsewhere: BTreeMap::new(),
        }
    }

    pub fn see(&mut self, seen: &Seen, place: &Place) {
        let record = seen.record;
        let mut classes = HashMap::new();
        reminders::classify(record, seen.kind, |string, opening, class| {
            classes.insert((string.raw().as_ptr(), opening.span.start), class);
        });
        let first_new = self.occurrences.len();
        let texts_before: Vec<i64> = self
            .texts
            .iter()
            .map(|(.., hits)| hits.occurrences)
            .collect();
        let (kind, role): (Name, Option<Name>) = (
            record.kind_name().into(),
            record.message.role.text().map(Name::from),
        );
        record.whole.walk(|steps, node| match node {
            Node::Object if is_uncounted_usage(steps, seen.kind) => {
                *self
                    .usage_elsewhere
                    .entry(format!("{kind}: {}", path(steps, false)))
                    .or_default() += 1;
            }
            Node::String(string) if !self.texts.is_empty() || tags::may_hold_tag(string.raw()) => {
                let text = string.bytes().unwrap_or_default();
                let class = |start: usize| {
                    classes
                        .get(&(string.raw().as_ptr(), start))
                        .copied()
                        .unwrap_or(Class::Copy)
                };
                let tags = tags::openings(&text)
                    .map(|tag| (Name::from(tag.name), Some(class(tag.span.start)), tag.span));
                let mut texts = Vec::new();
                for (wanted, finder, hits) in &mut self.texts {
                    for start in finder.find_iter(&text) {
                        hits.occurrences += 1;
                        if hits.occurrences <= LISTED_OF_A_TEXT {
                            texts.push((Name::from(&**wanted), None, start..start + wanted.len()));
                        }
                    }
                }
                let mut shared_path: Option<Name> = None;
                self.occurrences
                    .extend(tags.chain(texts).map(|(name, counts_as, span)| {
                        Occurrence {
                            name,
                            counts_as,
                            place: place.clone(),
                            record_kind: kind.clone(),
                            role: role.clone(),
                            path: shared_path
                                .get_or_insert_with(|| path(steps, true).into())
                                .clone(),
                            before: last_characters(&text[..span.start]),
                            after: first_characters(&text[span.end..]),
                        }
                    }));
            }
            _ => {}
        });
        for ((.., hits), before) in self.texts.iter_mut().zip(texts_before) {
            hits.records_with_match += i64::from(hits.occurrences > before);
        }
        let mut met = BTreeSet::new();
        for tag in self.occurrences[first_new..]
            .iter()
            .filter(|each| each.counts_as.is_some())
        {
            let hits = self.tags.entry(tag.name.clone()).or_default();
            hits.occurrences += 1;
            hits.records_with_match += i64::from(met.insert(&tag.name));
        }
    }
}

fn is_uncounted_usage(steps: &[Step], kind: Kind) -> bool {
    match steps {
        [Step::Key(message), Step::Key(_)] if kind == Kind::Assistant && message.is("message") => {
            false
        }
        [.., Step::Key(key)] => key.is("usage"),
        _ => false,
    }
}

/// As `jq` writes it. Without `indices`, all items of a list have one path.
fn path(steps: &[Step], indices: bool) -> String {
    let key_text = |key: &Json| {
        key.text()
            .unwrap_or_default()
            .chars()
            .take(LONGEST_KEY)
            .collect::<String>()
    };
    let mut path = String::new();
    for step in steps.iter().take(LONGEST_PATH) {
        let _ = match step {
            Step::Key(key) => write!(path, ".{}", key_text(key)),
            Step::Index(index) if indices => write!(path, "[{index}]"),
            Step::Index(_) => write!(path, "[]"),
        };
    }
    if steps.len() > LONGEST_PATH {
        path + "..."
    } else {
        path
    }
}

/// A character has at most four bytes, so one cut in half at the far end is never among those kept.
const BYTES_AROUND: usize = 4 * CHARACTERS_AROUND + 4;

fn first_characters(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(BYTES_AROUND)])
        .chars()
        .take(CHARACTERS_AROUND)
        .collect()
}

fn last_characters(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(BYTES_AROUND)..]);
    let start = text
        .char_indices()
        .nth_back(CHARACTERS_AROUND - 1)
        .map_or(0, |(index, _)| index);
    text[start..].to_owned()
}
