//! Where the client keeps its settings and its transcripts.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::Config;
use crate::model::facts::APP_SESSION_FOLDERS;
use crate::os;
use crate::transcript::files;

/// How far below its own folders the desktop app keeps `.claude/projects`.
const APP_DEPTH: usize = 5;
/// The second is the desktop app's name on Bedrock, Vertex or a gateway.
const APP_NAMES: [&str; 2] = ["Claude", "Claude-3p"];
const XCODE_ROOT: &str = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig/projects";

/// To the client `CLAUDE_CONFIG_DIR` is one path, commas and all. Other tools take it for a list.
fn named_dirs() -> Vec<PathBuf> {
    let named = env::var_os("CLAUDE_CONFIG_DIR").unwrap_or_default();
    if Path::new(&named).is_dir() {
        return vec![named.into()];
    }
    let entries = named
        .as_encoded_bytes()
        .split(|&byte| byte == b',')
        .map(<[u8]>::trim_ascii);
    entries
        .filter(|entry| !entry.is_empty())
        .map(os::path_from_bytes)
        // A shell expands no `~` after a comma.
        .map(os::expand_tilde)
        .collect()
}

/// The named folders, or else the client's two default ones.
pub fn config_dirs() -> Vec<PathBuf> {
    let named = named_dirs();
    if !named.is_empty() {
        return named;
    }
    let home = os::home_dir();
    let xdg = env::var_os("XDG_CONFIG_HOME")
        .filter(|dir| !dir.is_empty())
        .map(PathBuf::from);
    let xdg = xdg.or_else(|| Some(home.as_ref()?.join(".config")));
    home.map(|home| home.join(".claude"))
        .into_iter()
        .chain(xdg.map(|xdg| xdg.join("claude")))
        .collect()
}

/// The folder whose `settings.json` the client reads.
pub fn config_dir() -> Result<PathBuf> {
    let first = config_dirs()
        .into_iter()
        .next()
        .context("no home folder: set HOME or CLAUDE_CONFIG_DIR")?;
    Ok(std::path::absolute(first)?)
}

/// The folders that would hold transcripts, whether or not they exist.
pub fn roots() -> Vec<PathBuf> {
    config_dirs()
        .into_iter()
        .map(|dir| dir.join("projects"))
        .collect()
}

/// All roots that exist, each once and by its canonical path: the client's, the apps' and the config's.
pub fn existing_roots(config: &Config) -> Vec<PathBuf> {
    let mut all = roots();
    if named_dirs().is_empty() {
        all.extend(os::home_dir().map(|home| home.join(XCODE_ROOT)));
        for dir in os::desktop_app_dirs() {
            for app in APP_NAMES.map(|name| dir.join(name)) {
                for sessions in APP_SESSION_FOLDERS {
                    add_app_roots(&app.join(sessions), APP_DEPTH, &mut all);
                }
            }
        }
    }
    all.extend(config.roots.iter().map(os::expand_tilde));
    files::as_roots(
        all.iter()
            .filter_map(|root| os::canonicalize(root).ok())
            .collect(),
    )
}

/// Only `.claude/projects` counts there: the files around it are the user's, or repeat the replies.
fn add_app_roots(folder: &Path, depth: usize, roots: &mut Vec<PathBuf>) {
    let root = folder.join(".claude/projects");
    if root.is_dir() {
        return roots.push(root);
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_app_roots(&entry.path(), depth - 1, roots);
        }
    }
}
