//! Finds a project's manifests and documents, the nearest to its top first.
//!
//! The walk goes level by level and stops at a fixed number of folders, so it does not grow with the tree.
//! The `ignore` crate's own walk has no such bound, and reads on where it cannot honour a rule.
//! No link is followed, not even within the project, where it could lead to an ignored file.

use std::fs;
use std::path::Path;

use super::file::is_readme;
use super::ignored::{self, Rules};
use super::manifest::Format;
use crate::context::guard::shape::is_among;

const MOST_FOLDERS: usize = 200;
const MOST_MANIFESTS: usize = 60;
/// Of documents, of scripts and of modules. No briefing has room for as many.
const MOST_FILES: usize = 300;
const DEEPEST: usize = 5;

/// Folders of other people's code, or of what a tool made.
const NOT_ENTERED: &str =
    "__pycache__ fixtures node_modules site-packages target testdata third_party vendor venv";
/// Folders whose manifests describe something other than the project.
const SAMPLES: &str = "__tests__ example examples sample samples templates test tests";
const DOCUMENT_FOLDERS: &str = "doc docs documentation";
/// Folders at the top whose own folders are the project's parts.
const SOURCE_FOLDERS: &str = "app apps cmd crates internal lib packages pkg services src";
/// How the names of documents, and of their folders, begin that are not about the project as it is.
const OFF_TOPIC: &str = "acknowledg authors backers blog changelog changes code_of_conduct code-of-conduct \
    contributors copying copyright credits governance history licence license maintainers news notice release-notes \
    release_notes releases security sponsors thanks whatsnew whats-new";

/// Paths are relative to the project, with `/` on every system.
#[derive(Default)]
pub struct ProjectFiles {
    pub manifests: Vec<(String, Format)>,
    pub documents: Vec<String>,
    pub scripts: Vec<String>,
    pub folders: Vec<String>,
    /// The source files at the top, and directly in its source folders.
    pub modules: Vec<String>,
    /// Each folder that was not read, and why.
    pub skipped: Vec<String>,
    /// What the ignore rules so far have cost.
    rules_cost: usize,
}

struct QueuedFolder {
    /// Empty, or ending in `/`.
    path: String,
    rules: Rules,
    /// Its place among the folders beside it.
    place: usize,
}

struct ListedEntry {
    name: String,
    is_folder: bool,
}

pub fn project(root: &Path) -> ProjectFiles {
    let mut project = ProjectFiles::default();
    let mut level = vec![QueuedFolder {
        path: String::new(),
        rules: Rules::default(),
        place: 0,
    }];
    let mut room = MOST_FOLDERS;
    for _ in 0..=DEEPEST {
        // Every parent's first folder comes before any second one, so that one crowded folder cannot use up the room.
        level.sort_by_key(|folder| folder.place);
        level.truncate(room / 2 + 1);
        room = room.saturating_sub(level.len());
        level.sort_by(|a, b| a.path.cmp(&b.path));
        level = level
            .into_iter()
            .flat_map(|folder| project.visit(root, folder))
            .collect();
    }
    project
}

impl ProjectFiles {
    /// Takes the folder's files, and returns its folders.
    fn visit(&mut self, root: &Path, mut folder: QueuedFolder) -> Vec<QueuedFolder> {
        let location = root.join(&folder.path);
        let entries = entries(&location);
        let mut files = ignored::files_in(&location);
        if folder.path.is_empty() {
            files.splice(..0, ignored::files_above(root));
        }
        if let Err(error) = folder.rules.add(&files, &mut self.rules_cost) {
            self.skipped.push(format!("./{}: {error:#}", folder.path));
            return Vec::new();
        }
        let parent = folder.path.trim_end_matches('/');
        let is_sample = parent.split('/').any(|part| is_among(SAMPLES, part));
        let is_python_package = !parent.contains('/')
            && !is_sample
            && entries.iter().any(|entry| entry.name == "__init__.py");
        let holds_source =
            parent.is_empty() || is_python_package || is_among(SOURCE_FOLDERS, parent);
        let mut inner = Vec::new();
        for ListedEntry { name, is_folder } in entries {
            let is_kept = || !folder.rules.ignore(&location.join(&name), is_folder);
            let path = || format!("{}{name}", folder.path);
            if is_folder {
                if inner.len() < MOST_FOLDERS
                    && !name.starts_with('.')
                    && !name.ends_with(".egg-info")
                    && !is_among(NOT_ENTERED, &name)
                    && is_kept()
                {
                    inner.push(QueuedFolder {
                        path: path() + "/",
                        rules: folder.rules.clone(),
                        place: inner.len(),
                    });
                }
            } else if let Some(format) = Format::of(&name) {
                if self.manifests.len() < MOST_MANIFESTS && is_kept() {
                    self.manifests.push((path(), format));
                }
            } else if is_document(parent, &name) {
                let is_main = parent.is_empty() && is_readme(&name);
                if is_main && is_kept() {
                    self.documents.insert(0, path());
                    self.documents.truncate(MOST_FILES);
                } else if self.documents.len() < MOST_FILES && is_kept() {
                    self.documents.push(path());
                }
            } else if is_script(parent, &name) && self.scripts.len() < MOST_FILES && is_kept() {
                self.scripts.push(path());
            } else if holds_source
                && is_module(&name)
                && self.modules.len() < MOST_FILES
                && is_kept()
            {
                self.modules.push(path());
            }
        }
        if holds_source {
            self.folders
                .extend(inner.iter().map(|folder| folder.path.clone()));
        }
        if is_sample { Vec::new() } else { inner }
    }
}

/// The folder's files and folders, by name.
fn entries(folder: &Path) -> Vec<ListedEntry> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type())
            && (kind.is_file() || kind.is_dir())
        {
            entries.push(ListedEntry {
                name,
                is_folder: kind.is_dir(),
            });
        }
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    entries
}

fn is_document(parent: &str, name: &str) -> bool {
    let Some((stem, "md" | "mdx" | "rst")) = name.rsplit_once('.') else {
        return is_readme(name);
    };
    let top = parent.split('/').next().unwrap_or_default();
    let is_in_place = parent.is_empty() || is_among(DOCUMENT_FOLDERS, top) || is_readme(name);
    let mut parts = parent
        .split('/')
        .filter(|_| is_among(DOCUMENT_FOLDERS, top))
        .chain([stem]);
    is_in_place && !name.starts_with('.') && !parts.any(is_off_topic)
}

fn is_off_topic(name: &str) -> bool {
    let name = name.to_lowercase();
    OFF_TOPIC.split(' ').any(|start| name.starts_with(start))
}

fn is_module(name: &str) -> bool {
    let Some((stem, extension)) = name.split_once('.') else {
        return false;
    };
    is_among("go js mjs py rs ts", extension) && !stem.starts_with("__") && !stem.ends_with("_test")
}

fn is_script(parent: &str, name: &str) -> bool {
    match parent {
        "" => name.ends_with(".sh") || name == "manage.py",
        "script" | "scripts" => !name.starts_with(['.', '_']),
        _ => false,
    }
}
