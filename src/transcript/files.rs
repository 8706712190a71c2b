//! Which files are transcripts, and whose.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::lines::read_fully;
use crate::model::event::TIME_RANGE;
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::{calendar, os};

/// What a walk meets.
pub enum Entry {
    Folder(PathBuf),
    Transcript(PathBuf, Metadata),
    PassedOver(FileGap),
}

/// Opens a regular file. Anything else could block or never end.
pub fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let file = os::open_options().read(true).open(path)?;
    let meta = file.metadata()?;
    if !meta.is_file() {
        return Err(io::Error::other(if meta.is_dir() {
            "a folder, not a file"
        } else {
            "not a regular file"
        }));
    }
    Ok((file, meta))
}

pub fn modified(meta: &Metadata) -> i64 {
    calendar::millis(meta.modified().unwrap_or(SystemTime::UNIX_EPOCH)).min(*TIME_RANGE.end())
}

pub fn is_gone(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

pub fn unreadable(path: &Path, error: &io::Error) -> FileGap {
    FileGap::new(path, Gap::new(GapKind::Unreadable, 0, error.to_string()))
}

fn skipped(path: &Path, what: &str) -> Entry {
    Entry::PassedOver(FileGap::new(path, Gap::new(GapKind::Skipped, 0, what)))
}

/// None if the path is gone: the client deletes files while we walk.
fn failed(path: &Path, error: &io::Error) -> Option<Entry> {
    (error.kind() != io::ErrorKind::NotFound).then(|| Entry::PassedOver(unreadable(path, error)))
}

/// What a root, or a path that the user named, is. It may be a link, and a file may have any name.
pub fn named(path: &Path) -> Option<Entry> {
    match fs::metadata(path) {
        Ok(meta) if meta.is_dir() => Some(Entry::Folder(path.into())),
        Ok(meta) if meta.is_file() => Some(Entry::Transcript(path.into(), meta)),
        Ok(_) => Some(skipped(path, "not a regular file")),
        Err(error) => failed(path, &error),
    }
}

/// One folder's entries. No link is followed.
///
/// This is a step and not a whole walk, so that a backfill can spread folders over its threads. It also asks for
/// metadata relative to the open folder, which saves the kernel a path look-up for each file.
pub fn list(folder: &Path) -> Vec<Entry> {
    let entry_of = |entry: io::Result<fs::DirEntry>| -> io::Result<Option<Entry>> {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        Ok(match has_extension(&path) {
            true if kind.is_file() => entry.metadata().map_or_else(
                |error| failed(&path, &error),
                |meta| Some(Entry::Transcript(path.clone(), meta)),
            ),
            transcript if kind.is_symlink() && (transcript || path.is_dir()) => {
                Some(skipped(&path, "a link"))
            }
            true => Some(skipped(&path, "not a regular file")),
            false => kind.is_dir().then_some(Entry::Folder(path)),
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
                Entry::Folder(folder) => pending.extend(list(&folder)),
                Entry::Transcript(path, meta) => return Some((path, meta)),
                Entry::PassedOver(_) => {}
            }
        }
    })
}

/// The canonical paths that do not lie inside another of them.
pub fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|path, outer| path.starts_with(outer));
    paths
}

fn has_extension(path: &Path) -> bool {
    os::path_bytes(path).ends_with(b".jsonl")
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

/// Whether the file's first records name this session.
pub fn begins_with_session(path: &Path, session: &str) -> bool {
    let mut start = [0; 16 << 10];
    let count = open(path)
        .and_then(|(file, _)| read_fully(&file, &mut start, 0))
        .unwrap_or(0);
    memchr::memmem::find(&start[..count], format!("\"{session}\"").as_bytes()).is_some()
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

/// The main transcript of the session with this id, or else of each whose id begins so.
pub fn sessions_beginning(roots: &[PathBuf], start: &str) -> Vec<PathBuf> {
    let begins = |path: &PathBuf| has_extension(path) && session_of(path).starts_with(start);
    find_session(roots, start).map_or_else(
        || {
            children(&children(roots).collect::<Vec<_>>())
                .filter(begins)
                .collect()
        },
        |path| vec![path],
    )
}

fn children(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    folders
        .iter()
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
