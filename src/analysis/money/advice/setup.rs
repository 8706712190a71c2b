//! The client's settings in effect: what the user has changed already, and where a new value must go to count.

use std::env;
use std::path::Path;

use serde_json::{Value, json};

use crate::claude::folders;
use crate::claude::layers::Layers;
use crate::os;

/// Empty if the settings cannot be read, since the history alone still gives advice.
pub struct Setup(Option<Layers>);

/// A key of the client's settings, and the environment variable that wins over it.
#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub variable: &'static str,
}

pub struct Setting {
    /// To be merged into the file.
    pub json: Value,
    /// The strongest file that sets the key now, or else the user's.
    pub file: String,
}

impl Setup {
    /// As they are for a session that starts in this folder.
    pub fn read(folder: &Path) -> Self {
        let layers = folders::config_dir().and_then(|dir| Layers::load(&dir, folder));
        Self(layers.ok())
    }

    /// As text, whichever type the settings give it.
    pub(super) fn value(&self, key: Key) -> Option<String> {
        let set = || self.strongest(&[key.name]).map(|(_, text)| text);
        self.variable(key.variable).or_else(set)
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let set = self.strongest(&["env", name]).map(|(_, text)| text);
        set.or_else(|| env::var(name).ok())
            .filter(|text| !text.is_empty())
    }

    /// Where the variable is set, the key would have no effect, so the variable is changed in its place.
    pub(super) fn to_set(&self, key: Key, value: Value) -> Setting {
        match self.variable(key.variable) {
            Some(_) => self.to_set_variable(key.variable, &as_text(&value)),
            None => self.setting(&[key.name], json!({ key.name: value })),
        }
    }

    pub(super) fn to_set_variable(&self, name: &str, value: &str) -> Setting {
        self.setting(&["env", name], json!({ "env": { name: value } }))
    }

    /// `keys` lead to the value that it replaces.
    pub(super) fn setting(&self, keys: &[&str], json: Value) -> Setting {
        let file = self.strongest(keys).map(|(file, _)| file);
        let file = file.or_else(|| Some(self.0.as_ref()?.user.path()));
        Setting {
            json,
            file: file.map_or("settings.json".into(), with_tilde),
        }
    }

    /// The strongest file that has a value under these keys, and the value as text.
    pub(super) fn strongest(&self, keys: &[&str]) -> Option<(&Path, String)> {
        let (first, deeper) = keys.split_first()?;
        self.0.as_ref()?.all().rev().find_map(|file| {
            let value = deeper
                .iter()
                .fold(file.get(first), |value, key| &value[key]);
            (!value.is_null()).then(|| (file.path(), as_text(value)))
        })
    }
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

fn with_tilde(path: &Path) -> String {
    let below_home = os::home_dir().and_then(|home| path.strip_prefix(home).ok());
    let path = below_home.map_or(path.into(), |below| Path::new("~").join(below));
    path.to_string_lossy().into()
}
