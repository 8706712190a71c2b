//! Which sessions of an older format's ledger this machine counted. Those formats did not say, and any of their
//! sessions may have been imported.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::ids::SessionId;
use crate::model::event::Event;
use crate::model::events::Events;
use crate::model::totals::Name;
use crate::transcript::files;
use crate::transcript::repository::Finder;

pub struct OwnSessions {
    machine: Name,
    finder: Finder,
    /// Each with its account, if that is known.
    sessions: HashMap<SessionId, Option<Name>>,
}

impl OwnSessions {
    pub fn of(machine: Name) -> Self {
        Self {
            machine,
            finder: Finder::default(),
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

    /// Adds what the older formats did not store: the machine and the account, and the repository and its remote while
    /// the folder exists.
    pub fn complete(&mut self, events: &mut Events) {
        for (name, session) in &mut events.sessions {
            if let Some(project) = &mut session.project
                && self.sessions.contains_key(&SessionId::of(name))
            {
                let folder = project.repository.as_ref().unwrap_or(&project.path);
                let (repository, remote) = self.finder.repository_and_remote(folder);
                project.repository = project.repository.take().or(repository);
                project.remote = remote;
            }
        }
        self.mark(
            events
                .replies
                .iter_mut()
                .map(|sighting| &mut sighting.reply),
        );
        self.mark(&mut events.tags);
        self.mark(&mut events.compactions);
        self.mark(&mut events.tool_calls);
        self.mark(&mut events.side_calls);
        self.mark(&mut events.hits);
    }

    fn mark<'e, B: 'e>(&self, events: impl IntoIterator<Item = &'e mut Event<B>>) {
        for event in events {
            if let Some(account) = self.sessions.get(&SessionId::of(&event.claim.session)) {
                let facts = Arc::make_mut(&mut event.facts);
                facts.machine = Some(self.machine.clone());
                facts.account = facts.account.take().or(account.clone());
            }
        }
    }
}
