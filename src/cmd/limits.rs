//! `xptally limits`.

use anyhow::Result;

use super::common::backfill_first::BackfillFirst;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::analysis::limits::overview::{Overview, Whose};
use crate::claude::folders;
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::Reader;
use crate::model::calendar::{self, Calendar};
use crate::model::price::Prices;
use crate::model::totals::Name;
use crate::os;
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
    let whose = Whose {
        // A folder that cannot be written may have no id yet, and then nothing in its ledger names one.
        machine: home.machine().unwrap_or_default(),
        accounts: accounts(config),
    };
    Overview::new(ledger, &whose, calendar, &mut Prices::new(&config.prices))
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
