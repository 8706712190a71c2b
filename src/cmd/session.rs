//! `xptally session`.

use std::env;

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::calendar::{self, Calendar};
use crate::price::Prices;
use crate::session::{Story, Wanted};
use crate::transcript::repository;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Its id, or the start of it [default: the latest in this repository]
    id: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let here = env::current_dir().ok();
    let here = here.map(|folder| repository::find(&folder).unwrap_or(folder));
    let wanted = match &args.id {
        Some(id) => Wanted::Id(id),
        None => Wanted::LatestIn(here.as_ref().and_then(|folder| folder.to_str())),
    };
    let story = args.sync.read(&home, &config, |ledger| {
        Story::new(ledger, wanted, Prices::new(&config.prices))
    })?;
    if args.json {
        return out.json(&story);
    }
    let calendar = Calendar::new(None, calendar::now());
    out.write(view::session::render(&story, &calendar, out.paint))
}
