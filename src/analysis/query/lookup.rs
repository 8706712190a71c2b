//! Finds the sessions that a user names by id or by project.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;

use crate::ledger::{FolderVisit, SessionEntry, SessionId};
use crate::model::calendar::DAY;
use crate::model::session::{folder_and_ancestors, folder_name};
use crate::model::totals::Name;
use crate::os;
use crate::transcript::remote;

const SEPARATORS: [char; 2] = ['/', '\\'];
const FOLDERS_OFFERED: usize = 3;

/// The query names something that the ledger does not hold.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoMatch(pub String);

impl NoMatch {
    /// `by` is the key of the report that shows what the ledger does hold.
    pub fn among(by: &str, problem: String) -> Self {
        Self(format!("{problem}; `xptally report --by {by}` lists them"))
    }
}

/// What `--project` took in.
#[derive(Clone, Default, Serialize)]
pub struct ProjectMatch {
    /// The folders that it names.
    pub folders: BTreeSet<Name>,
    /// The working directories in and under them, and in their worktrees.
    pub projects: BTreeSet<Name>,
    /// The repositories that it lies in and does not take in whole.
    pub part_of: BTreeSet<Name>,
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
    Err(NoMatch::among("session", problem))
}

/// The session with a reply that was active last, in and under `folder` if that has any, and whether it has.
pub fn latest<'a>(
    sessions: &'a [SessionEntry],
    folder: Option<&str>,
    now: i64,
) -> Result<(&'a SessionEntry, bool), NoMatch> {
    let here = folder.map(|folder| in_folder(sessions, folder).sessions);
    let here = here.unwrap_or_default();
    // A wrong clock can date a reply years ahead. Such a session counts from when it began.
    let active_at = |session: &SessionEntry| {
        let times = [session.known.last_at, session.known.first_at];
        times.into_iter().flatten().find(|&at| at <= now + DAY)
    };
    let latest = sessions
        .iter()
        .filter(|session| session.replies > 0)
        .max_by_key(|one| (here.contains(&one.id), active_at(one), &one.name))
        .ok_or_else(|| NoMatch("the ledger has no sessions with a reply yet".into()))?;
    Ok((latest, here.contains(&latest.id)))
}

/// A folder as the ledger would write it. `.` and `../app` name folders here, and become full paths.
pub fn full_path(folder: &str) -> Name {
    let dotted =
        Some(Path::new(folder)).filter(|path| path.starts_with(".") || path.starts_with(".."));
    match dotted.and_then(|path| os::canonicalize(path).ok()) {
        Some(path) => folder_name(&path.to_string_lossy()),
        None => match folder.trim_end_matches(SEPARATORS) {
            "" => folder.into(),
            trimmed => folder_name(trimmed),
        },
    }
}

/// The one folder with this path or these last folders, or None if the ledger has none. Unlike a filter, it takes no
/// part of a name. A folder that a report shows is preferred to one that is only above those.
pub fn one_folder(sessions: &[SessionEntry], folder: &str) -> Result<Option<Name>, NoMatch> {
    let wanted = full_path(folder);
    let places = sessions.iter().flat_map(|session| {
        let first = session.place_at(0);
        first.into_iter().chain(session.moves.iter().cloned())
    });
    let shown = BTreeSet::from_iter(places.flat_map(|place| [place.repository, place.project]));
    let mut found: BTreeSet<&str> = shown
        .iter()
        .flat_map(|path| folder_and_ancestors(path))
        .filter(|folder| is_named(folder, &wanted))
        .collect();
    if found.contains(&*wanted) {
        return Ok(Some(wanted));
    }
    if found.iter().any(|&folder| shown.contains(folder)) {
        found.retain(|&folder| shown.contains(folder));
    }
    let candidates = match Vec::from_iter(found)[..] {
        [] => return Ok(None),
        [only] => return Ok(Some(only.into())),
        ref many if many.len() > FOLDERS_OFFERED => {
            format!("{} folders, such as {}", many.len(), many[0])
        }
        ref few => few.join(" or "),
    };
    Err(NoMatch(format!(
        "`{folder}` could be {candidates}; give the full path"
    )))
}

/// The remotes that are this name or URL or lie under it. Only if there are none, those that end with it.
pub fn remotes(sessions: &[SessionEntry], name: &str) -> BTreeSet<Name> {
    let wanted = remote::of_url(name).unwrap_or_else(|| name.to_lowercase().into());
    let wanted = wanted.trim_end_matches('/');
    let moves = sessions.iter().flat_map(|session| &session.moves);
    let firsts = sessions.iter().flat_map(|session| &session.remote);
    let known = firsts.chain(moves.flat_map(|stay| &stay.remote));
    let (start, end) = (format!("{wanted}/"), format!("/{wanted}"));
    let mut found = BTreeSet::from_iter(known.cloned());
    let is_under = |remote: &Name| **remote == *wanted || remote.starts_with(&start);
    match found.iter().any(is_under) {
        true => found.retain(is_under),
        false => found.retain(|remote| remote.ends_with(&end)),
    }
    found
}

/// All that lies in any of the projects. Each of them must match something.
pub fn in_projects(sessions: &[SessionEntry], projects: &[Name]) -> Result<ProjectMatch, NoMatch> {
    let mut all = ProjectMatch::default();
    for project in projects {
        let found = in_project(sessions, project)?;
        all.folders.extend(found.folders);
        all.projects.extend(found.projects);
        all.part_of.extend(found.part_of);
        all.sessions.extend(found.sessions);
    }
    let is_taken_whole = |repository: &Name| {
        folder_and_ancestors(repository).any(|above| all.folders.contains(above))
    };
    all.part_of.retain(|repository| !is_taken_whole(repository));
    Ok(all)
}

/// As [`in_folder`]. Where there is no such folder, it is every repository that has the text in its
/// path, and only then every working directory, since a worktree's name can hold any word.
fn in_project(sessions: &[SessionEntry], project: &str) -> Result<ProjectMatch, NoMatch> {
    let text = project.to_lowercase();
    let mut found = in_folder(sessions, project);
    if found.sessions.is_empty() {
        found = matching(sessions, |place| {
            first_folder_with(&text, &place.repository)
        });
    }
    if found.sessions.is_empty() {
        found = matching(sessions, |place| {
            paths(place).find_map(|path| first_folder_with(&text, path))
        });
    }
    if found.sessions.is_empty() {
        let problem = match repository_around(sessions, project) {
            Some(repository) => {
                format!("no session began in `{project}`, which is part of {repository}")
            }
            None => format!("the ledger has no project `{project}`"),
        };
        return Err(NoMatch::among("project", problem));
    }
    Ok(found)
}

/// Everything in and under the folders with this path or these last folders, and in their worktrees.
fn in_folder(sessions: &[SessionEntry], folder: &str) -> ProjectMatch {
    let wanted = folder_name(folder);
    matching(sessions, |place| {
        paths(place).find_map(|path| {
            folder_and_ancestors(path)
                .filter(|folder| is_named(folder, &wanted))
                .last()
        })
    })
}

fn paths(place: &FolderVisit) -> impl Iterator<Item = &str> {
    [&*place.repository, &*place.project].into_iter()
}

fn first_folder_with<'a>(lowercase_text: &str, path: &'a str) -> Option<&'a str> {
    folder_and_ancestors(path)
        .take_while(|folder| folder.to_lowercase().contains(lowercase_text))
        .last()
}

fn repository_around<'a>(sessions: &'a [SessionEntry], folder: &str) -> Option<&'a Name> {
    let folder = folder_name(folder);
    let mut repositories = sessions.iter().flat_map(|session| &session.repository);
    repositories
        .find(|repository| folder_and_ancestors(&folder).any(|above| above == &***repository))
}

/// `named_folder` gives the folder that the user named, if a place lies in one.
fn matching(
    sessions: &[SessionEntry],
    named_folder: impl Fn(&FolderVisit) -> Option<&str>,
) -> ProjectMatch {
    let mut found = ProjectMatch::default();
    for session in sessions {
        for place in session.place_at(0).iter().chain(&session.moves) {
            let Some(folder) = named_folder(place) else {
                continue;
            };
            if !found.folders.contains(folder) {
                found.folders.insert(folder.into());
            }
            if !folder_and_ancestors(&place.repository).any(|above| above == folder) {
                found.part_of.insert(place.repository.clone());
            }
            found.projects.insert(place.project.clone());
            found.sessions.insert(session.id);
        }
    }
    found
}

/// Whether `wanted` is a folder's whole path or its last folders, with either kind of separator.
fn is_named(folder: &str, wanted: &str) -> bool {
    let mut folders = folder.trim_end_matches(SEPARATORS).rsplit(SEPARATORS);
    // A full path has an empty first part, which only the start of a path can equal.
    let mut wanted = wanted.trim_end_matches(SEPARATORS).rsplit(SEPARATORS);
    wanted.all(|part| folders.next() == Some(part))
}
