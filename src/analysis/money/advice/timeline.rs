//! The sessions: how each was billed, and when it began, which tells what the user has stopped doing.

use foldhash::HashMap;

use crate::ledger::{ReplyGroup, SessionEntry, SessionId};
use crate::model::billing::Billing;
use crate::model::totals::Name;

pub const SESSIONS_THAT_SHOW_A_CHANGE: usize = 3;

/// When something happened. The later is the larger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seen {
    pub at: i64,
    pub session: SessionId,
}

impl Seen {
    pub fn of(group: &ReplyGroup) -> Self {
        Self {
            at: group.at,
            session: group.session,
        }
    }
}

#[derive(Default)]
pub struct Timeline {
    known: HashMap<SessionId, SessionEntry>,
    /// The first reply that was seen of each session.
    began: HashMap<SessionId, i64>,
}

impl Timeline {
    pub fn new(sessions: Vec<SessionEntry>) -> Self {
        Self {
            known: sessions.into_iter().map(|one| (one.id, one)).collect(),
            began: HashMap::default(),
        }
    }

    pub fn see(&mut self, group: &ReplyGroup) {
        let began = self.began.entry(group.session).or_insert(group.at);
        *began = group.at.min(*began);
    }

    /// How many were seen.
    pub fn sessions(&self) -> usize {
        self.began.len()
    }

    pub fn is_subscription(&self, group: &ReplyGroup) -> bool {
        let session = self.known.get(&group.session);
        let billing = session.and_then(|one| Billing::of(&group.facts, group.subagent, &one.known));
        billing == Some(Billing::Subscription)
    }

    fn repository(&self, session: SessionId) -> Option<&Name> {
        self.known.get(&session)?.repository.as_ref()
    }

    /// When each later session began. Only those in the same repository count, since another has its own settings.
    pub fn since(&self, seen: Seen) -> impl Iterator<Item = i64> {
        let repository = self.repository(seen.session);
        let later = self
            .began
            .iter()
            .filter(move |&(session, &at)| at > seen.at && self.repository(*session) == repository);
        later.map(|(_, &at)| at)
    }

    /// Whether enough sessions have gone by without something that a setting would bring into each.
    pub fn has_stopped(&self, last: Option<Seen>) -> bool {
        last.is_some_and(|last| self.since(last).count() >= SESSIONS_THAT_SHOW_A_CHANGE)
    }
}
