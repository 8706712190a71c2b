//! Is xptally wired into the client in this folder, once, with a binary that exists?

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use semver::Version;

use super::{Area, Check, Finding};
use crate::claude::layers::{self, Layers, PluginEntry};
use crate::claude::settings::Settings;
use crate::claude::{binary, folders, plugin};
use crate::config::Config;
use crate::home::Home;
use crate::os;

const INSTALL: &str = "Run `xptally install`, then restart Claude Code.";
const ASK_ADMINISTRATOR: &str = "Only your administrator can change that. \
    `xptally` and `xptally report` still count from the logs.";

fn check(name: &'static str) -> Check {
    Check(Area::Installation, name)
}

pub fn examine(home: &Home) -> Vec<Finding> {
    let mut findings = match Client::here() {
        Ok(client) => client.findings(),
        Err(error) => {
            let advice = "Mend the file, then run `xptally install`.";
            vec![check("settings").action(format!("{error:#}"), advice)]
        }
    };
    findings.extend(command());
    findings.push(config(home));
    findings
}

/// The plugin alone leaves no command, and all advice names one.
fn command() -> Option<Finding> {
    if on_path("xptally").is_some() {
        return None;
    }
    let running = binary::running().ok()?;
    Some(check("command").ok(format!(
        "there is no `xptally` on the PATH; in its place, run {}",
        running.display()
    )))
}

fn config(home: &Home) -> Finding {
    let (check, path) = (check("config"), home.config.display());
    match Config::load(&home.config) {
        Ok(_) if home.config.exists() => check.ok(format!("{path} is valid")),
        Ok(_) => check.ok(format!("the defaults apply; there is no {path}")),
        Err(error) => check.action(
            format!("{error:#}"),
            "Mend the file. Until then the badge and the hooks use the defaults.",
        ),
    }
}

/// The client, as it would start in the current folder.
struct Client {
    config_dir: PathBuf,
    layers: Layers,
}

/// A setting that keeps our hooks and our status line from running.
struct Block<'a> {
    key: &'static str,
    settings: &'a Settings,
}

impl Client {
    fn here() -> Result<Self> {
        let config_dir = folders::config_dir()?;
        let layers = Layers::load(&config_dir, &env::current_dir().unwrap_or_default())?;
        Ok(Self { config_dir, layers })
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = vec![
            self.binary(),
            self.plugin(),
            self.status_line(),
            self.hooks(),
        ];
        for error in &self.layers.errors {
            let advice = "Mend the file. Until then the findings above leave it out.";
            findings.push(check("settings").action(format!("{error:#}"), advice));
        }
        findings
    }

    fn enabled_plugins(&self) -> Vec<PluginEntry<'_>> {
        let mut plugins = self.layers.our_plugins();
        plugins.retain(|plugin| plugin.enabled);
        plugins
    }

    fn block(&self) -> Option<Block<'_>> {
        if let Some(settings) = self.layers.disables_hooks() {
            let key = "disableAllHooks";
            return Some(Block { key, settings });
        }
        // A plugin that the organisation enables counts as managed.
        let is_managed = |plugin: &PluginEntry| self.layers.is_managed(plugin.settings);
        let key = "allowManagedHooksOnly";
        let settings = self.layers.managed_winner(key)?;
        if *settings.get(key) != true || self.enabled_plugins().iter().any(is_managed) {
            return None;
        }
        Some(Block { key, settings })
    }

    /// What to do about a file: `advice` if the user may edit it.
    fn advice_for(&self, settings: &Settings, advice: String) -> String {
        if self.layers.is_managed(settings) {
            ASK_ADMINISTRATOR.into()
        } else {
            advice
        }
    }

    fn binary(&self) -> Finding {
        let check = check("binary");
        let line = self.layers.winner("statusLine");
        let line = line.filter(|settings| settings.status_command().is_some());
        let named = match line.and_then(Settings::status_command) {
            Some(command) => Some(resolve(&command.binary)),
            None => plugin::wired_binary(&plugin::folder(&self.config_dir)),
        };
        let path = named.unwrap_or_else(|| binary::running().unwrap_or_default());
        let shown = path.display();
        if !path.is_file() {
            let advice = match line.filter(|settings| settings.path() != self.layers.user.path()) {
                Some(settings) => self.advice_for(
                    settings,
                    format!(
                        "Mend or remove `statusLine` in {}.",
                        settings.path().display()
                    ),
                ),
                None => INSTALL.into(),
            };
            check.action(
                format!("the client is set to run {shown}, which is missing"),
                advice,
            )
        } else if binary::is_running_version(&path) {
            check.ok(format!("xptally {} at {shown}", env!("CARGO_PKG_VERSION")))
        } else if let Some(newer) = self.newer_version() {
            let own = plugin::own_version();
            check.note(
                format!("the client runs xptally {newer} at {shown}, and this binary is the older {own}"),
                "Upgrade or remove this one. Its `xptally install` would go back to the older version.",
            )
        } else {
            check.note(
                format!("the client runs {shown}, not this binary"),
                "Run `xptally install` to make it run this one.",
            )
        }
    }

    fn newer_version(&self) -> Option<Version> {
        plugin::other_version(&plugin::folder(&self.config_dir))
            .filter(|installed| *installed > plugin::own_version())
    }

    fn plugin(&self) -> Finding {
        let check = check("plugin");
        let enabled = self.enabled_plugins();
        let Some(PluginEntry { id, .. }) = enabled.first() else {
            return self.disabled_plugin();
        };
        if let Some((key, policy)) = self.layers.forbids_marketplace(id) {
            let path = policy.path().display();
            let message = format!("`{key}` in {path} does not allow {id}");
            return check.action(message, ASK_ADMINISTRATOR);
        }
        if *id == plugin::ID
            && let Some(folder) = self.layers.all().rev().find_map(Settings::plugin_folder)
            && !self.is_sound(folder)
        {
            let folder = folder.display();
            let message =
                format!("the plugin in {folder} is missing, incomplete or of another version");
            return check.action(message, INSTALL);
        }
        check.ok(format!("the plugin {id} is enabled"))
    }

    fn is_sound(&self, plugin_folder: &Path) -> bool {
        if plugin_folder == plugin::folder(&self.config_dir) {
            plugin::is_current(plugin_folder) || self.newer_version().is_some()
        } else {
            plugin_folder.exists()
        }
    }

    fn disabled_plugin(&self) -> Finding {
        let user = &self.layers.user;
        let plugins = self.layers.our_plugins();
        let settings = plugins.first().map_or(user, |plugin| plugin.settings);
        let path = settings.path().display();
        let advice = if settings.path() == user.path() {
            INSTALL.into()
        } else {
            self.advice_for(
                settings,
                format!("Remove xptally from `enabledPlugins` in {path}."),
            )
        };
        check("plugin").action(format!("the plugin is not enabled in {path}"), advice)
    }

    fn status_line(&self) -> Finding {
        let check = check("status_line");
        if let Some(block) = self.block() {
            return self.blocked(check, &block, "the badge is");
        }
        let plugin_draws =
            !self.enabled_plugins().is_empty() && layers::client_draws_badge(&self.config_dir);
        let winner = self.layers.winner("statusLine");
        let Some(settings) = winner.filter(|settings| settings.status_script().is_some()) else {
            return if plugin_draws {
                check.ok("no status line is set, and the plugin draws the badge")
            } else {
                check.action("no status line is set", INSTALL)
            };
        };
        let path = settings.path().display();
        let is_users = settings.path() == self.layers.user.path();
        let line = if is_users {
            "the status line".into()
        } else {
            format!("the status line of {path}, which wins here,")
        };
        match settings.status_command().map(|command| command.wrapped) {
            Some(None) => check.ok(format!("{line} is the badge")),
            Some(Some(other)) => check.ok(format!("{line} is the badge and `{other}`")),
            None if settings.script_with_badge().is_some() => {
                check.ok(format!("{line} uses xptally as a part"))
            }
            None if plugin_draws => check.ok(format!(
                "{line} is another program's, and the plugin adds the badge"
            )),
            None if is_users => check.action(
                format!("{line} is another program's"),
                "Run `xptally install` to show the badge above it.",
            ),
            None => check.action(
                format!("{line} is another program's, and hides the badge"),
                "Start Claude Code 2.1.358 or later once, and the plugin adds the badge to that line.",
            ),
        }
    }

    fn blocked(&self, check: Check, block: &Block, subject: &str) -> Finding {
        let (key, path) = (block.key, block.settings.path().display());
        check.action(
            format!("{subject} switched off by `{key}` in {path}"),
            self.advice_for(block.settings, format!("Remove `{key}` from {path}.")),
        )
    }

    fn hooks(&self) -> Finding {
        let check = check("hooks");
        if let Some(block) = self.block() {
            return self.blocked(check, &block, "the hooks are");
        }
        let plugins: Vec<&str> = self
            .enabled_plugins()
            .iter()
            .map(|plugin| plugin.id)
            .filter(|id| self.layers.forbids_marketplace(id).is_none())
            .collect();
        let with_own = self
            .layers
            .all()
            .find(|settings| !settings.own_hook_events().is_empty());
        match (&plugins[..], with_own) {
            ([], None) => check.action(
                "no hooks are registered",
                "They come with the plugin, so mend that first.",
            ),
            ([_, _, ..], _) => check.action(
                format!("hooks run twice, from {}", plugins.join(" and ")),
                "Disable all but one with /plugin in Claude Code.",
            ),
            ([_], Some(settings)) => {
                let path = settings.path().display();
                check.action(
                    format!(
                        "hooks run twice for {}",
                        settings.own_hook_events().join(", ")
                    ),
                    format!("Remove xptally from `hooks` in {path}; the plugin has them."),
                )
            }
            _ => check.ok("hooks are registered once"),
        }
    }
}

/// The file that a shell would run for this word.
fn resolve(word: &str) -> PathBuf {
    let in_home = ["~/", "$HOME/"]
        .iter()
        .find_map(|prefix| Some(os::home_dir()?.join(word.strip_prefix(prefix)?)));
    in_home
        .or_else(|| on_path(word))
        .unwrap_or_else(|| word.into())
}

fn on_path(word: &str) -> Option<PathBuf> {
    let names = [
        word.to_owned(),
        format!("{word}{}", env::consts::EXE_SUFFIX),
    ];
    env::split_paths(&env::var_os("PATH")?)
        .flat_map(|folder| names.each_ref().map(|name| folder.join(name)))
        .find(|path| path.is_file())
}
