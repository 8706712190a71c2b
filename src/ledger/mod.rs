//! The ledger: one SQLite file that outlives the logs. This module holds all the SQL.
//!
//! Events, running totals and cursors change in one transaction, and storing is idempotent. Correctness rests on
//! those two facts; the lock files only save work and keep repair away from open connections. See `docs/storage.md`.

mod backup;
mod connect;
mod cursors;
mod dump;
mod fault;
mod gaps;
pub mod lock;
mod names;
mod repair;
mod rollup;
mod rows;
mod running;
mod sessions;
mod store;

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use dump::Item;
pub use fault::Fault;
pub use gaps::GapGroup;
pub use repair::{Repair, repair};
pub use rollup::{Band, ReplyGroup, TagGroup};
pub use sessions::{SessionRow, Standing, Told};
pub use store::Stored;

use crate::home::Home;

/// How long to wait for other processes.
#[derive(Clone, Copy)]
pub enum Patience {
    EachStep(Duration),
    Until(Instant),
}

impl Patience {
    pub const COMMAND: Self = Self::EachStep(Duration::from_secs(60));

    /// When a wait that begins now must end.
    fn deadline(self) -> Instant {
        match self {
            Self::EachStep(wait) => Instant::now() + wait,
            Self::Until(deadline) => deadline,
        }
    }
}

/// The first process to open the ledger reads the whole write-ahead log, so a long one slows every start.
const LIVE_LOG: u64 = 256 << 10;
const LONGEST_BULK_LOG: u64 = 32 << 20;
const BULK_CHECKPOINT_WAIT: Duration = Duration::from_millis(200);
const BULK_CACHE_KIB: i64 = 8 << 10;

pub struct Ledger {
    db: Connection,
    home: Home,
    bulk: Option<File>,
    _shared: Option<File>,
}

impl Ledger {
    /// Opens the ledger, making it if there has never been one. Where it cannot be written, it opens for reading.
    pub fn open(home: &Home, patience: Patience) -> Result<Self> {
        Self::open_after(connect::check_header, home, patience)
    }

    /// One more connection in a process that has the ledger open.
    pub fn open_again(home: &Home) -> Result<Self> {
        Self::open_after(|_| Ok(()), home, Patience::COMMAND)
    }

    fn open_after(check: fn(&Path) -> Result<()>, home: &Home, patience: Patience) -> Result<Self> {
        let path = home.ledger();
        let opened =
            lock::share(home, patience.deadline(), || connect::create(home)).and_then(|shared| {
                fault::check_marker(home)?;
                check(&path)?;
                Ok(Self {
                    db: connect::open(&path, patience)?,
                    home: home.clone(),
                    bulk: None,
                    _shared: shared,
                })
            });
        opened.with_context(|| format!("cannot open {}", path.display()))
    }

    /// Whether there is a ledger, or a sign that there was one.
    pub fn was_created(home: &Home) -> bool {
        home.ledger().exists() || connect::left_traces(home)
    }

    /// Runs several queries on one state of the ledger.
    pub fn snapshot<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _transaction = self
            .db
            .is_autocommit()
            .then(|| self.db.unchecked_transaction())
            .transpose()?;
        read()
    }

    /// Runs `change` in a transaction, or as a part of the one that is open.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return change();
        }
        let committed = || -> Result<T> {
            let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
            let result = change()?;
            transaction.commit()?;
            Ok(result)
        };
        committed().with_context(|| format!("cannot write to {}", self.home.ledger().display()))
    }

    /// Prepares for many writes. Until this ledger is dropped, other processes leave its log to it.
    pub fn begin_bulk(&mut self) -> Result<()> {
        self.bulk = lock::announce_bulk(&self.home);
        Ok(self.db.pragma_update(None, "cache_size", -BULK_CACHE_KIB)?)
    }

    /// Between bulk writes: empties the log once it is a quarter of the ledger. Doing so while the readers still work
    /// leaves little for the end, and doing it less often as the ledger grows writes fewer pages twice.
    pub fn tidy_bulk(&mut self) -> Result<()> {
        if self.log_size() > (self.size("ledger.db") / 4).clamp(LIVE_LOG, LONGEST_BULK_LOG) {
            self.checkpoint(BULK_CHECKPOINT_WAIT)?;
        }
        connect::set_patience(&mut self.db, Patience::COMMAND)
    }

    /// Closes the ledger. If nobody is in the way it empties a long log, or any after bulk writes. Failing to is harmless.
    pub fn close(mut self) {
        let is_long = self.log_size() > LIVE_LOG;
        if self.bulk.is_some() && (is_long || self.db.total_changes() > 0) {
            let _ = self.checkpoint(BULK_CHECKPOINT_WAIT);
        } else if is_long && !lock::bulk_is_running(&self.home) {
            let _ = self.checkpoint(Duration::ZERO);
        }
    }

    fn log_size(&self) -> u64 {
        self.size("ledger.db-wal")
    }

    fn size(&self, name: &str) -> u64 {
        fs::metadata(self.home.file(name)).map_or(0, |meta| meta.len())
    }

    fn checkpoint(&mut self, wait: Duration) -> Result<()> {
        connect::set_patience(&mut self.db, Patience::EachStep(wait))?;
        // The passive pass does the slow copying, and keeps no writer out meanwhile.
        for mode in ["PASSIVE", "TRUNCATE"] {
            self.db
                .query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()))?;
        }
        Ok(())
    }
}
