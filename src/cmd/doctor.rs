//! `xptally doctor`.

use anyhow::{Result, ensure};

use super::failure::AlreadyShown;
use super::output::Output;
use super::setup::set_up;
use crate::claude::folders;
use crate::doctor::Diagnosis;
use crate::home::Home;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Set a damaged ledger aside, restore the newest sound backup, and read the logs again
    #[arg(long)]
    repair: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    // A broken configuration is one of the findings.
    let home = set_up(out)
        .map(|(home, _)| home)
        .or_else(|_| Home::from_env())?;
    let roots = folders::existing_roots();
    let diagnosis = if args.repair {
        Diagnosis::repair(&home, &roots)?
    } else {
        Diagnosis::examine(&home, &roots)
    };
    if args.json {
        out.json(&diagnosis)
    } else {
        out.write(view::doctor::render(&diagnosis, out.paint))
    }?;
    ensure!(diagnosis.ok, AlreadyShown);
    Ok(())
}
