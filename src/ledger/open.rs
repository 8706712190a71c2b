//! Opens the user's ledger, in whatever state it is.

use anyhow::{Context, Result};

use super::fault::{self, Fault};
use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::{commit_count, connect, lost, migrate};
use crate::config::home::Home;

impl Ledger {
    /// Opens the ledger, making it if there has never been one. Where it cannot be written, it opens
    /// for reading. A command migrates an older format; for anything less patient that is a fault.
    pub fn open(home: &Home, timeout: Timeout) -> Result<Self> {
        let opened = match Self::open_as_it_is(home, timeout) {
            Err(error)
                if timeout == Timeout::Command && Fault::of(&error) == Some(Fault::Outdated) =>
            {
                let migrated = migrate::ledger(home).context("cannot upgrade it to the new format");
                migrated.and_then(|()| Self::open_as_it_is(home, timeout))
            }
            opened => opened,
        };
        opened.with_context(|| format!("cannot open {}", home.ledger().display()))
    }

    fn open_as_it_is(home: &Home, timeout: Timeout) -> Result<Self> {
        let shared = lock::share(home, timeout, || connect::create(home))?;
        fault::check_marker(home)?;
        let committed = commit_count::read(home);
        let mut ledger = Self::open_unlocked(home, timeout)?;
        ledger.shared = shared;
        lost::recover(&ledger.db, home, committed, timeout)?;
        Ok(ledger)
    }
}
