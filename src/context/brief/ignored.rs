//! Which files a project ignores, by git's rules and by `.ignore` files.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::file;
use crate::transcript::repository;

/// What all of a project's patterns may cost. One with a wildcard costs its length, as it takes about a kilobyte of
/// memory for each byte. Any other costs 1.
const MOST_COST: usize = 32 << 10;

/// A file of patterns, and the folder that they are relative to.
pub struct RuleFile {
    folder: PathBuf,
    path: PathBuf,
}

/// The later one overrules the earlier.
pub fn files_in(folder: &Path) -> Vec<RuleFile> {
    let files = [".gitignore", ".ignore"].map(|name| RuleFile {
        folder: folder.into(),
        path: folder.join(name),
    });
    files.into()
}

/// The files that reach `root` from outside: the user's, the repository's, and those of the folders between.
pub fn files_above(root: &Path) -> Vec<RuleFile> {
    let top = repository::work_tree(root).unwrap_or(root);
    let git = repository::git_folder(top);
    // A worktree's git folder names the one that all worktrees share.
    let shared = file::whole(&git.join("commondir")).unwrap_or_default();
    let paths = gitconfig_excludes_path()
        .into_iter()
        .chain([git.join(shared.trim()).join("info/exclude")]);
    let mut files: Vec<RuleFile> = paths
        .map(|path| RuleFile {
            folder: top.into(),
            path,
        })
        .collect();
    let between = root
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top));
    files.extend(Vec::from_iter(between).into_iter().rev().flat_map(files_in));
    files
}

/// The rules that hold in a folder, the outermost first.
#[derive(Clone, Default)]
pub struct Rules(Vec<Rc<Gitignore>>);

impl Rules {
    /// Fails unless every rule can be honoured. Nothing may then be read where they hold.
    pub fn add(&mut self, files: &[RuleFile], cost: &mut usize) -> Result<()> {
        for file in files.iter().filter(|file| file.path.is_file()) {
            let name = file.path.file_name().unwrap_or_default().display();
            let rules = file
                .read(cost)
                .with_context(|| format!("cannot follow {name}"))?;
            self.0.push(Rc::new(rules));
        }
        Ok(())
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

impl RuleFile {
    fn read(&self, cost: &mut usize) -> Result<Gitignore> {
        let mut builder = GitignoreBuilder::new(&self.folder);
        let mut total = *cost;
        for (index, line) in file::whole(&self.path)?.lines().enumerate() {
            // To git, a pattern that ends in a backslash matches nothing.
            if line.is_empty() || line.starts_with('#') || line.ends_with('\\') {
                continue;
            }
            total += if line.contains(['*', '?', '[', '{']) {
                line.len()
            } else {
                1
            };
            ensure!(total <= MOST_COST, "there are too many patterns");
            // Braces offer a choice in an `.ignore` file, and are plain characters to git.
            let pattern = match self.path.ends_with(".ignore") {
                true => line.into(),
                false => with_plain_braces(line),
            };
            let added = builder.add_line(None, &pattern);
            added.map_err(|_| anyhow!("line {} is not a valid pattern", index + 1))?;
        }
        *cost = total;
        builder
            .build()
            .map_err(|_| anyhow!("there are too many patterns"))
    }
}

fn with_plain_braces(pattern: &str) -> String {
    let unescaped = pattern.replace("\\{", "{").replace("\\}", "}");
    unescaped.replace('{', "\\{").replace('}', "\\}")
}
