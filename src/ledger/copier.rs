//! Copies the write-ahead log into the ledger on a thread of its own, so that bulk writes need not wait for the disk.

use std::thread::{self, JoinHandle};

use rusqlite::Connection;

/// Dropping it waits for the thread, so that no connection outlives the ledger's lock.
pub struct Copier(Option<JoinHandle<()>>);

impl Copier {
    /// A failure is harmless: the log stays whole, and the next checkpoint copies it.
    pub fn start(db: Connection) -> Self {
        let copy = move || drop(db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(())));
        Self(thread::Builder::new().spawn(copy).ok())
    }

    pub fn is_done(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}
