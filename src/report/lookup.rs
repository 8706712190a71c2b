//! Finds the sessions that a user names by id or by project.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::Serialize;

use crate::ledger::{SessionEntry, SessionId};
use crate::model::session::{folder_and_ancestors, folder_name};
use crate::model::totals::Name;

/// The query names something that the ledger does not hold.
#[derive(Debug, thiserror::Error)]
#[error("{problem}; `xptally report --by {by}` lists them")]
pub struct NoMatch {
    pub(super) problem: String,
    pub(super) by: &'static str,
}

/// What `--project` took in.
#[derive(Default, Serialize)]
pub struct ProjectMatch {
    /// The folders that it names.
    pub folders: BTreeSet<Name>,
    /// The working directories in and under them, and in their worktrees.
    pub projects: BTreeSet<Name>,
    #[serde(skip)]
    pub sessions: HashSet<SessionId>,
}

/// The session with this id, or the only one whose id begins so.
pub fn with_id<'a>(sessions: &'a [SessionEntry], id: &str) -> Result<&'a SessionEntry, NoMatch> {
    if let Some(session) = sessions.iter().find(|session| *session.name == *id) {
        return Ok(session);
    }
    let beginning: Vec<_> = sessions
        .iter()
        .filter(|session| session.name.starts_with(id))
        .collect();
    let problem = match beginning[..] {
        [only] => return Ok(only),
        [] => format!("the ledger has no session `{id}`"),
        _ => format!("{} sessions begin with `{id}`", beginning.len()),
    };
    Err(NoMatch {
        problem,
        by: "session",
    })
}

/// As [`in_folder`], and where there is no such folder, every project that has the text in its path.
pub fn in_project(sessions: &[SessionEntry], project: &str) -> Result<ProjectMatch, NoMatch> {
    let mut found = in_folder(sessions, project);
    if found.sessions.is_empty() {
        found = matching(sessions, |path| {
            folder_and_ancestors(path)
                .take_while(|folder| folder.contains(project))
                .last()
        });
    }
    if found.sessions.is_empty() {
        return Err(NoMatch {
            problem: format!("the ledger has no project `{project}`"),
            by: "project",
        });
    }
    Ok(found)
}

/// Everything in and under the folders with this path or these last folders, and in their worktrees.
pub fn in_folder(sessions: &[SessionEntry], folder: &str) -> ProjectMatch {
    let wanted = folder_name(folder);
    matching(sessions, |path| {
        folder_and_ancestors(path)
            .filter(|folder| is_named(folder, &wanted))
            .last()
    })
}

/// `named_folder` gives the folder that the user named, if a path lies in one.
fn matching(
    sessions: &[SessionEntry],
    named_folder: impl Fn(&str) -> Option<&str>,
) -> ProjectMatch {
    let mut found = ProjectMatch::default();
    for session in sessions {
        let Some(project) = &session.known.project else {
            continue;
        };
        let mut paths = session.repository.iter().chain([&project.path]);
        if let Some(folder) = paths.find_map(|path| named_folder(path)) {
            if !found.folders.contains(folder) {
                found.folders.insert(folder.into());
            }
            found.projects.insert(project.path.clone());
            found.sessions.insert(session.id);
        }
    }
    found
}

/// Whether `wanted` is a folder's whole path or its last folders, with either kind of separator.
fn is_named(folder: &str, wanted: &str) -> bool {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let mut folders = folder.trim_end_matches(SEPARATORS).rsplit(SEPARATORS);
    // A full path has an empty first part, which only the start of a path can equal.
    let mut wanted = wanted.trim_end_matches(SEPARATORS).rsplit(SEPARATORS);
    wanted.all(|part| folders.next() == Some(part))
}
