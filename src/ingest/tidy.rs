//! After a backfill: brings the cursors and the gaps in line with the files that are there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::ledger::{FileId, Ledger, Reader};
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::os::is_gone;
use crate::transcript::cursor::{Cursor, ReadProgress};

pub struct Tidy<'a> {
    pub roots: &'a [PathBuf],
    pub rescan: bool,
}

#[derive(Default)]
struct Updates {
    dropped_cursors: Vec<FileId>,
    ended_gaps: Vec<(PathBuf, Vec<GapKind>)>,
    new_gaps: Vec<FileGap>,
}

impl Tidy<'_> {
    /// `unmet` are the files with a cursor that the walk did not meet, and `conditions` all that it found.
    pub fn run(
        &self,
        ledger: &Ledger,
        unmet: &[(PathBuf, Cursor)],
        conditions: &BTreeSet<FileGap>,
    ) -> Result<()> {
        let mut updates = Updates::default();
        self.vanished_files(unmet, &mut updates);
        ledger.read(|reader| {
            self.conditions(reader, conditions, &mut updates)?;
            let files = reader
                .files_with_gaps_of_content()?
                .into_iter()
                .filter(|file| self.is_removed(file));
            updates
                .ended_gaps
                .extend(files.map(|file| (file, GapKind::OF_CONTENT.into())));
            Ok(())
        })?;
        if updates.dropped_cursors.is_empty()
            && updates.ended_gaps.is_empty()
            && updates.new_gaps.is_empty()
        {
            return Ok(());
        }
        ledger.write(|writer| {
            updates
                .dropped_cursors
                .iter()
                .try_for_each(|&file| writer.drop_cursor(file))?;
            updates
                .ended_gaps
                .iter()
                .try_for_each(|(file, kinds)| writer.remove_gaps(file, kinds))?;
            updates
                .new_gaps
                .iter()
                .try_for_each(|gap| writer.add_gap(gap))
        })
    }

    fn is_under_roots(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// Elsewhere, a file whose folder is gone too may lie on a disk that is only unmounted.
    fn is_removed(&self, path: &Path) -> bool {
        is_gone(path)
            && (self.rescan || self.is_under_roots(path) || path.parent().is_some_and(Path::exists))
    }

    /// A file that went before its end was read leaves a gap.
    fn vanished_files(&self, unmet: &[(PathBuf, Cursor)], updates: &mut Updates) {
        for (path, cursor) in unmet.iter().filter(|(path, _)| self.is_removed(path)) {
            updates.dropped_cursors.push(FileId::of(path));
            if matches!(
                cursor.progress,
                ReadProgress::Behind | ReadProgress::Waiting
            ) {
                let unread = cursor.stamp.size.saturating_sub(cursor.position.offset);
                let gap = Gap::new(
                    GapKind::Vanished,
                    cursor.carry.lines + 1,
                    format!("{unread} bytes were not counted"),
                );
                updates.new_gaps.push(FileGap::new(path, gap));
            }
        }
    }

    /// Makes `now` the only conditions under the roots. An unreadable file that is gone becomes a vanished one.
    fn conditions(
        &self,
        reader: &Reader,
        now: &BTreeSet<FileGap>,
        updates: &mut Updates,
    ) -> Result<()> {
        let before = reader.conditions()?;
        for FileGap { file, gap } in before.difference(now) {
            let path = Path::new(file);
            if !self.is_under_roots(path) && !self.is_removed(path) {
                continue;
            }
            updates.ended_gaps.push((path.into(), vec![gap.kind]));
            if gap.kind == GapKind::Unreadable && is_gone(path) {
                let gap = Gap::new(GapKind::Vanished, 0, "it could not be read before it went");
                updates.new_gaps.push(FileGap::new(path, gap));
            }
        }
        updates.new_gaps.extend(now.difference(&before).cloned());
        Ok(())
    }
}
