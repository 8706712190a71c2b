//! A record's reminders and mentions.

use foldhash::{HashMap, HashSet};

use super::{Extractor, Seen};
use crate::model::event::Event;
use crate::model::gap::GapKind;
use crate::model::tag::{OTHER_TAGS, Tag};
use crate::model::totals::{Name, SYSTEM_REMINDER};
use crate::transcript::reminders::{self, Class};

/// Past this many tags in one record, like ones share an event, so that no record can flood the ledger.
const TAGS_KEPT_APART: u32 = 1000;
const MOST_NAMES: usize = 64;

/// The tags of one record, each with its part number.
#[derive(Default)]
struct Collected {
    tags: Vec<(u32, Tag)>,
    met: u32,
    names: HashSet<Name>,
    groups: HashMap<(Name, bool), usize>,
}

impl Collected {
    fn add(&mut self, name: Name, mention: bool, bytes: usize) {
        let mut index = self.tags.len();
        if self.met >= TAGS_KEPT_APART {
            index = *self.groups.entry((name.clone(), mention)).or_insert(index);
        }
        if index == self.tags.len() {
            let tag = Tag {
                mention,
                name,
                attachment: None,
                hook: None,
                count: 0,
                bytes: None,
            };
            self.tags.push((self.met, tag));
        }
        let (_, tag) = &mut self.tags[index];
        tag.count += 1;
        if !mention {
            *tag.bytes.get_or_insert(0) += bytes as i64;
        }
        self.met += 1;
    }
}

impl Extractor {
    pub(super) fn tags(&mut self, seen: &Seen) {
        let record = seen.record;
        let mut collected = Collected::default();
        if reminders::is_unrendered_reminder(record, seen.kind) {
            collected.add(
                self.names.name(SYSTEM_REMINDER),
                false,
                reminders::unrendered_size(record),
            );
        }
        let mut too_many = false;
        reminders::classify(record, seen.kind, |_, opening, class| {
            if class == Class::Copy {
                return;
            }
            let name =
                if collected.names.len() < MOST_NAMES || collected.names.contains(&*opening.name) {
                    let name = self.names.name(&opening.name);
                    collected.names.insert(name.clone());
                    name
                } else {
                    too_many = true;
                    self.names.name(OTHER_TAGS)
                };
            let bytes = opening.closed_at.map_or(0, |end| end - opening.span.start);
            collected.add(name, class == Class::Mention, bytes);
        });
        if too_many {
            let detail = format!("over {MOST_NAMES} different tags in one record");
            self.gap(GapKind::TooManyNames, seen.line, detail);
        }
        if collected.tags.is_empty() {
            return;
        }
        let [attachment, hook] = record
            .attachment
            .fields(["type", "hookName"])
            .map(|field| self.names.of(field));
        let facts = self.facts(record);
        let key = record.key();
        for (part, tag) in collected.tags {
            let tag = Tag {
                attachment: attachment.clone(),
                hook: hook.clone(),
                ..tag
            };
            let event = self.event(seen, key.clone(), facts.clone(), tag);
            self.found.events.tags.push(Event { part, ..event });
        }
    }
}
