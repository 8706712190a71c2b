//! Whether the client runs an older xptally than this one. It has a binary of its own, which
//! upgrading the command leaves as it was, and which cannot count in a ledger of a newer format.
//!
//! Versions are read from the plugin's files. No program that a settings file names is run.

use std::path::Path;

use semver::Version;

use super::settings::Settings;
use super::{binary, folders, plugin, plugin_lists};
use crate::os::text;

/// The folders in which a plugin's package brings a binary.
const BINARY_FOLDERS: [&str; 2] = ["binaries", "node_modules"];

pub struct Older {
    pub version: Version,
    /// The command that updates it.
    pub command: String,
}

/// One line that says what to update, if the client runs an older binary.
pub fn update_notice() -> Option<String> {
    let config_dir = folders::config_dir().ok()?;
    let Older { version, command } = older(&config_dir, &Settings::load(&config_dir).ok()?)?;
    Some(text::escape(&format!(
        "Claude Code still runs xptally {version}, which cannot use this ledger; \
         run `{command}`, then restart Claude Code"
    )))
}

pub fn older(config_dir: &Path, settings: &Settings) -> Option<Older> {
    from_install(config_dir, settings).or_else(|| {
        let enabled = settings.enabled_plugins().into_iter();
        enabled
            .filter(|id| *id != plugin::ID || settings.plugin_folder().is_none())
            .find_map(|id| from_marketplace(config_dir, settings, id))
    })
}

fn from_install(config_dir: &Path, settings: &Settings) -> Option<Older> {
    let folder = plugin::folder(config_dir);
    let version = older_version(&folder)?;
    let is_in_use =
        settings.plugin_folder() == Some(&folder) || settings.status_command().is_some();
    // Cargo upgrades its binary in place, and leaves the plugin's files behind.
    let is_upgraded =
        plugin::wired_binary(&folder).is_some_and(|path| binary::is_running_version(&path));
    (is_in_use && !is_upgraded).then(|| Older {
        version,
        command: "xptally install".into(),
    })
}

fn from_marketplace(config_dir: &Path, settings: &Settings, id: &str) -> Option<Older> {
    let lists = plugin_lists::folders(config_dir, settings);
    let copy = plugin_lists::installed_copy(lists.first()?, id)?;
    let version = older_version(&copy)?;
    let has_binary = BINARY_FOLDERS.iter().any(|name| copy.join(name).is_dir());
    has_binary.then(|| Older {
        version,
        command: format!("claude plugin update {id}"),
    })
}

fn older_version(plugin_folder: &Path) -> Option<Version> {
    plugin::other_version(plugin_folder).filter(|version| *version < plugin::own_version())
}
