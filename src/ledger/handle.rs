//! An open ledger.

use std::cell::RefCell;
use std::fs::{self, File};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::fault::Fault;
use super::lock::{self, Timeout};
use super::schema::VERSION;
use super::store::{Incoming, Loading, Stored};
use super::transaction::{self, Reader, Writer};
use super::{commit_count, connect, files, schema};
use crate::config::home::Home;

/// The first process to open the ledger reads the whole write-ahead log, so a long one slows every start.
const LIVE_LOG: u64 = 256 << 10;
const LONGEST_BULK_LOG: u64 = 32 << 20;
const BULK_CHECKPOINT_WAIT: Duration = Duration::from_millis(200);
const BULK_CACHE_MIB: i64 = 8;

pub struct Ledger {
    pub(super) db: Connection,
    pub(super) home: Home,
    loading: RefCell<Option<Loading>>,
    bulk: Option<File>,
    /// `ledger.lock`, unless the caller holds it.
    pub(super) shared: Option<File>,
}

impl Ledger {
    /// The caller holds `ledger.lock`, and has no other connection.
    pub(super) fn open_unlocked(home: &Home, timeout: Timeout) -> Result<Self> {
        connect::check_header(&home.ledger())?;
        let (db, version) = connect::open(&home.ledger(), timeout)?;
        ensure!(version == VERSION, Fault::Outdated);
        Ok(Self::with(db, home))
    }

    pub(super) fn with(db: Connection, home: &Home) -> Self {
        Self {
            db,
            home: home.clone(),
            loading: RefCell::default(),
            bulk: None,
            shared: None,
        }
    }

    /// One more connection, to be dropped before this one.
    pub fn connect_again(&self) -> Result<Self> {
        Ok(Self::with(
            connect::open(&self.home.ledger(), Timeout::Command)?.0,
            &self.home,
        ))
    }

    /// Whether there is a ledger, or a sign that there was one.
    pub fn was_created(home: &Home) -> bool {
        home.ledger().exists() || files::left_traces(home)
    }

    /// Runs several queries on one state of the ledger.
    pub fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        transaction::read(&self.db, read)
    }

    /// Makes all of a change or none of it.
    pub fn write<T>(&self, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        transaction::write(&self.db, change)
            .with_context(|| format!("cannot write to {}", self.home.ledger().display()))
    }

    /// Stores it in one transaction, less what is forgotten. Storing anything again changes nothing.
    pub fn store(&self, incoming: Incoming) -> Result<Stored> {
        let mut loading = self.loading.take();
        let (mut stored, replies) = self.write(|writer| {
            Ok((
                writer.store(incoming, loading.as_mut())?,
                writer.lifetime()?.replies,
            ))
        })?;
        match loading {
            Some(loading) if loading.is_full() => stored += self.index_and_merge(loading)?,
            Some(loading) => *self.loading.borrow_mut() = Some(loading),
            None if stored.new_replies != 0 => commit_count::write(&self.home, replies),
            None => {}
        }
        Ok(stored)
    }

    /// For an empty ledger that no other process knows of. If anything fails before `end_loading`, it is of no use.
    pub(super) fn begin_loading(&self) -> Result<()> {
        self.db
            .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        for (table, column) in schema::late_indexes() {
            self.db
                .execute_batch(&format!("DROP INDEX {table}_by_{column}"))?;
        }
        self.loading.replace(Some(Loading::default()));
        connect::set_cache(&self.db, BULK_CACHE_MIB)
    }

    pub fn is_loading(&self) -> bool {
        self.loading.borrow().is_some()
    }

    /// Makes it an ordinary ledger, if it is not yet one. Returns what the events that had waited add.
    pub fn end_loading(&self) -> Result<Stored> {
        self.loading
            .take()
            .map_or(Ok(Stored::default()), |loading| {
                self.index_and_merge(loading)
            })
    }

    fn index_and_merge(&self, loading: Loading) -> Result<Stored> {
        for (table, column) in schema::late_indexes() {
            self.db.execute_batch(&schema::index(table, column))?;
        }
        let stored = self.write(|writer| writer.store_waiting(loading))?;
        self.db.execute_batch("PRAGMA journal_mode = WAL")?;
        Ok(stored)
    }

    /// Fails if a write would, and soon if another process is in the way. It changes nothing that can be read.
    pub fn try_write(&mut self) -> Result<()> {
        connect::set_timeout(&mut self.db, Timeout::EachStep(Duration::from_secs(2)))?;
        let written =
            self.write(|writer| Ok(writer.db.pragma_update(None, "user_version", VERSION)?));
        connect::set_timeout(&mut self.db, Timeout::Command)?;
        written
    }

    /// Prepares for many writes. Until this ledger is dropped, other processes leave its log to it.
    pub fn begin_bulk(&mut self) -> Result<()> {
        self.bulk = lock::announce_bulk(&self.home);
        connect::set_cache(&self.db, BULK_CACHE_MIB)
    }

    /// Between bulk writes. A log that is written without a pause never starts anew, so a very long one is emptied here.
    pub fn tidy_bulk(&mut self) -> Result<()> {
        if self.size(files::LOG) > LONGEST_BULK_LOG {
            self.checkpoint(BULK_CHECKPOINT_WAIT)?;
        }
        connect::set_timeout(&mut self.db, Timeout::Command)
    }

    /// Whether closing would empty the log, which waits for the disk.
    pub fn has_long_log(&self) -> bool {
        self.size(files::LOG) > LIVE_LOG
    }

    /// Closes the ledger. If nobody is in the way it empties a long log, or any after bulk writes. Failing to is harmless.
    pub fn close(mut self) {
        let is_long = self.has_long_log();
        if self.bulk.is_some() && (is_long || self.db.total_changes() > 0) {
            let _ = self.checkpoint(BULK_CHECKPOINT_WAIT);
        } else if is_long && !lock::bulk_is_running(&self.home) {
            let _ = self.checkpoint(Duration::ZERO);
        }
    }

    /// Closes the ledger so that `ledger.db` alone holds all of it.
    pub(super) fn close_whole(mut self) -> Result<()> {
        self.checkpoint(BULK_CHECKPOINT_WAIT)?;
        ensure!(self.size(files::LOG) == 0, Fault::Busy);
        Ok(())
    }

    fn size(&self, name: &str) -> u64 {
        fs::metadata(self.home.file(name)).map_or(0, |meta| meta.len())
    }

    fn checkpoint(&mut self, wait: Duration) -> Result<()> {
        connect::set_timeout(&mut self.db, Timeout::EachStep(wait))?;
        // The passive pass does the slow copying, and keeps no writer out meanwhile.
        for mode in ["PASSIVE", "TRUNCATE"] {
            self.db
                .query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()))?;
        }
        Ok(())
    }
}
