//! `xptally limits`.

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::analysis::limits::accounts::Accounts;
use crate::analysis::limits::overview::Overview;
use crate::analysis::query::{Filter, Query};
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::Reader;
use crate::model::calendar::{self, Calendar};
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sync: BackfillFirst,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let calendar = Calendar::new(None, calendar::now());
    let overview = args.sync.read(&home, &config, |ledger| {
        overview(ledger, &home, &config, &calendar)
    })?;
    if args.json {
        return out.json(&view::limits::json::of(&overview));
    }
    out.show(view::limits::document(&overview, &calendar))
}

pub fn overview(
    ledger: &Reader,
    home: &Home,
    config: &Config,
    calendar: &Calendar,
) -> Result<Overview> {
    let query = Query::of(ledger, home, config, calendar, &Filter::default())?;
    Overview::new(&query, &Accounts::here(home, config))
}
