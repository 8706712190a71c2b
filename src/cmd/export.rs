//! `xptally export`.

use anyhow::Result;

use super::catch_up::CatchUp;
use super::output::Output;
use super::setup::set_up;
use crate::exchange;

pub fn run(sync: &CatchUp, out: &mut Output) -> Result<()> {
    let (home, _) = set_up(out)?;
    sync.read(&home, |ledger| exchange::export(ledger, out.writer))
}
