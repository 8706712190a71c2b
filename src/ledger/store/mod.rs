//! Merges events into the ledger.

mod events;
mod files;
mod forgotten;
mod loading;
mod replies;
mod sessions;

use std::path::PathBuf;

use anyhow::Result;

use super::tables::state::INHERITED_XP;
use super::transaction::Writer;
use crate::model::events::Events;
use crate::model::totals::Tokens;
use crate::transcript::scan::Batch;
use events::{Store, StoreMode};
pub(super) use loading::Loading;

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

/// What is to be stored, and where it comes from.
#[derive(Clone, Copy)]
pub enum Incoming<'a> {
    /// What transcripts gained, with their gaps and cursors.
    Logs(&'a [Batch]),
    /// From another ledger, or from the client's own memory.
    Events(&'a Events),
    /// From the shared folder, so it need not be sent there.
    Received(&'a Events),
    /// Rows that may not be intact. Only those count that the ledger has no copy of.
    Doubtful(&'a Events),
}

impl Writer<'_> {
    pub(super) fn store(
        &self,
        incoming: Incoming,
        loading: Option<&mut Loading>,
    ) -> Result<Stored> {
        let (mode, batches, events) = match incoming {
            Incoming::Logs(batches) => (StoreMode::Log, batches, None),
            Incoming::Events(events) => (StoreMode::Ledger, &[][..], Some(events)),
            Incoming::Received(events) => {
                self.share_nothing();
                (StoreMode::Ledger, &[][..], Some(events))
            }
            Incoming::Doubtful(events) => (StoreMode::Doubtful, &[][..], Some(events)),
        };
        let of_files = batches
            .iter()
            .map(|batch| (Some(&batch.path), &batch.found.events));
        let parts: Vec<FileEvents> = of_files
            .chain(events.map(|events| (None, events)))
            .collect();
        Store::new(self, mode, loading)?.store(&parts, batches)
    }

    /// For when the indexes have been built.
    pub(super) fn store_waiting(&self, loading: Loading) -> Result<Stored> {
        let store = Store::new(self, StoreMode::Ledger, None)?;
        let parts = loading
            .waiting
            .iter()
            .map(|(file, events)| (file.as_ref(), events));
        store.store(&Vec::from_iter(parts), &[])
    }
}

/// Events, with the transcript that they are from if they are.
type FileEvents<'e> = (Option<&'e PathBuf>, &'e Events);

impl Store<'_> {
    /// The one door into the ledger, at which what was forgotten is kept out.
    fn store(mut self, parts: &[FileEvents], batches: &[Batch]) -> Result<Stored> {
        let kept;
        let mut parts = parts.to_vec();
        if self.has_marks {
            kept = self.without_forgotten(&Vec::from_iter(parts.iter().map(|part| part.1)))?;
            for (part, events) in parts.iter_mut().zip(&kept) {
                part.1 = events;
            }
        }
        self.all(&parts)?;
        for batch in batches {
            self.advance(batch)?;
        }
        self.finish()
    }

    fn finish(self) -> Result<Stored> {
        let gain = self.running.lifetime_gain();
        self.running.apply(self.writer)?;
        for (session, xp) in self.inherited {
            self.writer
                .update_state(INHERITED_XP, session, |sum| *sum += xp)?;
        }
        Ok(Stored {
            new_replies: gain.replies,
            tokens: gain.tokens,
        })
    }

    /// Sessions come first, since ties depend on which are forks.
    fn all(&mut self, parts: &[FileEvents]) -> Result<()> {
        use super::tables::{compactions, hits, places, side_calls, tool_calls};

        let all: Vec<&Events> = parts.iter().map(|(_, events)| *events).collect();
        self.sessions(all.iter().flat_map(|events| &events.sessions))?;
        self.events::<places::MoveRow>(all.iter().flat_map(|events| &events.moves))?;
        self.replies(parts)?;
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
        Ok(())
    }
}
