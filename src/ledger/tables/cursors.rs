//! `cursors`: how far each file has been counted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;

use super::sessions::SessionRow;
use crate::ledger::fault::damaged;
use crate::ledger::ids::{FileId, SessionId};
use crate::ledger::transaction::{Reader, Writer};
use crate::os;
use crate::transcript::cursor::{Cursor, ReadProgress, Stamp};
use crate::transcript::lines::Position;
use crate::transcript::{files, title};

enum_cell!(ReadProgress);
columns!(impl Stamp { size: u64, changed: i64 });

columns! {
    pub struct CursorRow {
        id: FileId,
        stamp: Stamp,
        progress: ReadProgress,
        /// The session that the file is of, once a record has said so.
        session: Option<SessionId>,
        /// NULL for a file of something forgotten.
        path: Option<Vec<u8>>,
        position: u64,
        frontier: u64,
        digest: i64,
        /// JSON.
        carry: String,
    }
}
table!(CursorRow, "cursors", has_id: true);

impl CursorRow {
    pub fn new(path: &Path, cursor: &Cursor) -> Result<Self> {
        Ok(Self {
            id: FileId::of(path),
            stamp: cursor.stamp,
            progress: cursor.progress,
            session: cursor.carry.session.as_deref().map(SessionId::of),
            path: Some(os::path_bytes(path).to_vec()),
            position: cursor.position.offset,
            frontier: cursor.position.frontier,
            digest: cursor.digest,
            carry: serde_json::to_string(&cursor.carry)?,
        })
    }

    /// A row that keeps a forgotten file from being read again and again, and names nothing.
    pub fn nameless(path: &Path, cursor: &Cursor) -> Result<Self> {
        let cursor = Cursor {
            carry: cursor.carry.without_names(),
            ..*cursor
        };
        Ok(Self {
            path: None,
            ..Self::new(path, &cursor)?
        })
    }

    pub fn path(&self) -> Option<PathBuf> {
        self.path.as_deref().map(os::path_from_bytes)
    }

    pub fn to_cursor(&self) -> Result<Cursor> {
        Ok(Cursor {
            stamp: self.stamp,
            progress: self.progress,
            position: Position {
                offset: self.position,
                frontier: self.frontier,
            },
            digest: self.digest,
            carry: serde_json::from_str(&self.carry)
                .map_err(|_| damaged("a cursor makes no sense"))?,
        })
    }
}

columns! {
    struct CursorSummary {
        id: FileId,
        stamp: Stamp,
        progress: ReadProgress,
    }
}

impl Reader<'_> {
    pub fn cursor(&self, path: &Path) -> Result<Option<Cursor>> {
        self.cursor_row(FileId::of(path))?
            .map(|row| row.to_cursor())
            .transpose()
    }

    pub(in crate::ledger) fn cursor_row(&self, file: FileId) -> Result<Option<CursorRow>> {
        self.row("WHERE id = ?", [file])
    }

    /// Those of these files that have not been read to their end with this stamp. It takes one query for each folder.
    pub fn unread<'p>(&self, files: &'p [(PathBuf, Stamp)]) -> Result<Vec<&'p PathBuf>> {
        let ids: Vec<FileId> = files.iter().map(|(path, _)| FileId::of(path)).collect();
        let mut read = HashMap::default();
        for range in ids.iter().map(|id| id.folder()).collect::<BTreeSet<_>>() {
            for row in self.summaries(range)? {
                if matches!(row.progress, ReadProgress::Done | ReadProgress::Waiting) {
                    read.insert(row.id, row.stamp);
                }
            }
        }
        let files = files.iter().zip(ids);
        let unread = files.filter(|((_, stamp), id)| read.get(id) != Some(stamp));
        Ok(unread.map(|((path, _), _)| path).collect())
    }

    /// Every file that has a cursor, with its stamp if it was read to its end and no line waits.
    pub fn known_files(&self) -> Result<HashMap<FileId, Option<Stamp>>> {
        let rows = self.summaries([i64::MIN, i64::MAX].map(FileId))?;
        let done = |row: &CursorSummary| (row.progress == ReadProgress::Done).then_some(row.stamp);
        Ok(rows.iter().map(|row| (row.id, done(row))).collect())
    }

    fn summaries(&self, range: [FileId; 2]) -> Result<Vec<CursorSummary>> {
        let sql = "SELECT id, size, changed, progress FROM cursors WHERE id BETWEEN ? AND ?";
        self.results(sql, range)
    }

    /// None for a file of something forgotten.
    pub fn file(&self, file: FileId) -> Result<Option<(PathBuf, Cursor)>> {
        let Some(row) = self.cursor_row(file)? else {
            return Ok(None);
        };
        Ok(row.path().zip(Some(row.to_cursor()?)))
    }

    /// The transcripts of each session, as the last backfill found them: those that end in it or are named for it, its
    /// subagents', and the one that has its title.
    pub fn files_by_session(&self) -> Result<HashMap<SessionId, Vec<PathBuf>>> {
        let mut guests: HashMap<u32, Vec<SessionId>> = HashMap::default();
        self.each_row(
            "WHERE title_file NOT NULL AND title_in_own_file IS NULL",
            [],
            |row: SessionRow, _| {
                guests
                    .entry(row.title_file.unwrap_or(0))
                    .or_default()
                    .push(row.id);
                Ok(())
            },
        )?;
        let mut files: HashMap<SessionId, Vec<PathBuf>> = HashMap::default();
        self.each_row("", [], |row: CursorRow, _| {
            let Some(path) = row.path() else {
                return Ok(());
            };
            let mut sessions = BTreeSet::from_iter(row.session);
            if !files::is_agent_file(&path) {
                sessions.insert(SessionId::of(&files::session_of(&path)));
                sessions.extend(guests.get(&title::file_hash(&path)).into_iter().flatten());
            }
            for session in sessions {
                files.entry(session).or_default().push(path.clone());
            }
            Ok(())
        })?;
        Ok(files)
    }
}

impl Writer<'_> {
    pub fn drop_cursor(&self, file: FileId) -> Result<()> {
        self.delete::<CursorRow>("WHERE id = ?", [file])
    }

    /// Has the next backfill read a file from its start, wherever it lies.
    pub(in crate::ledger) fn read_again(&self, path: &Path) -> Result<()> {
        self.put(&CursorRow::new(path, &Cursor::again())?)
    }
}
