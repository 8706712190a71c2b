//! Stores what a batch says of its file: the cursor and the gaps.

use std::path::Path;

use anyhow::Result;

use super::events::Store;
use super::replies::Conflict;
use crate::ledger::ids::{FileId, MarkId};
use crate::ledger::tables::cursors::CursorRow;
use crate::ledger::transaction::Reader;
use crate::model::gap::{Gap, GapKind};
use crate::transcript::files;
use crate::transcript::scan::Batch;

impl Store<'_> {
    /// Moves the file's cursor to the batch's end, and adds its gaps.
    ///
    /// A reader commits its batches in order, so its cursor is true whatever others did meanwhile. It only stands back
    /// for one that is further on.
    pub fn advance(&mut self, batch: &Batch) -> Result<()> {
        let row = self.writer.cursor_row(FileId::of(&batch.path))?;
        let stored = row.as_ref().map(CursorRow::to_cursor).transpose()?;
        let follows_on = stored == batch.began;
        let moves = follows_on
            || stored.is_none_or(|stored| stored.position.offset < batch.cursor.position.offset);
        if row.is_some_and(|row| row.path.is_none()) || self.is_of_forgotten(batch)? {
            return if moves {
                self.writer
                    .put(&CursorRow::nameless(&batch.path, &batch.cursor)?)
            } else {
                Ok(())
            };
        }
        if moves {
            self.writer
                .put(&CursorRow::new(&batch.path, &batch.cursor)?)?;
        }
        self.writer.add_gaps_of(batch, follows_on)
    }

    pub fn add_conflict_gap(
        &self,
        file: &Path,
        Conflict { line, key, .. }: Conflict,
    ) -> Result<()> {
        let gap = Gap::new(
            GapKind::IdConflict,
            line,
            format!("{key} has different input counts"),
        );
        self.writer.add_lines(&file.to_string_lossy(), vec![&gap])
    }

    fn is_of_forgotten(&self, batch: &Batch) -> Result<bool> {
        if !self.has_marks {
            return Ok(false);
        }
        match &batch.cursor.carry.session {
            Some(session) if self.writer.is_forgotten(session)? => Ok(true),
            _ => self.writer.names_forgotten(&batch.path),
        }
    }
}

impl Reader<'_> {
    /// Whether a transcript's path spells a forgotten session or project.
    pub fn names_forgotten(&self, path: &Path) -> Result<bool> {
        for part in path {
            if self
                .mark(MarkId::of_log_folder(&part.to_string_lossy()))?
                .is_some()
            {
                return Ok(true);
            }
        }
        self.is_forgotten(&files::session_of(path))
    }
}
