//! Creates the SQLite file and connects to it.

use std::fs::{self, File};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::fault::{Fault, damaged};
use super::{Patience, backup, lock};
use crate::home::Home;
use crate::os;
use crate::transcript::files;

/// Raise this with every change to `schema.sql`, migrate older ledgers under the exclusive lock, and add a ledger of
/// the new version to `tests/formats/`.
pub(super) const VERSION: i64 = 1;
const HEADER: &[u8; 16] = b"SQLite format 3\0";
const PAGE_SIZE: i64 = 4096;
pub(super) const STAGING: &str = "ledger.new";

/// Whether files are left that only a ledger would have made.
pub(super) fn left_traces(home: &Home) -> bool {
    ["ledger.db-wal"]
        .iter()
        .chain(&backup::GENERATIONS)
        .any(|name| home.file(name).exists())
}

/// Makes an empty ledger. The caller holds the exclusive lock.
pub(super) fn create(home: &Home) -> Result<()> {
    if left_traces(home) {
        return Err(damaged("the file is missing, though there was one"));
    }
    stage_empty(home)?;
    put_in_place(home)
}

pub(super) fn stage_empty(home: &Home) -> Result<()> {
    clear_staging(home)?;
    let schema = include_str!("schema.sql");
    let db = Connection::open(home.file(STAGING))?;
    db.execute_batch(&format!(
        "PRAGMA page_size = {PAGE_SIZE}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
         BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT; PRAGMA journal_mode = WAL;"
    ))?;
    Ok(())
}

/// Leaves an empty staging file of mode 600, without what a killed process may have left beside it.
pub(super) fn clear_staging(home: &Home) -> Result<File> {
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let _ = fs::remove_file(home.file(&format!("{STAGING}{suffix}")));
    }
    Ok(home.open(STAGING)?)
}

/// A ledger appears whole or not at all, so an empty file always means damage.
pub(super) fn put_in_place(home: &Home) -> Result<()> {
    File::open(home.file(STAGING))?.sync_all()?;
    fs::rename(home.file(STAGING), home.ledger())?;
    Ok(os::sync_folder(&home.dir)?)
}

/// SQLite would take an empty file for a new database and delete its log, and would not look at the start of a file
/// whose first page is in the log. Call this only while the process has no connection: closing any handle on a file
/// drops all the process's locks on it.
pub(super) fn check_header(path: &Path) -> Result<()> {
    let (file, meta) = files::open(path)?;
    let mut header = [0; HEADER.len()];
    os::read_at(&file, &mut header, 0)?;
    match (meta.len() >= PAGE_SIZE as u64, header == *HEADER) {
        (false, _) => Err(damaged("the file is empty or cut short")),
        (_, false) => Err(damaged("the file is not a database")),
        _ => Ok(()),
    }
}

pub(super) fn open(path: &Path, patience: Patience) -> Result<Connection> {
    let writable = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    );
    set_up(writable, patience).or_else(|error| {
        if Fault::of(&error).is_some() {
            return Err(error);
        }
        // A full disk or a read-only folder has no room for the log's index; this way keeps it in memory.
        let has_log = fs::metadata(path.with_extension("db-wal")).is_ok_and(|log| log.len() > 0);
        let uri = format!(
            "file:{}?{}=1",
            percent_encoded(path),
            if has_log { "readonly_shm" } else { "immutable" }
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        set_up(Connection::open_with_flags(uri, flags), patience).map_err(|_| error)
    })
}

fn percent_encoded(path: &Path) -> String {
    os::path_bytes(path)
        .iter()
        .map(|byte| format!("%{byte:02x}"))
        .collect()
}

fn set_up(db: rusqlite::Result<Connection>, patience: Patience) -> Result<Connection> {
    let mut db = db?;
    // A checkpoint on every close would double the time of a write. `Ledger::close` makes one when it pays.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.set_prepared_statement_cache_capacity(64);
    set_patience(&mut db, patience)?;
    match db.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        VERSION => {}
        newer if newer > VERSION => return Err(Fault::Newer(newer).into()),
        _ => return Err(damaged("the file is not an xptally ledger")),
    }
    // A power cut may then take the last commits, but takes their cursors too, so they are read again.
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;")?;
    Ok(db)
}

/// SQLite's own handler backs off to 100 ms, and so would miss the pauses between a backfill's transactions.
pub(super) fn set_patience(db: &mut Connection, patience: Patience) -> Result<()> {
    let mut deadline = patience.deadline();
    let wait = move |tries: i32| {
        if tries == 0 {
            deadline = patience.deadline();
        }
        let go_on = Instant::now() < deadline;
        if go_on {
            std::thread::sleep(lock::POLL);
        }
        go_on
    };
    Ok(db.busy_handler(Some(wait))?)
}

/// SQLite's own check of every page.
pub(super) fn check_pages(db: &Connection) -> Result<()> {
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" {
        Ok(())
    } else {
        Err(damaged(verdict.replace('\n', " ")))
    }
}
