//! Which sessions of an older format's ledger this machine counted. Those formats did not say, and any of their
//! sessions may have been imported.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::ids::SessionId;
use crate::model::event::Event;
use crate::model::totals::Name;
use crate::transcript::files;

pub struct OwnSessions {
    machine: Name,
    /// Each with its account, if that is known.
    sessions: HashMap<SessionId, Option<Name>>,
}

impl OwnSessions {
    pub fn of(machine: Name) -> Self {
        Self {
            machine,
            sessions: HashMap::default(),
        }
    }

    /// `session` is the one that the cursor names, if it does.
    pub fn add_cursor(&mut self, path: &Path, session: Option<SessionId>) {
        let named_for = SessionId::of(&files::session_of(path));
        for session in session.into_iter().chain([named_for]) {
            let account = self.sessions.entry(session).or_default();
            *account = account.take().or_else(|| files::account_name(path));
        }
    }

    /// A cursor goes with its transcript, but what a hook told the session stays, and shows that it had one.
    pub fn add_told(&mut self, session: SessionId) {
        self.sessions.entry(session).or_default();
    }

    pub fn has(&self, session: SessionId) -> bool {
        self.sessions.contains_key(&session)
    }

    pub fn mark<B>(&self, event: &mut Event<B>) {
        if let Some(account) = self.sessions.get(&SessionId::of(&event.claim.session)) {
            let facts = Arc::make_mut(&mut event.facts);
            facts.machine = Some(self.machine.clone());
            facts.account = facts.account.take().or(account.clone());
        }
    }
}
