//! Which items an export holds.

use anyhow::Result;
use foldhash::HashSet;

use crate::ledger::{Reader, SessionId};
use crate::model::calendar::Window;
use crate::model::events::Item;

/// By default, all.
#[derive(Default)]
pub struct Selection {
    window: Window,
    /// The sessions that have an event in the part. None for all.
    sessions: Option<HashSet<SessionId>>,
    /// A limit's readings are of the account, and so of no project.
    is_of_project: bool,
}

impl Selection {
    pub fn new(
        ledger: &Reader,
        window: Window,
        in_project: Option<&dyn Fn(SessionId) -> bool>,
    ) -> Result<Self> {
        if window == Window::default() && in_project.is_none() {
            return Ok(Self::default());
        }
        let mut sessions = ledger.sessions_with_events_in(window)?;
        sessions.retain(|&session| in_project.is_none_or(|has| has(session)));
        Ok(Self {
            window,
            sessions: Some(sessions),
            is_of_project: in_project.is_some(),
        })
    }

    /// The item as the part has it, if it does.
    pub(super) fn take(&self, mut item: Item) -> Option<Item> {
        let Some(sessions) = &self.sessions else {
            return Some(item);
        };
        let has = |session: &str| sessions.contains(&SessionId::of(session));
        let belongs = match &mut item {
            Item::Session(id, session) => {
                // A meter is of the whole session. Beside some of its replies, the others would pass for unlogged.
                let mut ends = [session.first_at, session.last_at].into_iter().flatten();
                session.meter = session
                    .meter
                    .filter(|_| ends.all(|at| self.window.contains(at)));
                has(id)
            }
            // An earlier move says where the part's events belong.
            Item::Move(event) => {
                has(&event.claim.session) && self.window.to.is_none_or(|to| event.time.at < to)
            }
            Item::Reading(reading) => !self.is_of_project && self.window.contains(reading.at),
            Item::Machine(_) => true,
            other => other
                .event()
                .is_some_and(|event| has(event.session) && self.window.contains(event.at)),
        };
        belongs.then_some(item)
    }
}
