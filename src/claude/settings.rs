//! Edits `settings.json`. It is the user's file: only our own keys change, and every other byte stays.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::json;
use serde_json::Value;

use super::plugin;
use super::status_command::StatusCommand;
use crate::transcript::files;
use crate::{os, text};

const STATUS_LINE: &str = "statusLine";
const MARKETPLACES: &str = "extraKnownMarketplaces";
const PLUGINS: &str = "enabledPlugins";
/// Without one, the working look would outlast an Esc.
const REFRESH_SECONDS: u32 = 2;

#[derive(Clone)]
pub struct Settings {
    pub path: PathBuf,
    /// All of the file, a byte-order mark included. None if there is no file.
    bytes: Option<Vec<u8>>,
    source: String,
    value: Value,
}

impl Settings {
    pub fn load(config_dir: &Path) -> Result<Self> {
        Self::read(config_dir.join("settings.json"))
    }

    fn read(path: PathBuf) -> Result<Self> {
        let mut bytes = Vec::new();
        let settings =
            match files::open(&path).and_then(|(mut file, _)| file.read_to_end(&mut bytes)) {
                Ok(_) => Self::parse(path.clone(), Some(bytes)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    Self::parse(path.clone(), None)
                }
                Err(error) => Err(error.into()),
            };
        settings.with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(path: PathBuf, bytes: Option<Vec<u8>>) -> Result<Self> {
        let source = text::decode(bytes.as_deref().unwrap_or_default())?;
        let source = if source.trim().is_empty() {
            "{}\n"
        } else {
            source
        }
        .to_owned();
        let value: Value = serde_json::from_str(&source)
            .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
        ensure!(value.is_object(), "line 1: it is not a JSON object");
        for key in [STATUS_LINE, MARKETPLACES, PLUGINS] {
            if !matches!(value[key], Value::Null | Value::Object(_)) {
                let line = text::line_at(source.as_bytes(), source.find(key).unwrap_or(0));
                bail!("line {line}: `{key}` is not an object");
            }
        }
        Ok(Self {
            path,
            bytes,
            source,
            value,
        })
    }

    pub fn status_script(&self) -> Option<&str> {
        self.value[STATUS_LINE]["command"]
            .as_str()
            .filter(|script| !script.trim().is_empty())
    }

    /// The status line, if it is ours.
    pub fn status_command(&self) -> Option<StatusCommand> {
        StatusCommand::parse(self.status_script()?)
    }

    /// Each enabled plugin named xptally, from whichever marketplace.
    pub fn enabled_plugins(&self) -> Vec<&str> {
        let plugins = self.value[PLUGINS].as_object().into_iter().flatten();
        plugins
            .filter(|(id, enabled)| id.starts_with("xptally@") && **enabled == true)
            .map(|(id, _)| &**id)
            .collect()
    }

    /// The folder that the plugin is read from, if it is read from one.
    pub fn plugin_folder(&self) -> Option<&Path> {
        self.value[MARKETPLACES][plugin::MARKETPLACE]["source"]["path"]
            .as_str()
            .map(Path::new)
    }

    /// The events for which the settings themselves, beside any plugin, run our hook.
    pub fn own_hook_events(&self) -> Vec<&str> {
        let is_ours = |hook: &Value| {
            hook.to_string()
                .split_once("xptally")
                .is_some_and(|(_, rest)| rest.contains("hook"))
        };
        let has_ours = |groups: &Value| {
            groups
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|group| group["hooks"].as_array())
                .flatten()
                .any(is_ours)
        };
        self.value["hooks"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, groups)| has_ours(groups))
            .map(|(event, _)| &**event)
            .collect()
    }

    pub fn hooks_are_disabled(&self) -> bool {
        self.value["disableAllHooks"] == true
    }

    pub fn backup_path(&self) -> PathBuf {
        self.path.with_extension("json.before-xptally")
    }

    pub fn installed(&self, binary: &str, plugin_folder: &str) -> Result<Self> {
        let ours = self.status_command();
        let foreign = || StatusCommand {
            wrapped: self.status_script().map(String::from),
            ..StatusCommand::default()
        };
        let command = StatusCommand {
            binary: binary.into(),
            ..ours.clone().unwrap_or_else(foreign)
        };
        let script = command.script()?;
        self.edited(|root| {
            let status = root.object_value_or_set(STATUS_LINE);
            if self.value[STATUS_LINE]["type"] != "command" {
                set(&status, "type", json!("command"));
            }
            if self.status_script() != Some(&script) {
                set(&status, "command", script.into());
            }
            // Any other status line is slower than ours, and a timer would run it too.
            if command.wrapped.is_none() && self.value[STATUS_LINE]["refreshInterval"].is_null() {
                set(&status, "refreshInterval", REFRESH_SECONDS.into());
            }
            if self.plugin_folder() != Some(Path::new(plugin_folder)) {
                let source = json!({ "source": { "source": "directory", "path": plugin_folder } });
                set(
                    &root.object_value_or_set(MARKETPLACES),
                    plugin::MARKETPLACE,
                    source,
                );
            }
            // The same plugin from another marketplace already brings the hooks, and they must run once.
            if self.enabled_plugins().is_empty() {
                set(&root.object_value_or_set(PLUGINS), plugin::ID, json!(true));
            }
        })
    }

    pub fn uninstalled(&self) -> Result<Self> {
        if let Some(original) = self.unchanged_original() {
            return Ok(original);
        }
        self.edited(|root| {
            match self.status_command().map(|command| command.wrapped) {
                Some(Some(wrapped)) => set(
                    &root.object_value_or_set(STATUS_LINE),
                    "command",
                    wrapped.into(),
                ),
                Some(None) => remove(root, STATUS_LINE),
                None => {}
            }
            for (section, key) in [(MARKETPLACES, plugin::MARKETPLACE), (PLUGINS, plugin::ID)] {
                if let Some(object) = root
                    .object_value(section)
                    .filter(|object| object.get(key).is_some())
                {
                    remove(&object, key);
                    if object.properties().is_empty() {
                        remove(root, section);
                    }
                }
            }
        })
    }

    fn has_ours(&self) -> bool {
        self.status_command().is_some() || !self.value[PLUGINS][plugin::ID].is_null()
    }

    /// The backup, if installing is all that has happened to the file since.
    fn unchanged_original(&self) -> Option<Self> {
        let backup = Self::read(self.backup_path())
            .ok()
            .filter(|backup| backup.bytes.is_some() && !backup.has_ours())?;
        let again = backup
            .installed(
                &self.status_command()?.binary,
                self.plugin_folder()?.to_str()?,
            )
            .ok()?;
        (again.bytes == self.bytes).then(|| Self {
            path: self.path.clone(),
            ..backup
        })
    }

    fn edited(&self, edit: impl FnOnce(&CstObject)) -> Result<Self> {
        let root = CstRootNode::parse(&self.source, &jsonc_parser::ParseOptions::default())?;
        let object = root.object_value_or_set();
        // The client reads the last of a repeated key, and the editor would change the first.
        let names: Vec<String> = object
            .properties()
            .iter()
            .filter_map(|property| property.decoded_name())
            .collect();
        for key in [STATUS_LINE, MARKETPLACES, PLUGINS] {
            ensure!(
                names.iter().filter(|name| *name == key).count() <= 1,
                "cannot use {}: it has `{key}` twice",
                self.path.display()
            );
        }
        edit(&object);
        let source = root.to_string();
        if source == self.source {
            return Ok(self.clone());
        }
        let old = self.bytes.as_deref().unwrap_or_default();
        let mark = &old[..old.len() - text::without_mark(old).len()];
        Self::parse(self.path.clone(), Some([mark, source.as_bytes()].concat()))
    }

    /// Keeps a copy of the settings as they were before our first change. Tells whether it made one.
    pub fn back_up(&self) -> Result<bool> {
        let Some(bytes) = self
            .bytes
            .as_ref()
            .filter(|_| !self.has_ours() || !self.backup_path().exists())
        else {
            return Ok(false);
        };
        replace_file(&self.backup_path(), bytes).map(|()| true)
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        self.bytes != other.bytes
    }

    pub fn save(&self) -> Result<()> {
        replace_file(&self.path, self.bytes.as_deref().unwrap_or_default())
    }
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

fn remove(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

/// Replaces a file in one step. A link stays a link, and the file keeps its mode; a new one gets 600.
fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replaced = || -> Result<()> {
        let dangling = |_| {
            fs::read_link(path).map_or(path.to_owned(), |target| {
                path.with_file_name("").join(target)
            })
        };
        let target = fs::canonicalize(path).unwrap_or_else(dangling);
        let folder = target.parent().context("it has no folder")?;
        os::create_private_dir(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(file.persist(target).map(drop)?)
    };
    replaced().with_context(|| format!("cannot write {}", path.display()))
}
