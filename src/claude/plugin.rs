//! The plugin's files. The client reads them in place, so `install` writes a copy that outlives any checkout.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::os;

pub const MARKETPLACE: &str = "xptally";
pub const ID: &str = "xptally@xptally";
const LAUNCHER: &str = "plugin/launch.sh";
/// A link to the binary that installed the copy. The launcher tries it first.
const BINARY_LINK: &str = "plugin/xptally";

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../", $path)))),*] };
}

const FILES: [(&str, &str); 9] = embed![
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    "hooks/hooks.json",
    "plugin/commands/audit.md",
    "plugin/commands/card.md",
    "plugin/commands/limits.md",
    "plugin/commands/report.md",
    "plugin/commands/session.md",
    "plugin/launch.sh",
];

pub fn folder(config_dir: &Path) -> PathBuf {
    config_dir.join("xptally-plugin")
}

fn holds(path: &Path, content: &str) -> bool {
    fs::read(path).is_ok_and(|found| found == content.as_bytes())
}

/// Whether the folder holds this version's files, and a link to a binary that exists.
pub fn is_current(folder: &Path) -> bool {
    FILES
        .iter()
        .all(|(name, content)| holds(&folder.join(name), content))
        && folder.join(BINARY_LINK).is_file()
}

/// Writes what differs, and tells whether anything did.
pub fn write(folder: &Path, binary: &Path) -> Result<bool> {
    let written = || -> Result<bool> {
        let mut changed = false;
        for (name, content) in FILES
            .into_iter()
            .filter(|(name, content)| !holds(&folder.join(name), content))
        {
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(folder);
            os::create_private_dir(parent)?;
            let mut file = tempfile::NamedTempFile::new_in(parent)?;
            file.write_all(content.as_bytes())?;
            os::set_mode(file.path(), if name == LAUNCHER { 0o700 } else { 0o600 })?;
            file.persist(path)?;
            changed = true;
        }
        let link = folder.join(BINARY_LINK);
        if fs::read_link(&link).ok().as_deref() != Some(binary) {
            let _ = fs::remove_file(&link);
            os::symlink(binary, link)?;
            changed = true;
        }
        Ok(changed)
    };
    written().with_context(|| format!("cannot write the plugin to {}", folder.display()))
}
