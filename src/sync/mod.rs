//! One history on all of a user's machines, through a folder that something else keeps in step.
//!
//! A machine adds a file of what is new, and reads each of the others' files once. Merging is idempotent, so every doubt
//! is cured by sending or reading again. The ledger is never open while the folder is waited for, so a folder that
//! hangs holds up nothing else.

pub mod exchange;
mod folder;
mod receive;
mod review;
mod send;
pub mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use crate::config::home::{Home, SYNC_FOLDER};
use crate::ledger::{self, Ledger, Stored, SyncFile, Timeout, Writer, lock};
use crate::model::totals::Name;
use crate::os;
use folder::Folder;

const WAIT_FOR_ANOTHER_RUN: Duration = Duration::from_secs(60);

/// What one exchange did.
#[derive(Default)]
pub struct SyncOutcome {
    pub sent_replies: i64,
    pub received: Stored,
    /// The ids of the machines whose files added to the totals.
    pub senders: BTreeSet<Name>,
}

/// The shared folder, if sync is on.
pub fn remembered(home: &Home) -> Option<PathBuf> {
    let text = home.read_small(SYNC_FOLDER)?;
    Some(text.trim_end_matches(['\r', '\n']).into()).filter(|path: &PathBuf| path.is_absolute())
}

/// This machine's part of the shared folder, if sync is on.
pub fn own_subfolder(home: &Home) -> Option<PathBuf> {
    Some(remembered(home)?.join(folder::subfolder_of(&home.machine().ok()?)))
}

/// Makes the folder if need be, and returns its full path if it can be used.
pub fn prepare_folder(path: &Path) -> Result<PathBuf> {
    let Folder(path) =
        Folder::create(path.into()).with_context(|| format!("cannot use {}", path.display()))?;
    ensure!(path.to_str().is_some(), "the folder's path is not Unicode");
    Ok(path)
}

/// Remembers a folder from [`prepare_folder`], and has the next exchange start afresh.
pub fn switch_on(home: &Home, folder: &Path) -> Result<()> {
    if remembered(home).as_deref() != Some(folder) {
        switch_off(home)?;
        os::write_atomically(&home.file(SYNC_FOLDER), format!("{}\n", folder.display()))?;
    }
    Ok(())
}

pub fn switch_off(home: &Home) -> Result<()> {
    let _only_one =
        lock::syncing(home, WAIT_FOR_ANOTHER_RUN).context("another sync is still running")?;
    Ledger::open(home, Timeout::Command)?.write(|writer| writer.end_link())?;
    match fs::remove_file(home.file(SYNC_FOLDER)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Sends what is new here, and takes in what is new there. None if sync is off.
pub fn exchange(home: &Home) -> Result<Option<SyncOutcome>> {
    let _only_one =
        lock::syncing(home, WAIT_FOR_ANOTHER_RUN).context("another sync is still running")?;
    let Some(path) = remembered(home) else {
        return Ok(None);
    };
    let mut run = Run {
        home,
        machine: home.machine()?,
        folder: Folder(path),
        files: BTreeMap::new(),
        outcome: SyncOutcome::default(),
    };
    let ran = run.exchange();
    let problem = ran.as_ref().err().map(ledger::explain);
    let ledger = Ledger::open(home, Timeout::Command)?;
    let noted = ledger.write(|writer| writer.change_link(|link| link.problem = problem));
    if run.outcome.received.new_replies > 0 {
        // No log on this machine can bring these back.
        ledger.back_up_if_due(run.outcome.received.new_replies)?;
    }
    ledger.close();
    ran.and(noted).map(|()| Some(run.outcome))
}

struct Run<'a> {
    home: &'a Home,
    machine: Name,
    folder: Folder,
    /// What the ledger knows of the folder's files, by name.
    files: BTreeMap<String, SyncFile>,
    outcome: SyncOutcome,
}

impl Run<'_> {
    /// This machine's own files are read before it sends, since a file of everything replaces them. The others' are
    /// read after, so that it does not send them their own history, and also if it cannot send.
    fn exchange(&mut self) -> Result<()> {
        let unread = self.review()?;
        let (own, others): (Vec<_>, Vec<_>) =
            unread.into_iter().partition(|name| self.is_own(name));
        self.receive(&own)?;
        let sent = self.send();
        if !sent.as_ref().is_err_and(is_timeout) {
            self.receive(&others)?;
        }
        sent
    }

    /// A machine that was restored from this one's home has its id, and so the file may be that one's.
    fn is_own(&self, name: &str) -> bool {
        folder::machine_of(name) == &*self.machine
    }

    fn open(&self) -> Result<Ledger> {
        Ledger::open(self.home, Timeout::Command)
    }

    /// Notes what has become of some files, in one transaction with `also`.
    fn note(
        &mut self,
        files: Vec<SyncFile>,
        also: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<()> {
        self.open()?.write(|writer| {
            files
                .iter()
                .try_for_each(|file| writer.put_sync_file(file))?;
            also(writer)
        })?;
        self.files
            .extend(files.into_iter().map(|file| (file.name.clone(), file)));
        Ok(())
    }

    fn cannot(&self, what: &str) -> String {
        format!("cannot {what} {}", self.folder.0.display())
    }
}

fn is_timeout(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::TimedOut)
}
