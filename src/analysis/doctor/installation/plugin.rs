//! Is the plugin enabled, allowed and whole?

use std::path::Path;

use super::client::{ASK_ADMINISTRATOR, Client, INSTALL, check};
use crate::analysis::doctor::finding::Finding;
use crate::claude::layers::PluginEntry;
use crate::claude::settings::Settings;
use crate::claude::{plugin, policy};

pub fn examine(client: &Client) -> Finding {
    let check = check("plugin");
    let enabled = client.enabled_plugins();
    let Some(PluginEntry { id, .. }) = enabled.first() else {
        return disabled_plugin(client);
    };
    if let Some((key, policy)) = policy::forbids(&client.layers, id) {
        let path = policy.path().display();
        let message = format!("`{key}` in {path} does not allow {id}");
        return check.action(message, ASK_ADMINISTRATOR);
    }
    if *id == plugin::ID
        && let Some(folder) = client.layers.all().rev().find_map(Settings::plugin_folder)
        && !is_sound(client, folder)
    {
        let folder = folder.display();
        let message =
            format!("the plugin in {folder} is missing, incomplete or of another version");
        return check.action(message, INSTALL);
    }
    check.ok(format!("the plugin {id} is enabled"))
}

fn is_sound(client: &Client, plugin_folder: &Path) -> bool {
    if plugin_folder == plugin::folder(&client.config_dir) {
        plugin::is_current(plugin_folder) || client.newer_version().is_some()
    } else {
        plugin_folder.exists()
    }
}

fn disabled_plugin(client: &Client) -> Finding {
    let user = &client.layers.user;
    let plugins = client.layers.our_plugins();
    let settings = plugins.first().map_or(user, |plugin| plugin.settings);
    let path = settings.path().display();
    let advice = if settings.path() == user.path() {
        INSTALL.into()
    } else {
        client.advice_for(
            settings,
            format!("Remove xptally from `enabledPlugins` in {path}."),
        )
    };
    check("plugin").action(format!("the plugin is not enabled in {path}"), advice)
}
