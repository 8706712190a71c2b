//! `xptally export`.

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::exchange;

pub fn run(sync: &BackfillFirst, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    sync.read(&home, &config, |ledger| {
        exchange::export(ledger, out.writer)
    })
}
