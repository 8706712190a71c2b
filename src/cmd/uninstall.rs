//! `xptally uninstall`.

use std::fs;

use anyhow::{Context, Result};

use super::output::Output;
use crate::claude::settings::Settings;
use crate::claude::{folders, plugin};
use crate::home::Home;

pub fn run(out: &mut Output) -> Result<()> {
    let config_dir = folders::config_dir()?;
    let old = Settings::load(&config_dir)?;
    let new = old.uninstalled()?;
    let changed = new.differs_from(&old);
    if changed {
        new.save()?;
    }
    let folder = plugin::folder(&config_dir);
    if folder.exists() {
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }

    let path = new.path.display();
    out.say(if changed {
        format!("Removed the plugin and the badge from {path}.")
    } else {
        format!("Nothing of xptally's is in {path}.")
    })?;
    if let Some(wrapped) = old.status_command().and_then(|command| command.wrapped) {
        out.say(format!("Your status line `{wrapped}` is back."))?;
    }
    for id in new.enabled_plugins() {
        out.say(format!(
            "{id} came from another marketplace; remove it with /plugin in Claude Code."
        ))?;
    }
    out.say(format!(
        "Your history stays in {}.",
        Home::from_env()?.ledger().display()
    ))
}
