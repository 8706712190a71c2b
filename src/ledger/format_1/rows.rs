//! The rows of format 1, and what they are in the model. Their new facts are unknown.

use std::sync::Arc;

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use crate::ledger::columns::Columns;
use crate::model::compaction::Compaction;
use crate::model::event::{Claim, Event, TIME_RANGE, Time, TimeSource};
use crate::model::events::Item;
use crate::model::facts::Facts;
use crate::model::key::Key;
use crate::model::reply::{Cache, Reply, STANDARD_SPEED, UNKNOWN_MODEL, Usage};
use crate::model::session::{Meter, Project, Session, folder_name};
use crate::model::tag::Tag;
use crate::model::totals::{LARGEST_COUNTER, Name, Tokens};

/// How far an event's slot can be from its hash, which is one more for each slot that was taken.
const FURTHEST_SLOT: i64 = 64;

columns! {
    pub struct OldName {
        id: i64,
        name: Name,
    }
}

columns! {
    pub struct OldSession {
        id: i64,
        name: Name,
        fork: Option<bool>,
        project: Option<i64>,
        project_indirect: Option<bool>,
        project_at: Option<i64>,
        meter_input: Option<i64>,
        meter_output: Option<i64>,
        meter_write: Option<i64>,
        meter_read: Option<i64>,
        meter_start: Option<i64>,
        meter_micro_usd: Option<i64>,
        replies: Option<i64>,
        input: Option<i64>,
        output: Option<i64>,
        write: Option<i64>,
        read: Option<i64>,
        told_xp: Option<i64>,
        told_level: Option<i64>,
        told_compactions: Option<i64>,
        told_context: Option<bool>,
    }
}

columns! {
    pub struct OldHead {
        slot: i64,
        key: Key,
        place: u32,
        at: i64,
        time_source: TimeSource,
        session: i64,
        names_origin: bool,
        claim_lag: Option<i64>,
    }
}

columns! {
    pub struct OldReply {
        head: OldHead,
        tokens: Tokens,
        write_5m: i64,
        write_1h: i64,
        searches: i64,
        model: i64,
        speed: i64,
        subagent: bool,
        unfinished: bool,
        without_id: bool,
        conflict: bool,
    }
}

columns! {
    pub struct OldTag {
        head: OldHead,
        mention: bool,
        name: i64,
        attachment: i64,
        count: i64,
    }
}

columns! {
    pub struct OldCompaction {
        head: OldHead,
        tokens_before: Option<i64>,
        tokens_after: Option<i64>,
        cause: i64,
    }
}

columns! {
    pub struct OldTie {
        kind: i64,
        slot: i64,
        loser: i64,
        names_origin: bool,
        at: Option<i64>,
    }
}

/// What the ids of one file stand for.
#[derive(Default)]
pub struct OldIds {
    pub names: HashMap<i64, Name>,
    pub sessions: HashMap<i64, Name>,
    /// By table and slot.
    pub ties: HashMap<(Name, i64), Vec<OldTie>>,
    no_facts: Arc<Facts>,
}

impl OldIds {
    pub fn name_or(&self, id: i64, default: &str) -> Name {
        self.names
            .get(&id)
            .cloned()
            .unwrap_or_else(|| default.into())
    }

    /// None unless the key is the one that the slot was worked out from, and the times can be true.
    fn event<R: OldEvent, B>(&self, head: OldHead, body: B) -> Option<Event<B>> {
        let digest: [u8; 32] = Sha256::new()
            .chain_update(&*head.key)
            .chain_update(head.place.to_be_bytes())
            .finalize()
            .into();
        let moved = head
            .slot
            .checked_sub(i32::from_be_bytes(digest.as_chunks().0[0]).into())?;
        let at = head.claim_lag.map(|lag| head.at.saturating_add(lag));
        if !(0..FURTHEST_SLOT).contains(&moved)
            || !at
                .iter()
                .chain([&head.at])
                .all(|at| TIME_RANGE.contains(at))
        {
            return None;
        }
        let session = self
            .sessions
            .get(&head.session)
            .filter(|name| !name.is_empty())
            .cloned();
        let session = session.unwrap_or_else(|| format!("unknown-{}", head.session).into());
        let ties = self
            .ties
            .get(&(R::TABLE.into(), head.slot))
            .into_iter()
            .flatten();
        let equal = ties.filter(|tie| tie.names_origin == head.names_origin && tie.at == at);
        let rivals = equal
            .filter_map(|tie| self.sessions.get(&tie.loser).cloned())
            .collect();
        Some(Event {
            key: head.key,
            part: head.place,
            time: Time {
                source: head.time_source,
                at: head.at,
            },
            claim: Claim {
                session,
                names_origin: head.names_origin,
                at,
                rivals,
            },
            facts: self.no_facts.clone(),
            body,
        })
    }
}

impl OldSession {
    pub fn tokens(&self) -> Tokens {
        [self.input, self.output, self.write, self.read]
            .map(Option::unwrap_or_default)
            .into()
    }

    /// None for the row that stands for the lifetime.
    pub fn to_item(&self, ids: &OldIds) -> Option<Item> {
        let project = self
            .project
            .and_then(|id| ids.names.get(&id))
            .map(|path| Project {
                path: folder_name(path),
                indirect: self.project_indirect.unwrap_or_default(),
                at: self.project_at.unwrap_or_default(),
                repository: None,
                remote: None,
            });
        let counters = [
            self.meter_input,
            self.meter_output,
            self.meter_write,
            self.meter_read,
        ];
        let tokens = counters.map(Option::unwrap_or_default).into();
        let meter = self.meter_micro_usd.map(|micro_usd| Meter {
            tokens,
            start: self.meter_start,
            micro_usd,
        });
        let session = Session {
            project,
            fork: self.fork.unwrap_or_default(),
            meter,
            ..Session::default()
        };
        (!self.name.is_empty()).then(|| Item::Session(self.name.clone(), session))
    }
}

pub trait OldEvent: Columns {
    const TABLE: &'static str;

    /// None if the row cannot be true.
    fn into_item(self, ids: &OldIds) -> Option<Item>;
}

fn are_counts(counts: impl IntoIterator<Item = i64>) -> bool {
    counts
        .into_iter()
        .all(|count| (0..=LARGEST_COUNTER).contains(&count))
}

impl OldEvent for OldReply {
    const TABLE: &'static str = "replies";

    fn into_item(self, ids: &OldIds) -> Option<Item> {
        if !are_counts(self.tokens.counters().into_iter().chain([
            self.write_5m,
            self.write_1h,
            self.searches,
        ])) {
            return None;
        }
        let usage = Usage {
            tokens: self.tokens,
            cache_write_5m: self.write_5m,
            cache_write_1h: self.write_1h,
            web_searches: self.searches,
            model: ids.name_or(self.model, UNKNOWN_MODEL),
            speed: ids.name_or(self.speed, STANDARD_SPEED),
            geo: None,
        };
        let reply = Reply {
            usage,
            turn: None,
            unprompted: false,
            context: None,
            cache: Cache::Unknown,
            miss_tokens: 0,
            subagent: self.subagent,
            unfinished: self.unfinished,
            settled: !self.conflict && !self.unfinished && self.tokens.output > 0,
            without_id: self.without_id,
            conflict: self.conflict,
            dropped: false,
            stand_in: self.conflict,
        };
        ids.event::<Self, _>(self.head, reply).map(Item::Reply)
    }
}

impl OldEvent for OldTag {
    const TABLE: &'static str = "tags";

    fn into_item(self, ids: &OldIds) -> Option<Item> {
        let tag = Tag {
            mention: self.mention,
            name: ids.name_or(self.name, "unknown"),
            attachment: Some(ids.name_or(self.attachment, "")).filter(|name| !name.is_empty()),
            hook: None,
            count: Some(self.count).filter(|&count| count > 0 && are_counts([count]))?,
            bytes: None,
        };
        ids.event::<Self, _>(self.head, tag).map(Item::Tag)
    }
}

impl OldEvent for OldCompaction {
    const TABLE: &'static str = "compactions";

    fn into_item(self, ids: &OldIds) -> Option<Item> {
        let Self {
            head,
            tokens_before,
            tokens_after,
            cause,
        } = self;
        if !are_counts(tokens_before.into_iter().chain(tokens_after)) {
            return None;
        }
        let compaction = Compaction {
            tokens_before,
            tokens_after,
            trigger: ids.name_or(cause, "unknown"),
        };
        ids.event::<Self, _>(head, compaction).map(Item::Compaction)
    }
}
