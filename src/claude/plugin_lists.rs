//! The client's own records of our marketplace and plugin. If they outlive the plugin's folder,
//! `/plugin` shows an error from then on.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::json_file::{JsonFile, remove};
use super::plugin;
use super::settings::Settings;
use crate::os;

const FOLDER_VARIABLE: &str = "CLAUDE_CODE_PLUGIN_CACHE_DIR";
const INSTALLED: &str = "installed_plugins.json";

/// The folders in which the client may keep its records, the one in effect first.
pub fn folders(config_dir: &Path, settings: &Settings) -> Vec<PathBuf> {
    let in_settings = settings.get("env")[FOLDER_VARIABLE].as_str();
    [in_settings.map(Into::into), env::var_os(FOLDER_VARIABLE)]
        .into_iter()
        .flatten()
        .filter(|folder| !folder.is_empty())
        .map(os::expand_tilde)
        .chain([config_dir.join("plugins")])
        .collect()
}

/// The client's copy of a plugin that it installed itself.
pub fn installed_copy(plugins: &Path, id: &str) -> Option<PathBuf> {
    let list = JsonFile::read(&plugins.join(INSTALLED)).ok()?;
    Some(list.value["plugins"][id][0]["installPath"].as_str()?.into())
}

/// Takes us out of the lists, and tells whether there was anything.
pub fn take_out(plugins: &Path) -> Result<bool> {
    let marketplaces = JsonFile::update(&plugins.join("known_marketplaces.json"), |old| {
        old.edited(|root| {
            remove(root, plugin::MARKETPLACE);
            Ok(())
        })
    })?;
    let installed = JsonFile::update(&plugins.join(INSTALLED), |old| {
        old.edited(|root| {
            if let Some(list) = root.object_value("plugins") {
                remove(&list, plugin::ID);
            }
            Ok(())
        })
    })?;
    Ok(marketplaces.changed_something() || installed.changed_something())
}

/// Where the client keeps its copies of the plugin and of the marketplace, and the plugin's data.
pub fn copies(plugins: &Path) -> [PathBuf; 3] {
    [
        plugins.join("cache").join(plugin::MARKETPLACE),
        plugins.join("marketplaces").join(plugin::MARKETPLACE),
        plugins.join("data").join(plugin::ID.replace('@', "-")),
    ]
}
