//! The one list of the files that xptally keeps, apart from its binary and its configuration.

use std::fs;
use std::io;
use std::path::PathBuf;

use super::{Home, changed_within};
use crate::os;

/// Its time says when a background catch-up was last started, and its text by which version.
pub const CATCH_UP_STAMP: &str = "catch-up.stamp";
/// It exists while a large first count is unfinished.
pub const FIRST_COUNT_STAMP: &str = "first-count.stamp";
/// It holds the shared folder's path.
pub const SYNC_FOLDER: &str = "sync.folder";

/// How the paths begin. `XPTALLY_HOME` may name a folder that also holds someone else's files, so only these are ours.
const PREFIXES: &[&str] = &[
    "cache/badge-",
    "cache/brief-",
    "cache/kept-",
    "cache/page",
    CATCH_UP_STAMP,
    "damaged-2",
    "errors.log",
    FIRST_COUNT_STAMP,
    "ledger.backup",
    "ledger.before-migration",
    "ledger.count",
    "ledger.damaged",
    "ledger.db",
    "ledger.lock",
    "ledger.new",
    "locks",
    "machine.id",
    "rebuilding",
    SYNC_FOLDER,
    // Release 0.3 left these.
    "upgrade.stamp",
    "walk.stamp",
];

const PAGE: &str = "cache/page.html";
const PRIVATE_PAGE: &str = "cache/page-private.html";

pub(super) fn is_listed(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

impl Home {
    /// Those of our files that exist.
    pub fn own_files(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.pages().filter(|page| page.is_file()));
        for prefix in PREFIXES {
            let (folder, start) = prefix.rsplit_once('/').unwrap_or(("", prefix));
            let entries = fs::read_dir(self.file(folder)).into_iter().flatten();
            let ours = entries
                .flatten()
                .filter(|entry| entry.file_name().to_string_lossy().starts_with(start));
            paths.extend(ours.map(|entry| entry.path()));
        }
        paths.sort();
        paths.dedup();
        paths
    }

    /// Where `xptally page` writes, unless it is given a file.
    pub fn page(&self, is_private: bool) -> PathBuf {
        match (os::folder_for_browsers(), is_private) {
            (Some(folder), false) => folder.join("xptally-page.html"),
            (Some(folder), true) => folder.join("xptally-page-private.html"),
            (None, false) => self.file(PAGE),
            (None, true) => self.file(PRIVATE_PAGE),
        }
    }

    fn pages(&self) -> impl Iterator<Item = PathBuf> {
        [self.page(false), self.page(true)].into_iter()
    }

    /// Deletes the page if it is older than `age`. It holds the starts of prompts, which must not outlive their logs.
    pub fn expire_page(&self, age: i64) {
        for page in [self.page(false), self.file(PAGE)] {
            if page.is_file() && !changed_within(&page, age) {
                let _ = fs::remove_file(page);
            }
        }
    }

    /// Deletes the files that can be made again, and that may name a project.
    pub fn clear_caches(&self) -> io::Result<()> {
        let is_cache = |path: &PathBuf| {
            path.starts_with(self.file("cache")) || self.pages().any(|page| page == *path)
        };
        let mut caches = self.own_files().into_iter().filter(is_cache);
        caches.try_for_each(fs::remove_file)
    }
}
