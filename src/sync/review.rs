//! Compares the folder's files with what the ledger knows of them.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::folder::{self, FolderEntry, machine_of};
use super::{Half, Run};
use crate::ledger::{FileState, SyncFile};
use crate::model::session::folder_and_ancestors;

impl Run<'_> {
    /// Returns the names of the files to read, with those that have given trouble last.
    pub(super) fn review(&mut self) -> Result<Vec<String>> {
        let listed = self.folder.list(|id| self.covers(id));
        let mut entries = listed.with_context(|| self.cannot("read"))?;
        let ledger = self.open()?;
        if ledger.read(|reader| reader.link())?.is_none() {
            ledger.write(|writer| writer.begin_link())?;
        }
        let (link, mut files) = ledger.read(|reader| {
            for id in BTreeSet::from_iter(
                entries
                    .iter()
                    .map(|entry| machine_of(&entry.name).to_owned()),
            ) {
                if reader.is_forgotten_machine(&id)? {
                    entries.retain(|entry| machine_of(&entry.name) != id);
                    self.outcome.has_forgotten_machine = true;
                }
            }
            Ok((reader.link()?, reader.sync_files()?))
        })?;
        drop(ledger);
        files.retain(|name, _| self.covers(machine_of(name)));
        self.files = files;
        self.drop_missing(&entries)?;

        let latest_full = link.and_then(|link| link.latest_full_file);
        let (mut changed, mut unread) = (Vec::new(), self.altered_own_files(&entries)?);
        for FolderEntry { name, problem } in entries {
            let known = self.files.get(&name);
            let mut file = known.cloned().unwrap_or(SyncFile {
                name,
                ..SyncFile::default()
            });
            if self.is_stale(&file, latest_full.as_deref()) {
                file.state = FileState::Stale;
            }
            if ![FileState::Unread, FileState::Stale].contains(&file.state) {
                continue;
            }
            match problem {
                None => unread.push(file.name.clone()),
                problem => file.problem = problem,
            }
            changed.extend(Some(file).filter(|file| Some(file) != known));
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

    /// What a copied ledger once sent is the other machine's to look after.
    fn is_sent(&self, file: &SyncFile) -> bool {
        self.half == Half::Own && file.state == FileState::Sent
    }

    /// If a file that was sent is gone, what it held is not known, so everything is sent again.
    fn drop_missing(&mut self, entries: &[FolderEntry]) -> Result<()> {
        let present: BTreeSet<&str> = entries.iter().map(|entry| &*entry.name).collect();
        // A subfolder is an entry if it could not be listed, and its files may then still be there.
        let is_missing = |name: &String, _: &mut SyncFile| {
            !folder_and_ancestors(name).any(|name| present.contains(name))
        };
        let missing: Vec<SyncFile> = self
            .files
            .extract_if(.., is_missing)
            .map(|(_, file)| file)
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        let lost_own = missing.iter().any(|file| self.is_sent(file));
        self.outcome.missed_own_files |= lost_own;
        self.note(Vec::new(), |writer| {
            missing
                .iter()
                .try_for_each(|file| writer.drop_sync_file(&file.name))?;
            writer.change_link(|link| link.send_all |= lost_own)
        })
    }

    /// The files that were sent and no longer have the size and the time that they had.
    fn altered_own_files(&self, entries: &[FolderEntry]) -> Result<Vec<String>> {
        let readable = entries.iter().filter(|entry| entry.problem.is_none());
        let known = readable.filter_map(|entry| self.files.get(&entry.name));
        let sent = Vec::from_iter(known.filter(|file| self.is_sent(file)));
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
