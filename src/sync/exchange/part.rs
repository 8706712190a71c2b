//! Which items an export holds.

use anyhow::Result;
use foldhash::HashMap;

use crate::ledger::{Reader, SessionId};
use crate::model::calendar::Window;
use crate::model::events::Item;

/// Whether the place where a session was working at a time is wanted.
pub type PlaceTest<'a> = &'a dyn Fn(SessionId, i64) -> bool;

/// By default, all.
#[derive(Default)]
pub struct Selection<'a> {
    window: Window,
    places: Option<PlaceTest<'a>>,
    /// The sessions that have something in the selection, each with whether all its places are wanted. None for all.
    sessions: Option<HashMap<SessionId, bool>>,
}

impl<'a> Selection<'a> {
    pub fn new(ledger: &Reader, window: Window, places: Option<PlaceTest<'a>>) -> Result<Self> {
        if window == Window::default() && places.is_none() {
            return Ok(Self::default());
        }
        let in_window = ledger.sessions_with_events_in(window)?;
        let mut sessions = HashMap::default();
        for session in ledger.sessions()? {
            let arrivals = session.moves.iter().map(|visit| visit.from).chain([0]);
            let is_wanted = |at| places.is_none_or(|is_wanted| is_wanted(session.id, at));
            let wanted = Vec::from_iter(arrivals.map(is_wanted));
            if wanted.contains(&true) && in_window.contains(&session.id) {
                sessions.insert(session.id, !wanted.contains(&false));
            }
        }
        Ok(Self {
            window,
            places,
            sessions: Some(sessions),
        })
    }

    /// The item as the selection has it, if it does.
    pub(super) fn take(&self, mut item: Item) -> Option<Item> {
        let Some(sessions) = &self.sessions else {
            return Some(item);
        };
        let has = |session: &str, at: i64| {
            let id = SessionId::of(session);
            sessions.contains_key(&id) && self.places.is_none_or(|is_wanted| is_wanted(id, at))
        };
        let belongs = match &mut item {
            Item::Session(id, session) => {
                let is_whole = *sessions.get(&SessionId::of(id))?;
                let mut ends = [session.first_at, session.last_at].into_iter().flatten();
                // A meter is of the whole session. Beside some of its replies, the others would pass for unlogged.
                if !is_whole || !ends.all(|at| self.window.contains(at)) {
                    session.meter = None;
                }
                if !has(id, 0) {
                    (session.project, session.title) = (None, None);
                }
                true
            }
            // An earlier move says where the selected events belong.
            Item::Move(event) => {
                has(&event.claim.session, event.time.at + 1)
                    && self.window.to.is_none_or(|to| event.time.at < to)
            }
            // A limit's readings are of the account, and so of no place.
            Item::Reading(reading) => self.places.is_none() && self.window.contains(reading.at),
            Item::Machine(_) => true,
            other => other.event().is_some_and(|event| {
                has(event.session, event.at) && self.window.contains(event.at)
            }),
        };
        belongs.then_some(item)
    }
}
