//! Stores what is known of sessions, and acts on what that changes.

use std::collections::BTreeMap;

use anyhow::Result;

use super::events::{Store, StoreMode};
use crate::ledger::ids::SessionId;
use crate::ledger::tables::event::{EventRow, for_each_event_table};
use crate::model::session::Session;
use crate::model::totals::Name;

impl Store<'_> {
    pub fn sessions<'e>(
        &mut self,
        sessions: impl Iterator<Item = &'e (Name, Session)>,
    ) -> Result<()> {
        let mut merged: BTreeMap<&Name, Session> = BTreeMap::new();
        for (name, session) in sessions {
            merged.entry(name).or_default().merge(session);
        }
        let mut new_forks = Vec::new();
        for (name, session) in merged {
            let id = SessionId::of(name);
            let old = self.writer.session(id)?;
            if self.mode == StoreMode::Doubtful && old.is_some() {
                continue;
            }
            let mut new = old.clone().unwrap_or_default();
            new.merge(&session);
            if old.as_ref() != Some(&new) {
                self.writer.put_session(name, &new)?;
                self.running.touched.insert(id);
            }
            self.forks.insert(name.clone(), new.lineage());
            if old.is_some_and(|old| old.lineage() != new.lineage()) {
                new_forks.push(id);
            }
        }
        for fork in new_forks {
            if self.writer.session_sums(fork)?.tied > 0 {
                for_each_event_table!(self.reopen_ties(fork));
            }
        }
        Ok(())
    }

    /// A fork's copies can be read before the record that shows it to be a fork. Those it won by a tie go back.
    fn reopen_ties<R: EventRow>(&mut self, fork: SessionId) -> Result<()> {
        for held in self.held::<R>("WHERE session = ? AND rivals NOT NULL", [fork])? {
            let mut event = held.event.clone();
            self.break_tie(&mut event)?;
            self.replace(held, &event)?;
        }
        Ok(())
    }
}
