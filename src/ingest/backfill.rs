//! Counts whole folders. Readers parse on all cores and feed one writer through a bounded queue, so memory does not
//! grow with the history.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::Result;
use serde::Serialize;

use super::readers::{self, Survey};
use crate::home::Home;
use crate::ledger::Ledger;
use crate::model::gap::{FileGap, GapKind};
use crate::model::totals::Tokens;
use crate::os;
use crate::transcript::cursor::Cursor;
use crate::transcript::files;
use crate::transcript::scan::Batch;

const QUEUED_BATCHES: usize = 512;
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
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        let survey = thread::scope(|scope| -> Result<Survey> {
            let reading = thread::Builder::new()
                .spawn_scoped(scope, || readers::run(home, root, rescan, sender))?;
            write(ledger, receiver, &mut summary, &progress)?;
            reading
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        summary.files += survey.files;
        if ledger.cursors_under(root)? > survey.with_cursor {
            ledger.forget_vanished(root, files::is_gone)?;
        }
        ledger.set_conditions(root, &survey.conditions, files::is_gone)?;
        survey
            .conditions
            .into_iter()
            .for_each(|condition| summary.add_problem(|| condition));
    }
    summary
        .problems
        .sort_by(|a, b| (&a.file, a.gap.line).cmp(&(&b.file, b.gap.line)));
    Ok(summary)
}

/// Visits each transcript under `roots` that has something to read, with whether it has a cursor and how many bytes.
pub fn each_unread(
    ledger: &Ledger,
    roots: &[PathBuf],
    rescan: bool,
    mut visit: impl FnMut(PathBuf, bool, u64),
) -> Result<()> {
    for (path, meta) in roots.iter().flat_map(|root| files::transcripts(root)) {
        let cursor = ledger.cursor(&path)?.filter(|_| !rescan);
        let unread = Cursor::unread(cursor.as_ref(), &meta);
        if unread > 0 {
            visit(path, cursor.is_some(), unread);
        }
    }
    Ok(())
}

fn write(
    ledger: &mut Ledger,
    receiver: Receiver<Batch>,
    summary: &mut Summary,
    progress: impl Fn(u64),
) -> Result<()> {
    loop {
        let (mut batches, mut weight) = (Vec::new(), 0);
        while weight < EVENTS_IN_A_TRANSACTION
            && let Ok(batch) = receiver.recv()
        {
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
