//! `changes`: the settings that were changed on our advice, and what stood there before. They are about this machine's
//! files, so they are never exported or synced.

use anyhow::Result;

use crate::ledger::transaction::{Reader, Writer};

columns! {
    #[derive(Clone)]
    pub struct ChangeRow {
        /// The id of the piece of advice.
        advice: String,
        /// For a change that was made by hand, when we first saw it.
        applied_at: i64,
        by_hand: bool,
        /// The settings file.
        file: String,
        /// JSON: each key, with its value before and after.
        edits: String,
        /// JSON: what the verdict needs to know of the time before the change.
        baseline: String,
    }
}
table!(ChangeRow, "changes", has_id: false);

impl Reader<'_> {
    /// The oldest first.
    pub fn changes(&self) -> Result<Vec<ChangeRow>> {
        self.map_rows("ORDER BY applied_at, rowid", [], Ok)
    }
}

impl Writer<'_> {
    /// Adding the same change again changes nothing.
    pub fn add_change(&self, change: &ChangeRow) -> Result<()> {
        self.remove_change(change)?;
        self.put(change)
    }

    pub fn remove_change(&self, change: &ChangeRow) -> Result<()> {
        self.delete::<ChangeRow>(
            "WHERE advice = ? AND applied_at = ? AND file = ? AND by_hand = ?",
            (
                &change.advice,
                change.applied_at,
                &change.file,
                change.by_hand,
            ),
        )
    }
}
