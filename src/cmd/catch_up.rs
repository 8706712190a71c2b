//! The backfill that commands run before they read the ledger.

use anyhow::Result;

use super::failure::describe;
use super::output::warn;
use crate::claude::folders;
use crate::home::Home;
use crate::ingest::backfill;
use crate::ledger::{Fault, Ledger, Patience};

#[derive(clap::Args)]
pub struct CatchUp {
    /// Use the ledger as it is, without first counting what is new
    #[arg(long)]
    no_sync: bool,
}

impl CatchUp {
    /// Runs `read` on a ledger that has caught up. One that cannot be written is read as it is, with a warning.
    pub fn read<T>(&self, home: &Home, read: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let mut ledger = Ledger::open(home, Patience::COMMAND)?;
        if !self.no_sync {
            match backfill::run(home, &mut ledger, &folders::existing_roots(), false, |_| {}) {
                Err(error) if matches!(Fault::of(&error), Some(Fault::Damaged(_))) => {
                    return Err(error);
                }
                Err(error) => warn(&format!(
                    "{}\nxptally: showing what was counted before\n",
                    describe(&error)
                )),
                Ok(_) => {}
            }
        }
        let result = read(&ledger)?;
        ledger.close();
        Ok(result)
    }
}
