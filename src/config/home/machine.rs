//! This machine's id. It has a file of its own, so that a ledger which is copied to another machine does not bring it.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use fs2::FileExt;
use tempfile::NamedTempFile;

use super::Home;
use crate::model::calendar;
use crate::model::key::hex;
use crate::model::totals::Name;
use crate::os;

const FILE: &str = "machine.id";
/// The id again, with the time at which its file was created. A copy of that file has another time.
const BIRTH_FILE: &str = "machine.id.born";
const BYTES: usize = 8;

impl Home {
    /// Makes the id if there is none, or if its file is damaged.
    pub fn machine(&self) -> Result<Name> {
        let id = match self.read_machine() {
            Ok(Some(id)) => Ok(id),
            Ok(None) => self.new_machine(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.new_machine(false),
            Err(error) => Err(error.into()),
        };
        id.with_context(|| format!("cannot use {}", self.file(FILE).display()))
    }

    /// The same, but if our folder is a copy of another machine's, it gets an id of its own first.
    pub fn machine_unless_copied(&self) -> Result<Name> {
        let Ok(mut record) = self.open(BIRTH_FILE) else {
            return self.machine();
        };
        // Of several processes that notice the copy at once, only one makes an id.
        let _ = FileExt::lock_exclusive(&record);
        let mut id = self.machine()?;
        let mut recorded = String::new();
        let _ = (&record).take(64).read_to_string(&mut recorded);
        let is_copy = |now: String| recorded.starts_with(&*id) && recorded != now;
        if self.birth_line(&id).is_some_and(is_copy) {
            id = self.new_machine(true)?;
        }
        if let Some(now) = self.birth_line(&id).filter(|now| *now != recorded) {
            record.set_len(0)?;
            record.write_all(now.as_bytes())?;
        }
        Ok(id)
    }

    /// None where the file system keeps no time of creation.
    fn birth_line(&self, id: &str) -> Option<String> {
        let created = self.file(FILE).metadata().ok()?.created().ok()?;
        Some(format!("{id} {}\n", calendar::millis(created)))
    }

    pub fn machine_file(&self) -> PathBuf {
        self.file(FILE)
    }

    fn read_machine(&self) -> io::Result<Option<Name>> {
        let mut bytes = Vec::new();
        os::open_regular(&self.file(FILE))?
            .0
            .take(64)
            .read_to_end(&mut bytes)?;
        let id = String::from_utf8_lossy(bytes.trim_ascii());
        let is_id = id.len() == 2 * BYTES && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        Ok(is_id.then(|| id.into()))
    }

    /// Of several processes that make one at once, all take the first's.
    fn new_machine(&self, replace: bool) -> Result<Name> {
        let mut random = [0; BYTES];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        self.create()?;
        let mut file = NamedTempFile::with_prefix_in(FILE, &self.dir)?;
        writeln!(file, "{}", hex(&random))?;
        file.as_file().sync_all()?;
        os::give_to_owner_of(file.path(), &self.dir);
        if replace {
            file.persist(self.file(FILE))?;
        } else {
            let _ = file.persist_noclobber(self.file(FILE));
        }
        self.read_machine()?.context("it holds no id")
    }
}
