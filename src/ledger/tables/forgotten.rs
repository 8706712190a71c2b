//! `forgotten`: the marks that keep out what the user asked to forget. A mark is only a hash.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use crate::ledger::ids::{self, MarkId, SessionId};
use crate::ledger::transaction::Reader;
use crate::model::event::{Body, Event};
use crate::model::session::folder_and_ancestors;
use crate::model::totals::Name;
use crate::transcript::cursor::Cursor;
use crate::transcript::files;

/// Stands in a cursor for a working directory that is forgotten.
const FORGOTTEN_FOLDER: &str = "(forgotten)";

columns! {
    pub struct MarkRow {
        id: MarkId,
        /// The mark of what the user named. Lifting that one lifts this.
        under: MarkId,
    }
}
table!(MarkRow, "forgotten", has_id: true);

impl MarkId {
    pub fn of_session(session: &str) -> Self {
        Self::of("session", session)
    }

    /// Keeps out every session in or under the folder.
    pub fn of_project(path: &str) -> Self {
        Self::of("project", path)
    }

    /// Keeps out every session in a repository with this remote, or with one of this owner.
    pub fn of_remote(remote: &str) -> Self {
        Self::of("remote", remote)
    }

    /// Keeps out what the machine with this id counted.
    pub fn of_machine(id: &str) -> Self {
        Self::of("machine", id)
    }

    /// Keeps out nothing. A machine's marks stand under it, since the user knows the machine by name.
    pub fn of_machine_name(name: &str) -> Self {
        Self::of("machine name", name)
    }

    /// Keeps the name of a folder of transcripts, which spells its project's path, out of the cursors and the gaps.
    pub fn of_log_folder(name: &str) -> Self {
        Self::of("log folder", name)
    }

    /// Keeps out the copies of an event that other sessions hold.
    pub fn of_event<B: Body>(event: &Event<B>) -> Self {
        let [input, write, read] = event.body.side();
        Self::of(
            "event",
            &format!("{} {input} {write} {read} {}", event.part, event.key),
        )
    }

    fn of(kind: &str, name: &str) -> Self {
        Self(ids::hash(format!("forgotten {kind} {name}").as_bytes()))
    }
}

impl Reader<'_> {
    pub fn has_marks(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM forgotten", [])
    }

    pub(in crate::ledger) fn mark(&self, id: MarkId) -> Result<Option<MarkRow>> {
        self.row("WHERE id = ?", [id])
    }

    /// The mark of what the user named, if a folder, its repository or its remote is forgotten.
    pub(in crate::ledger) fn mark_of_place(
        &self,
        folder: &str,
        repository: &Option<Name>,
        remote: &Option<Name>,
    ) -> Result<Option<MarkId>> {
        let folders = repository.as_deref().into_iter().chain([folder]);
        let of_folders = folders
            .flat_map(folder_and_ancestors)
            .map(MarkId::of_project);
        match (self.first_mark(of_folders)?, remote) {
            (None, Some(remote)) => self.mark_of_remote(remote),
            (found, _) => Ok(found),
        }
    }

    pub(in crate::ledger) fn mark_of_remote(&self, remote: &str) -> Result<Option<MarkId>> {
        self.first_mark(folder_and_ancestors(remote).map(MarkId::of_remote))
    }

    fn first_mark(&self, ids: impl Iterator<Item = MarkId>) -> Result<Option<MarkId>> {
        let mut marks = ids.filter_map(|id| self.mark(id).transpose());
        Ok(marks.next().transpose()?.map(|mark| mark.under))
    }

    /// Whether a file or a folder lies in a forgotten project.
    pub(in crate::ledger) fn is_forgotten_path(&self, path: &str) -> Result<bool> {
        Ok(path == FORGOTTEN_FOLDER || self.mark_of_place(path, &None, &None)?.is_some())
    }

    pub fn is_forgotten_machine(&self, id: &str) -> Result<bool> {
        Ok(self.mark(MarkId::of_machine(id))?.is_some())
    }

    /// The cursor as it may be stored. If its session is working in a forgotten project, it names neither the folder nor
    /// the branch.
    pub(in crate::ledger) fn storable_cursor(&self, mut cursor: Cursor) -> Result<Cursor> {
        if let Some(cwd) = &cursor.carry.cwd
            && self.is_forgotten_path(cwd)?
        {
            (cursor.carry.cwd, cursor.carry.branch) = (Some(FORGOTTEN_FOLDER.into()), None);
        }
        Ok(cursor)
    }

    /// Whether a transcript's path spells a forgotten session or project.
    pub fn names_forgotten(&self, path: &Path) -> Result<bool> {
        Ok(self.has_marks()? && self.hides(path, None, false)?)
    }

    /// The same, for a file whose records name `session`. The client's folder names are lossy, so `/w/my_app` and
    /// `/w/my-app` share one. A file there is hidden unless its session shows that the name is another project's too.
    pub(in crate::ledger) fn hides(
        &self,
        path: &Path,
        session: Option<&str>,
        was_hidden: bool,
    ) -> Result<bool> {
        let named_for = files::session_of(path);
        let sessions = || session.into_iter().chain([&*named_for]);
        for session in sessions() {
            if self.is_forgotten(session)? {
                return Ok(true);
            }
        }
        let parts = || path.iter().map(OsStr::to_string_lossy);
        for session in sessions() {
            let project = self
                .session(SessionId::of(session))?
                .and_then(|known| known.project);
            let own_folder = project.map(|project| files::log_folder(&project.path));
            if own_folder.is_some_and(|own| parts().any(|part| part == own)) {
                return Ok(false);
            }
        }
        for part in parts() {
            // The name of a subfolder's begins with its project's.
            for end in part
                .match_indices('-')
                .map(|(index, _)| index)
                .chain([part.len()])
            {
                if self.mark(MarkId::of_log_folder(&part[..end]))?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(was_hidden)
    }

    pub fn is_forgotten(&self, session: &str) -> Result<bool> {
        Ok(self.mark(MarkId::of_session(session))?.is_some())
    }
}
