//! Replies, reminders and compactions: merged as the ledger merges them, with the versions that lost kept in view.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::Place;
use crate::calendar::{Window, timestamp};
use crate::model::event::{Body, Compaction, Event, Events, Key, Reply, Tag};
use crate::model::totals::{COUNTERS, Name, Tokens, Totals};
use crate::transcript::extract::Seen;
use crate::transcript::usage::RawUsage;

const LARGEST_LISTED: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct ReplyRow {
    pub key: Key,
    /// 0, or from 1 the number of an advisor within the reply of this key.
    pub advisor: u32,
    /// The line is that of the version chosen; the time is the earliest.
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub reply: Reply,
    pub counters_present: Vec<&'static str>,
    pub lines: i64,
    pub versions_differ: bool,
    pub after_reminder: bool,
    pub compactions_before: i64,
    #[serde(skip)]
    other_rules: OtherRules,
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
    pub place: Place,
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
pub struct CompactionRow {
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub compaction: Compaction,
    pub ratio: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct ModelUsage {
    pub replies: i64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

#[derive(Debug, Default, Serialize)]
pub struct UsageEvidence {
    pub by_model: BTreeMap<Name, ModelUsage>,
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
    index: HashMap<(Key, u32), usize>,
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
        match self.index.entry((event.key.clone(), event.place)) {
            Entry::Occupied(entry) => {
                let (known, _) = &mut self.events[*entry.get()];
                known.origin.merge(&event.origin, |_| false);
                known.body.merge(&event.body);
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
            .filter(move |(event, _)| window.contains(event.origin.time.at))
    }
}

#[derive(Default)]
struct Thread {
    /// The reminders that no reply has followed yet.
    pending: Vec<usize>,
    compactions: i64,
}

#[derive(Default)]
pub(super) struct Usage {
    replies: Merged<Reply, ReplyRow>,
    /// With the index of the reply that came next.
    tags: Merged<Tag, (Place, Option<usize>)>,
    compactions: Merged<Compaction, Place>,
    threads: HashMap<Name, Thread>,
}

#[derive(Default)]
pub(super) struct Finished {
    pub totals: Totals,
    pub evidence: UsageEvidence,
    pub replies: Vec<ReplyRow>,
    pub reminders: Vec<ReminderRow>,
    pub compactions: Vec<CompactionRow>,
}

impl Usage {
    /// Takes the events of one record.
    pub fn see(&mut self, seen: &Seen, place: &Place, events: Events) {
        for (event, _) in &events.replies {
            self.see_reply(seen, place, event);
        }
        let thread = self.threads.entry(place.agent.clone()).or_default();
        for event in &events.tags {
            let (index, new) = self.tags.add(event, || (place.clone(), None));
            thread
                .pending
                .extend((new && !event.body.mention).then_some(index));
        }
        for event in &events.compactions {
            thread.compactions += i64::from(self.compactions.add(event, || place.clone()).1);
        }
    }

    fn see_reply(&mut self, seen: &Seen, place: &Place, event: &Event<Reply>) {
        let thread = self.threads.entry(place.agent.clone()).or_default();
        let tokens = event.body.usage.tokens;
        let (index, new) = self.replies.add(event, || ReplyRow {
            key: event.key.clone(),
            advisor: event.place,
            place: place.clone(),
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
            let usage = RawUsage::of(seen.record.message.usage);
            let advisor = event
                .place
                .checked_sub(1)
                .and_then(|number| usage.advisors().nth(number as usize));
            let present = advisor.unwrap_or(usage).present();
            row.counters_present = COUNTERS
                .into_iter()
                .zip(present)
                .filter_map(|(name, present)| present.then_some(name))
                .collect();
            row.place = place.clone();
        }
        row.place.time = timestamp(merged.origin.time.at);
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

    pub fn finish(self, window: Window) -> Finished {
        let mut done = Finished::default();
        for (event, (place, next)) in self.tags.within(window) {
            let Tag {
                mention,
                name,
                attachment,
                count,
            } = &event.body;
            done.totals.add_tags(name, *mention, *count);
            let next = next.map(|index| &self.replies.events[index].0);
            done.reminders.extend((!mention).then(|| ReminderRow {
                place: place.clone(),
                tag: name.clone(),
                attachment: Some(attachment.clone()).filter(|name| !name.is_empty()),
                next_reply: next.map(|reply| NextReply {
                    key: reply.key.clone(),
                    tokens: reply.body.usage.tokens,
                }),
            }));
        }
        for (Event { body, .. }, place) in self.compactions.within(window) {
            done.compactions.push(CompactionRow {
                place: place.clone(),
                compaction: body.clone(),
                ratio: body.ratio(),
            });
        }
        for (_, row) in self.replies.within(window) {
            done.totals.add_replies(1, row.reply.usage.tokens);
            done.evidence.add(row);
            done.replies.push(row.clone());
        }
        done
    }
}

impl UsageEvidence {
    fn add(&mut self, row: &ReplyRow) {
        let model = self
            .by_model
            .entry(row.reply.usage.model.clone())
            .or_default();
        model.replies += 1;
        model.tokens += row.reply.usage.tokens;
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
pub(super) fn largest(replies: &[ReplyRow]) -> Vec<ReplyRow> {
    let mut sorted: Vec<&ReplyRow> = replies.iter().collect();
    sorted.sort_by_key(|row| -row.reply.usage.tokens.sum());
    sorted.into_iter().take(LARGEST_LISTED).cloned().collect()
}
