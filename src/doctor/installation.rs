//! Is xptally wired into the client, once, with a binary that exists?

use std::env;
use std::path::{Path, PathBuf};

use super::{Area, Check, Finding};
use crate::claude::settings::Settings;
use crate::claude::{folders, plugin};
use crate::config::Config;
use crate::home::Home;

const INSTALL: &str = "Run `xptally install`, then restart Claude Code.";

fn check(name: &'static str) -> Check {
    Check(Area::Installation, name)
}

pub fn examine(home: &Home) -> Vec<Finding> {
    let mut findings = match folders::config_dir()
        .and_then(|dir| Ok((Settings::load(&dir)?, plugin::folder(&dir))))
    {
        Ok((settings, folder)) => {
            vec![
                binary(&settings),
                plugin(&settings, &folder),
                status_line(&settings),
                hooks(&settings),
            ]
        }
        Err(error) => {
            vec![check("settings").action(
                format!("{error:#}"),
                "Mend the file, then run `xptally install`.",
            )]
        }
    };
    findings.push(match Config::load(&home.config) {
        Ok(_) if home.config.exists() => {
            check("config").ok(format!("{} is valid", home.config.display()))
        }
        Ok(_) => check("config").ok(format!(
            "the defaults apply; there is no {}",
            home.config.display()
        )),
        Err(error) => check("config").action(
            format!("{error:#}"),
            "Mend the file. Until then the badge and the hooks use the defaults.",
        ),
    });
    findings
}

/// The file that a shell would run for this word.
fn resolve(binary: &str) -> Option<PathBuf> {
    let in_home = ["~/", "$HOME/"]
        .iter()
        .find_map(|prefix| Some(dirs::home_dir()?.join(binary.strip_prefix(prefix)?)));
    let on_path = || {
        env::split_paths(&env::var_os("PATH")?)
            .map(|dir| dir.join(binary))
            .find(|path| path.is_file())
    };
    in_home
        .or_else(on_path)
        .unwrap_or_else(|| binary.into())
        .canonicalize()
        .ok()
}

fn binary(settings: &Settings) -> Finding {
    let own = env::current_exe()
        .and_then(|path| path.canonicalize())
        .unwrap_or_default();
    match settings
        .status_command()
        .map(|command| (resolve(&command.binary), command.binary))
    {
        Some((None, named)) => check("binary").action(
            format!("the client is set to run {named}, which is missing"),
            INSTALL,
        ),
        Some((Some(path), _)) if path != own => check("binary").note(
            format!("the client runs {}, not this binary", path.display()),
            "Run `xptally install` to make it run this one.",
        ),
        _ => check("binary").ok(format!(
            "xptally {} at {}",
            env!("CARGO_PKG_VERSION"),
            own.display()
        )),
    }
}

fn plugin(settings: &Settings, own_folder: &Path) -> Finding {
    let check = check("plugin");
    match (settings.enabled_plugins().first(), settings.plugin_folder()) {
        (None, _) => check.action(
            format!("the plugin is not enabled in {}", settings.path.display()),
            INSTALL,
        ),
        (Some(&plugin::ID), Some(folder))
            if !folder.is_dir() || (folder == own_folder && !plugin::is_current(folder)) =>
        {
            check.action(
                format!(
                    "the plugin in {} is missing, incomplete or of another version",
                    folder.display()
                ),
                INSTALL,
            )
        }
        (Some(id), _) => check.ok(format!("the plugin {id} is enabled")),
    }
}

fn status_line(settings: &Settings) -> Finding {
    let check = check("status_line");
    match (settings.status_command(), settings.status_script()) {
        (Some(command), _) => check.ok(command
            .wrapped
            .map_or("the status line is the badge".into(), |other| {
                format!("the status line is the badge and `{other}`")
            })),
        (None, Some(script)) if script.contains("xptally") => {
            check.ok("the status line uses xptally as a part")
        }
        (None, Some(_)) => check.action(
            "the status line is another program's",
            "Run `xptally install` to show the badge above it.",
        ),
        (None, None) => check.action("no status line is set", INSTALL),
    }
}

fn hooks(settings: &Settings) -> Finding {
    let (check, plugins, events) = (
        check("hooks"),
        settings.enabled_plugins(),
        settings.own_hook_events(),
    );
    let path = settings.path.display();
    match (&plugins[..], &events[..]) {
        _ if settings.hooks_are_disabled() => check.action(
            "all hooks and the status line are switched off",
            format!("Remove `disableAllHooks` from {path}."),
        ),
        ([], []) => check.action("no hooks are registered", INSTALL),
        ([_, _, ..], _) => check.action(
            format!("hooks run twice, from {}", plugins.join(" and ")),
            "Disable all but one with /plugin in Claude Code.",
        ),
        ([_], [_, ..]) => check.action(
            format!("hooks run twice for {}", events.join(", ")),
            format!("Remove xptally from `hooks` in {path}; the plugin has them."),
        ),
        _ => check.ok("hooks are registered once"),
    }
}
