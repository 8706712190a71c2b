//! `xptally export`.

use anyhow::Result;

use super::backfill::SyncArgs;
use super::output::Output;
use super::set_up;
use crate::exchange;

pub fn run(sync: &SyncArgs, out: &mut Output) -> Result<()> {
    let (home, _) = set_up(out)?;
    sync.read(&home, |ledger| exchange::export(ledger, out.writer))
}
