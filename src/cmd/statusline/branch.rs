//! The branch that a folder is on, read from `.git` without running git.

use std::path::Path;

use super::reftable;
use crate::os;
use crate::transcript::repository;

const LARGEST_FILE: u64 = 8 << 10;
const SHORT_COMMIT: usize = 7;

/// The start of the commit's id where no branch is checked out.
pub fn of(folder: &Path) -> Option<String> {
    let git = repository::git_folder(repository::work_tree(folder)?);
    let tables = git.join("reftable");
    let head = match read(&tables.join("tables.list")) {
        Some(list) => reftable::head(&tables, &list)?,
        None => read(&git.join("HEAD"))?,
    };
    match head.trim().strip_prefix("ref: refs/heads/") {
        Some(branch) => Some(branch.into()),
        None => {
            let commit = head.get(..SHORT_COMMIT)?;
            commit
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit())
                .then(|| commit.into())
        }
    }
}

fn read(path: &Path) -> Option<String> {
    String::from_utf8(os::read_start(path, LARGEST_FILE).ok()?).ok()
}
