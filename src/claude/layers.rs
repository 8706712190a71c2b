//! The settings files that apply in one folder, and which of them wins.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};
use serde_json::Value;

use super::json_file::JsonFile;
use super::settings::Settings;
use crate::os;
use crate::transcript::repository;

/// The first client that is known to let a plugin's module draw the status line.
const FIRST_THAT_DRAWS: [u32; 3] = [2, 1, 358];

pub struct Layers {
    pub user: Settings,
    /// The folder's shared file, then the local ones.
    project: Vec<Settings>,
    /// The organisation's main file, then its drop-ins.
    managed: Vec<Settings>,
    /// Why files other than the user's could not be read.
    pub errors: Vec<Error>,
}

impl Layers {
    pub fn load(config_dir: &Path, folder: &Path) -> Result<Self> {
        let user = Settings::load(config_dir)?;
        let mut errors = Vec::new();
        // In the home folder, the project's file is the user's.
        let mut read = |paths: Vec<PathBuf>| -> Vec<Settings> {
            paths
                .iter()
                .filter(|path| path.exists() && !os::is_same_file(path, user.path()))
                .filter_map(|path| {
                    Settings::read(path)
                        .map_err(|error| errors.push(error))
                        .ok()
                })
                .collect()
        };
        let project = read(project_files(folder));
        let managed = read(managed_files());
        Ok(Self {
            user,
            project,
            managed,
            errors,
        })
    }

    /// From the weakest to the strongest.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Settings> {
        [&self.user]
            .into_iter()
            .chain(&self.project)
            .chain(&self.managed)
    }

    /// The file whose value for this key is in effect.
    pub fn winner(&self, key: &str) -> Option<&Settings> {
        self.all().rfind(|settings| !settings.get(key).is_null())
    }

    /// The file that switches all hooks off. A project's shared file can do that, but cannot switch them on again.
    pub fn disables_hooks(&self) -> Option<&Settings> {
        let is_shared = |settings: &Settings| {
            let mut project = self.project.iter().map(Settings::path);
            settings.path().ends_with("settings.json")
                && project.any(|path| path == settings.path())
        };
        for settings in self.all().rev() {
            match settings.get("disableAllHooks").as_bool() {
                Some(true) => return Some(settings),
                Some(false) if !is_shared(settings) => return None,
                _ => {}
            }
        }
        None
    }

    /// The file whose value is in effect, for a key that only an organisation can set.
    pub fn managed_winner(&self, key: &str) -> Option<&Settings> {
        self.managed
            .iter()
            .rfind(|settings| !settings.get(key).is_null())
    }

    pub fn is_managed(&self, settings: &Settings) -> bool {
        self.managed
            .iter()
            .any(|managed| managed.path() == settings.path())
    }

    /// Each plugin named xptally, as the strongest file that names it has it.
    pub fn our_plugins(&self) -> Vec<PluginEntry<'_>> {
        let mut entries = BTreeMap::new();
        for settings in self.all() {
            for (id, enabled) in settings.our_plugins() {
                entries.insert(
                    id,
                    PluginEntry {
                        id,
                        enabled,
                        settings,
                    },
                );
            }
        }
        entries.into_values().collect()
    }
}

pub struct PluginEntry<'a> {
    pub id: &'a str,
    pub enabled: bool,
    pub settings: &'a Settings,
}

/// The shared file counts only in the very folder; the local one also from the repository's root.
fn project_files(folder: &Path) -> Vec<PathBuf> {
    let local = |folder: &Path| folder.join(".claude").join("settings.local.json");
    let mut files = vec![folder.join(".claude").join("settings.json"), local(folder)];
    files.extend(repository::find(folder).as_deref().map(local));
    files.dedup();
    files
}

pub fn organisation_sets(key: &str) -> bool {
    let files = managed_files().into_iter();
    let mut all = files.filter_map(|path| Settings::read(&path).ok());
    all.any(|settings| !settings.get(key).is_null())
}

fn managed_files() -> Vec<PathBuf> {
    let folder = env::var_os("XPTALLY_MANAGED_SETTINGS_DIR")
        .map_or_else(os::managed_settings_dir, PathBuf::from);
    let entries = fs::read_dir(folder.join("managed-settings.d"))
        .into_iter()
        .flatten();
    let mut files: Vec<PathBuf> = entries
        .flatten()
        .filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.ends_with(".json") && !name.starts_with('.')
        })
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

/// What the client notes for itself in `.claude.json`, and that file.
pub fn client_state(config_dir: &Path) -> Option<(PathBuf, Value)> {
    // Without `CLAUDE_CONFIG_DIR`, it lies beside the client's folder.
    let places = [
        config_dir.join(".claude.json"),
        config_dir.with_extension("json"),
    ];
    let file = JsonFile::read(places.iter().find(|path| path.exists())?).ok()?;
    Some((file.path, file.value))
}

/// Whether the client that last ran here lets our module draw the badge.
pub fn client_draws_badge(config_dir: &Path) -> bool {
    let version = || -> Option<Vec<u32>> {
        let (_, state) = client_state(config_dir)?;
        let version = state["lastReleaseNotesSeen"].as_str()?;
        version.split('.').map(|part| part.parse().ok()).collect()
    };
    version().is_some_and(|version| version[..] >= FIRST_THAT_DRAWS[..])
}
