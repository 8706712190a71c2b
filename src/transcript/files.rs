//! Which files are transcripts, and whose.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::model::calendar;
use crate::model::event::TIME_RANGE;
use crate::model::facts::account_folder;
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::model::session::folder_name;
use crate::model::totals::Name;
use crate::os;
use crate::transcript::json::Parser;

/// Where the client logs requests of its own, such as a compaction's.
const SIDE_CALLS: &str = "calls.jsonl.record";

/// What a walk meets.
pub enum WalkEntry {
    Folder(PathBuf),
    Transcript(PathBuf, Metadata),
    PassedOver(FileGap),
}

pub fn modified(meta: &Metadata) -> i64 {
    calendar::millis(meta.modified().unwrap_or(SystemTime::UNIX_EPOCH)).min(*TIME_RANGE.end())
}

pub fn unreadable(path: &Path, error: &io::Error) -> FileGap {
    FileGap::new(path, Gap::new(GapKind::Unreadable, 0, error.to_string()))
}

fn skipped(path: &Path, what: &str) -> WalkEntry {
    WalkEntry::PassedOver(FileGap::new(path, Gap::new(GapKind::Skipped, 0, what)))
}

/// None if the path is gone: the client deletes files while we walk.
fn failed(path: &Path, error: &io::Error) -> Option<WalkEntry> {
    (error.kind() != io::ErrorKind::NotFound)
        .then(|| WalkEntry::PassedOver(unreadable(path, error)))
}

/// What a root, or a path that the user named, is. It may be a link, and a file may have any name.
pub fn named(path: &Path) -> Option<WalkEntry> {
    match fs::metadata(path) {
        Ok(meta) if meta.is_dir() => Some(WalkEntry::Folder(path.into())),
        Ok(meta) if meta.is_file() => Some(WalkEntry::Transcript(path.into(), meta)),
        Ok(_) => Some(skipped(path, "not a regular file")),
        Err(error) => failed(path, &error),
    }
}

/// One folder's entries. No link is followed.
///
/// This is a step and not a whole walk, so that a backfill can spread folders over its threads. It also asks for
/// metadata relative to the open folder, which saves the kernel a path look-up for each file.
pub fn list(folder: &Path) -> Vec<WalkEntry> {
    let entry_of = |entry: io::Result<fs::DirEntry>| -> io::Result<Option<WalkEntry>> {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        Ok(match has_extension(&path) || holds_side_calls(&path) {
            true if kind.is_file() => entry.metadata().map_or_else(
                |error| failed(&path, &error),
                |meta| Some(WalkEntry::Transcript(path.clone(), meta)),
            ),
            transcript if kind.is_symlink() && (transcript || path.is_dir()) => {
                Some(skipped(&path, "a link"))
            }
            true => Some(skipped(&path, "not a regular file")),
            false => kind.is_dir().then_some(WalkEntry::Folder(path)),
        })
    };
    match fs::read_dir(folder) {
        Ok(entries) => entries
            .filter_map(|entry| entry_of(entry).unwrap_or_else(|error| failed(folder, &error)))
            .collect(),
        Err(error) => Vec::from_iter(failed(folder, &error)),
    }
}

/// Every transcript at any depth under a path.
pub fn transcripts(root: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    let mut pending = Vec::from_iter(named(root));
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                WalkEntry::Folder(folder) => pending.extend(list(&folder)),
                WalkEntry::Transcript(path, meta) => return Some((path, meta)),
                WalkEntry::PassedOver(_) => {}
            }
        }
    })
}

/// These canonical paths and the project folders that links directly under them lead to, without any
/// that lies inside another.
pub fn as_roots(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let linked: Vec<PathBuf> = children(&paths)
        .filter_map(|entry| linked_project(&entry))
        .collect();
    paths.extend(linked);
    paths.sort();
    paths.dedup_by(|path, outer| path.starts_with(outer));
    paths
}

/// Where a link in a root leads, if that is a folder and not one around the root itself.
pub fn linked_project(entry: &Path) -> Option<PathBuf> {
    if !entry.is_symlink() {
        return None;
    }
    let target = os::canonicalize(entry).ok()?;
    (target.is_dir() && !entry.starts_with(&target)).then_some(target)
}

fn has_extension(path: &Path) -> bool {
    os::path_bytes(path).ends_with(b".jsonl")
}

pub fn holds_side_calls(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == SIDE_CALLS)
}

/// The client's config folder that a transcript lies in, which stands for the account.
pub fn account_of(path: &Path) -> Option<&Path> {
    let folder = path
        .ancestors()
        .find(|folder| folder.ends_with("projects"))?
        .parent()?;
    Some(
        folder
            .to_str()
            .map_or(folder, |text| Path::new(account_folder(text))),
    )
}

pub fn account_name(path: &Path) -> Option<Name> {
    Some(folder_name(&account_of(path)?.to_string_lossy()))
}

/// The client's name for the folder of a project's transcripts.
pub fn log_folder(project: &str) -> String {
    project
        .chars()
        .flat_map(|c| {
            if c.is_ascii_alphanumeric() {
                vec![c]
            } else {
                vec!['-'; c.len_utf16()]
            }
        })
        .collect()
}

/// The folder that holds the files of a main transcript's subagents.
pub fn subagent_folder(main: &Path) -> PathBuf {
    main.with_extension("").join("subagents")
}

/// The agent files in the folder of a main transcript, where clients before 2.1 wrote them for all sessions.
pub fn agent_files_beside(main: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    let entries = main
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    entries
        .filter(|entry| has_agent_name(Path::new(&entry.file_name())))
        .filter_map(|entry| {
            Some((
                entry.path(),
                entry.metadata().ok().filter(Metadata::is_file)?,
            ))
        })
}

/// The session that the file's first records name.
fn first_session(path: &Path) -> Option<String> {
    const KEY: &[u8] = b"\"sessionId\"";
    let start = os::read_start(path, 64 << 10).ok()?;
    let mut parser = Parser::new(&start[memchr::memmem::find(&start, KEY)? + KEY.len()..]);
    parser.eat(b':');
    parser.value()?.text().map(String::from)
}

pub fn begins_with_session(path: &Path, session: &str) -> bool {
    first_session(path).is_some_and(|first| first == session)
}

fn has_agent_name(path: &Path) -> bool {
    has_extension(path)
        && path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"agent-"))
}

/// The `<session>` of `<session>/subagents/**/agent-*.jsonl`.
fn parent_session(path: &Path) -> Option<&OsStr> {
    path.ancestors()
        .find(|folder| folder.ends_with("subagents"))?
        .parent()?
        .file_name()
}

pub fn is_agent_file(path: &Path) -> bool {
    has_agent_name(path)
        || holds_side_calls(path)
        || path
            .parent()
            .is_some_and(|folder| folder.ends_with("subagents"))
}

/// The session of records that name none.
pub fn session_of(path: &Path) -> String {
    let parent = parent_session(path).filter(|_| is_agent_file(path));
    parent
        .or(path.file_stem())
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// The main transcript of a session, in whichever project folder under the roots it lies.
pub fn find_session(roots: &[PathBuf], session: &str) -> Option<PathBuf> {
    let name = Some(format!("{session}.jsonl")).filter(|_| !session.contains(['/', '\\']))?;
    children(roots)
        .map(|project| project.join(&name))
        .find(|path| path.is_file())
}

/// The main transcript of the session with this id, or else of each whose id begins so. Only if no
/// file is named for one are the files asked whose they are.
pub fn sessions_beginning(roots: &[PathBuf], start: &str) -> Vec<PathBuf> {
    if let Some(path) = find_session(roots, start) {
        return vec![path];
    }
    let all = roots
        .iter()
        .flat_map(|root| transcripts(root))
        .map(|(path, _)| path);
    let (named, others): (Vec<_>, Vec<_>) = all
        .filter(|path| !is_agent_file(path))
        .partition(|path| session_of(path).starts_with(start));
    if !named.is_empty() {
        return named;
    }
    others
        .into_iter()
        .filter(|path| first_session(path).is_some_and(|id| id.starts_with(start)))
        .collect()
}

fn children(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    folders
        .iter()
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// The other main transcripts in the folder of this one, the latest first.
pub fn sessions_beside(main: &Path) -> Vec<PathBuf> {
    let mut others = Vec::new();
    for entry in main.parent().map(list).unwrap_or_default() {
        if let WalkEntry::Transcript(path, meta) = entry
            && path != main
            && !is_agent_file(&path)
        {
            others.push((modified(&meta), path));
        }
    }
    others.sort_by(|a, b| b.cmp(a));
    others.into_iter().map(|(_, path)| path).collect()
}
