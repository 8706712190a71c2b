//! `outbox` and `sync_files`: what is still to be sent to the user's other machines, and which files of the shared
//! folder have been dealt with. A ledger that is built anew has neither, and then sends and reads everything again.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::FromRepr;

use super::dictionary::Dictionary;
use super::sessions::SessionRow;
use super::state::StateKey;
use crate::ledger::chunks::Sink;
use crate::ledger::ids;
use crate::ledger::table::TableRow;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::events::Item;

columns! {
    /// A row that has changed. If it has since been replaced, its successor has a line of its own.
    pub struct OutboxRow {
        table_name: String,
        row: i64,
    }
}
table!(OutboxRow, "outbox", has_id: false);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRepr)]
pub enum FileState {
    /// It could not be read yet.
    #[default]
    Unread = 0,
    Received = 1,
    Sent = 2,
    /// One of this machine's that is to be replaced, as soon as it has been read.
    Stale = 3,
    /// One of this machine's that goes once everything has been sent anew.
    Replaced = 4,
}
enum_cell!(FileState);

columns! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct SyncFile {
        /// Within the shared folder.
        name: String,
        state: FileState,
        /// Its own time, which for another machine's is never later than when it was read.
        at: i64,
        size: u64,
        /// Why it could not be read.
        problem: Option<String>,
    }
}

columns! {
    pub struct SyncFileRow {
        id: i64,
        file: SyncFile,
    }
}
table!(SyncFileRow, "sync_files", has_id: true);

/// How the exchange with the shared folder stands. While there is a link, changes are noted in the outbox.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncLink {
    /// Whether the next file must hold everything.
    pub send_all: bool,
    /// The latest file that this ledger sent with everything in it.
    pub latest_full_file: Option<String>,
    /// Why the last run ended early.
    pub problem: Option<String>,
}

const LINK: StateKey<Option<SyncLink>> = StateKey::transient("sync_link");

/// How far the outbox had grown when it was read.
#[derive(Clone, Copy)]
pub struct OutboxEnd(i64);

impl Reader<'_> {
    pub fn link(&self) -> Result<Option<SyncLink>> {
        self.state(LINK, ())
    }

    /// By name.
    pub fn sync_files(&self) -> Result<BTreeMap<String, SyncFile>> {
        let rows = self.rows::<SyncFileRow>("", [])?.into_iter();
        Ok(rows
            .map(|(row, _)| (row.file.name.clone(), row.file))
            .collect())
    }

    /// None if it is empty.
    pub fn outbox_end(&self) -> Result<Option<OutboxEnd>> {
        let last = self.result("SELECT rowid FROM outbox ORDER BY 1 DESC LIMIT 1", [])?;
        Ok(last.map(OutboxEnd))
    }

    /// Visits the rows in the outbox, or all rows. Each event comes with its session, so that a machine which has
    /// forgotten the project can tell, in whatever order the files reach it.
    pub fn dump_to_send(&self, everything: bool, sink: Sink) -> Result<()> {
        if everything {
            return self.dump_unsorted(sink);
        }
        let picks =
            |table: &str| format!("rowid IN (SELECT row FROM outbox WHERE table_name = '{table}')");
        let mut sessions = self.sessions_of_events(&picks)?;
        self.each_row(
            &format!("WHERE {}", picks(SessionRow::NAME)),
            [],
            |row: SessionRow, _| {
                sessions.insert(row.id);
                Ok(())
            },
        )?;
        for id in sessions {
            sink(Item::Session(
                self.name(id.name())?,
                self.session(id)?.unwrap_or_default(),
            ))?;
        }
        self.dump_after_sessions(&picks, false, sink)
    }
}

impl Writer<'_> {
    /// Stores a row that is part of the history, and so is for the other machines too.
    pub(in crate::ledger) fn put_shared<T: TableRow>(&self, row: &T) -> Result<()> {
        self.put(row)?;
        let row = self.db.last_insert_rowid();
        let known = self.known.borrow().fills_outbox;
        let fills = known.map_or_else(|| self.link().map(|link| link.is_some()), Ok)?;
        self.known.borrow_mut().fills_outbox = Some(fills);
        if fills {
            self.put(&OutboxRow {
                table_name: T::NAME.into(),
                row,
            })?;
        }
        Ok(())
    }

    /// What this transaction stores is in the shared folder already.
    pub(in crate::ledger) fn share_nothing(&self) {
        self.known.borrow_mut().fills_outbox = Some(false);
    }

    /// Does nothing if another process has just begun one.
    pub fn begin_link(&self) -> Result<()> {
        if self.link()?.is_some() {
            return Ok(());
        }
        self.end_link()?;
        let link = SyncLink {
            send_all: true,
            ..SyncLink::default()
        };
        self.set_state(LINK, (), &Some(link))
    }

    /// For a ledger that holds all that `old` does, less what was forgotten. It has to send everything anew, but need
    /// not read again what `old` has read.
    pub(in crate::ledger) fn continue_link(&self, old: &Reader) -> Result<()> {
        if old.link()?.is_some() {
            self.begin_link()?;
            old.each_row("", [], |row: SyncFileRow, _| self.put(&row))?;
        }
        Ok(())
    }

    /// Does nothing if the ledger has been built anew meanwhile.
    pub fn change_link(&self, change: impl FnOnce(&mut SyncLink)) -> Result<()> {
        self.update_state(LINK, (), |link| link.as_mut().map_or((), change))
    }

    pub fn end_link(&self) -> Result<()> {
        self.set_state(LINK, (), &None)?;
        self.delete::<OutboxRow>("", [])?;
        self.delete::<SyncFileRow>("", [])
    }

    pub fn empty_outbox(&self, OutboxEnd(last): OutboxEnd) -> Result<()> {
        self.delete::<OutboxRow>("WHERE rowid <= ?", [last])
    }

    pub fn put_sync_file(&self, file: &SyncFile) -> Result<()> {
        self.put(&SyncFileRow {
            id: ids::hash(file.name.as_bytes()),
            file: file.clone(),
        })
    }

    pub fn drop_sync_file(&self, name: &str) -> Result<()> {
        self.delete::<SyncFileRow>("WHERE id = ?", [ids::hash(name.as_bytes())])
    }
}
