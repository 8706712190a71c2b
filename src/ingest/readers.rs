//! The reading half of a backfill. Each folder and each changed file is a task, and all cores take tasks.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Error, Result};
use rayon_core::{Scope, ThreadPoolBuilder};

use crate::calendar;
use crate::home::{DAY, Home};
use crate::ledger::Ledger;
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::transcript::cursor::{Cursor, Progress, Stamp};
use crate::transcript::files::{self, Entry};
use crate::transcript::lines::Budget;
use crate::transcript::scan::{Batch, Scan};

/// What the walk over a root met.
#[derive(Default)]
pub struct Survey {
    pub files: i64,
    /// How many of the files have a cursor. If the ledger holds more, some files have vanished.
    pub with_cursor: i64,
    pub conditions: BTreeSet<FileGap>,
    error: Option<Error>,
}

/// Sends the batches of everything new under `root`. It ends early if they are no longer taken.
pub fn run(home: &Home, root: &Path, rescan: bool, sender: SyncSender<Batch>) -> Result<Survey> {
    let readers = Readers {
        home,
        rescan,
        sender,
        idle: Mutex::default(),
        survey: Mutex::default(),
        stopped: AtomicBool::new(false),
    };
    ThreadPoolBuilder::new()
        .build()?
        .scope(|scope| readers.take(scope, Vec::from_iter(files::named(root))));
    let mut survey = std::mem::take(&mut *lock(&readers.survey));
    survey.error.take().map_or(Ok(survey), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Readers<'a> {
    home: &'a Home,
    rescan: bool,
    sender: SyncSender<Batch>,
    /// Connections for looking up cursors, at most one for each thread.
    idle: Mutex<Vec<Ledger>>,
    survey: Mutex<Survey>,
    stopped: AtomicBool,
}

impl Readers<'_> {
    /// Makes a task of each entry that needs one.
    fn take<'s>(&'s self, scope: &Scope<'s>, entries: Vec<Entry>) {
        if self.stopped.load(Ordering::Relaxed) {
            return;
        }
        let mut transcripts = Vec::new();
        for entry in entries {
            match entry {
                Entry::Folder(folder) => {
                    scope.spawn(move |scope| self.take(scope, files::list(&folder)))
                }
                Entry::Transcript(path, meta) => transcripts.push((path, meta)),
                Entry::PassedOver(gap) => drop(lock(&self.survey).conditions.insert(gap)),
            }
        }
        if transcripts.is_empty() {
            return;
        }
        let (files, mut done) = (transcripts.len() as i64, 0);
        self.with_ledger(|ledger| {
            for (path, meta) in transcripts {
                if !self.rescan && ledger.is_done(&path, Stamp::of(&meta))? {
                    done += 1;
                    continue;
                }
                match ledger.cursor(&path)? {
                    Some(cursor) if cursor.is_current(&meta) && !self.rescan => {
                        self.note_end(&path, &meta, &cursor)
                    }
                    stored => scope.spawn(move |_| self.read(&path, &meta, stored)),
                }
            }
            Ok(())
        });
        let mut survey = lock(&self.survey);
        survey.files += files;
        survey.with_cursor += done;
    }

    fn with_ledger(&self, look_up: impl FnOnce(&Ledger) -> Result<()>) {
        let idle = lock(&self.idle).pop();
        let used = idle
            .map_or_else(|| Ledger::open_again(self.home), Ok)
            .and_then(|ledger| ledger.snapshot(|| look_up(&ledger)).map(|()| ledger));
        match used {
            Ok(ledger) => lock(&self.idle).push(ledger),
            Err(error) => {
                self.stopped.store(true, Ordering::Relaxed);
                lock(&self.survey).error = Some(error);
            }
        }
    }

    fn read(&self, path: &Path, meta: &Metadata, stored: Option<Cursor>) {
        let mut scan = Scan::new(path, stored, self.rescan, Budget::default());
        while !self.stopped.load(Ordering::Relaxed)
            && let Some(batch) = scan.next()
        {
            match batch {
                Ok(batch) => {
                    if batch.cursor.progress != Progress::Behind {
                        self.note_end(path, meta, &batch.cursor);
                    }
                    self.stopped
                        .fetch_or(self.sender.send(batch).is_err(), Ordering::Relaxed);
                }
                Err(_) if files::is_gone(path) => {}
                Err(error) => drop(
                    lock(&self.survey)
                        .conditions
                        .insert(files::unreadable(path, &error)),
                ),
            }
        }
    }

    fn note_end(&self, path: &Path, meta: &Metadata, cursor: &Cursor) {
        let mut survey = lock(&self.survey);
        survey.with_cursor += 1;
        if cursor.progress == Progress::Waiting
            && calendar::now() - files::modified(meta) > DAY.as_millis() as i64
        {
            let gap = Gap::new(
                GapKind::UnfinishedTail,
                cursor.context.lines + 1,
                "the last line was never finished",
            );
            survey.conditions.insert(FileGap::new(path, gap));
        }
    }
}
