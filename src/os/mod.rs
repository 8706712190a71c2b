//! Files, processes and text as the system gives them. `unix/` and `windows/` offer the same names, so no other
//! module needs a `cfg`.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

mod read;
pub mod text;
mod write;
pub use read::{is_gone, open_regular, read_fully, read_start};
pub use write::{StagedFile, write_atomically};

#[cfg(unix)]
mod unix {
    pub mod files;
    pub mod process;
}
#[cfg(unix)]
pub use unix::{files::*, process::*};

#[cfg(windows)]
mod windows {
    pub mod files;
    pub mod process;
}
#[cfg(windows)]
pub use windows::{files::*, process::*};

#[cfg(any(windows, test))]
mod windows_choices;

/// Like `Path::canonicalize`, but without the `\\?\` that Windows would put in front.
pub use dunce::canonicalize;

/// `HOME`, or on Windows `USERPROFILE`, as the client has it. `dirs` would ignore the latter.
pub use std::env::home_dir;

/// Puts the home folder in place of a leading `~`, for a path that no shell has seen.
pub fn expand_tilde(path: impl AsRef<Path>) -> PathBuf {
    match (path.as_ref().strip_prefix("~"), home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.as_ref().into(),
    }
}

/// Where a page must lie for every browser to read it, if not just anywhere. Snap's read no hidden folder, nor `/tmp`.
pub fn folder_for_browsers() -> Option<PathBuf> {
    home_dir().filter(|_| cfg!(target_os = "linux"))
}

/// The file that a shell would run for this name.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    find_in(&env::var_os("PATH")?, &program_names(name.as_ref()))
}

/// The first of these names in the first folder of a search path that has any.
fn find_in(search_path: &OsStr, names: &[PathBuf]) -> Option<PathBuf> {
    env::split_paths(search_path)
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .find(|path| path.is_file())
}
