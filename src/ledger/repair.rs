//! Checks a ledger, and mends one that fails. Nothing damaged is ever deleted.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::fault::{self, Fault, damaged};
use super::{Ledger, Patience, backup, connect, lock, running};
use crate::home::Home;
use crate::{calendar, os};

/// What a repair did.
#[derive(Debug, PartialEq, Eq)]
pub enum Repair {
    NothingWrong,
    /// The events were sound, and the running totals were worked out from them again.
    TotalsRebuilt,
    Replaced {
        set_aside: PathBuf,
        /// The backup that took the ledger's place, and when it was made. Without one the ledger starts empty.
        backup: Option<(PathBuf, SystemTime)>,
    },
}

impl Ledger {
    /// Reads every page and every event.
    pub fn check(&self) -> Result<()> {
        self.snapshot(|| {
            connect::check_pages(&self.db)?;
            if running::equal_their_rows(&self.db)? {
                Ok(())
            } else {
                Err(damaged("the running totals differ from their rows"))
            }
        })
    }

    /// Fails if a write would. It changes nothing that can be read.
    pub fn try_write(&self) -> Result<()> {
        self.write(|| {
            Ok(self
                .db
                .pragma_update(None, "user_version", connect::VERSION)?)
        })
    }
}

pub fn repair(home: &Home) -> Result<Repair> {
    let repaired = || -> Result<Repair> {
        let _exclusive = lock::exclude(home, Patience::COMMAND.deadline())?;
        let outcome = match (home.ledger().exists(), Ledger::was_created(home)) {
            (true, _) => mend(&home.ledger())?.map(|(_, outcome)| outcome),
            (false, true) => None,
            (false, false) => Some(Repair::NothingWrong),
        };
        let outcome = outcome.map_or_else(|| replace(home), Ok)?;
        let _ = fs::remove_file(home.file(fault::MARKER));
        Ok(outcome)
    };
    repaired().with_context(|| format!("cannot repair {}", home.ledger().display()))
}

/// Mends what can be mended in place. None if the file is damaged beyond that.
fn mend(path: &Path) -> Result<Option<(Connection, Repair)>> {
    let mended = || -> Result<(Connection, Repair)> {
        connect::check_header(path)?;
        let db = connect::open(path, Patience::COMMAND)?;
        connect::check_pages(&db)?;
        if running::equal_their_rows(&db)? {
            return Ok((db, Repair::NothingWrong));
        }
        let transaction = db.unchecked_transaction()?;
        running::rebuild(&db)?;
        transaction.commit()?;
        Ok((db, Repair::TotalsRebuilt))
    };
    match mended() {
        Err(error) if matches!(Fault::of(&error), Some(Fault::Damaged(_))) => Ok(None),
        other => other.map(Some),
    }
}

fn replace(home: &Home) -> Result<Repair> {
    let backup = stage_backup(home)?;
    if backup.is_none() {
        connect::stage_empty(home)?;
    }
    let time = calendar::timestamp(calendar::now()).strftime("%Y%m%d-%H%M%S%.3f");
    let set_aside = home.file(&format!("damaged-{time}"));
    os::create_private_dir(&set_aside)?;
    // The log and its index go too: beside another copy of the ledger they would corrupt it.
    for name in ["ledger.db", "ledger.db-wal", "ledger.db-shm"] {
        if home.file(name).exists() {
            fs::rename(home.file(name), set_aside.join(name))?;
        }
    }
    connect::put_in_place(home)?;
    Ok(Repair::Replaced { set_aside, backup })
}

/// Copies the newest sound backup to the staging file.
fn stage_backup(home: &Home) -> Result<Option<(PathBuf, SystemTime)>> {
    for path in backup::GENERATIONS
        .map(|name| home.file(name))
        .into_iter()
        .filter(|path| path.exists())
    {
        let mut source =
            File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        io::copy(&mut source, &mut connect::clear_staging(home)?)?;
        if let Some((db, _)) = mend(&home.file(connect::STAGING))? {
            // Leaving WAL mode folds the log into the file, which is all that will be renamed.
            db.execute_batch("PRAGMA journal_mode = DELETE; PRAGMA journal_mode = WAL;")?;
            return Ok(Some((path, source.metadata()?.modified()?)));
        }
    }
    Ok(None)
}
