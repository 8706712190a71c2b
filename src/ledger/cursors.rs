//! The cursors' table.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, Row, params};

use super::rows::{numbers, variant};
use super::{Ledger, gaps, names::Interner};
use crate::model::gap::{Gap, GapKind};
use crate::os;
use crate::transcript::activity::{Activity, Phase};
use crate::transcript::cursor::{Cursor, Progress, Stamp};
use crate::transcript::extract::Context;
use crate::transcript::lines::Position;
use crate::transcript::scan::Batch;

const UNDER: &str = "FROM cursors WHERE path > ? AND path < ?";

impl Ledger {
    pub fn cursor(&self, path: &Path) -> Result<Option<Cursor>> {
        get(&self.db, path)
    }

    /// Whether the file was read to its end, with no line waiting, when it had this stamp. Quicker than its cursor.
    pub fn is_done(&self, path: &Path, stamp: Stamp) -> Result<bool> {
        let mut select = self.db.prepare_cached(
            "SELECT 1 FROM cursors WHERE (path, size, changed, progress) = (?,?,?,?)",
        )?;
        Ok(select.exists(params![
            os::path_bytes(path),
            stamp.size as i64,
            stamp.changed,
            Progress::Done as i64
        ])?)
    }

    /// The stamps of the files under a folder that were read to their end.
    pub fn finished_under(&self, folder: &Path) -> Result<HashMap<Vec<u8>, Stamp>> {
        let behind = Progress::Behind as i64;
        let mut select = self.db.prepare(&format!(
            "SELECT path, size, changed {UNDER} AND progress != {behind}"
        ))?;
        Ok(select
            .query_map(bounds(folder), |row| Ok((row.get(0)?, stamp(row)?)))?
            .collect::<Result<_, _>>()?)
    }

    pub fn cursors_under(&self, folder: &Path) -> Result<i64> {
        Ok(self
            .db
            .query_row(&format!("SELECT count(*) {UNDER}"), bounds(folder), |row| {
                row.get(0)
            })?)
    }

    /// Drops the cursors under a folder whose files are gone. One that had not reached its file's end leaves a gap.
    pub fn forget_vanished(&self, folder: &Path, is_gone: impl Fn(&Path) -> bool) -> Result<()> {
        let mut gone: Vec<PathBuf> = Vec::new();
        for path in self
            .db
            .prepare(&format!("SELECT path {UNDER}"))?
            .query_map(bounds(folder), |row| row.get::<_, Vec<u8>>(0))?
        {
            gone.extend(Some(os::path_from_bytes(&path?)).filter(|path| is_gone(path)));
        }
        if gone.is_empty() {
            return Ok(());
        }
        self.write(|| {
            for path in &gone {
                if let Some(cursor) = self
                    .cursor(path)?
                    .filter(|cursor| cursor.progress != Progress::Done)
                {
                    let unread = cursor.stamp.size.saturating_sub(cursor.position.offset);
                    let gap = Gap::new(
                        GapKind::Vanished,
                        cursor.context.lines + 1,
                        format!("{unread} bytes were not counted"),
                    );
                    gaps::add(
                        &self.db,
                        &mut Interner::names(&self.db),
                        &path.to_string_lossy(),
                        &gap,
                        1,
                    )?;
                }
                self.db
                    .prepare_cached("DELETE FROM cursors WHERE path = ?")?
                    .execute([os::path_bytes(path)])?;
            }
            Ok(())
        })
    }
}

/// All paths under a folder sort between these two, since `0` follows `/`.
fn bounds(folder: &Path) -> [Vec<u8>; 2] {
    let folder = os::path_bytes(folder);
    [b"/", b"0"].map(|end| [folder.strip_suffix(b"/").unwrap_or(folder), end].concat())
}

fn stamp(row: &Row) -> rusqlite::Result<Stamp> {
    numbers(row, 1).map(|[size, changed]| Stamp {
        size: size as u64,
        changed,
    })
}

fn get(db: &Connection, path: &Path) -> Result<Option<Cursor>> {
    let mut select = db.prepare_cached("SELECT * FROM cursors WHERE path = ?")?;
    let mut rows = select.query([os::path_bytes(path)])?;
    let Some(row) = rows.next()? else {
        return Ok(None);
    };
    let [offset, frontier] = numbers(row, 4)?.map(|value| value as u64);
    let phase = variant(row, 10, Phase::from_repr)?;
    let activity = Activity {
        phase,
        since: row.get(11)?,
        last_words: row.get(12)?,
        context: row.get(13)?,
    };
    Ok(Some(Cursor {
        stamp: stamp(row)?,
        progress: variant(row, 3, Progress::from_repr)?,
        position: Position { offset, frontier },
        digest: row.get(6)?,
        context: Context {
            lines: row.get(7)?,
            last_time: row.get(8)?,
            placed_session: row.get(9)?,
            activity,
        },
    }))
}

/// Moves the file's cursor to the batch's end, and tells whether the batch began where the cursor stood.
///
/// A reader commits its batches in order, so its cursor is true whatever others did meanwhile. It only stands back
/// for one that is further on.
pub(super) fn advance(db: &Connection, batch: &Batch) -> Result<bool> {
    let stored = get(db, &batch.path)?;
    let follows_on = stored == batch.began;
    let Cursor {
        stamp,
        progress,
        position,
        digest,
        context,
    } = &batch.cursor;
    if follows_on || stored.is_none_or(|stored| stored.position.offset < position.offset) {
        let Activity {
            phase,
            since,
            last_words,
            context: size,
        } = context.activity;
        db.prepare_cached("INSERT OR REPLACE INTO cursors VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)")?
            .execute(params![
                os::path_bytes(&batch.path),
                stamp.size as i64,
                stamp.changed,
                *progress as i64,
                position.offset as i64,
                position.frontier as i64,
                digest,
                context.lines,
                context.last_time,
                context.placed_session,
                phase as i64,
                since,
                last_words,
                size,
            ])?;
    }
    Ok(follows_on)
}
