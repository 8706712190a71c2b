//! `forgotten`: the marks that keep out what the user asked to forget. A mark is only a hash.

use anyhow::Result;

use crate::ledger::ids::{self, MarkId};
use crate::ledger::transaction::Reader;
use crate::model::event::{Body, Event};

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

    /// Keeps the name of a folder of transcripts, which spells its project's path, out of the cursors.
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

    pub fn is_forgotten(&self, session: &str) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM forgotten WHERE id = ?",
            [MarkId::of_session(session)],
        )
    }
}
