//! `xptally uninstall`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::common::output::Output;
use crate::analysis::money::advice::Change;
use crate::claude::{binary, folders, plugin, plugin_lists, wiring};
use crate::config::home::Home;
use crate::ledger::{Ledger, Timeout};
use crate::os::{self, text};
use crate::sync;
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    /// Also delete the ledger, its backups and the binary, after asking
    #[arg(long)]
    purge: bool,
    /// Do not ask
    #[arg(short, long, requires = "purge")]
    yes: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<()> {
    let home = Home::from_env()?;
    if args.purge && !args.yes {
        confirm_purge(&home, out)?;
    }
    // Asked first, because the binary of a plugin goes with the plugin.
    let running = binary::running()?;
    take_out_of_client(&running, out)?;
    // A ledger that cannot be read must not keep anyone from uninstalling.
    if home.ledger().exists()
        && let Ok(changes) =
            Ledger::open(&home, Timeout::Command).and_then(|ledger| ledger.read(Change::all))
    {
        out.show(view::advise::edits::remaining(&changes))?;
    }
    if args.purge {
        purge(&home, &running, out)
    } else if home.ledger().exists() {
        out.say(format!(
            "Your history stays in {}.",
            home.ledger().display()
        ))
    } else {
        Ok(())
    }
}

fn take_out_of_client(running: &Path, out: &mut Output) -> Result<()> {
    let config_dir = folders::config_dir()?;
    let edit = wiring::take_out(&config_dir)?;
    let lists = plugin_lists::folders(&config_dir, &edit.new);
    let mut was_listed = false;
    for folder in &lists {
        was_listed |= plugin_lists::take_out(folder)?;
    }
    remove(&plugin::folder(&config_dir))?;
    for copy in lists.iter().flat_map(|folder| plugin_lists::copies(folder)) {
        if os::canonicalize(&copy).is_ok_and(|copy| running.starts_with(copy)) {
            os::remove_program(running)
                .with_context(|| format!("cannot remove {}", running.display()))?;
        }
        remove(&copy)?;
    }

    let path = edit.new.path().display();
    out.say(if edit.changed_something() {
        format!("Removed the plugin and the badge from {path}.")
    } else if was_listed {
        "Removed the plugin from Claude Code's lists.".into()
    } else {
        format!("Nothing of xptally's is in {path}.")
    })?;
    if let Some(wrapped) = edit
        .old
        .status_command()
        .and_then(|command| command.wrapped)
    {
        out.say(format!("Your status line `{wrapped}` is back."))?;
    }
    if let Some(script) = edit.new.script_with_badge() {
        out.say(format!(
            "Your own status line `{script}` still calls xptally."
        ))?;
    }
    for id in edit.new.enabled_plugins() {
        out.say(format!(
            "{id} came from another marketplace; remove it with /plugin in Claude Code."
        ))?;
    }
    if edit.changed_something() {
        out.say(
            "Restart any open session of Claude Code; until then it reports a missing plugin.",
        )?;
    }
    Ok(())
}

/// The binaries that `install` and `install.sh` made. A link is a package manager's.
fn own_binaries(home: &Home) -> Vec<PathBuf> {
    [Some(binary::copy_path(home)), binary::install_script_path()]
        .into_iter()
        .flatten()
        .filter(|path| path.is_file() && !path.is_symlink())
        .collect()
}

fn confirm_purge(home: &Home, out: &mut Output) -> Result<()> {
    let mut question = String::from("This deletes, for good:\n");
    for path in home.own_files().into_iter().chain(own_binaries(home)) {
        question += &format!("  {}\n", text::escape(&path.display().to_string()));
    }
    question += "History whose logs are gone cannot be counted again; `xptally export` saves it.\n";
    ensure!(
        out.confirm(&(question + "Delete them?"))?,
        "nothing was removed. To purge without the question, add --yes"
    );
    Ok(())
}

fn purge(home: &Home, running: &Path, out: &mut Output) -> Result<()> {
    let shared = sync::own_subfolder(home);
    // The binaries go first, so that no open session starts a new ledger.
    for path in own_binaries(home) {
        os::remove_program(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        out.say(format!("Deleted {}.", path.display()))?;
    }
    for path in home.own_files() {
        remove(&path)?;
    }
    // These fail, as they should, on a folder that holds anything else.
    for folder in [home.file("bin"), home.file("cache"), home.dir.clone()] {
        let _ = fs::remove_dir(folder);
    }
    out.say(format!("Deleted your history in {}.", home.dir.display()))?;
    for entry in fs::read_dir(&home.dir).into_iter().flatten().flatten() {
        out.say(format!("{} stays.", entry.path().display()))?;
    }
    if let Some(folder) = shared {
        let folder = folder.display();
        out.say(format!(
            "The shared folder still holds this history. Delete {folder} to remove this machine's part."
        ))?;
    }
    if running.exists() {
        let path = running.display();
        out.say(format!(
            "{path} stays, because it belongs to the tool that put it there."
        ))?;
    }
    Ok(())
}

/// Removes a file or a folder, if it is there.
fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}
