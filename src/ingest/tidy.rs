//! After a backfill: brings the cursors and the gaps in line with the files that are there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::backfill::BackfillPlan;
use crate::ledger::{FileId, Ledger};
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::os::is_gone;
use crate::transcript::cursor::{Cursor, ReadProgress};

/// `unmet` are the files with a cursor that the walk did not meet. `conditions` are all that it found wrong with files,
/// and take the place of those that the ledger has under the roots.
pub fn run(
    ledger: &Ledger,
    plan: &BackfillPlan,
    unmet: &[(PathBuf, Cursor)],
    conditions: &BTreeSet<FileGap>,
) -> Result<()> {
    let is_under_roots = |path: &Path| plan.roots.iter().any(|root| path.starts_with(root));
    // Elsewhere, a file whose folder is gone too may lie on a disk that is only unmounted.
    let is_removed = |path: &Path| {
        is_gone(path)
            && (plan.rescan || is_under_roots(path) || path.parent().is_some_and(Path::exists))
    };
    let removed = Vec::from_iter(unmet.iter().filter(|(path, _)| is_removed(path)));
    let (before, mut with_gaps) =
        ledger.read(|reader| Ok((reader.conditions()?, reader.files_with_gaps_of_content()?)))?;
    with_gaps.retain(|path| is_removed(path));
    let ended = Vec::from_iter(before.difference(conditions).filter(|old| {
        let path = Path::new(&old.file);
        is_under_roots(path) || is_removed(path)
    }));
    if removed.is_empty()
        && with_gaps.is_empty()
        && ended.is_empty()
        && conditions.is_subset(&before)
    {
        return Ok(());
    }
    if !removed.is_empty() {
        plan.home.expire_page(0);
    }
    ledger.write(|writer| {
        for path in &with_gaps {
            writer.remove_gaps(path, &GapKind::OF_CONTENT)?;
        }
        for FileGap { file, gap } in ended {
            let path = Path::new(file);
            writer.remove_gaps(path, &[gap.kind])?;
            if gap.kind == GapKind::Unreadable && is_gone(path) {
                let gap = Gap::new(GapKind::Vanished, 0, "it could not be read before it went");
                writer.add_gap(&FileGap::new(path, gap))?;
            }
        }
        for (path, cursor) in removed {
            writer.drop_cursor(FileId::of(path))?;
            if let ReadProgress::Behind | ReadProgress::Waiting = cursor.progress {
                let unread = cursor.stamp.size.saturating_sub(cursor.position.offset);
                let detail = format!("{unread} bytes were not counted");
                let gap = Gap::new(GapKind::Vanished, cursor.carry.lines + 1, detail);
                writer.add_gap(&FileGap::new(path, gap))?;
            }
        }
        conditions
            .difference(&before)
            .try_for_each(|gap| writer.add_gap(gap))
    })
}
