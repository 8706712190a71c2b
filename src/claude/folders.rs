//! Where the client keeps its settings and its transcripts.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::os;
use crate::transcript::files;

/// Each comma-separated entry of `CLAUDE_CONFIG_DIR`; without it, the client's two default folders.
fn config_dirs() -> Vec<PathBuf> {
    let listed = env::var_os("CLAUDE_CONFIG_DIR").unwrap_or_default();
    let entries = listed
        .as_encoded_bytes()
        .split(|&byte| byte == b',')
        .map(<[u8]>::trim_ascii)
        .filter(|entry| !entry.is_empty());
    let dirs: Vec<PathBuf> = entries.map(os::path_from_bytes).map(expand_tilde).collect();
    if !dirs.is_empty() {
        return dirs;
    }
    let home = dirs::home_dir();
    let xdg = env::var_os("XDG_CONFIG_HOME")
        .filter(|dir| !dir.is_empty())
        .map(PathBuf::from);
    let xdg = xdg.or_else(|| Some(home.as_ref()?.join(".config")));
    home.map(|home| home.join(".claude"))
        .into_iter()
        .chain(xdg.map(|xdg| xdg.join("claude")))
        .collect()
}

/// A shell expands no `~` after a comma.
fn expand_tilde(path: PathBuf) -> PathBuf {
    path.strip_prefix("~")
        .ok()
        .and_then(|rest| Some(dirs::home_dir()?.join(rest)))
        .unwrap_or(path)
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

/// The roots that exist, each once and by its canonical path.
pub fn existing_roots() -> Vec<PathBuf> {
    files::outermost(
        roots()
            .iter()
            .filter_map(|root| root.canonicalize().ok())
            .collect(),
    )
}
