//! Copies what one ledger holds into another that is to replace it, less what the new one's marks keep out.

use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashSet;

use super::handle::Ledger;
use super::ids::SessionId;
use super::store::Incoming;
use super::tables::cursors::CursorRow;
use super::tables::forgotten::MarkRow;
use super::transaction::{Reader, Writer};
use crate::model::events::Events;
use crate::model::gap::GapKind;

impl Reader<'_> {
    pub(super) fn marks(&self) -> Result<Vec<MarkRow>> {
        self.map_rows("", [], Ok)
    }
}

impl Ledger {
    /// They come before any event. Of two with one id, the later stays.
    pub(super) fn put_marks(&self, marks: &[MarkRow]) -> Result<()> {
        self.write(|writer| marks.iter().try_for_each(|mark| writer.put(mark)))
    }

    /// `amend` may add to the events on their way.
    pub(super) fn take_over(
        &mut self,
        old: &Reader,
        mut amend: impl FnMut(&mut Events),
    ) -> Result<()> {
        self.store_all(
            |sink| old.dump_unsorted(sink),
            |events| {
                amend(events);
                Incoming::Events(events)
            },
        )?;
        self.end_loading()?;
        self.write(|writer| copy_notes(old, writer))
    }
}

/// All that is not history: the cursors, the gaps, the state and the changes to settings.
fn copy_notes(old: &Reader, new: &Writer) -> Result<()> {
    let (mut hidden, mut read_anew): (HashSet<PathBuf>, HashSet<PathBuf>) = Default::default();
    let hidden_moves = old
        .moves()?
        .into_iter()
        .filter(|event| event.body.folder.is_none());
    let visitors: HashSet<SessionId> = hidden_moves
        .map(|event| SessionId::of(&event.claim.session))
        .collect();
    let has_marks = new.has_marks()?;
    old.each_row("", [], |row: CursorRow, _| {
        // The files of which something was kept out are read again, by the marks as they now are.
        let was_away = row
            .session
            .is_some_and(|session| visitors.contains(&session));
        let Some(path) = row.path().filter(|_| !was_away) else {
            return Ok(());
        };
        if has_marks && new.hides(&path, row.to_cursor()?.carry.session.as_deref(), false)? {
            hidden.insert(path);
        } else if new.cursor_row(row.id)?.is_some() {
            read_anew.insert(path);
        } else {
            new.put(&CursorRow::new(
                &path,
                &new.storable_cursor(row.to_cursor()?)?,
            )?)?;
        }
        Ok(())
    })?;
    for recorded in old.gaps("", [])? {
        let (path, kind) = (PathBuf::from(&recorded.gap.file), recorded.gap.gap.kind);
        let is_found_anew = read_anew.contains(&path) && GapKind::OF_CONTENT.contains(&kind);
        if !is_found_anew && !hidden.contains(&path) && !new.names_forgotten(&path)? {
            new.put_gap(&recorded)?;
        }
    }
    new.copy_state_from(old)?;
    for change in old.changes()? {
        if !new.is_forgotten_path(&change.file)? {
            new.add_change(&change)?;
        }
    }
    Ok(())
}
