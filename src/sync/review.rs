//! Holds the folder's files against what the ledger knows of them.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::Run;
use super::folder::Listing;
use crate::ledger::{FileState, SyncFile};

const NOT_FETCHED: &str = "it has not been downloaded yet";

impl Run<'_> {
    /// Returns the names of the files to read, those that have given trouble last.
    pub(super) fn review(&mut self) -> Result<Vec<String>> {
        let ledger = self.open()?;
        if ledger.read(|reader| reader.link())?.is_none() {
            ledger.write(|writer| writer.begin_link())?;
        }
        let (link, files) = ledger.read(|reader| Ok((reader.link()?, reader.sync_files()?)))?;
        drop(ledger);
        self.files = files;
        let listing = self.folder.list().with_context(|| self.cannot("read"))?;
        self.drop_missing(&listing)?;

        // Until this ledger has sent a file, those of this machine are from before a repair or a `forget`.
        let is_afresh = link.is_some_and(|link| !link.has_sent);
        let (mut changed, mut unread) = (Vec::new(), self.altered_own_files(&listing)?);
        for listed in &listing.files {
            let known = self.files.get(&listed.name);
            let mut file = known
                .cloned()
                .unwrap_or_else(|| self.new_file(&listed.name, is_afresh));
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
                ..self.new_file(name, false)
            });
        }
        if !changed.is_empty() {
            self.note(changed, |_| Ok(()))?;
        }
        unread.sort_by_key(|name| self.files[name].problem.is_some());
        Ok(unread)
    }

    fn new_file(&self, name: &str, is_afresh: bool) -> SyncFile {
        let is_stale = is_afresh && self.is_own(name);
        SyncFile {
            name: name.into(),
            state: if is_stale {
                FileState::Stale
            } else {
                FileState::Unread
            },
            at: 0,
            size: 0,
            problem: None,
        }
    }

    /// If a file that was sent is gone, what it held is not known, so everything is sent again.
    fn drop_missing(&mut self, listing: &Listing) -> Result<()> {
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
        let lost_own = missing.iter().any(|file| file.state == FileState::Sent);
        self.note(Vec::new(), |writer| {
            missing
                .iter()
                .try_for_each(|file| writer.drop_sync_file(&file.name))?;
            writer.change_link(|link| link.send_all |= lost_own)
        })
    }

    /// The files that were sent and no longer have the size and the time that they had.
    fn altered_own_files(&self, listing: &Listing) -> Result<Vec<String>> {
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
