//! The plugin's files. The client reads them in place, so `install` writes a copy that outlives any
//! checkout.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;
use serde_json::{Value, json};

use crate::os;

pub const MARKETPLACE: &str = "xptally";
pub const ID: &str = "xptally@xptally";
const HOOKS: &str = "hooks/hooks.json";
/// How the shipped `/xptally:ask` starts the binary.
const LAUNCHER: &str = "\"${CLAUDE_PLUGIN_ROOT}/plugin/launch.sh\"";

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../../", $path)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    "hooks/badge.tsx",
    "hooks/binary.ts",
    "hooks/budget.ts",
    "hooks/colours.tsx",
    "hooks/hooks.json",
    "hooks/notices.ts",
    "hooks/pane.tsx",
    "hooks/register.ts",
    "plugin/commands/advise.md",
    "plugin/commands/ask.md",
    "plugin/commands/audit.md",
    "plugin/commands/budget.md",
    "plugin/commands/card.md",
    "plugin/commands/config.md",
    "plugin/commands/doctor.md",
    "plugin/commands/limits.md",
    "plugin/commands/page.md",
    "plugin/commands/report.md",
    "plugin/commands/session.md",
    "plugin/commands/xp.md",
];

pub fn folder(config_dir: &Path) -> PathBuf {
    config_dir.join("xptally-plugin")
}

/// The copy's files, by their names in the folder.
fn files_for(binary: &Path) -> Result<Vec<(&'static str, String)>> {
    let path = binary.to_string_lossy();
    // Git Bash needs forward slashes.
    let for_shell = shlex::try_quote(&path.replace(MAIN_SEPARATOR, "/"))?.into_owned();
    let content = |name, shipped: &str| match name {
        HOOKS => wired_to(binary, shipped),
        "hooks/binary.ts" => Ok(shipped.replacen("= [];", &format!("= {};", json!([path])), 1)),
        "plugin/commands/ask.md" => Ok(shipped.replace(LAUNCHER, &for_shell)),
        _ => Ok(shipped.to_owned()),
    };
    FILES
        .iter()
        .map(|&(name, shipped)| Ok((name, content(name, shipped)?)))
        .collect()
}

/// The shipped hooks look for a binary through a shell. The copy knows where it is, and with `args`
/// the client starts it without one, which is faster and the same on every system.
fn wired_to(binary: &Path, shipped: &str) -> Result<String> {
    let mut manifest: Value = serde_json::from_str(shipped)?;
    let events = manifest["hooks"].as_object_mut().into_iter().flatten();
    let groups = events
        .filter_map(|(_, groups)| groups.as_array_mut())
        .flatten();
    for hook in groups
        .filter_map(|group| group["hooks"].as_array_mut())
        .flatten()
    {
        hook["command"] = serde_json::to_value(binary)?;
        hook["args"] = json!(["hook"]);
    }
    Ok(format!("{manifest:#}\n"))
}

/// The binary that the copy's hooks run.
pub fn wired_binary(folder: &Path) -> Option<PathBuf> {
    let manifest: Value = serde_json::from_slice(&fs::read(folder.join(HOOKS)).ok()?).ok()?;
    let hook = &manifest["hooks"]["Stop"][0]["hooks"][0];
    hook.get("args")?;
    Some(hook["command"].as_str()?.into())
}

/// The copy's version, if it is not this binary's.
pub fn other_version(folder: &Path) -> Option<Version> {
    let manifest = fs::read(folder.join(".claude-plugin/plugin.json")).ok()?;
    let manifest: Value = serde_json::from_slice(&manifest).ok()?;
    let version = Version::parse(manifest["version"].as_str()?).ok()?;
    (version != own_version()).then_some(version)
}

pub fn own_version() -> Version {
    Version::parse(env!("CARGO_PKG_VERSION")).expect("cargo has checked it")
}

fn holds(path: &Path, content: &str) -> bool {
    fs::read(path).is_ok_and(|found| found == content.as_bytes())
}

/// Whether the folder holds this version's files, wired to a binary that exists.
pub fn is_current(folder: &Path) -> bool {
    let Some(binary) = wired_binary(folder).filter(|binary| binary.is_file()) else {
        return false;
    };
    files_for(&binary).is_ok_and(|files| {
        files
            .iter()
            .all(|(name, content)| holds(&folder.join(name), content))
    })
}

/// Writes what differs, and tells whether anything did.
pub fn write(folder: &Path, binary: &Path) -> Result<bool> {
    let mut changed = false;
    for (name, content) in files_for(binary)? {
        let path = folder.join(name);
        if !holds(&path, &content) {
            os::write_atomically(&path, content.as_bytes())
                .with_context(|| format!("cannot write the plugin to {}", folder.display()))?;
            changed = true;
        }
    }
    Ok(changed)
}
