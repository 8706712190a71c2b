//! Puts our entries into the user's `settings.json`, and takes them out again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstNode, CstObject};
use jsonc_parser::json;

use super::json_file::{FileChange, JsonFile, remove, set};
use super::settings::{MARKETPLACES, MARKETPLACES_ALIAS, PLUGINS, STATUS_LINE, Settings, calls};
use super::status_command::{StatusCommand, hook_script};
use super::{binary, plugin};

/// Without one, the working look would outlast an Esc.
const REFRESH_SECONDS: u32 = 2;
/// The timer runs a wrapped status line too, which is slower than ours. This is often enough to warn of a cold cache.
const WRAPPED_REFRESH_SECONDS: u32 = 30;
const STATUS_LINE_KEYS: [&str; 3] = ["type", "command", "refreshInterval"];
pub const STEP_EVENTS: [&str; 2] = ["UserPromptSubmit", "PostToolBatch"];
/// Our key in each section that can have one.
const OUR_ENTRIES: [(&str, &str); 3] = [
    (MARKETPLACES, plugin::MARKETPLACE),
    (MARKETPLACES_ALIAS, plugin::MARKETPLACE),
    (PLUGINS, plugin::ID),
];

/// The paths that the settings name.
pub struct Wiring {
    binary: String,
    plugin_folder: String,
}

pub struct SettingsChange {
    pub old: Settings,
    pub new: Settings,
    /// Where the old settings were copied to, if they were.
    pub backup: Option<PathBuf>,
}

impl SettingsChange {
    fn of(change: FileChange, backup: Option<PathBuf>) -> Result<Self> {
        Ok(Self {
            old: Settings::of(change.old)?,
            new: Settings::of(change.new)?,
            backup,
        })
    }

    pub fn changed_something(&self) -> bool {
        self.old.file.bytes != self.new.file.bytes
    }
}

impl Wiring {
    pub fn new(binary: &Path, plugin_folder: &Path) -> Result<Self> {
        Ok(Self {
            binary: utf8(binary)?,
            plugin_folder: utf8(plugin_folder)?,
        })
    }

    /// Fails if `add` would refuse the settings.
    pub fn check(&self, config_dir: &Path) -> Result<()> {
        let old = Settings::load(config_dir)?;
        if self.added_to(&old)?.bytes != old.file.bytes {
            old.file.ensure_writable()?;
        }
        Ok(())
    }

    pub fn add(&self, config_dir: &Path) -> Result<SettingsChange> {
        let mut backup = None;
        let change = JsonFile::update(&Settings::path_in(config_dir), |old| {
            let settings = Settings::of(old.clone())?;
            let new = self.added_to(&settings)?;
            let path = backup_path(&settings);
            let is_first_change = !has_ours(&settings) || !path.exists();
            if old.bytes.is_some() && new.bytes != old.bytes && is_first_change {
                old.copy_to(&path)?;
                backup = Some(path);
            }
            Ok(new)
        })?;
        SettingsChange::of(change, backup)
    }

    fn added_to(&self, settings: &Settings) -> Result<JsonFile> {
        settings.file.edited(|root| {
            refuse_repeated_keys(root)?;
            // A line that the user built around the badge would show it twice if it were wrapped.
            if settings.script_with_badge().is_none() {
                self.add_status_line(settings, &root.object_value_or_set(STATUS_LINE))?;
            }
            self.add_marketplace(settings, root);
            // The same plugin from another marketplace brings the hooks, and they must run once.
            if settings.enabled_plugins().is_empty() {
                set(&root.object_value_or_set(PLUGINS), plugin::ID, json!(true));
            }
            Ok(())
        })
    }

    /// Under the name that the file uses already, since the client reads only one of the two.
    fn add_marketplace(&self, settings: &Settings, root: &CstObject) {
        let path = self.plugin_folder.as_str();
        if settings.plugin_folder() == Some(Path::new(path)) {
            return;
        }
        let source = json!({ "source": { "source": "directory", "path": path } });
        set(
            &root.object_value_or_set(settings.name_of(MARKETPLACES)),
            plugin::MARKETPLACE,
            source,
        );
    }

    fn add_status_line(&self, settings: &Settings, status: &CstObject) -> Result<()> {
        let mut command = settings.status_command().unwrap_or_else(|| StatusCommand {
            wrapped: settings.status_script().map(String::from),
            ..StatusCommand::default()
        });
        command.binary.clone_from(&self.binary);
        let script = command.script()?;
        let old = settings.get(STATUS_LINE);
        if old["type"] != "command" {
            set(status, "type", json!("command"));
        }
        if old["command"] != script {
            set(status, "command", script.into());
        }
        if old["refreshInterval"].is_null() {
            let seconds = match command.wrapped {
                Some(_) => WRAPPED_REFRESH_SECONDS,
                None => REFRESH_SECONDS,
            };
            set(status, "refreshInterval", seconds.into());
        }
        Ok(())
    }
}

/// Adds or removes the hooks by which a budget stops a client without modules. They are not in the plugin, since without
/// a budget no process may start for a step. Tells whether that changed the file, or None if xptally is not installed.
pub fn set_step_hooks(config_dir: &Path, wanted: bool) -> Result<Option<bool>> {
    if Settings::load(config_dir)?.enabled_plugins().is_empty() {
        return Ok(None);
    }
    let binary =
        plugin::wired_binary(&plugin::folder(config_dir)).map_or_else(binary::running, Ok)?;
    let script = hook_script(&utf8(&binary)?)?;
    let change = JsonFile::update(&Settings::path_in(config_dir), |old| {
        let has_it = |event: &&str| {
            let mut groups = old.value["hooks"][event].as_array().into_iter().flatten();
            groups.any(|group| group["hooks"][0]["command"] == script)
        };
        if wanted && STEP_EVENTS.iter().all(has_it) {
            return Ok(old.clone());
        }
        old.edited(|root| {
            remove_step_hooks(root);
            for event in STEP_EVENTS.iter().filter(|_| wanted) {
                let groups = root
                    .object_value_or_create("hooks")
                    .and_then(|hooks| hooks.array_value_or_create(event));
                let hook = json!({ "type": "command", "command": (script.as_str()), "timeout": 5 });
                groups
                    .context("its `hooks` are not as Claude Code writes them")?
                    .append(json!({ "hooks": [hook] }));
            }
            Ok(())
        })
    })?;
    Ok(Some(change.changed_something()))
}

fn remove_step_hooks(root: &CstObject) {
    let Some(hooks) = root.object_value("hooks") else {
        return;
    };
    let is_ours = |group: &CstNode| {
        let hooks = group
            .as_object()
            .and_then(|group| group.array_value("hooks"));
        matches!(hooks.map(|hooks| hooks.elements()).as_deref(), Some([only]) if calls(&only.to_string(), "hook"))
    };
    for event in STEP_EVENTS {
        let Some(groups) = hooks.array_value(event) else {
            continue;
        };
        for group in groups.elements().into_iter().filter(is_ours) {
            group.remove();
            if groups.elements().is_empty() {
                remove(&hooks, event);
            }
            if hooks.properties().is_empty() {
                remove(root, "hooks");
            }
        }
    }
}

pub fn take_out(config_dir: &Path) -> Result<SettingsChange> {
    let change = JsonFile::update(&Settings::path_in(config_dir), |old| {
        without_ours(&Settings::of(old.clone())?)
    })?;
    SettingsChange::of(change, None)
}

fn without_ours(settings: &Settings) -> Result<JsonFile> {
    let original = Settings::read(&backup_path(settings))
        .ok()
        .filter(|backup| backup.file.bytes.is_some() && !has_ours(backup));
    if let Some(original) = &original
        && is_only_installed(settings, original)
    {
        let mut restored = original.file.clone();
        restored.path = settings.path().into();
        return Ok(restored);
    }
    settings.file.edited(|root| {
        refuse_repeated_keys(root)?;
        remove_step_hooks(root);
        if let Some(command) = settings.status_command() {
            take_out_status_line(root, command, settings, original.as_ref());
        }
        for (section, key) in OUR_ENTRIES {
            if let Some(object) = root.object_value(section)
                && object.get(key).is_some()
            {
                remove(&object, key);
                if object.properties().is_empty() {
                    remove(root, section);
                }
            }
        }
        Ok(())
    })
}

fn take_out_status_line(
    root: &CstObject,
    command: StatusCommand,
    settings: &Settings,
    original: Option<&Settings>,
) {
    let status = root.object_value_or_set(STATUS_LINE);
    if let Some(wrapped) = command.wrapped {
        let has_our_timer = |settings: &Settings| {
            settings.get(STATUS_LINE)["refreshInterval"] == WRAPPED_REFRESH_SECONDS
        };
        if has_our_timer(settings) && !original.is_some_and(has_our_timer) {
            remove(&status, "refreshInterval");
        }
        return set(&status, "command", wrapped.into());
    }
    // The user's `statusLine` may have had no command to wrap. Then only our keys go.
    let theirs = original
        .filter(|original| original.status_script().is_none())
        .and_then(|original| original.get(STATUS_LINE).as_object());
    let Some(theirs) = theirs else {
        return remove(root, STATUS_LINE);
    };
    for key in STATUS_LINE_KEYS {
        match theirs.get(key).map(serde_json::Value::as_str) {
            None => remove(&status, key),
            Some(Some(text)) => set(&status, key, text.into()),
            Some(None) if key == "command" => set(&status, key, json!(null)),
            Some(None) => {}
        }
    }
}

/// Whether installing is all that has happened to the settings since they were `original`.
fn is_only_installed(settings: &Settings, original: &Settings) -> bool {
    let binary = settings.status_command().unwrap_or_default().binary;
    let Some(folder) = settings.plugin_folder() else {
        return false;
    };
    Wiring::new(Path::new(&binary), folder)
        .and_then(|wiring| wiring.added_to(original))
        .is_ok_and(|again| again.bytes == settings.file.bytes)
}

/// The client reads the last of a repeated key, and the editor would change the first.
fn refuse_repeated_keys(root: &CstObject) -> Result<()> {
    let status_line = STATUS_LINE_KEYS.map(|key| (STATUS_LINE, key));
    for (section, key) in status_line.into_iter().chain(OUR_ENTRIES) {
        ensure!(!repeats(root, section), "it has `{section}` twice");
        if let Some(object) = root.object_value(section) {
            ensure!(!repeats(&object, key), "`{section}` has `{key}` twice");
        }
    }
    Ok(())
}

fn repeats(object: &CstObject, key: &str) -> bool {
    let properties = object.properties();
    let names = properties
        .iter()
        .filter_map(|property| property.decoded_name());
    names.filter(|name| name == key).count() > 1
}

fn has_ours(settings: &Settings) -> bool {
    !settings.get(PLUGINS)[plugin::ID].is_null() || settings.status_command().is_some()
}

fn backup_path(settings: &Settings) -> PathBuf {
    settings.path().with_extension("json.before-xptally")
}

fn utf8(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| {
        format!(
            "settings.json cannot name {}, which is not UTF-8",
            path.display()
        )
    })?;
    Ok(text.into())
}
