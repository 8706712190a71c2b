//! Stores what a batch says of its file: the cursor and the gaps.

use std::path::Path;

use anyhow::Result;

use super::events::Store;
use crate::ledger::ids::FileId;
use crate::ledger::tables::cursors::CursorRow;
use crate::model::gap::{Gap, GapKind};
use crate::transcript::cursor::Cursor;
use crate::transcript::scan::Batch;

impl Store<'_> {
    /// Moves the file's cursor to the batch's end, and adds its gaps.
    ///
    /// A reader commits its batches in order, so its cursor is true whatever others did meanwhile. It only stands back
    /// for one that is further on.
    pub fn advance(&mut self, batch: &Batch) -> Result<()> {
        let row = self.writer.cursor_row(FileId::of(&batch.path))?;
        let stored = row.as_ref().map(CursorRow::to_cursor).transpose()?;
        let storable = |cursor: &Cursor| match self.has_marks {
            true => self.writer.storable_cursor(cursor.clone()),
            false => Ok(cursor.clone()),
        };
        let follows_on = stored == batch.began.as_ref().map(storable).transpose()?;
        let moves = follows_on
            || stored.is_none_or(|stored| stored.position.offset < batch.cursor.position.offset);
        let was_nameless = row.is_some_and(|row| row.path.is_none());
        let session = batch.cursor.carry.session.as_deref();
        if self.has_marks && self.writer.hides(&batch.path, session, was_nameless)? {
            return if moves {
                self.writer
                    .put(&CursorRow::nameless(&batch.path, &batch.cursor)?)
            } else {
                Ok(())
            };
        }
        if moves {
            self.writer
                .put(&CursorRow::new(&batch.path, &storable(&batch.cursor)?)?)?;
        }
        self.writer.add_gaps_of(batch, follows_on)
    }

    /// For the line on which a key was first met with a second input side.
    pub fn add_conflict_gap(&self, file: &Path, line: i64, key: &str) -> Result<()> {
        if self.writer.names_forgotten(file)? {
            return Ok(());
        }
        let gap = Gap::new(
            GapKind::IdConflict,
            line,
            format!("{key} has different input counts"),
        );
        self.writer.add_lines(&file.to_string_lossy(), vec![&gap])
    }
}
