//! A new ledger that is built beside the old one, and only then put in its place. Until that moment, a kill or a full
//! disk loses nothing but time.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::{commit_count, connect, fault, files};
use crate::config::home::Home;
use crate::os;

/// A folder for work in progress, removed when this is dropped. One process has it at a time, and takes it before
/// `ledger.lock`.
pub struct Staging {
    pub folder: Home,
    _only_one: File,
}

impl Staging {
    pub fn new(home: &Home) -> Result<Self> {
        let only_one = lock::rebuilding(home)?;
        let dir = home.file("rebuilding");
        let _ = fs::remove_dir_all(&dir);
        os::create_private_dir(&dir)?;
        Ok(Self {
            folder: Home::at(dir),
            _only_one: only_one,
        })
    }

    /// `name` tells it from others in the staging folder.
    pub fn empty_ledger(&self, name: &str) -> Result<Ledger> {
        let home = Home::at(self.folder.file(name));
        os::create_private_dir(&home.dir)?;
        connect::create(&home)?;
        let ledger = Ledger::open_unlocked(&home, Timeout::Command)?;
        ledger.begin_loading()?;
        Ok(ledger)
    }
}

impl Ledger {
    /// For a new ledger that replaces the only copy of some history.
    pub(super) fn finish_checked(self) -> Result<Finished> {
        self.end_loading()?;
        // One failed read looks like damage, so look twice.
        let check = || self.read(|reader| reader.check());
        check()
            .or_else(|_| check())
            .context("the new ledger failed its check")?;
        self.finish()
    }

    pub(super) fn finish(self) -> Result<Finished> {
        self.end_loading()?;
        let (home, replies) = (
            self.home.clone(),
            self.read(|reader| reader.lifetime())?.replies,
        );
        self.close_whole()?;
        home.open(files::LEDGER)?.sync_all()?;
        Ok(Finished {
            path: home.ledger(),
            replies,
        })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder.dir);
    }
}

pub struct Finished {
    pub path: PathBuf,
    replies: i64,
}

impl Finished {
    /// The caller holds `ledger.lock` exclusively. The old log must be empty or set aside: beside another ledger it would corrupt that.
    pub fn put_in_place(self, home: &Home) -> Result<()> {
        commit_count::remove(home);
        for name in [files::LOG, files::LOG_INDEX]
            .into_iter()
            .filter(|name| home.file(name).exists())
        {
            fs::remove_file(home.file(name))?;
        }
        fs::rename(&self.path, home.ledger())?;
        os::sync_folder(&home.dir)?;
        commit_count::write(home, self.replies);
        fault::clear_marker(home);
        Ok(())
    }
}
