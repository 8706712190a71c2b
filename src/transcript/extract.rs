//! A record to its events.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::activity::Activity;
use super::files;
use super::lines::Line;
use super::record::{Kind, Record};
use super::reminders::{self, Class};
use super::split;
use super::usage::{self, LARGEST_COUNTER, RawUsage};
use crate::json::Json;
use crate::model::event::{
    Claim, Compaction, Event, Events, Key, Origin, Project, Reply, Session, Tag, Time, TimeSource,
    Usage, key_of,
};
use crate::model::gap::{Gap, GapKind};
use crate::model::totals::{Name, SYSTEM_REMINDER, Tokens};

/// Past this many tags in one record, like ones share an event, so that no record can flood the ledger.
const TAGS_KEPT_APART: u32 = 1000;
const LONGEST_NAME: usize = 128;
const LONGEST_PATH: usize = 4096;
const NAMES_CACHED: usize = 1024;

/// What earlier lines of a file tell about later ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub lines: i64,
    pub last_time: Option<i64>,
    /// The session whose project the file gave last; its later `cwd`s are not its first.
    pub placed_session: Option<Name>,
    pub activity: Activity,
}

/// What some lines held.
#[derive(Debug, Default)]
pub struct Found {
    pub events: Events,
    pub gaps: Vec<Gap>,
    /// Records of unknown kinds, counted by kind and client version.
    pub unknown: BTreeMap<Gap, i64>,
    /// What adding up every line's usage would give.
    pub line_sum: Tokens,
}

impl Found {
    pub fn count(&self) -> usize {
        self.events.count() + self.gaps.len() + self.unknown.len()
    }
}

/// A record, where and when it stands.
pub struct Seen<'r, 'a> {
    pub record: &'r Record<'a>,
    pub kind: Kind,
    pub line: i64,
    pub time: Time,
    pub subagent: bool,
}

pub struct Extractor {
    pub context: Context,
    pub found: Found,
    file_session: Name,
    agent_file: bool,
    mtime: i64,
    names: HashSet<Name>,
}

impl Extractor {
    pub fn new(path: &Path, mtime: i64, context: Context) -> Self {
        Self {
            context,
            found: Found::default(),
            file_session: files::session_of(path).into(),
            agent_file: files::is_agent_file(path),
            mtime,
            names: HashSet::new(),
        }
    }

    /// Adds what a line holds to `found`, and shows each record to `observe` once its events are there.
    /// Returns what is wrong with the line, if a part of it is not a whole record.
    pub fn line(
        &mut self,
        line: Line,
        mut observe: impl FnMut(&Seen, &mut Found),
    ) -> Option<&'static str> {
        let number = self.context.lines + 1;
        self.context.lines += i64::from(line.finished);
        let Some(bytes) = line.bytes else {
            self.gap(GapKind::LongLine, number, "longer than 64 MiB");
            return None;
        };
        let before = (!line.finished).then(|| self.context.clone());
        let fault = split::records(bytes, line.finished, |record| {
            let seen = self.see(record, number);
            self.record(&seen, line.finished);
            observe(&seen, &mut self.found);
        });
        // An unfinished line is read again, and must then meet what it met now.
        if let Some(before) = before {
            self.context = Context {
                activity: self.context.activity,
                ..before
            };
        }
        if let Some(cause) = fault.filter(|_| line.finished) {
            self.gap(GapKind::BadLine, number, cause);
        }
        fault
    }

    fn see<'r, 'a>(&mut self, record: &'r Record<'a>, line: i64) -> Seen<'r, 'a> {
        let own = record.time();
        let time = match (own, self.context.last_time) {
            (Some(at), _) => Time {
                source: TimeSource::Record,
                at,
            },
            (None, Some(at)) => Time {
                source: TimeSource::PreviousRecord,
                at,
            },
            (None, None) => Time {
                source: TimeSource::Mtime,
                at: self.mtime,
            },
        };
        self.context.last_time = own.or(self.context.last_time);
        Seen {
            record,
            kind: record.kind(),
            line,
            time,
            subagent: self.agent_file || record.is_sidechain.is_true(),
        }
    }

    fn record(&mut self, seen: &Seen, finished: bool) {
        let record = seen.record;
        let session = record
            .session_id
            .text()
            .map_or_else(|| self.file_session.clone(), |id| self.placed_or_new(&id));
        let placed = self.context.placed_session.as_ref() != Some(&session)
            && self.place(&session, seen, seen.subagent);
        // A sidechain inside a main transcript does not speak for the main thread.
        if placed && seen.subagent == self.agent_file {
            self.context.placed_session = Some(session.clone());
        }
        match seen.kind {
            Kind::User if !seen.subagent => self.context.activity.see_user(record, seen.time.at),
            Kind::Assistant => self.assistant(seen, &session),
            Kind::System if record.subtype.is("compact_boundary") => {
                self.compaction(seen, &session)
            }
            Kind::CostState => {
                let meter = Some(usage::meter(record.whole));
                self.found.events.add_session(
                    &session,
                    Session {
                        meter,
                        ..Session::default()
                    },
                );
            }
            // An unfinished line is read again, and these counts are the one thing that would then double.
            Kind::Unknown if finished => self.unknown(record),
            _ => {}
        }
        self.tags(seen, &session);
    }

    fn assistant(&mut self, seen: &Seen, session: &Name) {
        let (record, message) = (seen.record, &seen.record.message);
        let usage = RawUsage::of(message.usage);
        if !seen.subagent {
            let activity = &mut self.context.activity;
            activity.see_assistant(record, seen.time.at);
            activity.context = Some(usage.context())
                .filter(|&size| size > 0)
                .unwrap_or(activity.context);
            if record.forked_from.is_null()
                && record
                    .request_session_id
                    .text()
                    .is_some_and(|id| *id != **session)
            {
                self.found.events.add_session(
                    session,
                    Session {
                        fork: true,
                        ..Session::default()
                    },
                );
            }
        }
        if !usage.present().contains(&true) {
            self.gap(GapKind::NoUsage, seen.line, version_of(record));
        }
        self.reply(seen, session, 0, &usage, message.model);
        for (place, advisor) in (1..).zip(usage.advisors()) {
            self.reply(seen, session, place, &advisor, advisor.model);
        }
    }

    fn reply(&mut self, seen: &Seen, session: &Name, place: u32, raw: &RawUsage, model: Json) {
        let (tokens, unusable) = raw.tokens();
        if let Some(counter) = unusable {
            self.gap(GapKind::UnusableCounter, seen.line, counter);
        }
        if tokens.sum() == 0 {
            return;
        }
        let record = seen.record;
        let id = record.message.id.text();
        if id.is_none() {
            self.gap(GapKind::NoId, seen.line, version_of(record));
        }
        let [cache_write_5m, cache_write_1h] = raw.cache_split();
        let (model, speed) = (
            self.name_or(model, "unknown"),
            self.name_or(raw.speed, "standard"),
        );
        let body = Reply {
            usage: Usage {
                tokens,
                cache_write_5m,
                cache_write_1h,
                web_searches: raw.web_searches(),
                model,
                speed,
            },
            subagent: seen.subagent,
            unfinished: record.message.stop_reason.is_null(),
            without_id: id.is_none(),
            conflict: false,
        };
        let key = id
            .or_else(|| record.request_id.text())
            .map_or_else(|| record.key(), |id| key_of(&id));
        let origin = self.origin(seen, session);
        self.found.line_sum += tokens;
        self.found.events.add_reply(
            Event {
                key,
                place,
                origin,
                body,
            },
            seen.line,
        );
    }

    fn tags(&mut self, seen: &Seen, session: &Name) {
        let record = seen.record;
        let mut tags: Vec<(u32, Name, bool, i64)> = Vec::new();
        if reminders::is_unrendered_reminder(record, seen.kind) {
            tags.push((0, self.name(SYSTEM_REMINDER), false, 1));
        }
        let mut place = 0;
        let mut groups: HashMap<(Name, bool), usize> = HashMap::new();
        reminders::classify(record, seen.kind, |_, opening, class| {
            if class == Class::Copy {
                return;
            }
            let (name, mention) = (self.name(&opening.name), class == Class::Mention);
            let index = if place < TAGS_KEPT_APART {
                tags.len()
            } else {
                *groups.entry((name.clone(), mention)).or_insert(tags.len())
            };
            match tags.get_mut(index) {
                Some((.., count)) => *count += 1,
                None => tags.push((place, name, mention, 1)),
            }
            place += 1;
        });
        if tags.is_empty() {
            return;
        }
        let attachment = self.name_or(record.attachment.field("type"), "");
        let (key, origin): (Key, Origin) = (record.key(), self.origin(seen, session));
        self.found
            .events
            .tags
            .extend(tags.into_iter().map(|(place, name, mention, count)| Event {
                key: key.clone(),
                place,
                origin: origin.clone(),
                body: Tag {
                    mention,
                    name,
                    attachment: attachment.clone(),
                    count,
                },
            }));
    }

    fn compaction(&mut self, seen: &Seen, session: &Name) {
        let [trigger, before, after] = seen.record.whole.field("compactMetadata").fields([
            "trigger",
            "preTokens",
            "postTokens",
        ]);
        let body = Compaction {
            trigger: self.name_or(trigger, "unknown"),
            tokens_before: usage::whole(before, LARGEST_COUNTER),
            tokens_after: usage::whole(after, LARGEST_COUNTER),
        };
        if !seen.subagent {
            self.context.activity.context = body.tokens_after.unwrap_or(0);
        }
        let origin = self.origin(seen, session);
        self.found.events.compactions.push(Event {
            key: seen.record.key(),
            place: 0,
            origin,
            body,
        });
    }

    fn unknown(&mut self, record: &Record) {
        let kind = if record.message.usage.is_object() {
            GapKind::UnknownKindWithUsage
        } else {
            GapKind::UnknownKind
        };
        let detail = format!(
            "{}, {}",
            cut(&record.kind_name(), LONGEST_NAME),
            version_of(record)
        );
        *self
            .found
            .unknown
            .entry(Gap::new(kind, 0, detail))
            .or_default() += 1;
    }

    fn origin(&mut self, seen: &Seen, own: &Name) -> Origin {
        let named = seen.record.named_origin().map(|id| self.placed_or_new(&id));
        // The named session's own transcript may be gone, and this copy the only word on its project.
        if let Some(other) = named.as_ref().filter(|&named| named != own) {
            self.place(other, seen, true);
        }
        let at = (seen.time.source != TimeSource::Mtime).then_some(seen.time.at);
        let claim = Claim {
            names_origin: named.is_some(),
            session: named.unwrap_or_else(|| own.clone()),
            at,
        };
        Origin {
            time: seen.time,
            claim,
        }
    }

    /// Offers the record's `cwd`, if it has one, as the session's project.
    fn place(&mut self, session: &Name, seen: &Seen, indirect: bool) -> bool {
        let Some(cwd) = seen.record.cwd.text() else {
            return false;
        };
        let project = Some(Project {
            indirect,
            at: seen.time.at,
            path: cut(&cwd, LONGEST_PATH).into(),
        });
        self.found.events.add_session(
            session,
            Session {
                project,
                ..Session::default()
            },
        );
        true
    }

    fn gap(&mut self, kind: GapKind, line: i64, detail: impl Into<String>) {
        self.found.gaps.push(Gap::new(kind, line, detail));
    }

    /// Nearly every record names the session of the one before it.
    fn placed_or_new(&self, id: &str) -> Name {
        let placed = self
            .context
            .placed_session
            .as_ref()
            .filter(|placed| ***placed == *id);
        placed.cloned().unwrap_or_else(|| key_of(id).into())
    }

    fn name_or(&mut self, value: Json, default: &str) -> Name {
        self.name(value.text().as_deref().unwrap_or(default))
    }

    fn name(&mut self, text: &str) -> Name {
        let text = cut(text, LONGEST_NAME);
        self.names.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            if self.names.len() < NAMES_CACHED {
                self.names.insert(name.clone());
            }
            name
        })
    }
}

fn version_of(record: &Record) -> String {
    format!(
        "client {}",
        record
            .version
            .text()
            .as_deref()
            .map_or("unknown", |version| cut(version, LONGEST_NAME))
    )
}

fn cut(text: &str, longest: usize) -> &str {
    &text[..text.floor_char_boundary(longest)]
}
