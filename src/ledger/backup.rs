//! Two generations of backups, each checked before it is kept.
//!
//! Copying `ledger.db` would miss the commits that are still in its log, so SQLite makes the copy.

use std::fs;
use std::thread;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::{Fault, Ledger, connect, lock};
use crate::home::{DAY, changed_within};

/// Newest first.
pub(super) const GENERATIONS: [&str; 2] = ["ledger.backup-1.db", "ledger.backup-2.db"];
const STAGING: &str = "ledger.backup.new";

impl Ledger {
    pub fn last_backup(&self) -> Option<SystemTime> {
        GENERATIONS
            .iter()
            .find_map(|name| fs::metadata(self.home.file(name)).ok()?.modified().ok())
    }

    /// Backs up once a day, and at once when `new_replies` have doubled the ledger.
    pub fn back_up_if_due(&self, new_replies: i64) -> Result<()> {
        let replies = self.lifetime()?.totals.replies;
        let recent = changed_within(&self.home.file(GENERATIONS[0]), DAY);
        if replies == 0 || (recent && new_replies * 2 <= replies) {
            return Ok(());
        }
        self.back_up()
    }

    pub fn back_up(&self) -> Result<()> {
        let Some(_only_one) = lock::backup(&self.home) else {
            return Ok(());
        };
        let [newest, older] = GENERATIONS.map(|name| self.home.file(name));
        let staging = self.home.file(STAGING);
        let made = || -> Result<()> {
            let _ = fs::remove_file(&staging);
            let file = self.home.open(STAGING)?;
            let mut copy = Connection::open(&staging)?;
            copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
            ensure!(
                Backup::new(&self.db, &mut copy)?.step(-1)? == StepResult::Done,
                Fault::Busy
            );
            drop(copy);
            thread::scope(|scope| -> Result<()> {
                let syncing = thread::Builder::new().spawn_scoped(scope, || file.sync_all())?;
                connect::check_pages(&self.db)?;
                Ok(syncing
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
            })?;
            if newest.exists() {
                fs::rename(&newest, &older)?;
            }
            Ok(fs::rename(&staging, &newest)?)
        };
        made()
            .inspect_err(|_| drop(fs::remove_file(&staging)))
            .with_context(|| format!("cannot back up to {}", newest.display()))
    }
}
