//! The names of the ledger's files, and the folders in which files are set aside.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::config::home::Home;
use crate::model::calendar;
use crate::os;

pub const LEDGER: &str = "ledger.db";
pub const LOG: &str = "ledger.db-wal";
pub const LOG_INDEX: &str = "ledger.db-shm";
/// Newest first.
pub const BACKUPS: [&str; 2] = ["ledger.backup-1.db", "ledger.backup-2.db"];
/// The ledger as it was before its last migration.
pub const BEFORE_MIGRATION: &str = "ledger.before-migration.db";
/// Where a copy is made before it gets its name.
pub const COPY: &str = "ledger.backup.new";
const SET_ASIDE: &str = "damaged-";

/// Newest first.
pub fn set_aside_folders(home: &Home) -> Vec<PathBuf> {
    let entries = fs::read_dir(&home.dir).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(SET_ASIDE));
    let mut folders: Vec<PathBuf> = ours.map(|entry| entry.path()).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

pub fn new_set_aside_folder(home: &Home) -> Result<PathBuf> {
    let time = calendar::timestamp(calendar::now()).strftime("%Y%m%d-%H%M%S%.3f");
    let folder = home.file(&format!("{SET_ASIDE}{time}"));
    os::create_private_dir(&folder)?;
    Ok(folder)
}

/// Whether files are left that only a ledger would have made.
pub fn left_traces(home: &Home) -> bool {
    [LOG, BEFORE_MIGRATION]
        .iter()
        .chain(&BACKUPS)
        .any(|name| home.file(name).exists())
        || !set_aside_folders(home).is_empty()
}
