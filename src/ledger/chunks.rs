//! Gathers a stream of items into heaps, so that storing a whole history takes bounded memory.

use anyhow::Result;

use crate::model::events::{Events, Item};

const EVENTS_IN_A_CHUNK: usize = 20_000;

pub type Sink<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

pub fn in_chunks(
    produce: impl FnOnce(Sink) -> Result<()>,
    mut store: impl FnMut(Events) -> Result<()>,
) -> Result<()> {
    let mut events = Events::default();
    produce(&mut |item| {
        events.add(item);
        if events.count() < EVENTS_IN_A_CHUNK {
            Ok(())
        } else {
            store(std::mem::take(&mut events))
        }
    })?;
    store(events)
}
