//! Brings a ledger of any released format to the newest.
//!
//! It is one transaction in the file itself: a kill or a full disk leaves the old format whole, and
//! the badge goes on reading that until the commit.

use std::fs;

use anyhow::Result;
use rusqlite::Connection;

use super::files::{BEFORE_MIGRATION, COPY};
use super::lock::{self, Patience};
use super::own_sessions::OwnSessions;
use super::schema::VERSION;
use super::transaction::{self, Writer};
use super::{check, connect, format_1, format_2};
use crate::home::Home;

const CACHE_MIB: i64 = 32;

/// Migrates the user's ledger, once however many processes try, and keeps a copy of what it was.
pub fn ledger(db: &Connection, home: &Home) -> Result<()> {
    let _only_one = lock::copying(home, Patience::Command)?;
    if connect::version(db)? == VERSION {
        return Ok(());
    }
    let migrated = checked_copy(db, home).and_then(|()| {
        connect::set_cache(db, CACHE_MIB)?;
        transaction::write(db, |writer| {
            rewrite(writer, home)?;
            // Only now are the rows known to be sound, so only now may their copy replace one that was kept before.
            connect::rename(home, COPY, BEFORE_MIGRATION)
        })
    });
    let _ = fs::remove_file(home.file(COPY));
    // The log is now as long as the ledger, whether or not it was committed.
    let _ = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
    migrated
}

fn checked_copy(db: &Connection, home: &Home) -> Result<()> {
    connect::copy_to_file(db, home, COPY)?.sync_all()?;
    check::pages(&connect::open_read_only(&home.file(COPY), Patience::NONE)?.0)
}

/// Migrates a copy that no other process has open.
pub fn in_place(db: &Connection, home: &Home) -> Result<()> {
    connect::set_cache(db, CACHE_MIB)?;
    transaction::write(db, |writer| rewrite(writer, home))
}

fn rewrite(writer: &Writer, home: &Home) -> Result<()> {
    // A home that cannot be written is migrated only in memory, and its machine then has no id yet.
    let own = OwnSessions::of(home.machine().unwrap_or_else(|_| "this machine".into()));
    match connect::version(writer.db)? {
        1 => format_1::rewrite(writer, own),
        2 => format_2::rewrite(writer, own),
        _ => Ok(()),
    }
}
