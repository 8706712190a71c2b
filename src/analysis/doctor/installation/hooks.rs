//! Do the hooks and the status line run, and only once?

use super::client::{Client, INSTALL, check};
use crate::analysis::doctor::finding::{Check, Finding};
use crate::claude::layers::{self, PluginEntry};
use crate::claude::policy;
use crate::claude::settings::Settings;

pub fn examine(client: &Client) -> Finding {
    let check = check("hooks");
    if let Some(finding) = blocked(client, check, "the hooks are") {
        return finding;
    }
    let plugins: Vec<&str> = client
        .enabled_plugins()
        .iter()
        .map(|plugin| plugin.id)
        .filter(|id| policy::forbids(&client.layers, id).is_none())
        .collect();
    let with_own = client
        .layers
        .all()
        .find(|settings| !settings.own_hook_events().is_empty());
    match (&plugins[..], with_own) {
        ([], None) => check.action(
            "no hooks are registered",
            "They come with the plugin, so mend that first.",
        ),
        ([_, _, ..], _) => check.action(
            format!("hooks run twice, from {}", plugins.join(" and ")),
            "Disable all but one with /plugin in Claude Code.",
        ),
        ([_], Some(settings)) => {
            let path = settings.path().display();
            check.action(
                format!(
                    "hooks run twice for {}",
                    settings.own_hook_events().join(", ")
                ),
                format!("Remove xptally from `hooks` in {path}; the plugin has them."),
            )
        }
        _ => check.ok("hooks are registered once"),
    }
}

pub fn status_line(client: &Client) -> Finding {
    let check = check("status_line");
    if let Some(finding) = blocked(client, check, "the badge is") {
        return finding;
    }
    let plugin_draws =
        !client.enabled_plugins().is_empty() && layers::client_draws_badge(&client.config_dir);
    let winner = client.layers.winner("statusLine");
    let Some(settings) = winner.filter(|settings| settings.status_script().is_some()) else {
        return if plugin_draws {
            check.ok("no status line is set, and the plugin draws the badge")
        } else {
            check.action("no status line is set", INSTALL)
        };
    };
    let path = settings.path().display();
    let is_users = settings.path() == client.layers.user.path();
    let line = if is_users {
        "the status line".into()
    } else {
        format!("the status line of {path}, which wins here,")
    };
    match settings.status_command().map(|command| command.wrapped) {
        Some(None) => check.ok(format!("{line} is the badge")),
        Some(Some(other)) => check.ok(format!("{line} is the badge and `{other}`")),
        None if settings.script_with_badge().is_some() => {
            check.ok(format!("{line} uses xptally as a part"))
        }
        None if plugin_draws => check.ok(format!(
            "{line} is another program's, and the plugin adds the badge"
        )),
        None if is_users => check.action(
            format!("{line} is another program's"),
            "Run `xptally install` to show the badge above it.",
        ),
        None => check.action(
            format!("{line} is another program's, and hides the badge"),
            "Start Claude Code 2.1.358 or later once, and the plugin adds the badge to that line.",
        ),
    }
}

/// The key that keeps our hooks and our status line from running, and its file.
fn blocking_key(client: &Client) -> Option<(&'static str, &Settings)> {
    if let Some(settings) = client.layers.disables_hooks() {
        return Some(("disableAllHooks", settings));
    }
    // A plugin that the organisation enables counts as managed.
    let is_managed = |plugin: &PluginEntry| client.layers.is_managed(plugin.settings);
    let key = "allowManagedHooksOnly";
    let settings = client.layers.managed_winner(key)?;
    let blocks = *settings.get(key) == true && !client.enabled_plugins().iter().any(is_managed);
    blocks.then_some((key, settings))
}

fn blocked(client: &Client, check: Check, subject: &str) -> Option<Finding> {
    let (key, settings) = blocking_key(client)?;
    let path = settings.path().display();
    Some(check.action(
        format!("{subject} switched off by `{key}` in {path}"),
        client.advice_for(settings, format!("Remove `{key}` from {path}.")),
    ))
}
