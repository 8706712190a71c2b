//! A new ledger that is built beside the old one, checked, and only then put in its place.
//! The caller holds the exclusive lock.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::handle::Ledger;
use super::lock::Patience;
use super::{connect, fault, files, witness};
use crate::home::Home;
use crate::os;

/// A folder for work in progress, removed when this is dropped.
pub struct Workshop(pub Home);

impl Workshop {
    pub fn new(home: &Home) -> Result<Self> {
        let dir = home.file("rebuilding");
        let _ = fs::remove_dir_all(&dir);
        os::create_private_dir(&dir)?;
        os::give_to_owner_of(&dir, &home.dir);
        Ok(Self(Home::at(dir)))
    }

    pub fn empty_ledger(&self) -> Result<Ledger> {
        connect::create(&self.0)?;
        let mut ledger = Ledger::open_unlocked(&self.0, Patience::Command)?;
        // It is synced once, when it is whole.
        ledger.db.pragma_update(None, "synchronous", "OFF")?;
        ledger.begin_bulk()?;
        Ok(ledger)
    }

    pub fn finish(&self, ledger: Ledger) -> Result<Finished> {
        // One failed read looks like damage, so look twice.
        let check = || ledger.read(|reader| reader.check());
        check()
            .or_else(|_| check())
            .context("the new ledger failed its check")?;
        let replies = ledger.read(|reader| reader.lifetime())?.replies;
        ledger.close_whole()?;
        self.0.open(files::LEDGER)?.sync_all()?;
        Ok(Finished {
            path: self.0.ledger(),
            replies,
        })
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0.dir);
    }
}

pub struct Finished {
    pub path: PathBuf,
    replies: i64,
}

impl Finished {
    /// The old log must be empty or set aside: beside another ledger it would corrupt that.
    pub fn put_in_place(self, home: &Home) -> Result<()> {
        witness::remove(home);
        for name in [files::LOG, files::LOG_INDEX]
            .into_iter()
            .filter(|name| home.file(name).exists())
        {
            fs::remove_file(home.file(name))?;
        }
        fs::rename(&self.path, home.ledger())?;
        os::sync_folder(&home.dir)?;
        witness::write(home, self.replies);
        fault::clear_marker(home);
        Ok(())
    }
}
