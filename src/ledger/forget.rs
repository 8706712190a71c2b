//! Removes sessions for good. Deleting rows would leave their bytes in free pages and their names in
//! the dictionary, so all else is copied to a new ledger, and every older copy is deleted.

use std::fs;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use foldhash::HashSet;

use super::handle::Ledger;
use super::ids::{MarkId, SessionId, session_in};
use super::lock::{self, Timeout};
use super::rebuild::Staging;
use super::repair::gather;
use super::tables::event::{EventRow, for_each_event_table};
use super::tables::forgotten::MarkRow;
use super::tables::replies::ReplyRow;
use super::transaction::Reader;
use super::{connect, files};
use crate::config::home::Home;
use crate::model::totals::Name;
use crate::transcript::files::log_folder;

/// What the user named.
#[derive(Clone, Debug)]
pub enum Named {
    Project(Name),
    Session(Name),
}

impl Named {
    fn mark(&self) -> MarkId {
        match self {
            Self::Project(path) => MarkId::of_project(path),
            Self::Session(id) => MarkId::of_session(id),
        }
    }
}

/// Forgets these sessions, and keeps out whatever else turns up of what was named.
pub fn forget(home: &Home, named: &Named, sessions: &[Name]) -> Result<()> {
    rewrite(home, |reader| {
        let mut ids = vec![named.mark()];
        let mut projects = Vec::new();
        for session in sessions {
            ids.push(MarkId::of_session(session));
            projects.extend(
                reader
                    .session(SessionId::of(session))?
                    .and_then(|session| session.project)
                    .map(|project| project.path),
            );
        }
        if let Named::Project(path) = named {
            for path in projects.iter().chain([path]) {
                ids.extend([
                    MarkId::of_project(path),
                    MarkId::of_log_folder(&log_folder(path)),
                ]);
            }
        }
        let sessions: HashSet<SessionId> = sessions
            .iter()
            .map(|session| SessionId::of(session))
            .collect();
        for_each_event_table!(mark_events(reader, &sessions, &mut ids));
        // An older mark comes last, and so stays under what it was made for.
        let marks = ids.into_iter().map(|id| MarkRow {
            id,
            under: named.mark(),
        });
        Ok(marks.chain(reader.marks()?).collect())
    })
}

/// Lets what was forgotten under this name, or with none all of it, be counted again. Tells whether there was any.
pub fn lift(home: &Home, named: Option<&Named>) -> Result<bool> {
    let is_lifted = |mark: &MarkRow| named.is_none_or(|named| mark.under == named.mark());
    if !Ledger::open(home, Timeout::Command)?
        .read(|reader| reader.marks())?
        .iter()
        .any(is_lifted)
    {
        return Ok(false);
    }
    rewrite(home, |reader| {
        Ok(reader
            .marks()?
            .into_iter()
            .filter(|mark| !is_lifted(mark))
            .collect())
    })?;
    Ok(true)
}

/// The copies that `forget` deletes and does not make anew.
pub fn old_copies(home: &Home) -> Vec<PathBuf> {
    let before_migration = Some(home.file(files::BEFORE_MIGRATION)).filter(|path| path.exists());
    before_migration
        .into_iter()
        .chain(files::set_aside_folders(home))
        .collect()
}

impl Reader<'_> {
    /// The session, the time and the XP of each of these sessions' replies. This passes over all replies.
    pub fn replies_in(&self, sessions: &[SessionId]) -> Result<Vec<(SessionId, i64, i64)>> {
        let clause = format!(
            "WHERE {} AND NOT dropped",
            session_in(sessions.iter().copied())
        );
        let mut replies = Vec::new();
        self.each_row(&clause, [], |row: ReplyRow, _| {
            let (session, reply) = (row.head().session, row.into_event(self)?);
            replies.push((session, reply.time.at, reply.body.usage.tokens.xp()));
            Ok(())
        })?;
        Ok(replies)
    }
}

fn mark_events<R: EventRow>(
    reader: &Reader,
    sessions: &HashSet<SessionId>,
    ids: &mut Vec<MarkId>,
) -> Result<()> {
    reader.each_row("", [], |row: R, _| {
        if sessions.contains(&row.head().session) {
            ids.push(MarkId::of_event(&row.into_event(reader)?));
        }
        Ok(())
    })
}

/// Builds a ledger of all that these marks let in. The old one goes last, so that a run which is cut
/// short can be repeated.
fn rewrite(home: &Home, marks: impl FnOnce(&Reader) -> Result<Vec<MarkRow>>) -> Result<()> {
    // The other copies are about to be deleted, and one of them may be the only one of something else.
    gather(home)?;
    let staging = Staging::new(home)?;
    let _exclusive = lock::exclude(home, Timeout::Command)?;
    let old = Ledger::open_unlocked(home, Timeout::Command)?;
    let mut new = staging.empty_ledger("new")?;
    old.read(|reader| {
        reader.check()?;
        new.put_marks(&marks(reader)?)?;
        new.take_over(reader, |_| {})
    })?;
    let finished = new.finish_checked()?;
    old.close_whole()?;

    let mut backup = connect::empty_file(home, files::COPY)?;
    io::copy(&mut fs::File::open(&finished.path)?, &mut backup)?;
    backup.sync_all()?;
    drop(backup);
    connect::rename(home, files::COPY, files::BACKUPS[0])?;
    for path in old_copies(home)
        .into_iter()
        .chain([home.file(files::BACKUPS[1])])
        .filter(|path| path.exists())
    {
        let removed = if path.is_dir() {
            fs::remove_dir_all(&path)
        } else {
            fs::remove_file(&path)
        };
        removed.with_context(|| format!("cannot delete {}", path.display()))?;
    }
    finished.put_in_place(home)
}
