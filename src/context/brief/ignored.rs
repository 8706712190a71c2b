//! Which files a project ignores, by git's rules and by `.ignore` files.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::cache::Watched;
use super::read;
use crate::text;

/// In a folder, the later one overrules the earlier.
pub const FILE_NAMES: [&str; 2] = [".gitignore", ".ignore"];
const LARGEST_FILE: u64 = 1 << 20;

/// The rules that hold in a folder, the outermost first.
#[derive(Clone, Default)]
pub struct Rules(Vec<Rc<Gitignore>>);

impl Rules {
    /// The rules that reach `root` from outside: the user's, the repository's, and those of the folders between.
    pub fn above(root: &Path, watched: &mut Watched) -> Self {
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let top = repository.unwrap_or(root);
        let mut rules = Self::default();
        if let Some(users) = gitconfig_excludes_path() {
            rules.add(top, &users, watched);
        }
        let exclude = git_folder(top, watched).join("info/exclude");
        rules.add(top, &exclude, watched);
        let between: Vec<&Path> = root
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(top))
            .collect();
        for folder in between.into_iter().rev() {
            for name in FILE_NAMES {
                rules.add(folder, &folder.join(name), watched);
            }
        }
        rules
    }

    /// Adds the patterns in `file`, which are relative to `folder`.
    pub fn add(&mut self, folder: &Path, file: &Path, watched: &mut Watched) {
        let Ok(bytes) = read(file, LARGEST_FILE, watched) else {
            return;
        };
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(text::without_mark(&bytes)).lines() {
            // Like git, pass over a pattern that is not valid.
            let _ = builder.add_line(None, line);
        }
        self.0.extend(builder.build().ok().map(Rc::new));
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut matches = self
            .0
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder));
        matches
            .find(|matched| !matched.is_none())
            .is_some_and(|matched| matched.is_ignore())
    }
}

/// In a worktree, `.git` is a file that leads to the folder which all worktrees share.
fn git_folder(repository: &Path, watched: &mut Watched) -> PathBuf {
    let mut follow = |file: &Path, prefix: &str| {
        let bytes = read(file, LARGEST_FILE, watched).ok()?;
        let target = text::decode(&bytes).ok()?.strip_prefix(prefix)?;
        Some(file.parent()?.join(target.trim()))
    };
    let git = repository.join(".git");
    if git.is_dir() {
        return git;
    }
    let own = follow(&git, "gitdir:").unwrap_or(git);
    follow(&own.join("commondir"), "").unwrap_or(own)
}
