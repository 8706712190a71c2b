//! `forgotten`: the marks that keep out what the user asked to forget. A mark is only a hash.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use crate::ledger::ids::{self, MarkId, SessionId};
use crate::ledger::transaction::Reader;
use crate::model::event::{Body, Event};
use crate::model::session::folder_and_ancestors;
use crate::model::totals::Name;
use crate::transcript::files;

columns! {
    pub struct MarkRow {
        id: MarkId,
        /// The mark of the project or session that the user named. Lifting that one lifts this.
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

    /// What was named to forget a folder or its repository, if either is forgotten.
    pub(in crate::ledger) fn mark_above(
        &self,
        folder: &str,
        repository: &Option<Name>,
    ) -> Result<Option<MarkId>> {
        for above in repository
            .as_deref()
            .into_iter()
            .chain([folder])
            .flat_map(folder_and_ancestors)
        {
            if let Some(mark) = self.mark(MarkId::of_project(above))? {
                return Ok(Some(mark.under));
            }
        }
        Ok(None)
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
        self.exists(
            "SELECT 1 FROM forgotten WHERE id = ?",
            [MarkId::of_session(session)],
        )
    }
}
