//! The client's settings in effect: where a new value must go to count, and what would defeat it.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::claude::edit::{Edit, lookup};
use crate::claude::folders;
use crate::claude::layers::{self, Layers};
use crate::claude::settings::Settings;
use crate::ledger::explain;
use crate::model::totals::Name;
use crate::os;

pub struct Setup {
    pub(super) config_dir: PathBuf,
    /// This machine's id. Its settings say nothing of another's sessions.
    pub(super) machine: Option<Name>,
    /// Or why they cannot be read. The history alone still gives advice.
    layers: Result<Layers, String>,
}

/// Keys from the top of a settings file, and the value for them.
pub type WantedValue = (Vec<String>, Value);

pub fn wanted(keys: &[&str], value: impl Into<Value>) -> WantedValue {
    (keys.iter().map(|&key| key.into()).collect(), value.into())
}

/// What a piece of advice sets.
pub struct Setting {
    pub file: PathBuf,
    /// Those that the file lacks.
    pub edits: Vec<Edit>,
    /// Those that it has already.
    pub made: Vec<Edit>,
    pub kind: FileKind,
    /// What would win over it, as a sentence.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    User,
    Project,
    /// An organisation's.
    Managed,
}

impl Setup {
    /// As they are for a session that starts in this folder.
    pub fn read(folder: &Path, machine: Option<Name>) -> Self {
        let config_dir = folders::config_dir();
        let layers = match &config_dir {
            Ok(dir) => Layers::load(dir, folder).map_err(|error| explain(&error)),
            Err(error) => Err(explain(error)),
        };
        Self {
            config_dir: config_dir.unwrap_or_default(),
            machine,
            layers,
        }
    }

    pub(super) fn user_file(&self) -> Option<&Settings> {
        Some(&self.layers.as_ref().ok()?.user)
    }

    /// The strongest file of which this holds.
    pub(super) fn file_where(&self, holds: impl Fn(&Value) -> bool) -> Option<&Settings> {
        let mut files = self.layers.as_ref().ok()?.all();
        files.rfind(|file| holds(file.json()))
    }

    /// The value in effect under these keys, and its file.
    pub(super) fn value(&self, keys: &[&str]) -> Option<(&Value, &Path)> {
        let file = self.file_where(|json| lookup(json, keys).is_some_and(|it| !it.is_null()))?;
        Some((lookup(file.json(), keys)?, file.path()))
    }

    pub(super) fn client_state(&self) -> Option<(PathBuf, Value)> {
        layers::client_state(&self.config_dir)
    }

    /// A sentence that names a variable, if it is set to a value that `wins`.
    pub(super) fn variable(&self, name: &str, wins: impl Fn(&str) -> bool) -> Option<String> {
        let (value, place) = match self.value(&["env", name]) {
            Some((Value::String(text), file)) => (text.clone(), with_tilde(file)),
            Some((value, file)) => (value.to_string(), with_tilde(file)),
            None => (env::var(name).ok()?, "your environment".into()),
        };
        (!value.is_empty() && wins(&value))
            .then(|| format!("{name}={value} in {place} wins over this setting."))
    }

    /// The same, for a variable that switches something on.
    pub(super) fn switch(&self, name: &str) -> Option<String> {
        self.variable(name, |value| {
            ["1", "true", "yes", "on"].contains(&&*value.trim().to_lowercase())
        })
    }

    /// In the strongest file that has one of the keys, or else in the user's.
    pub(super) fn setting(&self, wanted: Vec<WantedValue>) -> Setting {
        let has_one = |json: &Value| wanted.iter().any(|(keys, _)| lookup(json, keys).is_some());
        self.setting_in(self.file_where(has_one), wanted)
    }

    /// None stands for the user's file.
    pub(super) fn setting_in(&self, file: Option<&Settings>, wanted: Vec<WantedValue>) -> Setting {
        let file = file.or(self.user_file());
        let json = file.map_or(&Value::Null, Settings::json);
        let edits = wanted.into_iter();
        let edits = edits.map(|(keys, value)| Edit::new(json, keys, value));
        let (made, edits): (Vec<Edit>, _) = edits.partition(|edit| edit.is_in(json));
        let path = file.map_or(self.config_dir.join("settings.json"), |it| it.path().into());
        let layers = self.layers.as_ref();
        let kind = match layers.ok().zip(file) {
            Some((layers, file)) if layers.is_managed(file) => FileKind::Managed,
            Some((layers, file)) if file.path() != layers.user.path() => FileKind::Project,
            _ => FileKind::User,
        };
        let obstacle = match layers {
            Err(error) => Some(format!("Your settings must be mended first: {error}.")),
            Ok(_) => (kind == FileKind::Managed && !edits.is_empty())
                .then(|| format!("Your organisation sets this in {}.", with_tilde(&path))),
        };
        Setting {
            file: path,
            edits,
            made,
            kind,
            obstacle,
        }
    }
}

impl Setting {
    pub(super) fn unless(mut self, obstacle: Option<String>) -> Self {
        self.obstacle = self.obstacle.or(obstacle);
        self
    }

    pub fn is_in_force(&self) -> bool {
        self.edits.is_empty() && self.obstacle.is_none()
    }

    /// What the advice is about: the edits that the file lacks, or else those that it has.
    pub fn subject(&self) -> &[Edit] {
        match self.edits[..] {
            [] => &self.made,
            _ => &self.edits,
        }
    }

    /// As an object to merge into the file.
    pub fn json(&self) -> Value {
        let mut json = Value::Object(Default::default());
        for edit in self.subject() {
            let place = edit.keys.iter().fold(&mut json, |at, key| &mut at[key]);
            match (place, &edit.value) {
                (Value::Array(list), Value::Array(item)) => list.extend(item.iter().cloned()),
                (place, value) => *place = value.clone(),
            }
        }
        json
    }
}

pub fn with_tilde(path: &Path) -> String {
    let below_home = os::home_dir().and_then(|home| path.strip_prefix(home).ok());
    let path = below_home.map_or(path.into(), |below| Path::new("~").join(below));
    path.to_string_lossy().into()
}
