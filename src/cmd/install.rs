//! `xptally install`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::common::output::Output;
use super::common::setup::set_up;
use crate::analysis::doctor;
use crate::analysis::query::{Filter, Query};
use crate::claude::wiring::{self, SettingsChange, Wiring};
use crate::claude::{binary, folders, plugin};
use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{Ledger, Timeout};
use crate::model::calendar::{self, Calendar, Day, When};
use crate::view::document::{Block, Document, Text, Tone};
use crate::view::{self, facts};

pub fn run(out: &mut Output) -> Result<()> {
    let (home, config) = set_up(out)?;
    let config_dir = folders::config_dir()?;
    let binary = binary::lasting_path(&home)?;
    let folder = plugin::folder(&config_dir);
    let wiring = Wiring::new(&binary, &folder)?;
    wiring.check(&config_dir)?;

    let earlier_version = plugin::other_version(&folder);

    // The settings come last, so that they never name a file that is not there yet.
    let copied = binary::put_at(&binary, &home)?;
    let plugin_changed = plugin::write(&folder, &binary)?;
    let edit = wiring.add(&config_dir)?;
    let steps_changed = wiring::set_step_hooks(&config_dir, config.budget.stop())? == Some(true);

    let settings = edit.new.path().display();
    if !(copied || plugin_changed || steps_changed || edit.changed_something()) {
        out.say(format!("Already installed in {settings}; nothing changed."))?;
        return tell_about_faults(&home, out);
    }
    out.say(format!("Installed the plugin and the badge in {settings}."))?;
    if let Some(earlier) = earlier_version {
        let own = plugin::own_version();
        let age = if earlier > own { "the newer " } else { "" };
        out.say(format!("Version {own} takes the place of {age}{earlier}."))?;
    }
    if copied {
        out.say(format!(
            "Claude Code runs a copy of this binary, {}.",
            binary.display()
        ))?;
        out.say(
            "That copy is not on your PATH. In a terminal, start xptally as you did just now.",
        )?;
    }
    tell_about_settings(&edit, out)?;
    if !home.ledger().exists() && config_dir.join("projects").exists() {
        count_history(&binary, out)?;
    }
    // The installation is done, whatever is wrong with the ledger. `doctor` tells that.
    if let Ok(Some(cost)) = recent_cost(&home, &config) {
        out.show(Document::from_iter([cost]))?;
    }
    tell_about_faults(&home, out)?;
    tell_what_is_next(&home, &config_dir, out)
}

/// A first session would do this in the background, but would greet the user at level 1.
fn count_history(binary: &Path, out: &mut Output) -> Result<()> {
    out.writer.flush()?;
    let status = Command::new(binary)
        .arg("backfill")
        .status()
        .with_context(|| format!("cannot run {}", binary.display()))?;
    ensure!(
        status.success(),
        "installed, but your history is not counted; run `xptally doctor`"
    );
    Ok(())
}

fn recent_cost(home: &Home, config: &Config) -> Result<Option<Block>> {
    if !home.ledger().exists() {
        return Ok(None);
    }
    let calendar = Calendar::new(None, calendar::now());
    let filter = Filter::from(calendar.span(Some(When::DaysBack(Day::Ago(29))), None));
    let (sum, []) = Ledger::open(home, Timeout::Command)?.read(|ledger| {
        let query = Query::of(ledger, home, config, &calendar, &filter)?.replies_only();
        query.ask([], &mut query.prices())
    })?;
    Ok(facts::cost_at_prices(&sum).map(|cost| {
        let opening = Text::from(format!("Your last 30 days come to {cost}. "));
        Block::sentence(opening + Tone::Command.of("xptally advise") + " says how to lower that.")
    }))
}

fn tell_about_settings(edit: &SettingsChange, out: &mut Output) -> Result<()> {
    if let Some(backup) = &edit.backup {
        out.say(format!(
            "Your earlier settings are in {}.",
            backup.display()
        ))?;
    }
    if let Some(wrapped) = edit
        .new
        .status_command()
        .and_then(|command| command.wrapped)
    {
        out.say(format!(
            "Your status line `{wrapped}` stays, under the badge."
        ))?;
    }
    if let Some(script) = edit.new.script_with_badge() {
        out.say(format!(
            "Your status line `{script}` has the badge already, and stays as it is."
        ))?;
    }
    Ok(())
}

fn tell_about_faults(home: &Home, out: &mut Output) -> Result<()> {
    let faults = doctor::installation_faults(home);
    if faults.is_empty() {
        return Ok(());
    }
    let heading = Block::sentence("This still needs action:");
    let faults = faults.iter().map(view::doctor::finding);
    out.show([heading].into_iter().chain(faults).collect())
}

fn tell_what_is_next(home: &Home, config_dir: &Path, out: &mut Output) -> Result<()> {
    if env::var_os("XPTALLY_HOME").is_some() {
        let folder = home.dir.display();
        out.say(format!(
            "Claude Code must also start with XPTALLY_HOME={folder}."
        ))?;
    }
    let client_has_run = [".claude.json", "history.jsonl", "projects"]
        .iter()
        .any(|name| config_dir.join(name).exists());
    out.say(if client_has_run {
        "Restart Claude Code to see the badge."
    } else {
        "Next, install Claude Code if you have not, and start it to see the badge."
    })
}
