//! Brings a ledger of any released format to the newest.
//!
//! It is one transaction in the file itself: a kill or a full disk leaves the old format whole, and
//! the badge goes on reading that until the commit.

use std::fs;

use anyhow::Result;
use rusqlite::Connection;

use super::files::{BEFORE_MIGRATION, COPY};
use super::lock::{self, Patience};
use super::schema::VERSION;
use super::transaction::{self, Writer};
use super::{connect, format_1};
use crate::home::Home;

type Step = fn(&Writer) -> Result<()>;

/// Each step takes the format of its number, and sets the version that it leaves. Format 1 is stored
/// anew and so reaches the newest at once; a step that adds a column leaves the next.
const STEPS: [(i64, Step); 1] = [(1, format_1::rewrite)];
const CACHE_MIB: i64 = 32;

/// Migrates the user's ledger, once however many processes try, and keeps a copy of what it was.
pub fn ledger(db: &Connection, home: &Home) -> Result<()> {
    let _only_one = lock::copying(home, Patience::Command)?;
    if connect::version(db)? == VERSION {
        return Ok(());
    }
    let copied = connect::copy_to_file(db, home, COPY).and_then(|file| Ok(file.sync_all()?));
    copied.inspect_err(|_| drop(fs::remove_file(home.file(COPY))))?;
    connect::rename(home, COPY, BEFORE_MIGRATION)?;
    let migrated = in_place(db);
    // The log is now as long as the ledger, whether or not it was committed.
    let _ = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
    if migrated.is_err() && connect::version(db).is_ok_and(|version| version < VERSION) {
        let _ = fs::remove_file(home.file(BEFORE_MIGRATION));
    }
    migrated
}

pub fn in_place(db: &Connection) -> Result<()> {
    connect::set_cache(db, CACHE_MIB)?;
    transaction::write(db, |writer| {
        for (from, step) in STEPS {
            if connect::version(db)? == from {
                step(writer)?;
            }
        }
        Ok(())
    })
}
