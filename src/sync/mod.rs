//! One history on all of a user's machines, through a folder that something else keeps in step.
//!
//! A machine adds a file of what is new, and reads each of the others' files once. Merging is idempotent, so every doubt
//! is cured by sending or reading again. The ledger is never open while the folder is waited for, so a folder that
//! hangs holds up nothing else.

pub mod exchange;
pub mod first_look;
mod folder;
mod receive;
mod review;
mod send;
pub mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::home::{Home, SYNC_FOLDER};
use crate::ledger::{self, Ledger, Reader, Stored, SyncFile, Timeout, Writer, lock};
use crate::model::totals::Name;
use crate::os;
use folder::Folder;

/// What one exchange did.
#[derive(Default)]
pub struct SyncOutcome {
    pub sent_replies: i64,
    pub received: Stored,
    /// The ids of the machines whose files added to the totals.
    pub senders: BTreeSet<Name>,
    /// Whether a machine that was forgotten here has files in the folder, and so may still read it.
    pub has_forgotten_machine: bool,
    /// Whether files that this machine had sent were not in the folder.
    pub missed_own_files: bool,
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
    let path =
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
    let _no_exchange = (Half::Own.lock(home)?, Half::Others.lock(home)?);
    Ledger::open(home, Timeout::Command)?.write(|writer| writer.end_link())?;
    match fs::remove_file(home.file(SYNC_FOLDER)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Whether an exchange has something to send, and is likely to succeed.
pub fn is_about_to_send(ledger: &Reader) -> Result<bool> {
    let link = ledger.link()?;
    let has_news = ledger.outbox_end()?.is_some();
    Ok(link.is_none_or(|link| link.problem.is_none() && (link.send_all || has_news)))
}

/// Sends what is new here, and takes in what is new there. None if sync is off.
pub fn exchange(home: &Home) -> Result<Option<SyncOutcome>> {
    if remembered(home).is_none() {
        return Ok(None);
    }
    let (mut outcome, mut result) = (SyncOutcome::default(), Ok(()));
    let halves = order_of_halves(home)?;
    for half in halves {
        let _only_one = half.lock(home)?;
        let Some(path) = remembered(home) else {
            return Ok(None);
        };
        let mut run = Run {
            home,
            half,
            machine: home.machine()?,
            folder: Folder(path),
            files: BTreeMap::new(),
            outcome: &mut outcome,
        };
        let ran = run.run();
        let is_last = half == halves[1] || ran.as_ref().is_err_and(is_timeout);
        result = result.and(ran);
        if is_last {
            let problem = result.as_ref().err().map(ledger::explain);
            result = result.and(run.finish(problem));
            break;
        }
    }
    result.map(|()| Some(outcome))
}

/// Sending first spares the others their own history. After a `forget` it comes last, so that this machine's new file
/// holds all of the history, and the files of a retired machine can be deleted.
fn order_of_halves(home: &Home) -> Result<[Half; 2]> {
    Ledger::open(home, Timeout::Command)?.read(|reader| {
        let has_sent = reader
            .link()?
            .and_then(|link| link.latest_full_file)
            .is_some();
        Ok(match !has_sent && reader.has_marks()? {
            true => [Half::Others, Half::Own],
            false => [Half::Own, Half::Others],
        })
    })
}

/// Whose files a run deals with. Each half has its own lock, so sending never waits for a long download.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Own,
    Others,
}

impl Half {
    fn lock(self, home: &Home) -> Result<File> {
        let lock = match self {
            Self::Own => lock::sending(home),
            Self::Others => lock::receiving(home),
        };
        lock.context("another sync is still running")
    }
}

struct Run<'a> {
    home: &'a Home,
    half: Half,
    machine: Name,
    folder: Folder,
    /// What the ledger knows of this half's files, by name.
    files: BTreeMap<String, SyncFile>,
    outcome: &'a mut SyncOutcome,
}

impl Run<'_> {
    /// This machine's own unread files are read before it sends, since a file of everything replaces them.
    fn run(&mut self) -> Result<()> {
        let unread = self.review()?;
        self.receive(&unread)?;
        match self.half {
            Half::Own => self.send(),
            Half::Others => Ok(()),
        }
    }

    fn finish(&self, problem: Option<String>) -> Result<()> {
        let ledger = self.open()?;
        ledger.write(|writer| writer.change_link(|link| link.problem = problem))?;
        if self.outcome.received.new_replies > 0 {
            // No log on this machine can bring these back.
            ledger.back_up_if_due(self.outcome.received.new_replies)?;
        }
        ledger.close();
        Ok(())
    }

    fn covers(&self, machine: &str) -> bool {
        (machine == &*self.machine) == (self.half == Half::Own)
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
