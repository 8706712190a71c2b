//! Which repository a project belongs to. Reading `.git` files is enough; git need not run.

use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::model::events::Events;
use crate::model::session::{Project, folder_and_ancestors, folder_name};
use crate::model::totals::Name;
use crate::os;

const LARGEST_POINTER: u64 = 8 << 10;
/// Where the client puts the worktrees that it makes.
const WORKTREES: [&str; 2] = ["/.claude/worktrees/", "\\.claude\\worktrees\\"];

/// Looks on disk, once for each project.
#[derive(Default)]
pub struct Finder(HashMap<Name, Option<Name>>);

impl Finder {
    pub fn complete(&mut self, events: &mut Events) {
        for project in events
            .sessions
            .iter_mut()
            .filter_map(|(_, session)| session.project.as_mut())
        {
            let look = || {
                Some(folder_name(
                    &find(Path::new(&*project.path))?.to_string_lossy(),
                ))
            };
            project.repository = self
                .0
                .entry(project.path.clone())
                .or_insert_with(look)
                .clone();
        }
    }
}

/// The folder of the nearest `.git`, or the main repository if that is a worktree's.
pub fn find(project: &Path) -> Option<PathBuf> {
    if !project.is_absolute() || !project.is_dir() {
        return None;
    }
    let folder = project
        .ancestors()
        .find(|folder| folder.join(".git").exists())?;
    Some(main_repository(folder).unwrap_or_else(|| folder.to_owned()))
}

/// A worktree's `.git` is a file that names `<main>/.git/worktrees/<name>`. A submodule's names another folder.
fn main_repository(worktree: &Path) -> Option<PathBuf> {
    let mut pointer = String::new();
    let (file, _) = os::open_regular(&worktree.join(".git")).ok()?;
    file.take(LARGEST_POINTER)
        .read_to_string(&mut pointer)
        .ok()?;
    let named = Path::new(pointer.strip_prefix("gitdir:")?.trim());
    let own = if named.is_absolute() {
        named.to_owned()
    } else {
        os::canonicalize(worktree.join(named)).ok()?
    };
    let common = own
        .parent()
        .filter(|folder| folder.ends_with("worktrees"))?
        .parent()?;
    // A bare repository has no folder of files around it, unless it is hidden in one.
    let is_hidden = common.file_name()?.as_encoded_bytes().starts_with(b".");
    Some(if is_hidden { common.parent()? } else { common }.to_owned())
}

/// For projects whose folders were gone, or in no repository, when they were counted.
pub struct Guesser(HashSet<Name>);

impl Guesser {
    pub fn new<'a>(projects: impl Iterator<Item = &'a Project>) -> Self {
        Self(projects.filter_map(evident_repository).collect())
    }

    pub fn repository_of(&self, project: &Project) -> Name {
        let around = || {
            folder_and_ancestors(&project.path)
                .find_map(|folder| self.0.get(folder))
                .cloned()
        };
        evident_repository(project)
            .or_else(around)
            .unwrap_or_else(|| project.path.clone())
    }
}

fn evident_repository(project: &Project) -> Option<Name> {
    let before_worktrees = || {
        WORKTREES
            .iter()
            .find_map(|part| project.path.split_once(part))
            .map(|(main, _)| main.into())
    };
    project.repository.clone().or_else(before_worktrees)
}
