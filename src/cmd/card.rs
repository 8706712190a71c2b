//! `xptally`: the profile card.

use anyhow::Result;

use super::backfill_first::BackfillFirst;
use super::output::Output;
use super::setup::set_up;
use crate::calendar::{self, Calendar};
use crate::game::profile::Profile;
use crate::price::Prices;
use crate::view;

pub fn run(sync: &BackfillFirst, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let profile = sync.read(&home, &config, |ledger| {
        Profile::new(ledger, &calendar, Prices::new(&config.prices))
    })?;
    out.write(view::card::render(&profile, out.paint))
}
