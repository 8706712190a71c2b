//! Gathers a stream of items into chunks, so that storing a whole history takes bounded memory.

use anyhow::Result;

use super::handle::Ledger;
use super::store::{Incoming, Stored};
use crate::model::events::{Events, Item};

const FEWEST_EVENTS: usize = 24_000;
pub(super) const MOST_EVENTS: usize = 120_000;
/// A ledger that is being loaded has no indexes to rewrite.
const MOST_WHILE_LOADING: usize = 48_000;

/// How many events the next transaction of a long run should hold. Small ones use less memory and keep hooks waiting
/// less. But each rewrites nearly all of every index, so at a fixed size a run would take quadratic time.
pub fn chunk_size(events_stored: usize) -> usize {
    (events_stored / 5).clamp(FEWEST_EVENTS, MOST_EVENTS)
}

pub type Sink<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

impl Ledger {
    /// Stores all that `produce` gives, with a transaction for each chunk. `prepare` may amend a chunk, and says where it
    /// comes from.
    pub fn store_all(
        &mut self,
        produce: impl FnOnce(Sink) -> Result<()>,
        mut prepare: impl FnMut(&mut Events) -> Incoming,
    ) -> Result<Stored> {
        let mut stored = Stored::default();
        let most = if self.is_loading() {
            MOST_WHILE_LOADING
        } else {
            MOST_EVENTS
        };
        in_chunks(most, produce, |mut events| {
            stored += self.store(prepare(&mut events))?;
            self.tidy_bulk()
        })?;
        Ok(stored)
    }
}

pub(super) fn in_chunks(
    most: usize,
    produce: impl FnOnce(Sink) -> Result<()>,
    mut store: impl FnMut(Events) -> Result<()>,
) -> Result<()> {
    let (mut events, mut stored) = (Events::default(), 0);
    produce(&mut |item| {
        events.add(item);
        if events.count() < chunk_size(stored).min(most) {
            Ok(())
        } else {
            stored += events.count();
            store(std::mem::take(&mut events))
        }
    })?;
    store(events)
}
