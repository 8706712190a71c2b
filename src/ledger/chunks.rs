//! Gathers a stream of items into chunks, so that storing a whole history takes bounded memory.

use anyhow::Result;

use super::handle::Ledger;
use super::store::{Incoming, Stored};
use crate::model::events::{Events, Item};

const FEWEST_EVENTS: usize = 24_000;
const MOST_EVENTS: usize = 130_000;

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
        in_chunks(produce, |mut events| {
            stored += self.store(prepare(&mut events))?;
            self.tidy_bulk()
        })?;
        Ok(stored)
    }
}

pub(super) fn in_chunks(
    produce: impl FnOnce(Sink) -> Result<()>,
    mut store: impl FnMut(Events) -> Result<()>,
) -> Result<()> {
    let (mut events, mut stored) = (Events::default(), 0);
    produce(&mut |item| {
        events.add(item);
        if events.count() < chunk_size(stored) {
            Ok(())
        } else {
            stored += events.count();
            store(std::mem::take(&mut events))
        }
    })?;
    store(events)
}
