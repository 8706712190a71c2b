//! Looks through every string of every record for tags and the user's own texts, and for usage objects.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use memchr::memmem::Finder;
use serde::Serialize;

use super::location::Location;
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::tag::OTHER_TAGS;
use crate::model::totals::Name;
use crate::transcript::extract::Seen;
use crate::transcript::json::{Json, Node, PathStep};
use crate::transcript::record::RecordKind;
use crate::transcript::reminders::{self, Class};
use crate::transcript::tags;

const CHARACTERS_AROUND: usize = 32;
/// A text can be as common as a letter, so it is counted in full and listed only this often.
const LISTED_OF_A_TEXT: i64 = 100;
/// Past this many, only the first occurrence of each tag is listed.
const MOST_LISTED: usize = 10_000;
/// Past this many, new names of tags and new paths of usage objects count as one.
const MOST_NAMES: usize = 1000;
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
    pub location: Location,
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
    pub not_listed: i64,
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
            not_listed: 0,
            usage_elsewhere: BTreeMap::new(),
        }
    }

    pub fn see(&mut self, seen: &Seen, location: &Location) {
        // In the order of the line, by where the string begins and where in it the tag does.
        let mut classes = Vec::new();
        reminders::classify(seen.record, seen.kind, |string, opening, class| {
            classes.push(((string.raw().as_ptr(), opening.span.start), class));
        });
        let (mut tags_met, mut texts_met) = (BTreeSet::new(), BTreeSet::new());
        seen.record.whole.walk(|steps, node| match node {
            Node::Object if is_uncounted_usage(steps, seen.kind) => self.count_usage(seen, steps),
            Node::String(string) if !self.texts.is_empty() || tags::may_hold_tag(string.raw()) => {
                let text = string.bytes().unwrap_or_default();
                let found = InString {
                    seen,
                    location,
                    steps,
                    text: &text,
                };
                for tag in tags::openings(&text) {
                    if self.count_tag(&tag.name, &mut tags_met) {
                        let index = classes.binary_search_by_key(
                            &(string.raw().as_ptr(), tag.span.start),
                            |(at, _)| *at,
                        );
                        let class = index.map_or(Class::Copy, |index| classes[index].1);
                        self.occurrences
                            .push(found.occurrence(&tag.name, Some(class), tag.span));
                    }
                }
                self.find_texts(&found, &mut texts_met);
            }
            _ => {}
        });
    }

    fn count_usage(&mut self, seen: &Seen, steps: &[PathStep]) {
        let mut name = format!("{}: {}", seen.record.kind_name(), path(steps, false));
        if self.usage_elsewhere.len() >= MOST_NAMES && !self.usage_elsewhere.contains_key(&name) {
            name = OTHER_TAGS.into();
        }
        *self.usage_elsewhere.entry(name).or_default() += 1;
    }

    /// Tells whether to list it. `met` has the tags that this record has shown so far.
    fn count_tag(&mut self, name: &str, met: &mut BTreeSet<Name>) -> bool {
        let has_room = self.tags.len() < MOST_NAMES || self.tags.contains_key(name);
        let name = Name::from(if has_room { name } else { OTHER_TAGS });
        let hits = self.tags.entry(name.clone()).or_default();
        hits.occurrences += 1;
        hits.records_with_match += i64::from(met.insert(name));
        let is_listed = hits.occurrences == 1 || self.occurrences.len() < MOST_LISTED;
        self.not_listed += i64::from(!is_listed);
        is_listed
    }

    fn find_texts(&mut self, found: &InString, met: &mut BTreeSet<usize>) {
        for (number, (wanted, finder, hits)) in self.texts.iter_mut().enumerate() {
            for start in finder.find_iter(found.text) {
                hits.occurrences += 1;
                hits.records_with_match += i64::from(met.insert(number));
                if hits.occurrences <= LISTED_OF_A_TEXT {
                    self.occurrences.push(found.occurrence(
                        wanted,
                        None,
                        start..start + wanted.len(),
                    ));
                }
            }
        }
    }
}

/// One string of a record.
struct InString<'s> {
    seen: &'s Seen<'s, 's>,
    location: &'s Location,
    steps: &'s [PathStep<'s>],
    text: &'s [u8],
}

impl InString<'_> {
    fn occurrence(&self, name: &str, counts_as: Option<Class>, span: Range<usize>) -> Occurrence {
        let record = self.seen.record;
        Occurrence {
            name: name.into(),
            counts_as,
            location: self.location.clone(),
            record_kind: cut(&record.kind_name(), LONGEST_NAME).into(),
            role: record
                .message
                .role
                .text()
                .map(|role| cut(&role, LONGEST_NAME).into()),
            path: path(self.steps, true).into(),
            before: last_characters(&self.text[..span.start]),
            after: first_characters(&self.text[span.end..]),
        }
    }
}

fn is_uncounted_usage(steps: &[PathStep], kind: RecordKind) -> bool {
    match steps {
        [PathStep::Key(message), PathStep::Key(_)]
            if kind == RecordKind::Assistant && message.is("message") =>
        {
            false
        }
        [.., PathStep::Key(key)] => key.is("usage"),
        _ => false,
    }
}

/// As `jq` writes it. Without `indices`, all items of a list have one path.
fn path(steps: &[PathStep], indices: bool) -> String {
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
            PathStep::Key(key) => write!(path, ".{}", key_text(key)),
            PathStep::Index(index) if indices => write!(path, "[{index}]"),
            PathStep::Index(_) => write!(path, "[]"),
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
