//! The backfill that commands run before they read the ledger.

use anyhow::Result;

use super::failure::describe;
use super::output::warn;
use crate::claude::{folders, versions};
use crate::config::Config;
use crate::config::home::Home;
use crate::ingest::backfill::{self, BackfillPlan};
use crate::ingest::settings::IngestSettings;
use crate::ledger::{Fault, Ledger, Reader, Timeout};

#[derive(Default, clap::Args)]
pub struct BackfillFirst {
    /// Use the ledger as it is, without first counting what is new
    #[arg(long)]
    no_sync: bool,
}

impl BackfillFirst {
    /// Runs `read` on a ledger that has caught up. One that cannot be written is read as it is, with a warning.
    pub fn read<T>(
        &self,
        home: &Home,
        config: &Config,
        read: impl FnOnce(&Reader) -> Result<T>,
    ) -> Result<T> {
        self.open(home, config, |ledger| ledger.read(read))
    }

    pub fn syncs(&self) -> bool {
        !self.no_sync
    }

    /// The same, for a command that may also leave a note in the ledger.
    pub fn open<T>(
        &self,
        home: &Home,
        config: &Config,
        work: impl FnOnce(&Ledger) -> Result<T>,
    ) -> Result<T> {
        let mut ledger = Ledger::open(home, Timeout::Command)?;
        warn_of_older_plugin();
        let caught_up = if self.no_sync {
            // Titles that are no longer wanted must not be shown or exported.
            settings(home).map_or(Ok(()), |settings| settings.erase_unwanted_titles(&ledger))
        } else {
            backfill::run(&mut ledger, &usual_plan(home, config), |_| {}).map(drop)
        };
        match caught_up {
            Err(error) if Fault::is_damage(&error) => return Err(error),
            Err(error) => warn(&format!(
                "{}\nxptally: showing what was counted before\n",
                describe(&error)
            )),
            Ok(()) => {}
        }
        let result = work(&ledger)?;
        ledger.close();
        Ok(result)
    }
}

/// Its hooks refuse a ledger of a newer format, so until it is updated only commands count.
pub fn warn_of_older_plugin() {
    if let Some(line) = versions::update_notice() {
        warn(&format!("xptally: {line}\n"));
    }
}

/// What is new under all the roots.
pub fn usual_plan(home: &Home, config: &Config) -> BackfillPlan {
    BackfillPlan {
        roots: folders::existing_roots(config),
        rescan: false,
        is_whole_history: true,
        home: home.clone(),
        settings: settings(home),
    }
}

/// They are read anew, since the caller's config may be the defaults that stand in for a broken one.
fn settings(home: &Home) -> Option<IngestSettings> {
    Config::load(&home.config)
        .ok()
        .map(|config| IngestSettings::new(home, &config))
}
