//! `xptally doctor`.

use anyhow::{Result, ensure};

use super::common::backfill_first::usual_plan;
use super::common::failure::AlreadyShown;
use super::common::output::Output;
use super::common::setup::set_up;
use crate::analysis::doctor::Diagnosis;
use crate::config::Config;
use crate::config::home::Home;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Rebuild a damaged ledger from its intact rows, the backups and the logs
    #[arg(long)]
    repair: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    // A broken configuration is one of the findings.
    let (home, config) =
        set_up(out).or_else(|_| Home::from_env().map(|home| (home, Config::default())))?;
    let plan = usual_plan(&home, &config);
    let diagnosis = if args.repair {
        Diagnosis::repair(&home, plan)?
    } else {
        Diagnosis::examine(&home, &plan)
    };
    if args.json {
        out.json(&diagnosis)
    } else {
        out.show(view::doctor::document(&diagnosis))
    }?;
    ensure!(diagnosis.ok, AlreadyShown);
    Ok(())
}
