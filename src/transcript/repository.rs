//! Which repository a project belongs to. Reading `.git` files is enough; git need not run.

use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::remote;
use crate::model::event::Event;
use crate::model::events::Events;
use crate::model::session::{Project, folder_and_ancestors, folder_name};
use crate::model::totals::Name;
use crate::os;

const LARGEST_GIT_FILE: u64 = 256 << 10;
/// Where the client and other tools put the worktrees that they make.
const WORKTREES: [&str; 4] = [
    "/.claude/worktrees/",
    "\\.claude\\worktrees\\",
    "/.worktrees/",
    "\\.worktrees\\",
];

/// Looks on disk, once for each folder.
#[derive(Default)]
pub struct Finder(HashMap<Name, (Option<Name>, Option<Name>)>);

impl Finder {
    pub fn complete(&mut self, events: &mut Events) {
        let projects = events
            .sessions
            .iter_mut()
            .filter_map(|(_, session)| session.project.as_mut());
        for project in projects {
            (project.repository, project.remote) = self.repository_and_remote(&project.path);
        }
        for Event { body, .. } in &mut events.moves {
            if let Some(folder) = &body.folder {
                (body.repository, body.remote) = self.repository_and_remote(folder);
            }
        }
    }

    pub fn repository_and_remote(&mut self, folder: &Name) -> (Option<Name>, Option<Name>) {
        let look = || {
            let found = Repository::around(Path::new(&**folder));
            let remote = found
                .as_ref()
                .and_then(|found| remote::origin_in(&read(&found.git.join("config"))?));
            (
                found.map(|found| folder_name(&found.folder.to_string_lossy())),
                remote,
            )
        };
        self.0.entry(folder.clone()).or_insert_with(look).clone()
    }
}

/// The folder of the nearest `.git`, or the main working folder if that is a worktree's.
pub fn find(project: &Path) -> Option<PathBuf> {
    Repository::around(project).map(|found| found.folder)
}

/// The nearest folder with a `.git`, from a folder that exists.
pub fn work_tree(folder: &Path) -> Option<&Path> {
    if !folder.is_absolute() || !folder.is_dir() {
        return None;
    }
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// Where a work tree has its `HEAD`. The `.git` of a worktree or a submodule is a file that names that folder.
pub fn git_folder(work_tree: &Path) -> PathBuf {
    let git = work_tree.join(".git");
    let named = read(&git).and_then(|text| resolve(work_tree, text.strip_prefix("gitdir:")?));
    named.unwrap_or(git)
}

/// Makes the paths of files relative, so that a file has one name in all worktrees.
#[derive(Default)]
pub struct WorkTrees {
    /// The folder that was asked about last, and the work tree around it.
    cwd: String,
    root: Option<PathBuf>,
}

impl WorkTrees {
    /// A path is given in full unless it lies in the work tree around `cwd`, or in a folder that is named as a worktree.
    pub fn relative(&mut self, path: &str, cwd: &str) -> Name {
        if self.cwd != cwd {
            (self.cwd, self.root) = (cwd.into(), work_tree(Path::new(cwd)).map(Into::into));
        }
        let path = &resolved(path, cwd);
        let in_root = || {
            Path::new(path)
                .strip_prefix(self.root.as_ref()?)
                .ok()?
                .to_str()
        };
        let in_worktree = || {
            let (_, named) = WORKTREES.iter().find_map(|part| path.split_once(part))?;
            Some(named.split_once(['/', '\\'])?.1)
        };
        let inside = in_root().into_iter().chain(in_worktree());
        match inside.min_by_key(|rest| rest.len()) {
            Some(rest) if !rest.is_empty() => rest.replace('\\', "/").into(),
            _ => path.as_str().into(),
        }
    }
}

/// The full path, without `.` and `..`. One that another system wrote stays as it is.
fn resolved(path: &str, cwd: &str) -> String {
    let joined = Path::new(cwd).join(path);
    if !joined.is_absolute() {
        return path.into();
    }
    let mut full = PathBuf::new();
    for part in joined.components() {
        match part {
            Component::ParentDir => drop(full.pop()),
            part => full.push(part),
        }
    }
    full.to_string_lossy().into_owned()
}

struct Repository {
    folder: PathBuf,
    /// The `.git` folder that all its worktrees share.
    git: PathBuf,
}

impl Repository {
    /// A worktree's git folder is `<shared git folder>/worktrees/<name>`.
    fn around(project: &Path) -> Option<Self> {
        let folder = work_tree(project)?;
        let git = git_folder(folder);
        let worktrees = git.parent().filter(|parent| parent.ends_with("worktrees"));
        Some(match worktrees.and_then(Path::parent) {
            Some(shared) => Self {
                folder: working_folder(shared),
                git: shared.to_owned(),
            },
            None => Self {
                folder: folder.to_owned(),
                git,
            },
        })
    }
}

/// A submodule's config names its working folder. A bare repository has none, unless it is hidden in one.
fn working_folder(git: &Path) -> PathBuf {
    let config = read(&git.join("config")).unwrap_or_default();
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    let named = settings
        .find(|(key, _)| key.trim() == "worktree")
        .and_then(|(_, path)| resolve(git, path));
    let is_hidden = git
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    named.unwrap_or_else(|| git.parent().filter(|_| is_hidden).unwrap_or(git).to_owned())
}

fn resolve(base: &Path, path: &str) -> Option<PathBuf> {
    let path = Path::new(path.trim());
    if path.is_absolute() {
        Some(path.to_owned())
    } else {
        os::canonicalize(base.join(path)).ok()
    }
}

fn read(path: &Path) -> Option<String> {
    let bytes = os::read_start(path, LARGEST_GIT_FILE).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// For projects whose folders were gone, or in no repository, when they were counted.
pub struct Guesser {
    repositories: HashSet<Name>,
    /// The projects that are no worktrees and in no repository, which may be repositories that are gone.
    others: HashSet<Name>,
}

impl Guesser {
    pub fn new<'a>(projects: impl Iterator<Item = &'a Project>) -> Self {
        let (mut repositories, mut others) = <(HashSet<Name>, HashSet<Name>)>::default();
        for project in projects {
            if let Some(repository) = evident_repository(project) {
                repositories.insert(repository);
            } else if worktree_of(&project.path).is_none() {
                others.insert(project.path.clone());
            }
        }
        Self {
            repositories,
            others,
        }
    }

    pub fn repository_of(&self, project: &Project) -> Name {
        evident_repository(project)
            .or_else(|| self.around(&project.path))
            .or_else(|| self.only_one_named(worktree_of(&project.path)?))
            .unwrap_or_else(|| project.path.clone())
    }

    fn around(&self, path: &str) -> Option<Name> {
        folder_and_ancestors(path).find_map(|folder| self.repositories.get(folder).cloned())
    }

    fn only_one_named(&self, name: &str) -> Option<Name> {
        let is_named = |path: &&Name| path.rsplit(['/', '\\']).next() == Some(name);
        let others = self
            .others
            .iter()
            .filter(is_named)
            .filter(|path| self.around(path).is_none());
        let mut named = self.repositories.iter().filter(is_named).chain(others);
        named.next().filter(|_| named.next().is_none()).cloned()
    }
}

/// The PROJECT of `…/worktrees/PROJECT/NAME`, where other tools make their worktrees.
fn worktree_of(path: &str) -> Option<&str> {
    let mut parts = path
        .split(['/', '\\'])
        .skip_while(|part| *part != "worktrees");
    parts.nth(1).filter(|_| parts.next().is_some())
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
