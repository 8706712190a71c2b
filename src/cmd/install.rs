//! `xptally install`.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};

use super::output::Output;
use super::setup::set_up;
use crate::claude::settings::Settings;
use crate::claude::{folders, plugin};

pub fn run(out: &mut Output) -> Result<()> {
    let (home, _) = set_up(out)?;
    let config_dir = folders::config_dir()?;
    let client_has_run = [".claude.json", "history.jsonl", "projects"]
        .iter()
        .any(|name| config_dir.join(name).exists());
    let (binary, folder) = (
        env::current_exe().context("cannot find this binary")?,
        plugin::folder(&config_dir),
    );
    let old = Settings::load(&config_dir)?;
    let new = old.installed(utf8(&binary)?, utf8(&folder)?)?;

    let plugin_changed = plugin::write(&folder, &binary)?;
    let backed_up = new.differs_from(&old) && old.back_up()?;
    if new.differs_from(&old) {
        new.save()?;
    } else if !plugin_changed {
        return out.say(format!(
            "Already installed in {}; nothing changed.",
            new.path.display()
        ));
    }

    out.say(format!(
        "Installed the plugin and the badge in {}.",
        new.path.display()
    ))?;
    if backed_up {
        out.say(format!(
            "Your earlier settings are in {}.",
            old.backup_path().display()
        ))?;
    }
    if let Some(wrapped) = new.status_command().and_then(|command| command.wrapped) {
        out.say(format!(
            "Your status line `{wrapped}` stays, under the badge."
        ))?;
    }
    if !new.own_hook_events().is_empty() {
        out.say("The settings also run xptally under `hooks`. Remove it there, or every message shows twice.")?;
    }
    if env::var_os("XPTALLY_HOME").is_some() {
        out.say(format!(
            "Claude Code must also start with XPTALLY_HOME={}.",
            home.dir.display()
        ))?;
    }
    out.say(if client_has_run {
        "Restart Claude Code to see the badge."
    } else {
        "Next, install Claude Code if you have not, and start it to see the badge."
    })
}

fn utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| {
        format!(
            "settings.json cannot name {}, which is not UTF-8",
            path.display()
        )
    })
}
