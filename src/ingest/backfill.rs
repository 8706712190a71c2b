//! Counts whole folders. Readers parse on all cores and feed one writer through a bounded queue, so memory does not
//! grow with the history.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::Result;
use serde::Serialize;

use crate::home::{DAY, Home};
use crate::ledger::{Ledger, Patience};
use crate::totals::Tokens;
use crate::transcript::cursor::{Cursor, Progress};
use crate::transcript::files::{self, Entry};
use crate::transcript::gap::{FileGap, Gap, GapKind};
use crate::transcript::lines::Budget;
use crate::transcript::scan::{Batch, Scan};
use crate::{calendar, os};

const QUEUED_BATCHES: usize = 256;
/// Larger transactions rewrite fewer pages; smaller ones use less memory and keep hooks waiting less.
const EVENTS_IN_A_TRANSACTION: usize = 24_000;
/// What a batch weighs beside its events, so that many tiny files fill a transaction too.
const BATCH_WEIGHT: usize = 4;
const PROBLEMS_KEPT: usize = 100;

/// What one run did.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    /// The transcripts found, whether or not they had anything new.
    pub files: i64,
    pub bytes_read: u64,
    pub new_replies: i64,
    pub bad_lines: i64,
    /// What the totals gained.
    pub added: Tokens,
    /// What adding up the usage of every line read would have given.
    pub line_sum: Tokens,
    /// The first lines and files that could not be counted.
    pub problems: Vec<FileGap>,
    pub problem_count: usize,
}

impl Summary {
    fn add_problem(&mut self, problem: impl FnOnce() -> FileGap) {
        self.problem_count += 1;
        if self.problems.len() < PROBLEMS_KEPT {
            self.problems.push(problem());
        }
    }
}

/// Counts everything under `roots`, which are canonical paths. `progress` is told of the bytes read.
pub fn run(
    home: &Home,
    ledger: &mut Ledger,
    roots: &[PathBuf],
    rescan: bool,
    progress: impl Fn(u64),
) -> Result<Summary> {
    os::share_heap_if_capped();
    ledger.begin_bulk()?;
    let mut summary = Summary::default();
    for root in roots {
        let survey = Mutex::new(Survey::new(Ledger::open(home, Patience::COMMAND)?, root, rescan));
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
                let (survey, sender) = (&survey, sender.clone());
                thread::Builder::new().spawn_scoped(scope, move || read(survey, &sender))?;
            }
            drop(sender);
            write(ledger, receiver, &mut summary, &progress)
        })?;
        let survey = survey.into_inner().unwrap_or_else(PoisonError::into_inner);
        summary.files += survey.files;
        if ledger.cursors_under(root)? > survey.with_cursor {
            ledger.forget_vanished(root, is_gone)?;
        }
        ledger.set_conditions(root, &survey.conditions, is_gone)?;
        survey.conditions.into_iter().for_each(|condition| summary.add_problem(|| condition));
    }
    summary.problems.sort_by(|a, b| (&a.file, a.gap.line).cmp(&(&b.file, b.gap.line)));
    Ok(summary)
}

/// Visits each transcript under `roots` that has something to read, with whether it has a cursor and how many bytes.
pub fn each_unread(
    ledger: &Ledger,
    roots: &[PathBuf],
    rescan: bool,
    mut visit: impl FnMut(PathBuf, bool, u64),
) -> Result<()> {
    for (path, meta) in roots.iter().flat_map(|root| files::walk(root)).flatten() {
        let cursor = ledger.cursor(&path)?.filter(|_| !rescan);
        let unread = Cursor::unread(cursor.as_ref(), &meta);
        if unread > 0 {
            visit(path, cursor.is_some(), unread);
        }
    }
    Ok(())
}

fn is_gone(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// The walk over one root, which the readers take turns to advance.
struct Survey {
    ledger: Ledger,
    entries: Box<dyn Iterator<Item = Entry> + Send>,
    rescan: bool,
    files: i64,
    /// How many of the files have a cursor. If the ledger holds more, some files have vanished.
    with_cursor: i64,
    conditions: BTreeSet<FileGap>,
}

impl Survey {
    fn new(ledger: Ledger, root: &Path, rescan: bool) -> Self {
        Self {
            ledger,
            entries: Box::new(files::walk(root)),
            rescan,
            files: 0,
            with_cursor: 0,
            conditions: BTreeSet::new(),
        }
    }

    fn next_changed(&mut self) -> Result<Option<(PathBuf, Metadata, Scan)>> {
        while let Some(entry) = self.entries.next() {
            let Ok((path, meta)) = entry.map_err(|gap| self.conditions.insert(gap)) else { continue };
            self.files += 1;
            match self.ledger.cursor(&path)? {
                Some(cursor) if cursor.is_current(&meta) && !self.rescan => self.note_end(&path, &meta, &cursor),
                stored => {
                    return Ok(Some((path.clone(), meta, Scan::new(&path, stored, self.rescan, Budget::default()))));
                }
            }
        }
        Ok(None)
    }

    fn note_end(&mut self, path: &Path, meta: &Metadata, cursor: &Cursor) {
        self.with_cursor += 1;
        if cursor.progress == Progress::Waiting && calendar::now() - files::modified(meta) > DAY.as_millis() as i64 {
            let gap = Gap::new(GapKind::UnfinishedTail, cursor.context.lines + 1, "the last line was never finished");
            self.conditions.insert(FileGap::new(path, gap));
        }
    }
}

/// One reader. It ends with the walk, or when the writer has given up.
fn read(survey: &Mutex<Survey>, sender: &SyncSender<Result<Batch>>) -> Option<()> {
    let survey = || survey.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        let next = survey().next_changed();
        let (path, meta, scan) = next.map_err(|error| drop(sender.send(Err(error)))).ok()??;
        for batch in scan {
            match batch {
                Ok(batch) => {
                    if batch.cursor.progress != Progress::Behind {
                        survey().note_end(&path, &meta, &batch.cursor);
                    }
                    sender.send(Ok(batch)).ok()?;
                }
                Err(_) if is_gone(&path) => {}
                Err(error) => drop(survey().conditions.insert(files::unreadable(&path, &error))),
            }
        }
    }
}

fn write(
    ledger: &mut Ledger,
    receiver: Receiver<Result<Batch>>,
    summary: &mut Summary,
    progress: impl Fn(u64),
) -> Result<()> {
    loop {
        let (mut batches, mut weight) = (Vec::new(), 0);
        while weight < EVENTS_IN_A_TRANSACTION
            && let Ok(batch) = receiver.recv()
        {
            let batch = batch?;
            progress(batch.bytes_read);
            weight += batch.found.count() + BATCH_WEIGHT;
            summary.bytes_read += batch.bytes_read;
            summary.line_sum += batch.found.line_sum;
            for gap in batch.found.gaps.iter().filter(|gap| gap.kind.loses_data()) {
                summary.bad_lines += i64::from(gap.kind == GapKind::BadLine);
                summary.add_problem(|| FileGap::new(&batch.path, gap.clone()));
            }
            batches.push(batch);
        }
        if batches.is_empty() {
            return Ok(());
        }
        let stored = ledger.store_batches(&batches)?;
        summary.new_replies += stored.new_replies;
        summary.added += stored.tokens;
        ledger.tidy_bulk()?;
    }
}
