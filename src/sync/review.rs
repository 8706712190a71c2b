//! Compares the folder's files with what the ledger knows of them.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::folder::{self, FolderListing, machine_of};
use super::{Half, Run};
use crate::ledger::{FileState, SyncFile};

const NOT_FETCHED: &str = "it has not been downloaded yet";

fn unread_file(name: &str) -> SyncFile {
    SyncFile {
        name: name.into(),
        state: FileState::Unread,
        at: 0,
        size: 0,
        problem: None,
    }
}

impl Run<'_> {
    /// Returns the names of the files to read, with those that have given trouble last.
    pub(super) fn review(&mut self) -> Result<Vec<String>> {
        let mut listing = self.folder.list().with_context(|| self.cannot("read"))?;
        let ledger = self.open()?;
        if ledger.read(|reader| reader.link())?.is_none() {
            ledger.write(|writer| {
                writer
                    .link()?
                    .map_or_else(|| writer.begin_link(), |_| Ok(()))
            })?;
        }
        let (link, mut files) = ledger.read(|reader| {
            let is_forgotten = |id: &str| reader.is_forgotten_machine(id).unwrap_or(false);
            listing.keep_machines(|id| self.covers(id) && !is_forgotten(id));
            Ok((reader.link()?, reader.sync_files()?))
        })?;
        drop(ledger);
        files.retain(|name, _| self.covers(machine_of(name)));
        self.files = files;
        self.drop_missing(&listing)?;

        let latest_full = link.and_then(|link| link.latest_full_file);
        let mut changed = Vec::new();
        let mut unread = match self.half {
            Half::Own => self.altered_own_files(&listing)?,
            Half::Others => Vec::new(),
        };
        for listed in &listing.files {
            let known = self.files.get(&listed.name);
            let mut file = known.cloned().unwrap_or_else(|| unread_file(&listed.name));
            if self.is_stale(&file, latest_full.as_deref()) {
                file.state = FileState::Stale;
            }
            if ![FileState::Unread, FileState::Stale].contains(&file.state) {
                continue;
            }
            if listed.is_fetched {
                unread.push(file.name.clone());
            } else {
                file.problem = Some(NOT_FETCHED.into());
            }
            changed.extend(Some(file).filter(|file| Some(file) != known));
        }
        for (name, error) in &listing.unreadable {
            changed.push(SyncFile {
                problem: Some(error.to_string()),
                ..unread_file(name)
            });
        }
        if !changed.is_empty() {
            self.note(changed, |_| Ok(()))?;
        }
        unread.sort_by_key(|name| self.files[name].problem.is_some());
        Ok(unread)
    }

    /// Whether it is a file of this machine's that a file of everything should have replaced: one from before a repair
    /// or a `forget`, or one that was away at the time. A newer one is from a machine that has the same id, such as a
    /// cloned virtual machine. That stays, or the two would replace each other's files for ever.
    fn is_stale(&self, file: &SyncFile, latest_full: Option<&str>) -> bool {
        self.half == Half::Own
            && match (file.state, latest_full) {
                (FileState::Unread | FileState::Received, None) => true,
                (FileState::Unread, Some(full)) => folder::is_older(&file.name, full),
                _ => false,
            }
    }

    /// If a file that was sent is gone, what it held is not known, so everything is sent again.
    fn drop_missing(&mut self, listing: &FolderListing) -> Result<()> {
        let present: BTreeSet<&str> = listing.files.iter().map(|listed| &*listed.name).collect();
        let is_hidden = |name: &str| {
            listing
                .unreadable
                .iter()
                .any(|(folder, _)| name.starts_with(folder))
        };
        let is_missing =
            |name: &String, _: &mut SyncFile| !present.contains(&**name) && !is_hidden(name);
        let missing: Vec<SyncFile> = self
            .files
            .extract_if(.., is_missing)
            .map(|(_, file)| file)
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        let lost_own =
            self.half == Half::Own && missing.iter().any(|file| file.state == FileState::Sent);
        self.outcome.missed_own_files |= lost_own;
        self.note(Vec::new(), |writer| {
            missing
                .iter()
                .try_for_each(|file| writer.drop_sync_file(&file.name))?;
            writer.change_link(|link| link.send_all |= lost_own)
        })
    }

    /// The files that were sent and no longer have the size and the time that they had.
    fn altered_own_files(&self, listing: &FolderListing) -> Result<Vec<String>> {
        let fetched = listing.files.iter().filter(|listed| listed.is_fetched);
        let known = fetched.filter_map(|listed| self.files.get(&listed.name));
        let sent: Vec<&SyncFile> = known.filter(|file| file.state == FileState::Sent).collect();
        let names: Vec<&str> = sent.iter().map(|file| &*file.name).collect();
        let now = self
            .folder
            .facts(&names)
            .with_context(|| self.cannot("read"))?;
        let altered = sent.iter().zip(now).filter(|(file, now)| {
            now.is_some_and(|now| (now.size, now.modified) != (file.size, file.at))
        });
        Ok(altered.map(|(file, _)| file.name.clone()).collect())
    }
}
