//! The client's own records of our marketplace and plugin. If they outlive the plugin's folder,
//! `/plugin` shows an error from then on.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::json_file::{JsonFile, remove};
use super::plugin;

/// Takes us out of the lists, removes the client's copies, and tells whether there was anything.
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
    for copies in ["cache", "marketplaces"] {
        let path = plugins.join(copies).join(plugin::MARKETPLACE);
        // A marketplace that came from a URL is one file.
        let removed = match fs::symlink_metadata(&path) {
            Ok(meta) if meta.is_dir() => fs::remove_dir_all(&path),
            Ok(_) => fs::remove_file(&path),
            Err(_) => Ok(()),
        };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok([marketplaces, installed]
        .iter()
        .any(|list| list.old.bytes != list.new.bytes))
}
