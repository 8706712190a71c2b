//! Reads files of the shared folder into the ledger. Each is held to the limits of an import, and counts whole or not at
//! all. One that cannot be read is tried again by every later run.

use std::io::{self, BufReader, Seek};

use anyhow::{Context, Error, Result};
use flate2::read::MultiGzDecoder;
use tempfile::SpooledTempFile;

use super::Run;
use super::folder::{self, machine_of};
use crate::ledger::{FileState, SyncFile};
use crate::model::calendar;
use crate::sync::exchange::{self, Origin};

/// One machine's files are merged together until they have this many compressed bytes.
const BYTES_AT_ONCE: u64 = 8 << 20;

/// Files that have been checked and wait to be merged, and what to note of them and of those that failed.
#[derive(Default)]
struct Waiting {
    copies: Vec<SpooledTempFile>,
    bytes: u64,
    files: Vec<SyncFile>,
}

impl Run<'_> {
    pub(super) fn receive(&mut self, names: &[String]) -> Result<()> {
        for names in names.chunk_by(|a, b| machine_of(a) == machine_of(b)) {
            let (sender, mut waiting) = (machine_of(&names[0]), Waiting::default());
            for name in names {
                let fetched = self.fetch(name, &mut waiting);
                if fetched.is_err() || waiting.bytes >= BYTES_AT_ONCE {
                    self.merge(sender, std::mem::take(&mut waiting))?;
                }
                fetched.with_context(|| self.cannot("read"))?;
            }
            self.merge(sender, waiting)?;
        }
        Ok(())
    }

    /// Fails only if the folder hangs.
    fn fetch(&self, name: &str, waiting: &mut Waiting) -> io::Result<()> {
        let mut file = self.files[name].clone();
        let (mut copy, facts) = match self.folder.fetch(name, folder::local_file(self.home)) {
            Ok(fetched) => fetched,
            Err(error) => {
                waiting.files.push(SyncFile {
                    problem: Some(error.to_string()),
                    ..file
                });
                return if error.kind() == io::ErrorKind::TimedOut {
                    Err(error)
                } else {
                    Ok(())
                };
            }
        };
        let checked = exchange::check(unpacked(&mut copy));
        file.problem = checked
            .as_ref()
            .err()
            .map(|error| in_words(error, facts.size));
        (file.size, file.at) = (facts.size, facts.modified);
        file.state = match (file.state, checked.is_ok()) {
            (FileState::Unread, true) => FileState::Received,
            // All that this ledger sent, it still has. So a file of its own that is damaged can go.
            (FileState::Stale, true) | (FileState::Sent, false) => FileState::Replaced,
            (state, _) => state,
        };
        if file.state != FileState::Sent {
            file.at = file.at.min(calendar::now());
        }
        if checked.is_ok() {
            copy.rewind()?;
            waiting.copies.push(copy);
            waiting.bytes += facts.size;
        }
        waiting.files.push(file);
        Ok(())
    }

    fn merge(
        &mut self,
        sender: &str,
        Waiting {
            copies, mut files, ..
        }: Waiting,
    ) -> Result<()> {
        if !copies.is_empty() {
            let mut ledger = self.open()?;
            let exports = copies.into_iter().map(unpacked);
            let stored = exchange::import(&mut ledger, exports, Origin::SharedFolder)?;
            if stored.new_replies != 0 || stored.tokens.xp() != 0 {
                self.outcome.senders.insert(sender.into());
            }
            self.outcome.received += stored;
            ledger.close();
        }
        files.retain(|file| self.files.get(&file.name) != Some(file));
        if files.is_empty() {
            return Ok(());
        }
        let replaces = files.iter().any(|file| file.state == FileState::Replaced);
        self.note(files, |writer| {
            writer.change_link(|link| link.send_all |= replaces)
        })
    }
}

pub(super) fn unpacked<R: io::Read>(file: R) -> BufReader<MultiGzDecoder<R>> {
    BufReader::new(MultiGzDecoder::new(file))
}

fn in_words(error: &Error, size: u64) -> String {
    match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        _ if size == 0 => "it is empty".into(),
        Some(io::ErrorKind::UnexpectedEof) => "it is cut short".into(),
        Some(_) => format!("it is damaged: {error}"),
        None => format!("{error:#}"),
    }
}
