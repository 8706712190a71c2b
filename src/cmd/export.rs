//! `xptally export`.

use anyhow::Result;

use super::backfill_first::BackfillFirst;
use super::output::Output;
use super::setup::set_up;
use crate::exchange;

pub fn run(sync: &BackfillFirst, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    sync.read(&home, &config, |ledger| {
        exchange::export(ledger, out.writer)
    })
}
