//! The reading half of a backfill. Each folder and each changed file is a task, and all cores take tasks.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Error, Result};
use foldhash::HashMap;
use rayon_core::{Scope, ThreadPoolBuilder};

use crate::ledger::{FileId, Ledger};
use crate::model::calendar::{self, DAY};
use crate::model::gap::{FileGap, Gap, GapKind};
use crate::os;
use crate::transcript::cursor::{Cursor, ReadProgress, Stamp};
use crate::transcript::files::{self, WalkEntry};
use crate::transcript::scan::{self, Batch, Options};

/// What a walk met.
#[derive(Default)]
pub struct Survey {
    pub files: i64,
    pub conditions: BTreeSet<FileGap>,
    /// The files with a cursor that it has not met, each with its stamp if it was read to its end.
    pub unmet: HashMap<FileId, Option<Stamp>>,
    error: Option<Error>,
}

impl Survey {
    pub fn new(ledger: &Ledger) -> Result<Self> {
        Ok(Self {
            unmet: ledger.read(|reader| reader.known_files())?,
            ..Self::default()
        })
    }
}

/// Sends the batches of everything new under `roots`. It ends early if they are no longer taken.
/// `cursors` is a connection for looking them up.
pub fn run(
    cursors: Option<Ledger>,
    roots: &[PathBuf],
    options: Options,
    survey: Survey,
    sender: SyncSender<Batch>,
) -> Result<Survey> {
    let readers = Readers {
        options,
        sender,
        cursors: cursors.map(Mutex::new),
        survey: Mutex::new(survey),
        stopped: AtomicBool::new(false),
    };
    let entries = roots.iter().filter_map(|root| files::named(root)).collect();
    ThreadPoolBuilder::new()
        .build()?
        .scope(|scope| readers.take(scope, entries));
    let mut survey = std::mem::take(&mut *lock(&readers.survey));
    survey.error.take().map_or(Ok(survey), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Readers {
    options: Options,
    sender: SyncSender<Batch>,
    cursors: Option<Mutex<Ledger>>,
    survey: Mutex<Survey>,
    stopped: AtomicBool,
}

impl Readers {
    /// Makes a task of each entry that needs one.
    fn take<'s>(&'s self, scope: &Scope<'s>, entries: Vec<WalkEntry>) {
        if self.stopped.load(Ordering::Relaxed) {
            return;
        }
        for entry in entries {
            match entry {
                WalkEntry::Folder(folder) => {
                    scope.spawn(move |scope| self.take(scope, files::list(&folder)))
                }
                WalkEntry::PassedOver(gap) => self.note(gap),
                WalkEntry::Transcript(path, meta) => match self.meet(&path) {
                    Some(Some(stamp)) if stamp == Stamp::of(&meta) && !self.options.rescan => {}
                    known => scope.spawn(move |_| self.read(&path, &meta, known.is_some())),
                },
            }
        }
    }

    /// Counts the file as found, and returns its entry in `unmet`.
    fn meet(&self, path: &Path) -> Option<Option<Stamp>> {
        let file = FileId::of(path);
        let mut survey = lock(&self.survey);
        survey.files += 1;
        survey.unmet.remove(&file)
    }

    fn read(&self, path: &Path, meta: &Metadata, has_cursor: bool) {
        let looked_up = match &self.cursors {
            Some(cursors) if has_cursor => lock(cursors).read(|reader| reader.cursor(path)),
            _ => Ok(None),
        };
        match looked_up {
            Ok(Some(cursor)) if cursor.is_current(meta) && !self.options.rescan => {
                self.note_end(path, meta, &cursor)
            }
            Ok(stored) => self.scan(path, meta, stored),
            Err(error) => {
                self.stopped.store(true, Ordering::Relaxed);
                lock(&self.survey).error = Some(error);
            }
        }
    }

    fn scan(&self, path: &Path, meta: &Metadata, stored: Option<Cursor>) {
        let mut batches = scan::batches(path, stored, self.options.clone());
        while !self.stopped.load(Ordering::Relaxed)
            && let Some(batch) = batches.next()
        {
            match batch {
                Ok(batch) => {
                    self.note_end(path, meta, &batch.cursor);
                    self.stopped
                        .fetch_or(self.sender.send(batch).is_err(), Ordering::Relaxed);
                }
                Err(_) if os::is_gone(path) => {}
                Err(error) => self.note(files::unreadable(path, &error)),
            }
        }
    }

    fn note_end(&self, path: &Path, meta: &Metadata, cursor: &Cursor) {
        if cursor.progress == ReadProgress::Waiting && calendar::now() - files::modified(meta) > DAY
        {
            let gap = Gap::new(
                GapKind::UnfinishedTail,
                cursor.carry.lines + 1,
                "the last line was never finished",
            );
            self.note(FileGap::new(path, gap));
        }
    }

    fn note(&self, condition: FileGap) {
        lock(&self.survey).conditions.insert(condition);
    }
}
