//! The name under which a file's cost is shown.

use std::borrow::Cow;

use crate::ledger::FolderVisit;
use crate::model::session::folder_name;

/// The folders, in a repository, that have a worktree in each of theirs.
const WORKTREES: [&str; 2] = [".claude/worktrees/", ".worktrees/"];

/// A file's path from the top of the repository or worktree that the session was in, so that all of a repository's
/// worktrees add up. Any other file keeps its full path.
///
/// Most paths are stored that way. This is for those whose folder was gone when they were counted.
pub fn relative_path<'p>(path: &'p str, place: &FolderVisit) -> Cow<'p, str> {
    let in_repository = below(path, &place.repository).map(without_worktree);
    // A project outside its repository is a worktree that lies elsewhere.
    let relative = in_repository.or_else(|| below(path, &place.project));
    relative.unwrap_or(path.into())
}

/// Whichever system wrote the path.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")
}

/// With `/` between the folders, whichever system wrote the path.
fn below<'p>(path: &'p str, folder: &str) -> Option<Cow<'p, str>> {
    let (start, rest) = path.split_at_checked(folder.len())?;
    if start != folder && *folder_name(start) != *folder {
        return None;
    }
    match rest.split_at_checked(1)? {
        ("/", rest) => Some(rest.into()),
        ("\\", rest) => Some(rest.replace('\\', "/").into()),
        _ => None,
    }
}

fn without_worktree(path: Cow<str>) -> Cow<str> {
    let in_worktrees = WORKTREES.iter().find_map(|start| path.strip_prefix(start));
    match in_worktrees.and_then(|rest| rest.split_once('/')) {
        Some((_, file)) => file.to_owned().into(),
        None => path,
    }
}
