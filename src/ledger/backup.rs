//! Two generations of backups. A new one is checked, as a copy, before it pushes an older one out.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::fault::Fault;
use super::files::{BACKUPS, COPY};
use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::schema::VERSION;
use super::{check, connect, transaction};
use crate::config::home::changed_within;
use crate::model::calendar::DAY;

impl Ledger {
    pub fn last_backup(&self) -> Option<SystemTime> {
        BACKUPS
            .iter()
            .filter_map(|name| fs::metadata(self.home.file(name)).ok())
            .find(fs::Metadata::is_file)?
            .modified()
            .ok()
    }

    /// Backs up once a day, and at once when `new_replies` have doubled the ledger.
    pub fn back_up_if_due(&self, new_replies: i64) -> Result<()> {
        let replies = self.read(|reader| reader.lifetime())?.replies;
        let recent = changed_within(&self.home.file(BACKUPS[0]), DAY);
        if replies == 0 || (recent && new_replies * 2 <= replies) {
            return Ok(());
        }
        match lock::copying(&self.home, Timeout::NONE) {
            Ok(_only_one) => self.make_backup(),
            Err(_) => Ok(()),
        }
    }

    pub fn back_up(&self) -> Result<()> {
        let _only_one = lock::copying(&self.home, Timeout::Command)?;
        self.make_backup()
    }

    fn make_backup(&self) -> Result<()> {
        let [newest, older] = BACKUPS;
        let made = || -> Result<()> {
            // One failed read looks like damage, so a second copy has to fail too.
            match self.checked_copy() {
                Err(error) if Fault::is_damage(&error) => self.checked_copy(),
                copied => copied,
            }?;
            if self.home.file(newest).exists() {
                fs::rename(self.home.file(newest), self.home.file(older))?;
            }
            connect::rename(&self.home, COPY, newest)
        };
        made()
            .inspect_err(|_| drop(fs::remove_file(self.home.file(COPY))))
            .with_context(|| format!("cannot back up to {}", self.home.file(newest).display()))
    }

    fn checked_copy(&self) -> Result<()> {
        let file = connect::copy_to_file(&self.db, &self.home, COPY)?;
        // The first backup displaces nothing, and repair believes no row that fails its checksum.
        if self.last_backup().is_some() {
            check_copy(&self.home.file(COPY))?;
        }
        Ok(file.sync_all()?)
    }
}

/// Checks a backup without changing it. Of an older format, only its pages can be checked.
pub(super) fn check_copy(path: &Path) -> Result<()> {
    connect::check_header(path)?;
    let (db, version) = connect::open_read_only(path, Timeout::NONE)?;
    connect::set_cache(&db, 16)?;
    if version < VERSION {
        check::pages(&db)
    } else {
        transaction::read(&db, |reader| reader.check())
    }
}
