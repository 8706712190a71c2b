//! The binary that the client runs. It has to outlast a package manager's cache, a checkout and an
//! unpacked archive, so `install` copies it out of those.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::home::Home;
use crate::os;

fn file_name() -> String {
    format!("xptally{}", env::consts::EXE_SUFFIX)
}

pub fn running() -> Result<PathBuf> {
    env::current_exe()
        .and_then(os::canonicalize)
        .context("cannot find this binary")
}

/// Our copy. It is not on the PATH, where it would hide a package manager's newer version.
pub fn copy_path(home: &Home) -> PathBuf {
    home.file("bin").join(file_name())
}

/// Where `install.sh` puts the binary.
pub fn install_script_path() -> Option<PathBuf> {
    Some(os::home_dir()?.join(".local").join("bin").join(file_name()))
}

fn cargo_path() -> Option<PathBuf> {
    let cargo_home = match env::var_os("CARGO_HOME") {
        Some(folder) => PathBuf::from(folder),
        None => os::home_dir()?.join(".cargo"),
    };
    Some(cargo_home.join("bin").join(file_name()))
}

/// The path for the client to run. `install.sh` and cargo upgrade theirs in place, so those are
/// used where they are. A link there is a package manager's, and leads into a folder that may go.
pub fn lasting_path(home: &Home) -> Result<PathBuf> {
    let running = running()?;
    let in_place = [install_script_path(), cargo_path()]
        .into_iter()
        .flatten()
        .any(|path| !path.is_symlink() && os::is_same_file(&path, &running));
    Ok(if in_place { running } else { copy_path(home) })
}

/// Whether the file is the running binary, or a copy of it.
pub fn is_running_version(path: &Path) -> bool {
    let Ok(running) = running() else {
        return false;
    };
    os::is_same_file(path, &running)
        || matches!((fs::read(path), fs::read(running)), (Ok(a), Ok(b)) if a == b)
}

/// Makes `path` hold the running binary, and tells whether it held another. The new file comes by
/// rename, so that open sessions never meet half of it.
pub fn put_at(path: &Path, home: &Home) -> Result<bool> {
    if is_running_version(path) {
        return Ok(false);
    }
    let copy = || -> Result<()> {
        home.create()?;
        let staged = os::StagedFile::write(path, &fs::read(running()?)?)?;
        os::set_mode(staged.path(), 0o700)?;
        os::make_way_for_program(path)?;
        Ok(staged.commit()?)
    };
    copy().with_context(|| format!("cannot copy the binary to {}", path.display()))?;
    Ok(true)
}
