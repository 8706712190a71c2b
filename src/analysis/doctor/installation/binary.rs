//! Which binary does the client run, and is there one for the terminal?

use std::path::PathBuf;

use super::client::{Client, INSTALL, check};
use crate::analysis::doctor::finding::Finding;
use crate::claude::settings::Settings;
use crate::claude::versions::{self, Older};
use crate::claude::{binary, plugin};
use crate::os;

pub fn examine(client: &Client) -> Finding {
    let check = check("binary");
    let line = client.layers.winner("statusLine");
    let line = line.filter(|settings| settings.status_command().is_some());
    let named = match line.and_then(Settings::status_command) {
        Some(command) => Some(resolve(&command.binary)),
        None => plugin::wired_binary(&plugin::folder(&client.config_dir)),
    };
    let path = named.unwrap_or_else(|| binary::running().unwrap_or_default());
    let shown = path.display();
    if !path.is_file() {
        let advice = match line.filter(|settings| settings.path() != client.layers.user.path()) {
            Some(settings) => client.advice_for(
                settings,
                format!(
                    "Mend or remove `statusLine` in {}.",
                    settings.path().display()
                ),
            ),
            None => INSTALL.into(),
        };
        check.action(
            format!("the client is set to run {shown}, which is missing"),
            advice,
        )
    } else if let Some(Older { version, command }) =
        versions::older(&client.config_dir, &client.layers.user)
    {
        let own = plugin::own_version();
        check.action(
            format!("the client runs xptally {version}, which is older than this {own} and may not read its ledger"),
            format!("Run `{command}`, then restart Claude Code."),
        )
    } else if binary::is_running_version(&path) {
        check.ok(format!("xptally {} at {shown}", env!("CARGO_PKG_VERSION")))
    } else if let Some(newer) = client.newer_version() {
        let own = plugin::own_version();
        check.note(
            format!(
                "the client runs xptally {newer} at {shown}, and this binary is the older {own}"
            ),
            "Upgrade or remove this one. Its `xptally install` would go back to the older version.",
        )
    } else {
        check.note(
            format!("the client runs {shown}, not this binary"),
            "Run `xptally install` to make it run this one.",
        )
    }
}

/// The plugin alone leaves no command, and all advice names one.
pub fn command() -> Option<Finding> {
    if os::on_path("xptally").is_some() {
        return None;
    }
    let running = binary::running().ok()?;
    Some(check("command").ok(format!(
        "there is no `xptally` on the PATH; in its place, run {}",
        running.display()
    )))
}

/// The file that a shell would run for this word.
fn resolve(word: &str) -> PathBuf {
    let in_home = ["~/", "$HOME/"]
        .iter()
        .find_map(|prefix| Some(os::home_dir()?.join(word.strip_prefix(prefix)?)));
    in_home
        .or_else(|| os::on_path(word))
        .unwrap_or_else(|| word.into())
}
