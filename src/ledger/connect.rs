//! Creates SQLite files, copies them, and connects to them.

use std::fs::{self, File};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::fault::{Fault, damaged};
use super::files;
use super::lock::Timeout;
use super::schema::{self, VERSION};
use crate::config::home::{Home, changed_within};
use crate::model::calendar::SECOND;
use crate::os;

pub const PAGE_SIZE: usize = 4096;
const HEADER: &[u8; 16] = b"SQLite format 3\0";
const VERSION_OFFSET: u64 = 60;
/// How long one transaction of a backfill can take on a busy machine.
const LONGEST_TRANSACTION: i64 = 2 * SECOND;
/// Enough for the pages that one turn changes. A larger cache would only cost a hook fresh memory.
const HOOK_CACHE_PAGES: i64 = 32;
const STAGING: &str = "ledger.new";

/// Makes an empty ledger. The caller holds the exclusive lock.
pub fn create(home: &Home) -> Result<()> {
    if files::left_traces(home) {
        return Err(damaged("the file is missing, though there was one"));
    }
    let file = empty_file(home, STAGING)?;
    let db = Connection::open(home.file(STAGING))?;
    db.execute_batch(&format!(
        "PRAGMA page_size = {PAGE_SIZE}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
    ))?;
    schema::create(&db)?;
    db.execute_batch("COMMIT; PRAGMA journal_mode = WAL;")?;
    drop(db);
    // A ledger appears whole or not at all, so an empty file always means damage.
    file.sync_all()?;
    drop(file);
    rename(home, STAGING, files::LEDGER)
}

/// An empty file of mode 600, without what a killed process may have left beside it.
pub fn empty_file(home: &Home, name: &str) -> Result<File> {
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let _ = fs::remove_file(home.file(&format!("{name}{suffix}")));
    }
    Ok(home.open(name)?)
}

pub fn rename(home: &Home, from: &str, to: &str) -> Result<()> {
    fs::rename(home.file(from), home.file(to))?;
    Ok(os::sync_folder(&home.dir)?)
}

/// Copies a database to a file of ours, which is returned unsynced. Copying `ledger.db` itself would
/// miss the commits that are still in its log.
pub fn copy_to_file(db: &Connection, home: &Home, name: &str) -> Result<File> {
    let file = empty_file(home, name)?;
    let mut target = Connection::open(home.file(name))?;
    target.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
    let step = Backup::new(db, &mut target)?.step(-1)?;
    ensure!(step == StepResult::Done, Fault::Busy);
    Ok(file)
}

/// SQLite would take an empty file for a new database and delete its log, and would not look at the start of a file
/// whose first page is in the log. Call this only while the process has no connection: closing any handle on a file
/// drops all the process's locks on it.
pub fn check_header(path: &Path) -> Result<()> {
    check_regular(path)?;
    let (file, meta) = os::open_regular(path)?;
    let mut header = [0; HEADER.len()];
    os::read_at(&file, &mut header, 0)?;
    if meta.len() < PAGE_SIZE as u64 {
        return Err(damaged("the file is empty or cut short"));
    }
    if header != *HEADER {
        return Err(damaged("the file is not a database"));
    }
    Ok(())
}

/// SQLite would wait for ever on a FIFO, at the database or beside it.
fn check_regular(path: &Path) -> Result<()> {
    let beside = ["db-wal", "db-shm", "db-journal"].map(|extension| path.with_extension(extension));
    for path in [path.into()].iter().chain(&beside) {
        ensure!(
            fs::metadata(path).map_or(true, |meta| meta.is_file()),
            "{} is not a regular file",
            path.display()
        );
    }
    Ok(())
}

/// As the file's first page has it, without opening the database. Its log may hold a later one.
pub fn version_in_header(path: &Path) -> Result<i64> {
    let mut bytes = [0; 4];
    os::read_at(&os::open_regular(path)?.0, &mut bytes, VERSION_OFFSET)?;
    Ok(i32::from_be_bytes(bytes).into())
}

/// Gives the format version too, which may be an older one.
pub fn open(path: &Path, timeout: Timeout) -> Result<(Connection, i64)> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    set_up(Connection::open_with_flags(path, flags), timeout).or_else(|error| {
        if Fault::of(&error).is_some() {
            return Err(error);
        }
        open_read_only(path, timeout).map_err(|_| error)
    })
}

/// Makes no file beside the database, so it works on a full disk, in a read-only folder, and on a backup.
pub fn open_read_only(path: &Path, timeout: Timeout) -> Result<(Connection, i64)> {
    check_regular(path)?;
    let has_log = fs::metadata(path.with_extension("db-wal")).is_ok_and(|log| log.len() > 0);
    let encoded: String = os::path_bytes(path)
        .iter()
        .map(|byte| format!("%{byte:02x}"))
        .collect();
    let uri = format!(
        "file:{encoded}?{}=1",
        if has_log { "readonly_shm" } else { "immutable" }
    );
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    set_up(Connection::open_with_flags(uri, flags), timeout)
}

fn set_up(db: rusqlite::Result<Connection>, timeout: Timeout) -> Result<(Connection, i64)> {
    let mut db = db?;
    // A checkpoint on every close would double the time of a write. `Ledger::close` makes one when it pays.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.set_prepared_statement_cache_capacity(96);
    set_timeout(&mut db, timeout)?;
    let version = version(&db)?;
    // A power cut may then take the last commits, but takes their cursors too, so they are read again.
    // On macOS only a full sync keeps a checkpoint's writes in their order.
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA checkpoint_fullfsync = ON;")?;
    let is_hook = ![Timeout::Command, Timeout::NONE].contains(&timeout);
    if is_hook {
        db.pragma_update(None, "cache_size", HOOK_CACHE_PAGES)?;
    }
    Ok((db, version))
}

pub fn version(db: &Connection) -> Result<i64> {
    let version: i64 = db.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    if version == VERSION {
        return Ok(version);
    }
    // A number that is one bit from ours, on our very tables, is no format of the past or of the far future.
    let is_flipped = version != VERSION + 1 && (version ^ VERSION).count_ones() == 1;
    if version < 1 || (is_flipped && schema::is_in(db)?) {
        return Err(damaged("the file is not an xptally ledger"));
    }
    ensure!(version < VERSION, Fault::Newer(version));
    Ok(version)
}

/// SQLite's own handler backs off to 100 ms, and so would miss the pauses between a backfill's transactions.
pub fn set_timeout(db: &mut Connection, timeout: Timeout) -> Result<()> {
    let log = format!("{}-wal", db.path().unwrap_or_default());
    let mut began = Instant::now();
    let wait = move |tries: i32| {
        if tries == 0 {
            began = Instant::now();
        }
        timeout.wait_on(began, || {
            changed_within(Path::new(&log), LONGEST_TRANSACTION)
        })
    };
    Ok(db.busy_handler(Some(wait))?)
}

/// For work that touches a whole history at once.
pub fn set_cache(db: &Connection, mebibytes: i64) -> Result<()> {
    Ok(db.pragma_update(None, "cache_size", -(mebibytes << 10))?)
}
