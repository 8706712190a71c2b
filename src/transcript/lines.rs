//! Cuts a file into lines from any offset, in bounded memory.
//!
//! Reads are small enough to stay in the CPU's cache. A line too long for the buffer is first measured, without being
//! held, and then either loaded at its exact size or skipped.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::os;

const READ: usize = 128 << 10;
/// Whoever looks up a title wants a single line.
const FIRST_READ: usize = 4 << 10;
const LONGEST_BUFFERED: u64 = 4 << 20;
pub const LONGEST_LINE: u64 = 64 << 20;

/// A part of a file that has not been written yet reads as NULs, and is at least this long.
const SECTOR: u64 = 512;

/// Held with a line that outgrew the buffer, so that all threads together hold one at a time.
static HUGE_LINE: Mutex<()> = Mutex::new(());

pub struct Line<'a> {
    /// None if the line is too long to read.
    pub bytes: Option<&'a [u8]>,
    /// Whether a newline ends it.
    pub finished: bool,
    /// Where in the file it begins.
    pub offset: u64,
}

/// When to stop short of the file's end.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub deadline: Option<Instant>,
    /// Stop before a line of over 4 MiB.
    pub leave_huge_lines: bool,
}

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Just past the last newline.
    pub offset: u64,
    /// How far the file has been looked at. If this is over 4 MiB past the offset, no newline lies between.
    pub frontier: u64,
}

/// Is shown each byte once, as the frontier passes it.
pub trait Fingerprint {
    fn see(&mut self, bytes: &[u8]);
}

/// For a reader that needs none.
impl Fingerprint for () {
    fn see(&mut self, _: &[u8]) {}
}

pub struct Lines<F> {
    pub position: Position,
    pub fingerprint: F,
    pub bytes_read: u64,
    /// Whether every line has been given out, the unfinished last one included.
    pub at_end: bool,
    /// An offset in the first and one in the last run of NULs. A copy that is still under way may yet fill them.
    pub holes: Option<[u64; 2]>,
    file: File,
    size: u64,
    buffer: Vec<u8>,
    /// `buffer[start..filled]` is the file from `position.offset` on.
    start: usize,
    filled: usize,
    huge: Option<MutexGuard<'static, ()>>,
}

impl Lines<()> {
    /// For looking something up, from the line that begins at `offset`.
    pub fn open(path: &Path, offset: u64) -> io::Result<Self> {
        let (file, meta) = os::open_regular(path)?;
        let frontier = offset;
        Ok(Self::new(
            file,
            meta.len(),
            Position { offset, frontier },
            (),
        ))
    }
}

impl<F: Fingerprint> Lines<F> {
    /// Reads up to `size`, however the file grows meanwhile.
    pub fn new(file: File, size: u64, position: Position, fingerprint: F) -> Self {
        Self {
            position,
            fingerprint,
            bytes_read: 0,
            at_end: false,
            holes: None,
            file,
            size,
            buffer: Vec::new(),
            start: 0,
            filled: 0,
            huge: None,
        }
    }

    /// The next line, or None at the end or where the budget says to stop.
    pub fn next(&mut self, budget: &Budget) -> io::Result<Option<Line<'_>>> {
        if self.huge.is_some() {
            self.buffer = Vec::new();
            self.huge = None;
        }
        let offset = self.position.offset;
        let mut searched = 0;
        while !self.at_end {
            let held = self.filled - self.start;
            if let Some(index) =
                memchr::memchr(b'\n', &self.buffer[self.start + searched..self.filled])
            {
                let line = self.start..self.start + searched + index;
                self.start = line.end + 1;
                self.position.offset += line.len() as u64 + 1;
                return Ok(Some(Line {
                    bytes: Some(&self.buffer[line]),
                    finished: true,
                    offset,
                }));
            }
            searched = held;
            if self.position.frontier - self.position.offset > LONGEST_BUFFERED {
                return self.next_huge(budget);
            }
            if !self.read_more()? {
                self.at_end = true;
                return Ok((held > 0).then(|| Line {
                    bytes: Some(&self.buffer[self.start..self.filled]),
                    finished: false,
                    offset,
                }));
            }
        }
        Ok(None)
    }

    fn read_more(&mut self) -> io::Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.filled, 0);
            (self.start, self.filled) = (0, self.filled - self.start);
        }
        let from = self.position.offset + self.filled as u64;
        let most = if self.buffer.is_empty() {
            FIRST_READ
        } else {
            READ
        };
        let count = self.read(from, self.filled, most)?;
        self.add_to_fingerprint(from, self.filled, count);
        self.filled += count;
        Ok(count > 0)
    }

    fn next_huge(&mut self, budget: &Budget) -> io::Result<Option<Line<'_>>> {
        (self.start, self.filled) = (0, 0);
        if budget.leave_huge_lines {
            return Ok(None);
        }
        let finished = loop {
            let from = self.position.frontier;
            let count = self.read(from, 0, READ)?;
            let newline = memchr::memchr(b'\n', &self.buffer[..count]);
            self.add_to_fingerprint(from, 0, newline.map_or(count, |index| index + 1));
            if newline.is_some() || count == 0 {
                break newline.is_some();
            }
            if budget.is_spent() {
                return Ok(None);
            }
        };
        let from = self.position.offset;
        let length = self.position.frontier - from - u64::from(finished);
        if finished {
            self.position.offset = self.position.frontier;
        }
        self.at_end = !finished;
        if length > LONGEST_LINE {
            return Ok(Some(Line {
                bytes: None,
                finished,
                offset: from,
            }));
        }
        self.buffer = Vec::new();
        self.huge = Some(HUGE_LINE.lock().unwrap_or_else(PoisonError::into_inner));
        let count = self.read(from, 0, length as usize)?;
        Ok(Some(Line {
            bytes: Some(&self.buffer[..count]),
            finished,
            offset: from,
        }))
    }

    /// Reads up to `most` bytes at `from` into the buffer at `into`.
    fn read(&mut self, from: u64, into: usize, most: usize) -> io::Result<usize> {
        let end = into + self.size.saturating_sub(from).min(most as u64) as usize;
        if self.buffer.len() < end {
            self.buffer.try_reserve_exact(end - self.buffer.len())?;
            self.buffer.resize(end, 0);
        }
        let count = os::read_fully(&self.file, &mut self.buffer[into..end], from)?;
        self.bytes_read += count as u64;
        Ok(count)
    }

    /// Moves the frontier past `count` bytes that were read at `from` into the buffer at `into`.
    fn add_to_fingerprint(&mut self, from: u64, into: usize, count: usize) {
        let known = (self.position.frontier - from) as usize;
        if count > known {
            self.fingerprint
                .see(&self.buffer[into + known..into + count]);
            let (start, end) = (self.position.frontier, from + count as u64);
            for at in (start.next_multiple_of(SECTOR)..end).step_by(SECTOR as usize) {
                if self.buffer[into + (at - from) as usize] == 0 {
                    self.holes.get_or_insert([at; 2])[1] = at;
                }
            }
            self.position.frontier = end;
        }
    }
}
