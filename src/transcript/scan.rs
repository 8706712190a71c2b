//! Reads what a file gained since its cursor, a bounded batch at a time.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::cursor::{Cursor, Edges, ReadProgress, Stamp};
use super::extract::{Extractor, Found};
use super::files;
use super::lines::{Budget, Lines};
use crate::model::gap::{Gap, GapKind};
use crate::model::session::KeepTitles;
use crate::model::totals::Name;
use crate::os;

/// So that a cursor also moves through a long stretch with little to count.
const BYTES_IN_A_BATCH: u64 = 32 << 20;
/// A usual turn, which takes a fraction of a millisecond. A run that a busy machine has delayed still counts it.
const BYTES_ALWAYS_READ: u64 = 128 << 10;

/// Events, and the cursor that is true once they are stored.
#[derive(Debug)]
pub struct Batch {
    pub path: PathBuf,
    /// The cursor that the ledger held when the batch began.
    pub began: Option<Cursor>,
    pub cursor: Cursor,
    /// Whether the batch begins at the file's first byte.
    pub from_start: bool,
    pub found: Found,
    pub bytes_read: u64,
}

/// How to read.
#[derive(Clone)]
pub struct Options {
    pub budget: Budget,
    pub events_in_a_batch: usize,
    /// Read from the start, whatever the cursor says.
    pub rescan: bool,
    pub keep_titles: KeepTitles,
    pub machine: Name,
    /// `LIVE` or `BACKFILL`, for `Facts::counted`.
    pub counted: &'static str,
}

/// The batches of one file, of which an error is the last. They go on from `stored`, unless the file no longer has what
/// was read.
pub fn batches(
    path: &Path,
    stored: Option<Cursor>,
    options: Options,
) -> impl Iterator<Item = io::Result<Batch>> + use<> {
    let mut opened = Some(OpenFile::open(path, stored, &options));
    std::iter::from_fn(move || {
        let batch = opened.take()?.and_then(|mut file| {
            let batch = file.next_batch(&options)?;
            opened = Some(Ok(file));
            Ok(batch)
        });
        batch.transpose()
    })
}

struct OpenFile {
    path: PathBuf,
    stamp: Stamp,
    began: Option<Cursor>,
    lines: Lines<Edges>,
    extractor: Extractor,
    /// The offset up to which the budget is not asked.
    floor: u64,
    stopped: bool,
}

impl OpenFile {
    fn open(path: &Path, stored: Option<Cursor>, options: &Options) -> io::Result<Self> {
        let (file, meta) = os::open_regular(path)?;
        let mut start = stored.clone().unwrap_or_default();
        let mut edges = Edges::read(&file, start.position.frontier)?;
        let bytes_read = edges.size();
        let rewritten = stored
            .as_ref()
            .filter(|stored| stored.digest != edges.digest());
        if options.rescan || rewritten.is_some() || has_filled_hole(&file, &start)? {
            (start, edges) = Default::default();
        }
        let holes = start.carry.holes;
        let mut extractor = Extractor::new(path, files::modified(&meta), start.carry);
        extractor.keep_titles = options.keep_titles;
        extractor.counter = Some((options.machine.clone(), options.counted.into()));
        extractor.found.gaps.extend(rewritten.map(|old| {
            let change = if meta.len() < old.position.frontier {
                "shortened"
            } else {
                "rewritten"
            };
            Gap::new(
                GapKind::Rewritten,
                old.carry.lines,
                format!("{change} after {} bytes were read", old.position.frontier),
            )
        }));
        let mut lines = Lines::new(file, meta.len(), start.position, edges);
        (lines.bytes_read, lines.holes) = (bytes_read, holes);
        let floor = start.position.offset + BYTES_ALWAYS_READ;
        Ok(Self {
            path: path.to_owned(),
            stamp: Stamp::of(&meta),
            began: stored,
            lines,
            extractor,
            floor,
            stopped: false,
        })
    }

    /// The next batch, which holds at least one line however little budget is left.
    fn next_batch(&mut self, options: &Options) -> io::Result<Option<Batch>> {
        if self.stopped {
            return Ok(None);
        }
        let from_start = self.lines.position.offset == 0;
        let budget = &options.budget;
        let mut waiting = false;
        while !self.stopped
            && self.extractor.found.count() < options.events_in_a_batch
            && self.lines.bytes_read < BYTES_IN_A_BATCH
        {
            let Some(line) = self.lines.next(budget)? else {
                self.stopped = true;
                break;
            };
            let finished = line.finished;
            waiting = self.extractor.line(line, |_, _| {}).is_some() && !finished;
            self.stopped =
                !finished || (self.lines.position.offset > self.floor && budget.is_spent());
        }
        let progress = match (
            self.lines.at_end || self.lines.position.offset == self.stamp.size,
            waiting,
        ) {
            (false, _) => ReadProgress::Behind,
            (true, false) => ReadProgress::Done,
            (true, true) => ReadProgress::Waiting,
        };
        self.stopped |= progress != ReadProgress::Behind;
        self.extractor.found.events.replies.shrink_to_fit();
        self.extractor.carry.holes = self.lines.holes;
        let cursor = Cursor {
            stamp: self.stamp,
            progress,
            position: self.lines.position,
            digest: self.lines.fingerprint.digest(),
            carry: self.extractor.carry.clone(),
        };
        Ok(Some(Batch {
            path: self.path.clone(),
            began: self.began.replace(cursor.clone()),
            cursor,
            from_start,
            found: std::mem::take(&mut self.extractor.found),
            bytes_read: std::mem::take(&mut self.lines.bytes_read),
        }))
    }
}

fn has_filled_hole(file: &File, cursor: &Cursor) -> io::Result<bool> {
    for offset in cursor.carry.holes.into_iter().flatten() {
        let mut byte = [0];
        os::read_fully(file, &mut byte, offset)?;
        if byte != [0] {
            return Ok(true);
        }
    }
    Ok(false)
}
