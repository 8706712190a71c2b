//! `xptally limits`.

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::calendar::{self, Calendar};
use crate::claude::folders;
use crate::config::Config;
use crate::limits::overview::Overview;
use crate::model::totals::Name;
use crate::os;
use crate::price::Prices;
use crate::transcript::files;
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
    let now = calendar::now();
    let overview = args.sync.read(&home, &config, |ledger| {
        Overview::new(ledger, &accounts(&config), now, Prices::new(&config.prices))
    })?;
    if args.json {
        return out.json(&view::limits::json::of(&overview));
    }
    out.write(view::limits::render(
        &overview,
        &Calendar::new(None, now),
        out.paint,
    ))
}

/// The client's config folders, and those that hold the other roots.
fn accounts(config: &Config) -> Vec<Name> {
    let roots = folders::existing_roots(config);
    let of_roots = roots
        .iter()
        .filter_map(|root| Some(files::account_of(root)?.to_owned()));
    let own = folders::config_dirs()
        .into_iter()
        .filter_map(|dir| os::canonicalize(dir).ok());
    own.chain(of_roots)
        .map(|folder| folder.to_string_lossy().into())
        .collect()
}
