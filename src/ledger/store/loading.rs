//! The state of a ledger that is being filled from empty. Keys are random, so keeping their index in step would take
//! most of the time. Instead the large tables get their rows in the order of arrival, and their indexes at the end. An
//! event whose slot was met before waits until then, and is merged as usual.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use crate::model::events::Events;

#[derive(Default)]
pub struct Loading {
    /// The slots that each table has rows in.
    pub(super) slots: HashMap<&'static str, HashSet<i32>>,
    /// With the transcript that they are from, if they are replies of one.
    pub(super) waiting: Vec<(Option<PathBuf>, Events)>,
    pub(super) count: usize,
}

impl Loading {
    pub const TABLES: [&str; 3] = ["replies", "tags", "tool_calls"];

    /// Whether so many wait that it is time for the indexes, however much is still to come.
    pub fn is_full(&self) -> bool {
        self.count > 100_000
    }

    /// The list to which the caller adds one waiting event of this file.
    pub(super) fn room(&mut self, file: Option<&PathBuf>) -> &mut Events {
        self.count += 1;
        if self
            .waiting
            .last()
            .is_none_or(|(last, _)| last.as_ref() != file)
        {
            self.waiting.push((file.cloned(), Events::default()));
        }
        let last = self.waiting.len() - 1;
        &mut self.waiting[last].1
    }
}
