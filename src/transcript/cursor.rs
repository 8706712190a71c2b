//! How far a file has been counted, and how to tell that it is still the same file.
//!
//! A file is known by its content, not its inode, so a restored backup is not read again and a rewrite is.

use std::fs::{File, Metadata};
use std::io;

use sha2::{Digest, Sha256};
use strum::FromRepr;

use super::carry::Carry;
use super::lines::{Fingerprint, Position};
use crate::os;

const EDGE: usize = 1024;

/// What `stat` says of a file. While it stays the same, the file need not be opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub changed: i64,
}

impl Stamp {
    pub fn of(meta: &Metadata) -> Self {
        Self {
            size: meta.len(),
            changed: os::change_stamp(meta),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRepr)]
pub enum ReadProgress {
    /// Reading stopped short of the end.
    #[default]
    Behind = 0,
    Done = 1,
    /// Read to the end, where a record is still being written.
    Waiting = 2,
    /// Read by an older format, which kept fewer facts. It is to be read again from its start.
    Again = 3,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub stamp: Stamp,
    pub progress: ReadProgress,
    pub position: Position,
    /// 64 bits of the SHA-256 of the first and the last KiB before the frontier.
    pub digest: i64,
    pub carry: Carry,
}

impl Cursor {
    /// The cursor of a file that is to be read again.
    pub fn again() -> Self {
        Self {
            progress: ReadProgress::Again,
            digest: Edges::default().digest(),
            ..Self::default()
        }
    }

    /// Whether there is nothing to read in a file that has this metadata.
    pub fn is_current(&self, meta: &Metadata) -> bool {
        matches!(self.progress, ReadProgress::Done | ReadProgress::Waiting)
            && self.stamp == Stamp::of(meta)
    }

    /// How much of a file with this metadata is left to read.
    pub fn unread(cursor: Option<&Self>, meta: &Metadata) -> u64 {
        match cursor {
            Some(cursor) if cursor.is_current(meta) => 0,
            Some(cursor) => meta
                .len()
                .checked_sub(cursor.position.offset)
                .unwrap_or(meta.len()),
            None => meta.len(),
        }
    }
}

/// The first and the last KiB of what has been read.
#[derive(Default)]
pub struct Edges {
    first: Vec<u8>,
    last: Vec<u8>,
}

impl Edges {
    pub fn read(file: &File, frontier: u64) -> io::Result<Self> {
        let length = frontier.min(EDGE as u64);
        let edge = |offset: u64| -> io::Result<Vec<u8>> {
            let mut bytes = vec![0; length as usize];
            let count = os::read_fully(file, &mut bytes, offset)?;
            bytes.truncate(count);
            Ok(bytes)
        };
        Ok(Self {
            first: edge(0)?,
            last: edge(frontier - length)?,
        })
    }

    pub fn size(&self) -> u64 {
        (self.first.len() + self.last.len()) as u64
    }

    pub fn digest(&self) -> i64 {
        let digest: [u8; 32] = Sha256::new()
            .chain_update(&self.first)
            .chain_update(&self.last)
            .finalize()
            .into();
        i64::from_be_bytes(digest.as_chunks().0[0])
    }
}

impl Fingerprint for Edges {
    fn see(&mut self, bytes: &[u8]) {
        self.first
            .extend_from_slice(&bytes[..bytes.len().min(EDGE - self.first.len())]);
        self.last
            .extend_from_slice(&bytes[bytes.len().saturating_sub(EDGE)..]);
        self.last.drain(..self.last.len().saturating_sub(EDGE));
    }
}
