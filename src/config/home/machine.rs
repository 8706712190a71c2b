//! This machine's id. It has a file of its own, so that a ledger which is copied to another machine does not bring it.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use fs2::FileExt;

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
        self.read_machine()?
            .map_or_else(|| self.machine_unless_copied(), Ok)
    }

    /// The same, but if our folder is a copy of another machine's, it gets an id of its own first.
    pub fn machine_unless_copied(&self) -> Result<Name> {
        // Of several processes that need a new id at once, all take the first's.
        let mut record = self.open(BIRTH_FILE).ok();
        let _ = record.as_ref().map(FileExt::lock_exclusive);
        let mut recorded = String::new();
        let _ = record
            .as_ref()
            .map(|file| file.take(64).read_to_string(&mut recorded));
        let is_copy = |id: &Name| {
            recorded.starts_with(&**id) && self.birth_line(id).is_some_and(|now| now != recorded)
        };
        let id = match self.read_machine()?.filter(|id| !is_copy(id)) {
            Some(id) => id,
            None => self
                .new_machine()
                .with_context(|| self.cannot_use_machine())?,
        };
        let now = self.birth_line(&id).filter(|now| *now != recorded);
        if let Some((record, now)) = record.as_mut().zip(now) {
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

    /// None if the file is missing or holds no id.
    fn read_machine(&self) -> Result<Option<Name>> {
        let bytes = match os::read_start(&self.file(FILE), 64) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| self.cannot_use_machine())?,
        };
        let id = String::from_utf8_lossy(bytes.trim_ascii());
        let is_id = id.len() == 2 * BYTES && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        Ok(is_id.then(|| id.into()))
    }

    fn new_machine(&self) -> io::Result<Name> {
        let mut random = [0; BYTES];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        os::write_atomically(&self.file(FILE), format!("{}\n", hex(&random)))?;
        Ok(hex(&random).into())
    }

    fn cannot_use_machine(&self) -> String {
        format!("cannot use {}", self.file(FILE).display())
    }
}
