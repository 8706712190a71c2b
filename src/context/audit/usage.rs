//! Replies, reminders and compactions: merged as the ledger merges them, with the versions that lost kept in view.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::location::{Location, MAIN};
use crate::model::calendar::{Window, timestamp};
use crate::model::compaction::Compaction;
use crate::model::event::{Body, Event};
use crate::model::events::Events;
use crate::model::facts::UNKNOWN;
use crate::model::key::Key;
use crate::model::reply::{Cause, Reply};
use crate::model::session::Lineage;
use crate::model::tag::Tag;
use crate::model::totals::{COUNTERS, Name, Tokens, Totals};
use crate::transcript::extract::Seen;
use crate::transcript::record::{Record, RecordKind};

const LARGEST_LISTED: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct AuditedReply {
    pub key: Key,
    /// 0, or the number of a further reply in the iterations of this key; advisors count from 1.
    pub advisor: u32,
    /// The line is that of the version chosen; the time is the earliest.
    #[serde(flatten)]
    pub location: Location,
    #[serde(flatten, serialize_with = "reply_fields")]
    pub reply: Reply,
    pub counters_present: Vec<&'static str>,
    pub lines: i64,
    pub versions_differ: bool,
    pub after_reminder: bool,
    pub compactions_before: i64,
    #[serde(skip)]
    other_rules: OtherRules,
}

fn reply_fields<S: serde::Serializer>(reply: &Reply, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        tokens: Tokens,
        cache_write_5m: i64,
        cache_write_1h: i64,
        web_searches: i64,
        model: &'a str,
        speed: &'a str,
        subagent: bool,
        unfinished: bool,
        without_id: bool,
        conflict: bool,
        cache_miss_tokens: i64,
        cache_miss_cause: Option<Cause>,
    }

    let usage = &reply.usage;
    let fields = Fields {
        tokens: usage.tokens,
        cache_write_5m: usage.cache_write_5m,
        cache_write_1h: usage.cache_write_1h,
        web_searches: usage.web_searches,
        model: &usage.model,
        speed: &usage.speed,
        subagent: reply.subagent,
        unfinished: reply.unfinished,
        without_id: reply.without_id,
        conflict: reply.conflict,
        cache_miss_tokens: reply.miss_tokens,
        cache_miss_cause: reply.cache.miss_cause(),
    };
    fields.serialize(serializer)
}

/// What the usual wrong ways of counting would give.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct OtherRules {
    pub all_lines: Tokens,
    pub first_line: Tokens,
    pub last_line: Tokens,
}

#[derive(Debug, Serialize)]
pub struct ReminderRow {
    #[serde(flatten)]
    pub location: Location,
    pub tag: Name,
    pub attachment: Option<Name>,
    pub next_reply: Option<NextReply>,
}

#[derive(Debug, Serialize)]
pub struct NextReply {
    pub key: Key,
    #[serde(flatten)]
    pub tokens: Tokens,
}

#[derive(Debug, Serialize)]
pub struct AuditedCompaction {
    #[serde(flatten)]
    pub location: Location,
    #[serde(flatten)]
    pub compaction: Compaction,
    pub ratio: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Used {
    pub replies: i64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

#[derive(Debug, Default, Serialize)]
pub struct UsageEvidence {
    pub by_model: BTreeMap<Name, Used>,
    /// `main` or a teammate's name, and each subagent by its type.
    pub by_agent: BTreeMap<Name, Used>,
    pub other_rules: OtherRules,
    pub replies_without_id: i64,
    pub replies_whose_versions_differ: i64,
    pub conflicts: i64,
    pub unfinished_replies: i64,
    /// Usage objects outside `message.usage` of an assistant record.
    pub objects_elsewhere: i64,
}

/// Events in the order first met, each with a note of the audit's own.
struct Merged<B, N> {
    events: Vec<(Event<B>, N)>,
    index: HashMap<(Key, u32, [i64; 3]), usize>,
}

impl<B, N> Default for Merged<B, N> {
    fn default() -> Self {
        Self {
            events: Vec::new(),
            index: HashMap::new(),
        }
    }
}

impl<B: Body, N> Merged<B, N> {
    /// Returns the event's index, and whether it is new.
    fn add(&mut self, event: &Event<B>, note: impl FnOnce() -> N) -> (usize, bool) {
        match self
            .index
            .entry((event.key.clone(), event.part, event.body.side()))
        {
            Entry::Occupied(entry) => {
                let (known, _) = &mut self.events[*entry.get()];
                known.merge(event, |_| Lineage::Original);
                (*entry.get(), false)
            }
            Entry::Vacant(entry) => {
                self.events.push((event.clone(), note()));
                (*entry.insert(self.events.len() - 1), true)
            }
        }
    }

    fn within(&self, window: Window) -> impl Iterator<Item = &(Event<B>, N)> {
        self.events
            .iter()
            .filter(move |(event, _)| window.contains(event.time.at))
    }
}

#[derive(Default)]
struct AuditedThread {
    /// The reminders that no reply has followed yet.
    pending: Vec<usize>,
    compactions: i64,
}

#[derive(Default)]
pub(super) struct UsageCollector {
    replies: Merged<Reply, AuditedReply>,
    /// With the index of the reply that came next.
    tags: Merged<Tag, (Location, Option<usize>)>,
    compactions: Merged<Compaction, Location>,
    threads: HashMap<Name, AuditedThread>,
}

#[derive(Default)]
pub(super) struct UsageSummary {
    pub totals: Totals,
    pub evidence: UsageEvidence,
    pub replies: Vec<AuditedReply>,
    pub reminders: Vec<ReminderRow>,
    pub compactions: Vec<AuditedCompaction>,
}

impl UsageCollector {
    /// Takes the events of one record.
    pub fn see(&mut self, seen: &Seen, location: &Location, events: &Events) {
        for sighting in &events.replies {
            self.see_reply(seen, location, &sighting.reply);
        }
        let thread = self.threads.entry(location.agent.clone()).or_default();
        for event in &events.tags {
            let (index, new) = self.tags.add(event, || (location.clone(), None));
            if new && !event.body.mention {
                thread.pending.push(index);
            }
        }
        for event in &events.compactions {
            thread.compactions += i64::from(self.compactions.add(event, || location.clone()).1);
        }
    }

    fn see_reply(&mut self, seen: &Seen, location: &Location, event: &Event<Reply>) {
        let thread = self.threads.entry(location.agent.clone()).or_default();
        let tokens = event.body.usage.tokens;
        let (index, new) = self.replies.add(event, || AuditedReply {
            key: event.key.clone(),
            advisor: event.part,
            location: location.clone(),
            reply: event.body.clone(),
            counters_present: Vec::new(),
            lines: 0,
            versions_differ: false,
            after_reminder: !thread.pending.is_empty(),
            compactions_before: thread.compactions,
            other_rules: OtherRules {
                first_line: tokens,
                ..OtherRules::default()
            },
        });
        let (merged, row) = &mut self.replies.events[index];
        if new || event.body.usage.beats(&row.reply.usage) {
            let relayed = Record::parse(seen.record.relayed.raw())
                .filter(|_| seen.kind == RecordKind::Progress);
            let usage = relayed.as_ref().unwrap_or(seen.record).message.usage;
            let iterations = usage.iterations();
            let further = iterations
                .further_replies()
                .find(|(part, _)| *part == event.part);
            let present = further.map_or(&usage, |(_, usage)| usage).present();
            row.counters_present = COUNTERS
                .into_iter()
                .zip(present)
                .filter_map(|(name, present)| present.then_some(name))
                .collect();
            row.location = location.clone();
        }
        row.location.time = timestamp(merged.time.at);
        row.reply = merged.body.clone();
        row.lines += 1;
        row.versions_differ |= tokens != row.other_rules.first_line;
        row.other_rules.all_lines += tokens;
        row.other_rules.last_line = tokens;
        if new {
            for reminder in thread.pending.drain(..) {
                self.tags.events[reminder].1.1 = Some(index);
            }
        }
    }

    /// Holds the input sides of each key against each other, as the ledger does.
    fn settle_conflicts(&mut self) {
        let rows = &mut self.replies.events;
        let mut counted: HashMap<(Key, u32), usize> = HashMap::new();
        for index in 0..rows.len() {
            let (earlier, rest) = rows.split_at_mut(index);
            let (event, row) = &mut rest[0];
            let rival = counted
                .entry((event.key.clone(), event.part))
                .or_insert(index);
            if let Some((_, rival_row)) = earlier.get_mut(*rival) {
                row.reply.contest(&mut rival_row.reply);
                if !row.reply.dropped {
                    *rival = index;
                }
            }
        }
    }

    /// `asked_types` has, by a subagent's id, the type that its parent's call asked for.
    pub fn finish(mut self, window: Window, asked_types: &HashMap<Name, Name>) -> UsageSummary {
        self.settle_conflicts();
        let mut done = UsageSummary::default();
        for (event, (location, next)) in self.tags.within(window) {
            let Tag {
                mention,
                name,
                attachment,
                count,
                ..
            } = &event.body;
            done.totals.add_tags(name, *mention, *count);
            let next = next.map(|index| &self.replies.events[index].0);
            if !mention {
                done.reminders.push(ReminderRow {
                    location: location.clone(),
                    tag: name.clone(),
                    attachment: attachment.clone(),
                    next_reply: next.map(|reply| NextReply {
                        key: reply.key.clone(),
                        tokens: reply.body.usage.tokens,
                    }),
                });
            }
        }
        for (Event { body, .. }, location) in self.compactions.within(window) {
            done.compactions.push(AuditedCompaction {
                location: location.clone(),
                compaction: body.clone(),
                ratio: body.ratio(),
            });
        }
        for (event, row) in self.replies.within(window) {
            if row.reply.dropped {
                done.evidence.other_rules.all_lines += row.other_rules.all_lines;
                continue;
            }
            done.totals.add_replies(1, row.reply.usage.tokens);
            done.evidence.add(row, agent_of(event, asked_types));
            done.replies.push(row.clone());
        }
        done
    }
}

fn agent_of(Event { facts, body, .. }: &Event<Reply>, asked_types: &HashMap<Name, Name>) -> Name {
    if !body.subagent {
        return facts.teammate.clone().unwrap_or_else(|| MAIN.into());
    }
    let asked = facts.agent_id.as_ref().and_then(|id| asked_types.get(id));
    facts
        .agent_type
        .as_ref()
        .or(asked)
        .cloned()
        .unwrap_or_else(|| UNKNOWN.into())
}

impl UsageEvidence {
    fn add(&mut self, row: &AuditedReply, agent: Name) {
        let by_agent = self.by_agent.entry(agent);
        for entry in [self.by_model.entry(row.reply.usage.model.clone()), by_agent] {
            let used = entry.or_default();
            used.replies += 1;
            used.tokens += row.reply.usage.tokens;
        }
        self.other_rules.all_lines += row.other_rules.all_lines;
        self.other_rules.first_line += row.other_rules.first_line;
        self.other_rules.last_line += row.other_rules.last_line;
        self.replies_without_id += i64::from(row.reply.without_id);
        self.replies_whose_versions_differ += i64::from(row.versions_differ);
        self.conflicts += i64::from(row.reply.conflict);
        self.unfinished_replies += i64::from(row.reply.unfinished);
    }
}

/// By the sum of the four counters.
pub(super) fn largest(replies: &[AuditedReply]) -> Vec<AuditedReply> {
    let mut sorted: Vec<&AuditedReply> = replies.iter().collect();
    sorted.sort_by_key(|row| -row.reply.usage.tokens.sum());
    sorted.into_iter().take(LARGEST_LISTED).cloned().collect()
}
