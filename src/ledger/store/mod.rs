//! Merges events into the ledger.

mod events;
mod files;
mod forgotten;
mod loading;
mod replies;
mod sessions;

use std::path::PathBuf;

use anyhow::Result;

use super::tables::told::Own;
use super::transaction::Writer;
use crate::model::events::Events;
use crate::model::totals::Tokens;
use crate::transcript::scan::Batch;
pub(super) use events::Source;
use events::Store;
pub(super) use loading::Loading;
use replies::Conflict;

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
    pub(super) fn store_batches(
        &self,
        batches: &[Batch],
        loading: Option<&mut Loading>,
    ) -> Result<Stored> {
        let mut store = Store::new(self, Source::Log, loading)?;
        let parts = batches
            .iter()
            .map(|batch| (Some(&batch.path), &batch.found.events));
        let conflicts = store.all(&Vec::from_iter(parts))?;
        for batch in batches {
            store.advance(batch)?;
        }
        store.finish(conflicts)
    }

    /// Stores events that come from another ledger, or from the client's own memory.
    pub fn store_events(&self, events: &Events) -> Result<Stored> {
        self.store_from(Source::Ledger, events, None)
    }

    pub(super) fn store_from(
        &self,
        source: Source,
        events: &Events,
        loading: Option<&mut Loading>,
    ) -> Result<Stored> {
        let mut store = Store::new(self, source, loading)?;
        let conflicts = store.all(&[(None, events)])?;
        store.finish(conflicts)
    }

    /// For when the indexes have been built.
    pub(super) fn store_waiting(&self, loading: Loading) -> Result<Stored> {
        let mut store = Store::new(self, Source::Ledger, None)?;
        let parts = loading
            .waiting
            .iter()
            .map(|(file, events)| (file.as_ref(), events));
        let conflicts = store.all(&Vec::from_iter(parts))?;
        store.finish(conflicts)
    }
}

/// Events, with the transcript that they are from if they are.
type Part<'e> = (Option<&'e PathBuf>, &'e Events);

impl Store<'_> {
    fn finish(self, conflicts: Vec<Conflict>) -> Result<Stored> {
        conflicts
            .into_iter()
            .try_for_each(|conflict| self.add_conflict_gap(conflict))?;
        let gain = self.running.lifetime_gain();
        self.running.apply(self.writer)?;
        for (session, xp) in self.inherited {
            self.writer
                .tell(session, |own: &mut Own| own.inherited_xp += xp)?;
        }
        Ok(Stored {
            new_replies: gain.replies,
            tokens: gain.tokens,
        })
    }

    /// Sessions come first, since ties depend on which are forks. Returns the conflicts that are new.
    fn all<'e>(&mut self, parts: &[Part<'e>]) -> Result<Vec<Conflict<'e>>> {
        use super::tables::{compactions, hits, places, side_calls, tool_calls};

        let all: Vec<&Events> = parts.iter().map(|(_, events)| *events).collect();
        self.sessions(all.iter().flat_map(|events| &events.sessions))?;
        self.moves(all.iter().flat_map(|events| &events.moves))?;
        let conflicts = self.replies(parts)?;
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
