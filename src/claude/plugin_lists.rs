//! The client's own records of our marketplace and plugin. If they outlive the plugin's folder,
//! `/plugin` shows an error from then on.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::json_file::{JsonFile, remove};
use super::plugin;

/// Takes us out of the lists, and tells whether there was anything.
pub fn take_out(config_dir: &Path) -> Result<bool> {
    let plugins = config_dir.join("plugins");
    let marketplaces = JsonFile::update(&plugins.join("known_marketplaces.json"), |old| {
        old.edited(|root| {
            remove(root, plugin::MARKETPLACE);
            Ok(())
        })
    })?;
    let installed = JsonFile::update(&plugins.join("installed_plugins.json"), |old| {
        old.edited(|root| {
            if let Some(list) = root.object_value("plugins") {
                remove(&list, plugin::ID);
            }
            Ok(())
        })
    })?;
    Ok([marketplaces, installed]
        .iter()
        .any(|list| list.old.bytes != list.new.bytes))
}

/// Where the client keeps its copies of the plugin and of the marketplace, and the plugin's data.
pub fn copies(config_dir: &Path) -> [PathBuf; 3] {
    let plugins = config_dir.join("plugins");
    [
        plugins.join("cache").join(plugin::MARKETPLACE),
        plugins.join("marketplaces").join(plugin::MARKETPLACE),
        plugins.join("data").join(plugin::ID.replace('@', "-")),
    ]
}
