//! `xptally sync`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::common::backfill_first::BackfillFirst;
use super::common::failure::{WrongCall, wrong_call};
use super::common::output::{Output, warn};
use super::common::setup::set_up;
use crate::config::home::Home;
use crate::ledger::{Ledger, Timeout};
use crate::model::level::Level;
use crate::os;
use crate::sync::status::SyncStatus;
use crate::sync::{self, SyncOutcome};
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that Dropbox, iCloud, Syncthing or a network share keeps in step; it is remembered
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Stop exchanging; what has been counted stays
    #[arg(long, conflicts_with = "folder")]
    off: bool,
    /// Do not ask before the first exchange with a folder
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    if args.off {
        return switch_off(&home, out);
    }
    if let Some(named) = &args.folder {
        let folder = usable_folder(&home, &os::expand_tilde(named))?;
        let is_new = sync::remembered(&home).as_ref() != Some(&folder);
        let asks = is_new && !args.yes && io::stdin().is_terminal();
        if asks {
            let machines = sync::first_look::machines_in(&home, &folder)?;
            out.show(view::sync::first_look(&folder, &machines))?;
            if !out.confirm("Share this machine's history there?")? {
                return out.show(view::sync::declined());
            }
        }
        let earlier = sync::own_subfolder(&home).filter(|_| is_new);
        sync::switch_on(&home, &folder)?;
        out.show(view::sync::switched_on(&folder, earlier.as_deref(), !asks))?;
        out.writer.flush()?;
    }
    let is_off =
        || WrongCall("sync is off; `xptally sync DIR` names the folder to share through".into());
    ensure!(sync::remembered(&home).is_some(), is_off());
    BackfillFirst::default().open(&home, &config, |_| Ok(()))?;
    let outcome = sync::exchange(&home)?.context(is_off())?;
    report(&home, &outcome, out)
}

fn usable_folder(home: &Home, named: &Path) -> Result<PathBuf> {
    let word = named.to_string_lossy();
    ensure!(
        word.contains(std::path::is_separator) || named.exists(),
        WrongCall(format!(
            "there is no folder `{word}` here; `xptally sync ./{word}` makes it, \
             `xptally sync --off` stops syncing, and `xptally doctor` shows how it is going"
        ))
    );
    let folder = std::path::absolute(named)?;
    ensure!(
        !home.dir.starts_with(&folder),
        WrongCall(format!(
            "the ledger lies in {}, and must not be shared itself; name another folder",
            folder.display()
        ))
    );
    sync::prepare_folder(&folder).map_err(wrong_call)
}

fn switch_off(home: &Home, out: &mut Output) -> Result<()> {
    let own_subfolder = sync::own_subfolder(home);
    if own_subfolder.is_some() {
        sync::switch_off(home)?;
    }
    out.show(view::sync::switched_off(own_subfolder.as_deref()))
}

fn report(home: &Home, outcome: &SyncOutcome, out: &mut Output) -> Result<()> {
    let (ledger, machine) = (Ledger::open(home, Timeout::Command)?, home.machine()?);
    let (status, xp) =
        ledger.read(|reader| Ok((SyncStatus::of(reader, &machine)?, reader.lifetime()?.xp())))?;
    warn(&view::sync::unread_files(&status));
    out.show(view::sync::exchanged(outcome, &status, Level::at(xp)))
}
