//! Counts whole folders. Readers parse on all cores, and go on while a transaction is written. Memory holds about
//! two transactions, however long the history.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::readers::{self, Survey};
use super::settings::IngestSettings;
use super::{first_count, tidy};
use crate::config::home::Home;
use crate::ledger::{Incoming, Ledger, Stored, chunk_size};
use crate::model::calendar::HOUR;
use crate::model::facts::BACKFILL;
use crate::model::gap::{FileGap, GapKind};
use crate::model::session::KeepTitles;
use crate::model::totals::{Name, Tokens};
use crate::os;
use crate::transcript::cursor::{Cursor, ReadProgress};
use crate::transcript::files;
use crate::transcript::lines::Budget;
use crate::transcript::repository;
use crate::transcript::scan::{Batch, Options};

const EVENTS_IN_A_BATCH: usize = 96;
/// Enough for one transaction, so that the readers go on while the previous one is written.
const QUEUED_BATCHES: usize = 256;
/// A new ledger has no indexes to rewrite, and with small transactions the readers need not wait for one.
const EVENTS_WHILE_LOADING: usize = 6000;
/// What a batch weighs beside its events, so that many tiny files fill a transaction too.
const BATCH_WEIGHT: usize = 4;
/// With this many bytes of transcripts to read, a first count builds a new ledger.
const WORTH_A_NEW_LEDGER: u64 = 8 << 20;
const PROBLEMS_KEPT: usize = 100;
const PAGE_LIFETIME: i64 = HOUR;

/// What one run did.
#[derive(Debug, Default, Serialize)]
pub struct BackfillSummary {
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

impl BackfillSummary {
    fn add(&mut self, batch: &Batch) {
        self.bytes_read += batch.bytes_read;
        self.line_sum += batch.found.line_sum;
        for gap in batch.found.gaps.iter().filter(|gap| gap.kind.loses_data()) {
            self.bad_lines += i64::from(gap.kind == GapKind::BadLine);
            self.add_problem(|| FileGap::new(&batch.path, gap.clone()));
        }
    }

    fn with_gain(mut self, gain: Stored) -> Self {
        (self.new_replies, self.added) = (gain.new_replies, gain.tokens);
        self
    }

    fn add_problem(&mut self, problem: impl FnOnce() -> FileGap) {
        self.problem_count += 1;
        if self.problems.len() < PROBLEMS_KEPT {
            self.problems.push(problem());
        }
    }
}

/// What to count.
pub struct BackfillPlan {
    /// The user's own folder, even while the ledger being filled lies in a staging folder.
    pub home: Home,
    /// Canonical paths.
    pub roots: Vec<PathBuf>,
    /// Read every file from its start.
    pub rescan: bool,
    /// Whether the roots are all the usual ones, and not folders that the user named.
    pub is_whole_history: bool,
    /// None if the config cannot be read. Its defaults must not rename or delete anything.
    pub settings: Option<IngestSettings>,
}

/// Counts everything under the roots, and the files elsewhere that a migration or a repair wants read
/// again. `progress` is told of the bytes read.
pub fn run(
    ledger: &mut Ledger,
    plan: &BackfillPlan,
    mut progress: impl FnMut(u64),
) -> Result<BackfillSummary> {
    os::share_heap_if_capped();
    let is_first_count = ledger.is_nearly_empty()? && has_much_to_read(ledger, plan)?;
    let mut beside = None;
    if is_first_count {
        first_count::begin(&plan.home);
        // A large first count is faster in a new ledger. If that fails, it goes into the old one.
        beside = ledger.load_beside(|new| count(new, plan, &mut progress))?;
    }
    let summary = match beside {
        Some((summary, gained)) => summary.with_gain(gained),
        None => count(ledger, plan, &mut progress)?,
    };
    if is_first_count || plan.is_whole_history {
        first_count::end(&plan.home);
    }
    plan.home.expire_page(PAGE_LIFETIME);
    Ok(summary)
}

fn has_much_to_read(ledger: &Ledger, plan: &BackfillPlan) -> Result<bool> {
    let mut unread = 0;
    each_unread(ledger, plan, |_, _, bytes| {
        unread += bytes;
        unread < WORTH_A_NEW_LEDGER
    })?;
    Ok(unread >= WORTH_A_NEW_LEDGER)
}

fn count(
    ledger: &mut Ledger,
    plan: &BackfillPlan,
    progress: &mut impl FnMut(u64),
) -> Result<BackfillSummary> {
    ledger.begin_bulk()?;
    let machine = identify_machine(ledger, plan)?;
    let options = Options {
        budget: Budget::default(),
        events_in_a_batch: EVENTS_IN_A_BATCH,
        rescan: plan.rescan,
        keep_titles: plan
            .settings
            .as_ref()
            .map_or(KeepTitles::None, |settings| settings.keep_titles),
        machine,
        counted: BACKFILL,
    };
    let mut summary = BackfillSummary::default();
    let mut stored = Stored::default();
    let mut read = |ledger: &mut Ledger, roots: &[PathBuf], survey: Survey| {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        // A ledger that is being loaded has no cursors, and allows no second connection.
        let cursors = (!ledger.is_loading())
            .then(|| ledger.connect_again())
            .transpose()?;
        thread::scope(|scope| -> Result<Survey> {
            let reading = thread::Builder::new().spawn_scoped(scope, || {
                readers::run(cursors, roots, options.clone(), survey, sender)
            })?;
            stored += write(ledger, receiver, &mut summary, progress)?;
            reading
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    };
    let mut survey = read(ledger, &plan.roots, Survey::new(ledger)?)?;
    let unmet: Vec<(PathBuf, Cursor)> = ledger.read(|reader| {
        survey
            .unmet
            .keys()
            .filter_map(|&file| reader.file(file).transpose())
            .collect()
    })?;
    let again = unmet
        .iter()
        .filter(|(path, cursor)| cursor.progress == ReadProgress::Again && path.is_file());
    let again: Vec<PathBuf> = again.map(|(path, _)| path.clone()).collect();
    if !again.is_empty() {
        survey = read(ledger, &again, survey)?;
    }

    survey
        .conditions
        .retain(|condition| !is_followed_link(Path::new(&condition.file), &plan.roots));
    tidy::run(ledger, plan, &unmet, &survey.conditions)?;
    if let Some(settings) = &plan.settings {
        settings.apply_to_titles(ledger)?;
    }
    summary.files = survey.files;
    survey
        .conditions
        .into_iter()
        .for_each(|condition| summary.add_problem(|| condition));
    summary
        .problems
        .sort_by(|a, b| (&a.file, a.gap.line).cmp(&(&b.file, b.gap.line)));
    Ok(summary.with_gain(stored))
}

/// Returns this machine's id, and stores its name.
pub fn identify_machine(ledger: &Ledger, plan: &BackfillPlan) -> Result<Name> {
    let machine = plan.home.machine_unless_copied()?;
    if let Some(settings) = &plan.settings {
        settings.name_machine(ledger, &machine)?;
    }
    Ok(machine)
}

/// The walk follows no link, but what this one leads to is a root of its own.
fn is_followed_link(path: &Path, roots: &[PathBuf]) -> bool {
    roots.iter().any(|root| path.parent() == Some(root)) && files::linked_project(path).is_some()
}

/// Visits each transcript that has something to read, with whether it has a cursor and how many bytes, for as long as
/// `visit` asks for more.
pub fn each_unread(
    ledger: &Ledger,
    plan: &BackfillPlan,
    mut visit: impl FnMut(PathBuf, bool, u64) -> bool,
) -> Result<()> {
    ledger.read(|reader| {
        for (path, meta) in plan.roots.iter().flat_map(|root| files::transcripts(root)) {
            let cursor = reader.cursor(&path)?.filter(|_| !plan.rescan);
            let unread = Cursor::unread(cursor.as_ref(), &meta);
            if unread > 0 && !visit(path, cursor.is_some(), unread) {
                break;
            }
        }
        Ok(())
    })
}

/// Stores a transaction's worth of batches at a time, until none are left.
fn write(
    ledger: &mut Ledger,
    receiver: Receiver<Batch>,
    summary: &mut BackfillSummary,
    progress: &mut impl FnMut(u64),
) -> Result<Stored> {
    let mut repositories = repository::Finder::default();
    let (mut stored, mut written) = (Stored::default(), 0);
    loop {
        let size = match ledger.is_loading() {
            true => EVENTS_WHILE_LOADING,
            false => chunk_size(written),
        };
        let (mut batches, mut weight) = (Vec::new(), 0);
        while weight < size
            && let Some(mut batch) = next_batch(&receiver)
        {
            progress(batch.bytes_read);
            weight += batch.found.count() + BATCH_WEIGHT;
            summary.add(&batch);
            repositories.complete(&mut batch.found.events);
            batches.push(batch);
        }
        if batches.is_empty() {
            stored += ledger.end_loading()?;
            return Ok(stored);
        }
        stored += ledger.store(Incoming::Logs(&batches))?;
        ledger.tidy_bulk()?;
        written += weight;
    }
}

/// Lets some batches gather first. Waking for each small file would take a core from the readers each time.
fn next_batch(receiver: &Receiver<Batch>) -> Option<Batch> {
    match receiver.try_recv() {
        Err(TryRecvError::Empty) => {
            thread::sleep(Duration::from_millis(1));
            receiver.recv().ok()
        }
        received => received.ok(),
    }
}
