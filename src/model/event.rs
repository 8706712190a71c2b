//! What a transcript says happened, and how two copies of one event become one.
//!
//! Every merge here is commutative and idempotent. That is why files can be read in any order, any number of times,
//! and why ledgers can be merged in either direction.

use std::fmt::Write;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use strum::FromRepr;

use crate::model::totals::{Name, Tokens};

/// Milliseconds from 1970 to the year 9000: times that every calendar calculation can take.
pub const TIME_RANGE: RangeInclusive<i64> = 0..=221_845_392_000_000;
const LONGEST_KEY: usize = 200;

pub type Key = Box<str>;

pub fn key_of(id: &str) -> Key {
    if id.len() > LONGEST_KEY {
        hashed_key(id.as_bytes())
    } else {
        id.into()
    }
}

pub fn hashed_key(bytes: &[u8]) -> Key {
    format!("sha256:{}", hex(&Sha256::digest(bytes))).into()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// Where a time came from, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, FromRepr)]
#[serde(rename_all = "snake_case")]
pub enum TimeSource {
    Record = 0,
    PreviousRecord = 1,
    Mtime = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub source: TimeSource,
    pub at: i64,
}

/// One copy's word on which session an event belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub session: Name,
    pub names_origin: bool,
    /// The copy's timestamp, if its file gave one.
    pub at: Option<i64>,
}

impl Claim {
    /// Lower is stronger.
    fn strength(&self) -> (bool, i64) {
        (!self.names_origin, self.at.unwrap_or(i64::MAX))
    }
}

/// When and where an event happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub time: Time,
    pub claim: Claim,
}

impl Origin {
    /// Takes the better time and the better claim. Returns the losing claim if it would win, or might, were the
    /// winner's session found to be a fork later on.
    pub fn merge(&mut self, other: &Self, is_fork: impl Fn(&Name) -> bool) -> Option<Claim> {
        if other.time.source != TimeSource::Mtime {
            self.time = self.time.min(other.time);
        }
        let rank = |claim: &Claim| {
            (
                claim.strength(),
                is_fork(&claim.session),
                claim.session.clone(),
            )
        };
        let mut loser = other.claim.clone();
        if rank(&loser) < rank(&self.claim) {
            std::mem::swap(&mut loser, &mut self.claim);
        }
        let tied = loser.strength() == self.claim.strength() && loser.session != self.claim.session;
        (tied && !is_fork(&self.claim.session)).then_some(loser)
    }
}

/// The part of an event that is particular to its kind.
pub trait Body: Clone + PartialEq {
    fn merge(&mut self, other: &Self);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event<B> {
    pub key: Key,
    /// Tells apart the events of one record: its tags in order, or a reply (0) and its advisors (from 1).
    pub place: u32,
    pub origin: Origin,
    pub body: B,
}

/// One version of what a reply used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Usage {
    #[serde(flatten)]
    pub tokens: Tokens,
    pub cache_write_5m: i64,
    pub cache_write_1h: i64,
    pub web_searches: i64,
    pub model: Name,
    pub speed: Name,
}

impl Usage {
    pub fn beats(&self, other: &Self) -> bool {
        let rank = |tokens: Tokens| {
            (
                tokens.sum(),
                tokens.output,
                tokens.input,
                tokens.cache_write,
            )
        };
        (rank(self.tokens), self) > (rank(other.tokens), other)
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        Tokens {
            output: 0,
            ..self.tokens
        } != Tokens {
            output: 0,
            ..other.tokens
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    #[serde(flatten)]
    pub usage: Usage,
    pub subagent: bool,
    pub unfinished: bool,
    pub without_id: bool,
    pub conflict: bool,
}

impl Body for Reply {
    fn merge(&mut self, other: &Self) {
        self.conflict |= other.conflict || self.usage.conflicts_with(&other.usage);
        // A side question replays its parent's reply; that does not make the reply a subagent's.
        self.subagent &= other.subagent;
        self.unfinished &= other.unfinished;
        self.without_id &= other.without_id;
        if other.usage.beats(&self.usage) {
            self.usage = other.usage.clone();
        }
    }
}

/// A reminder or a mention.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag {
    pub mention: bool,
    pub name: Name,
    /// The type of the attachment that carried it, or empty.
    pub attachment: Name,
    /// 1, except far into a record of thousands of tags, where like ones are kept together.
    pub count: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Compaction {
    pub tokens_before: Option<i64>,
    pub tokens_after: Option<i64>,
    pub trigger: Name,
}

impl Compaction {
    pub fn ratio(&self) -> Option<f64> {
        Some(self.tokens_before? as f64 / self.tokens_after.filter(|&after| after > 0)? as f64)
    }
}

impl Body for Tag {
    /// A copy that shows a block to be a mention knows more than one that does not.
    fn merge(&mut self, other: &Self) {
        *self = other.max(self).clone();
    }
}

impl Body for Compaction {
    fn merge(&mut self, other: &Self) {
        *self = other.max(self).clone();
    }
}

/// A session's working directory, as one file gives it. The least one wins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Project {
    /// From a subagent's record or another session's copy, not from the session's own main transcript.
    pub indirect: bool,
    pub at: i64,
    pub path: Name,
}

/// A reading of the client's own running meter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Meter {
    pub tokens: Tokens,
    pub start: Option<i64>,
    pub micro_usd: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Session {
    pub project: Option<Project>,
    pub fork: bool,
    pub meter: Option<Meter>,
}

impl Body for Session {
    fn merge(&mut self, other: &Self) {
        self.project = self.project.iter().chain(&other.project).min().cloned();
        self.fork |= other.fork;
        self.meter = self
            .meter
            .into_iter()
            .chain(other.meter)
            .max_by_key(|meter| (meter.tokens.sum(), *meter));
    }
}

/// A reply, and the line on which it was met.
pub type Sighting = (Event<Reply>, i64);

#[derive(Debug, Default)]
pub struct Events {
    pub replies: Vec<Sighting>,
    pub tags: Vec<Event<Tag>>,
    pub compactions: Vec<Event<Compaction>>,
    pub sessions: Vec<(Name, Session)>,
}

impl Events {
    pub fn count(&self) -> usize {
        self.replies.len() + self.tags.len() + self.compactions.len() + self.sessions.len()
    }

    /// Adds a reply, merged into the one before it if that is an earlier line of the same.
    pub fn add_reply(&mut self, reply: Event<Reply>, line: i64) {
        let same = |last: &Event<Reply>| {
            (&last.key, last.place, &last.origin.claim.session)
                == (&reply.key, reply.place, &reply.origin.claim.session)
                && !last.body.usage.conflicts_with(&reply.body.usage)
        };
        match self.replies.last_mut() {
            Some((last, _)) if same(last) => {
                last.origin.merge(&reply.origin, |_| false);
                last.body.merge(&reply.body);
            }
            _ => self.replies.push((reply, line)),
        }
    }

    pub fn add_session(&mut self, id: &Name, facts: Session) {
        match self.sessions.last_mut() {
            Some((last, known)) if last == id => known.merge(&facts),
            _ => self.sessions.push((id.clone(), facts)),
        }
    }
}
