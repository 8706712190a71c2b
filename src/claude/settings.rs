//! What one of the client's settings files says about us. `wiring.rs` changes the user's.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::json_file::JsonFile;
use super::plugin;
use super::status_command::StatusCommand;

pub(super) const STATUS_LINE: &str = "statusLine";
pub(super) const MARKETPLACES: &str = "extraKnownMarketplaces";
pub(super) const MARKETPLACES_ALIAS: &str = "additionalMarketplaces";
pub(super) const ALLOWED_MARKETPLACES: &str = "strictKnownMarketplaces";
pub(super) const PLUGINS: &str = "enabledPlugins";
/// Keys and their other names. Where a file has both, the client warns and ignores the other name.
const ALIASES: [(&str, &str); 2] = [
    (MARKETPLACES, MARKETPLACES_ALIAS),
    (ALLOWED_MARKETPLACES, "allowedMarketplaces"),
];

#[derive(Clone)]
pub struct Settings {
    pub(super) file: JsonFile,
}

impl Settings {
    /// The user's own settings.
    pub fn load(config_dir: &Path) -> Result<Self> {
        Self::read(&Self::path_in(config_dir))
    }

    pub(super) fn path_in(config_dir: &Path) -> PathBuf {
        config_dir.join("settings.json")
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::of(JsonFile::read(path)?)
    }

    pub(super) fn of(file: JsonFile) -> Result<Self> {
        for key in [STATUS_LINE, MARKETPLACES, MARKETPLACES_ALIAS, PLUGINS] {
            ensure!(
                matches!(file.value[key], Value::Null | Value::Object(_)),
                "cannot use {}: line {}: `{key}` is not an object",
                file.path.display(),
                file.line_of(key)
            );
        }
        Ok(Self { file })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn json(&self) -> &Value {
        &self.file.value
    }

    /// The value of a key at the top of the file, under either of its names, or null.
    pub fn get(&self, key: &str) -> &Value {
        &self.file.value[self.name_of(key)]
    }

    /// The name under which the client reads a key from this file.
    pub fn name_of<'a>(&self, key: &'a str) -> &'a str {
        ALIASES
            .into_iter()
            .find(|&(name, alias)| name == key && !self.has(name) && self.has(alias))
            .map_or(key, |(_, alias)| alias)
    }

    /// Each key that hides its other name in this file, with that name.
    pub fn hidden_aliases(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        ALIASES
            .into_iter()
            .filter(|(name, alias)| self.has(name) && self.has(alias))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !self.file.value[name].is_null()
    }

    pub fn status_script(&self) -> Option<&str> {
        self.get(STATUS_LINE)["command"]
            .as_str()
            .filter(|script| !script.trim().is_empty())
    }

    /// The status line, if it is a plain call of ours.
    pub fn status_command(&self) -> Option<StatusCommand> {
        StatusCommand::parse(self.status_script()?)
    }

    /// The status line, if it is the user's own and has our badge as a part.
    pub fn script_with_badge(&self) -> Option<&str> {
        self.status_script()
            .filter(|script| self.status_command().is_none() && calls(script, "statusline"))
    }

    /// Each plugin named xptally, from whichever marketplace, and whether it is enabled.
    pub fn our_plugins(&self) -> impl Iterator<Item = (&str, bool)> {
        let plugins = self.get(PLUGINS).as_object().into_iter().flatten();
        plugins
            .filter(|(id, _)| id.starts_with("xptally@"))
            .map(|(id, enabled)| (id.as_str(), *enabled == true))
    }

    pub fn enabled_plugins(&self) -> Vec<&str> {
        self.our_plugins()
            .filter(|&(_, enabled)| enabled)
            .map(|(id, _)| id)
            .collect()
    }

    /// Where the marketplace of this name comes from, or null.
    pub fn marketplace_source(&self, name: &str) -> &Value {
        &self.get(MARKETPLACES)[name]["source"]
    }

    /// The folder that the plugin is read from, if it is read from one.
    pub fn plugin_folder(&self) -> Option<&Path> {
        self.marketplace_source(plugin::MARKETPLACE)["path"]
            .as_str()
            .map(Path::new)
    }

    /// The events for which the settings themselves, beside any plugin, run our hook.
    pub fn own_hook_events(&self) -> Vec<&str> {
        let has_ours = |groups: &Value| {
            let groups = groups.as_array().into_iter().flatten();
            groups
                .filter_map(|group| group["hooks"].as_array())
                .flatten()
                .any(|hook| calls(&format!("{} {}", hook["command"], hook["args"]), "hook"))
        };
        let events = self.get("hooks").as_object().into_iter().flatten();
        events
            .filter(|(_, groups)| has_ours(groups))
            .map(|(event, _)| event.as_str())
            // A budget that stops puts our hook on these, and the plugin has none there.
            .filter(|event| !super::wiring::STEP_EVENTS.contains(event))
            .collect()
    }
}

/// Whether a shell command has our name and, as a word after it, this verb.
pub(super) fn calls(script: &str, verb: &str) -> bool {
    script.split_once("xptally").is_some_and(|(_, rest)| {
        rest.split(|character: char| character.is_whitespace() || "\"';|&)`".contains(character))
            .any(|word| word == verb)
    })
}
