//! Streams all that the ledger has counted.

use anyhow::Result;

use super::names::Ids;
use super::{Ledger, rows};
use crate::model::event::{Compaction, Event, Reply, Session, Tag};
use crate::model::totals::Name;

pub enum Item {
    Session(Name, Session),
    Reply(Event<Reply>),
    Tag(Event<Tag>),
    Compaction(Event<Compaction>),
}

impl Ledger {
    /// Visits the sessions and then the events, each kind in the order of its keys, so equal ledgers dump alike.
    pub fn dump(&self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        self.snapshot(|| {
            let mut sessions = self.sessions()?;
            sessions
                .retain(|session| session.facts != Session::default() || session.tokens.sum() > 0);
            sessions.sort_by(|a, b| a.name.cmp(&b.name));
            sessions
                .into_iter()
                .try_for_each(|session| visit(Item::Session(session.name, session.facts)))?;
            let (ids, all) = (&mut Ids::new(&self.db), ("ORDER BY key, place", &[][..]));
            rows::each(&self.db, ids, all, |event, _| visit(Item::Reply(event)))?;
            rows::each(&self.db, ids, all, |event, _| visit(Item::Tag(event)))?;
            rows::each(&self.db, ids, all, |event, _| {
                visit(Item::Compaction(event))
            })
        })
    }
}
