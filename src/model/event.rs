//! What all events share: a key, a time, a session and some facts.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::FromRepr;

use super::facts::Facts;
use super::key::Key;
use super::session::Lineage;
use super::totals::Name;

/// Milliseconds from 1970 to the year 9000: times that every calendar calculation can take.
pub const TIME_RANGE: RangeInclusive<i64> = 0..=221_845_392_000_000;
/// Enough for every session that could still turn out to be an event's true one.
pub const MOST_RIVALS: usize = 32;

/// Where a time came from, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeSource {
    Record = 0,
    PreviousRecord = 1,
    Mtime = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    pub source: TimeSource,
    pub at: i64,
}

impl Time {
    /// The better source wins, and then the earlier time.
    fn merge(&mut self, other: Self) {
        if (other.source as u8, other.at) < (self.source as u8, self.at) {
            *self = other;
        }
    }
}

/// Which session an event belongs to, and the evidence by which its copies are compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub session: Name,
    pub names_origin: bool,
    /// The copy's timestamp, if its file gave one.
    pub at: Option<i64>,
    /// The sessions whose claim is just as strong, in order. One of them takes over if `session`
    /// turns out to be a fork.
    pub rivals: Vec<Name>,
}

impl Claim {
    /// A copy that names its origin wins, and then the earlier one.
    fn merge(&mut self, other: &Self, lineage: impl Fn(&Name) -> Lineage) {
        let weakness = |claim: &Self| (!claim.names_origin, claim.at.unwrap_or(i64::MAX));
        match weakness(other).cmp(&weakness(self)) {
            Ordering::Less => *self = other.clone(),
            Ordering::Equal if self == other => {}
            Ordering::Equal => self.rivals.extend(other.sessions().cloned()),
            Ordering::Greater => {}
        }
        self.break_tie(lineage);
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Name> {
        std::iter::once(&self.session).chain(&self.rivals)
    }

    /// Among equal claims the session that is nearest to the original wins, and then the smaller id.
    pub fn break_tie(&mut self, lineage: impl Fn(&Name) -> Lineage) {
        if self.rivals.is_empty() {
            return;
        }
        self.rivals.push(self.session.clone());
        self.rivals
            .sort_by_key(|session| (lineage(session), session.clone()));
        self.rivals.dedup();
        self.session = self.rivals.remove(0);
        self.rivals.truncate(MOST_RIVALS);
        self.rivals.sort();
    }
}

/// The part of an event that is particular to its kind.
pub trait Body: Clone + PartialEq {
    fn merge(&mut self, other: &Self);

    /// What tells apart the events of one key and part. Only replies can have several.
    fn side(&self) -> [i64; 3] {
        [0; 3]
    }

    /// Whether this copy's time and session give way to those of any other.
    fn is_stand_in(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event<B> {
    pub key: Key,
    /// Tells apart the events of one record: its tags in order, or a reply (0) and the further
    /// replies in its iterations.
    pub part: u32,
    pub time: Time,
    pub claim: Claim,
    pub facts: Arc<Facts>,
    pub body: B,
}

impl<B: Body> Event<B> {
    pub fn merge(&mut self, other: &Self, lineage: impl Fn(&Name) -> Lineage) {
        match (self.body.is_stand_in(), other.body.is_stand_in()) {
            (true, false) => (self.time, self.claim) = (other.time, other.claim.clone()),
            (false, true) => {}
            _ => {
                self.time.merge(other.time);
                self.claim.merge(&other.claim, lineage);
            }
        }
        if self.facts != other.facts && *other.facts != Facts::default() {
            self.facts = Arc::new(self.facts.merged(&other.facts));
        }
        self.body.merge(&other.body);
    }
}
