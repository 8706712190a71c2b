//! Merges events into the ledger.

mod events;
mod files;
mod forgotten;
mod replies;
mod sessions;

use anyhow::Result;
use foldhash::HashMap;

use super::ids::SessionId;
use super::tables::told::Own;
use super::tables::totals::Running;
use super::transaction::Writer;
use crate::model::events::Events;
use crate::model::totals::Tokens;
use crate::transcript::scan::Batch;
use events::{Source, Store};

/// What a transaction added.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stored {
    pub new_replies: i64,
    pub tokens: Tokens,
}

impl std::ops::AddAssign for Stored {
    fn add_assign(&mut self, other: Self) {
        self.new_replies += other.new_replies;
        self.tokens += other.tokens;
    }
}

impl Writer<'_> {
    /// Stores the batches' events, gaps and cursors.
    pub fn store_batches(&self, batches: &[Batch]) -> Result<Stored> {
        let mut store = Store::new(self, Source::Log)?;
        let conflicts = store.all(
            &batches
                .iter()
                .map(|batch| &batch.found.events)
                .collect::<Vec<_>>(),
        )?;
        for batch in batches {
            store.advance(batch)?;
        }
        for conflict in conflicts {
            store.add_conflict_gap(&batches[conflict.batch].path, conflict)?;
        }
        finish(self, store.running, store.inherited)
    }

    /// Stores events that come from another ledger, or from the client's own memory.
    pub fn store_events(&self, events: &Events) -> Result<Stored> {
        self.store_from(Source::Ledger, events)
    }

    /// Stores only those of the events that the ledger has no copy of, since they may not be intact.
    pub(super) fn store_doubtful(&self, events: &Events) -> Result<Stored> {
        self.store_from(Source::Doubtful, events)
    }

    fn store_from(&self, source: Source, events: &Events) -> Result<Stored> {
        let mut store = Store::new(self, source)?;
        store.all(&[events])?;
        finish(self, store.running, store.inherited)
    }
}

fn finish(writer: &Writer, running: Running, inherited: HashMap<SessionId, i64>) -> Result<Stored> {
    let gain = running.lifetime_gain();
    running.apply(writer)?;
    for (session, xp) in inherited {
        writer.tell(session, |own: &mut Own| own.inherited_xp += xp)?;
    }
    Ok(Stored {
        new_replies: gain.replies,
        tokens: gain.tokens,
    })
}

impl Store<'_> {
    /// Sessions come first, since ties depend on which are forks. Returns the conflicts that are new.
    fn all<'e>(&mut self, all: &[&'e Events]) -> Result<Vec<replies::Conflict<'e>>> {
        use super::tables::{compactions, hits, places, side_calls, tool_calls};

        self.sessions(all.iter().flat_map(|events| &events.sessions))?;
        self.moves(all.iter().flat_map(|events| &events.moves))?;
        let conflicts = self.replies(all)?;
        self.tags(all.iter().flat_map(|events| &events.tags))?;
        self.events::<compactions::CompactionRow>(
            all.iter().flat_map(|events| &events.compactions),
        )?;
        self.events::<tool_calls::ToolCallRow>(all.iter().flat_map(|events| &events.tool_calls))?;
        self.events::<side_calls::SideCallRow>(all.iter().flat_map(|events| &events.side_calls))?;
        self.events::<hits::HitRow>(all.iter().flat_map(|events| &events.hits))?;
        self.events::<places::PullRequestRow>(all.iter().flat_map(|events| &events.pull_requests))?;
        for events in all {
            events
                .readings
                .iter()
                .try_for_each(|reading| self.writer.add_reading(reading))?;
            events
                .active_days
                .iter()
                .try_for_each(|&day| self.writer.add_active_day(day))?;
            events
                .client_counts
                .iter()
                .try_for_each(|count| self.writer.add_client_count(count))?;
            events
                .machines
                .iter()
                .try_for_each(|machine| self.writer.add_machine(machine))?;
        }
        Ok(conflicts)
    }
}
