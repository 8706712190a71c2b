//! Where our own files are.

pub mod errorlog;
mod files;
mod machine;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::os;
pub use files::{CATCH_UP_STAMP, FIRST_COUNT_STAMP, SYNC_FOLDER};

const LARGEST_SMALL_FILE: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    pub config: PathBuf,
}

impl Home {
    /// `XPTALLY_HOME`, or else the system's folders for data and for configuration.
    pub fn from_env() -> Result<Self> {
        if let Some(dir) = std::env::var_os("XPTALLY_HOME").filter(|dir| !dir.is_empty()) {
            return Ok(Self::at(std::path::absolute(dir)?));
        }
        let (data, config) = os::data_dir()
            .zip(os::config_dir())
            .context("no home folder: set HOME or XPTALLY_HOME")?;
        Ok(Self {
            dir: data.join("xptally"),
            config: config.join("xptally").join("config.toml"),
        })
    }

    pub fn at(dir: PathBuf) -> Self {
        Self {
            config: dir.join("config.toml"),
            dir,
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn ledger(&self) -> PathBuf {
        self.file("ledger.db")
    }

    /// Makes the folder, with mode 700 unless it holds someone else's files.
    pub fn create(&self) -> io::Result<()> {
        os::create_private_dir(&self.dir)?;
        let mut others = fs::read_dir(&self.dir)?
            .flatten()
            .filter(|entry| entry.path() != self.config);
        if others.next().is_none() {
            os::set_mode(&self.dir, 0o700)
        } else {
            Ok(())
        }
    }

    /// The text of one of our small files. None if it is missing, or is something that could block or never end.
    pub fn read_small(&self, name: &str) -> Option<String> {
        String::from_utf8(os::read_start(&self.file(name), LARGEST_SMALL_FILE).ok()?).ok()
    }

    /// Opens one of our files for writing, making it and its folder if need be. What it holds stays.
    pub fn open(&self, name: &str) -> io::Result<File> {
        debug_assert!(
            files::is_listed(name),
            "{name} is not in the list of our files"
        );
        let path = self.file(name);
        let open = || {
            // Windows refuses to lock a file that is open for appending alone.
            let file = os::open_options()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)?;
            if !file.metadata()?.is_file() {
                return Err(io::Error::other("not a regular file"));
            }
            os::give_to_owner_of(&path, &self.dir);
            Ok(file)
        };
        open().or_else(|_: io::Error| {
            self.create()?;
            os::create_private_dir(path.parent().unwrap_or(&self.dir))?;
            open()
        })
    }
}

/// Whether the file changed within `age`. A time ahead of a clock that was set back does not count.
pub fn changed_within(path: &Path, age: i64) -> bool {
    let modified = fs::metadata(path).and_then(|meta| meta.modified());
    modified.is_ok_and(|time| {
        SystemTime::now()
            .duration_since(time)
            .is_ok_and(|passed| passed.as_millis() < age as u128)
    })
}
