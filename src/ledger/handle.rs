//! An open ledger.

use std::fs::{self, File};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::copier::Copier;
use super::fault::{self, Fault};
use super::ids::SessionId;
use super::lock::{self, Patience};
use super::schema::VERSION;
use super::store::Stored;
use super::transaction::{self, Reader, Writer};
use super::{connect, files, format_1, lost, migrate, witness};
use crate::home::Home;
use crate::model::events::Events;
use crate::model::totals::Totals;
use crate::transcript::scan::Batch;

/// The first process to open the ledger reads the whole write-ahead log, so a long one slows every start.
const LIVE_LOG: u64 = 256 << 10;
const LONGEST_BULK_LOG: u64 = 32 << 20;
const BULK_CHECKPOINT_WAIT: Duration = Duration::from_millis(200);
const BULK_CACHE_MIB: i64 = 8;

pub struct Ledger {
    pub(super) db: Connection,
    pub(super) home: Home,
    copier: Option<Copier>,
    bulk: Option<File>,
    _shared: Option<File>,
}

impl Ledger {
    /// Opens the ledger, making it if there has never been one. Where it cannot be written, it opens
    /// for reading. A command migrates an older format; for anything less patient that is a fault.
    pub fn open(home: &Home, patience: Patience) -> Result<Self> {
        let opened = || -> Result<Self> {
            let shared = lock::share(home, patience, || connect::create(home))?;
            fault::check_marker(home)?;
            let committed = witness::read(home);
            let ledger = Self {
                _shared: shared,
                ..Self::open_unlocked(home, patience)?
            };
            lost::recover(&ledger.db, home, committed, patience)?;
            Ok(ledger)
        };
        opened().with_context(|| format!("cannot open {}", home.ledger().display()))
    }

    /// The caller holds `ledger.lock`, and has no other connection.
    pub(super) fn open_unlocked(home: &Home, patience: Patience) -> Result<Self> {
        connect::check_header(&home.ledger())?;
        let (db, version) = connect::open(&home.ledger(), patience)?;
        if version < VERSION {
            ensure!(patience == Patience::Command, Fault::Outdated);
            migrate::ledger(&db, home).context("cannot upgrade it to the new format")?;
        }
        Ok(Self::with(db, home))
    }

    fn with(db: Connection, home: &Home) -> Self {
        Self {
            db,
            home: home.clone(),
            copier: None,
            bulk: None,
            _shared: None,
        }
    }

    /// One more connection, to be dropped before this one.
    pub fn connect_again(&self) -> Result<Self> {
        Ok(Self::with(
            connect::open(&self.home.ledger(), Patience::Command)?.0,
            &self.home,
        ))
    }

    /// For reading a ledger of an older format where there is no room, or no right, to migrate it.
    pub fn open_migrated_copy(home: &Home) -> Result<Self> {
        let _shared = lock::share(home, Patience::Command, || Ok(()))?;
        let (db, version) = connect::open(&home.ledger(), Patience::Command)?;
        ensure!(version < VERSION, "it has the newest format");
        let mut copy = Connection::open_in_memory()?;
        connect::copy(&db, &mut copy)?;
        migrate::in_place(&copy, home)?;
        copy.pragma_update(None, "query_only", true)?;
        Ok(Self::with(copy, home))
    }

    /// The lifetime's totals and a session's, from a ledger that is still of an older format.
    pub fn outdated_totals(home: &Home, session: &str, patience: Patience) -> Result<[Totals; 2]> {
        let _shared = lock::share(home, patience, || Ok(()))?;
        let (db, _) = connect::open(&home.ledger(), patience)?;
        transaction::read(&db, |reader| {
            let totals = |session| Ok::<_, anyhow::Error>(reader.standing(session)?.totals);
            match connect::version(&db)? {
                1 => Ok([
                    format_1::totals(reader, "")?,
                    format_1::totals(reader, session)?,
                ]),
                // From format 2 on, the running totals by session have not changed.
                _ => Ok([
                    totals(SessionId::LIFETIME)?,
                    totals(SessionId::of(session))?,
                ]),
            }
        })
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

    /// Stores the batches' events, gaps and cursors in one transaction.
    pub fn store_batches(&self, batches: &[Batch]) -> Result<Stored> {
        self.store(|writer| writer.store_batches(batches))
    }

    /// Stores events that come from another ledger, or from the client's own memory.
    pub fn store_events(&self, events: &Events) -> Result<Stored> {
        self.store(|writer| writer.store_events(events))
    }

    /// Stores events from the shared folder, which need not be sent there.
    pub fn store_received(&self, events: &Events) -> Result<Stored> {
        self.store(|writer| {
            writer.share_nothing();
            writer.store_events(events)
        })
    }

    pub(super) fn store(&self, store: impl FnOnce(&Writer) -> Result<Stored>) -> Result<Stored> {
        let (stored, replies) =
            self.write(|writer| Ok((store(writer)?, writer.lifetime()?.replies)))?;
        if stored.new_replies != 0 {
            witness::write(&self.home, replies);
        }
        Ok(stored)
    }

    /// Fails if a write would, and soon if another process is in the way. It changes nothing that can be read.
    pub fn try_write(&mut self) -> Result<()> {
        connect::set_patience(&mut self.db, Patience::EachStep(Duration::from_secs(2)))?;
        let written =
            self.write(|writer| Ok(writer.db.pragma_update(None, "user_version", VERSION)?));
        connect::set_patience(&mut self.db, Patience::Command)?;
        written
    }

    /// Prepares for many writes. Until this ledger is dropped, other processes leave its log to it.
    pub fn begin_bulk(&mut self) -> Result<()> {
        self.bulk = lock::announce_bulk(&self.home);
        connect::set_cache(&self.db, BULK_CACHE_MIB)
    }

    /// Between bulk writes: has the log copied meanwhile, which leaves little for the end. A log that is written
    /// without a pause never starts anew, so a very long one is emptied here.
    pub fn tidy_bulk(&mut self) -> Result<()> {
        let log = self.size(files::LOG);
        if log > LONGEST_BULK_LOG {
            self.checkpoint(BULK_CHECKPOINT_WAIT)?;
        } else if log > LIVE_LOG && self.copier.as_ref().is_none_or(Copier::is_done) {
            self.copier = Some(Copier::start(self.connect_again()?.db));
        }
        connect::set_patience(&mut self.db, Patience::Command)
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
        self.copier = None;
        connect::set_patience(&mut self.db, Patience::EachStep(wait))?;
        // The passive pass does the slow copying, and keeps no writer out meanwhile.
        for mode in ["PASSIVE", "TRUNCATE"] {
            self.db
                .query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()))?;
        }
        Ok(())
    }
}
