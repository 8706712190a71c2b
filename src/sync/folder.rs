//! The shared folder. Each machine has a folder `xptally-<id>` in it, of compressed exports that never change.
//!
//! It may be a network share that hangs, so all work on it is done on a thread that is waited for only so long.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::SpooledTempFile;

use crate::config::home::Home;
use crate::model::calendar;
use crate::os;

const PREFIX: &str = "xptally-";
const UNFINISHED: &str = ".unfinished";
/// iCloud leaves only a stand-in until a file is asked for.
const STAND_IN: &str = ".icloud";
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// A large file is given more time, at this many bytes a second.
const SLOWEST_SPEED: u64 = 100_000;
const HELD_IN_MEMORY: usize = 1 << 20;

pub struct Folder(pub PathBuf);

/// A file, or a machine's whole subfolder if that cannot be listed.
pub struct FolderEntry {
    /// `<machine's subfolder>/<file>`.
    pub name: String,
    /// Why it cannot be read now.
    pub problem: Option<String>,
}

#[derive(Clone, Copy)]
pub struct FileFacts {
    pub size: u64,
    pub modified: i64,
}

/// The id of the machine that wrote a file. A service may have added words to the name of its folder.
pub fn machine_of(name: &str) -> &str {
    let rest = name.strip_prefix(PREFIX).unwrap_or(name);
    rest.split(|c: char| !c.is_ascii_hexdigit())
        .next()
        .unwrap_or_default()
}

/// A file's name begins with the time at which it was written, by its machine's clock.
pub fn is_older(name: &str, other: &str) -> bool {
    name.rsplit('/').next() < other.rsplit('/').next()
}

pub fn subfolder_of(machine: &str) -> String {
    format!("{PREFIX}{machine}")
}

fn is_subfolder(name: &str) -> bool {
    name.starts_with(PREFIX) && machine_of(name).len() == 16
}

/// A temporary file on this machine, for one that comes from the folder or goes there.
pub fn local_file(home: &Home) -> SpooledTempFile {
    tempfile::spooled_tempfile_in(HELD_IN_MEMORY, &home.dir)
}

impl Folder {
    /// Makes the folder if the one around it exists, and gives its full path.
    pub fn create(path: PathBuf) -> io::Result<PathBuf> {
        in_time(0, move || {
            if !path.is_dir() {
                fs::create_dir(&path).map_err(|error| match error.kind() {
                    io::ErrorKind::AlreadyExists => io::Error::other("it is not a folder"),
                    io::ErrorKind::NotFound => io::Error::other(
                        "the folder above it does not exist; create or mount that first",
                    ),
                    _ => error,
                })?;
            }
            let path = os::canonicalize(path)?;
            if is_subfolder(&path.file_name().unwrap_or_default().to_string_lossy()) {
                return Err(io::Error::other(
                    "it is one machine's part of a shared folder; name the folder above it",
                ));
            }
            Ok(path)
        })
    }

    /// In order of name, of the machines whose ids are wanted.
    pub fn list(&self, is_wanted: impl Fn(&str) -> bool) -> io::Result<Vec<FolderEntry>> {
        let root = self.0.clone();
        let mut subfolders = in_time(0, move || names_in(&root))?;
        subfolders.retain(|name| is_subfolder(name) && is_wanted(machine_of(name)));
        let root = self.0.clone();
        in_time(0, move || {
            let mut entries = Vec::new();
            for subfolder in subfolders {
                match names_in(&root.join(&subfolder)) {
                    Ok(names) => {
                        entries.extend(names.iter().filter_map(|name| entry(&subfolder, name)))
                    }
                    Err(error) => entries.push(FolderEntry {
                        name: subfolder,
                        problem: Some(error.to_string()),
                    }),
                }
            }
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(entries)
        })
    }

    /// None for each file that cannot be asked.
    pub fn facts(&self, names: &[&str]) -> io::Result<Vec<Option<FileFacts>>> {
        let paths: Vec<PathBuf> = names.iter().map(|name| self.0.join(name)).collect();
        in_time(paths.len() as u64 * 5000, move || {
            let facts = |path| fs::metadata(path).ok().map(|meta| facts_of(&meta));
            Ok(paths.iter().map(facts).collect())
        })
    }

    /// Copies a file, so that it cannot change between its check and its merge.
    pub fn fetch(
        &self,
        name: &str,
        mut copy: SpooledTempFile,
    ) -> io::Result<(SpooledTempFile, FileFacts)> {
        let path = self.0.join(name);
        let (mut file, meta) = in_time(0, move || os::open_regular(&path))?;
        in_time(meta.len(), move || {
            io::copy(&mut file, &mut copy)?;
            copy.rewind()?;
            Ok((copy, facts_of(&meta)))
        })
    }

    /// Adds a file, whole or not at all, under a name that no other has. A run that is killed leaves only a hidden
    /// file, which the next one deletes.
    pub fn publish(
        &self,
        machine: &str,
        mut content: SpooledTempFile,
    ) -> io::Result<(String, FileFacts)> {
        let time = calendar::timestamp(calendar::now()).strftime("%Y%m%d-%H%M%S%.3f");
        let name = format!(
            "{time}-{:08x}.jsonl.gz",
            getrandom::u32().map_err(io::Error::other)?
        );
        let own = subfolder_of(machine);
        let (folder, whole_name) = (self.0.join(&own), format!("{own}/{name}"));
        let size = content.stream_position()?;
        content.rewind()?;
        in_time(size, move || {
            if !folder.is_dir() {
                fs::create_dir(&folder)?;
            }
            for left in names_in(&folder)?
                .iter()
                .filter(|name| name.ends_with(UNFINISHED))
            {
                let _ = fs::remove_file(folder.join(left));
            }
            let (hidden, path) = (
                folder.join(format!(".{name}{UNFINISHED}")),
                folder.join(name),
            );
            let mut written = || {
                let mut file = File::create_new(&hidden)?;
                io::copy(&mut content, &mut file)?;
                file.sync_all()?;
                drop(file);
                fs::rename(&hidden, &path)
            };
            written().inspect_err(|_| drop(fs::remove_file(&hidden)))?;
            // Not every network file system can sync a folder, and a file that is lost is sent again.
            let _ = os::sync_folder(&folder);
            Ok((whole_name, facts_of(&fs::metadata(path)?)))
        })
    }

    /// Deletes the file, or what stands in for it.
    pub fn delete(&self, name: &str) -> io::Result<()> {
        let paths = [
            name.into(),
            format!("{}{STAND_IN}", name.replace('/', "/.")),
        ];
        let paths = paths.map(|name| self.0.join(name));
        in_time(0, move || {
            paths
                .iter()
                .try_for_each(|path| match fs::remove_file(path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                    removed => removed,
                })
        })
    }
}

fn facts_of(meta: &fs::Metadata) -> FileFacts {
    FileFacts {
        size: meta.len(),
        modified: meta.modified().map_or(0, calendar::millis),
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    fs::read_dir(folder)?.map(|entry| entry.map(name)).collect()
}

/// Hidden names are those of files on their way. A conflicted copy is a file like any other, and adds nothing.
fn entry(subfolder: &str, name: &str) -> Option<FolderEntry> {
    let stood_for = name
        .strip_prefix('.')
        .and_then(|name| name.strip_suffix(STAND_IN));
    let name = stood_for.unwrap_or(name);
    (name.ends_with(".gz") && !name.starts_with(['.', '~'])).then(|| FolderEntry {
        name: format!("{subfolder}/{name}"),
        problem: stood_for.map(|_| "it has not been downloaded yet".into()),
    })
}

/// Work that is not done in time is left behind, and ends with the process.
fn in_time<T: Send + 'static>(
    bytes: u64,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let wait = LONGEST_WAIT + Duration::from_secs(bytes / SLOWEST_SPEED);
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    receiver.recv_timeout(wait).unwrap_or_else(|_| {
        let problem = format!("it did not answer within {} seconds", wait.as_secs());
        Err(io::Error::new(io::ErrorKind::TimedOut, problem))
    })
}
