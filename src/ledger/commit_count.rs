//! The number of replies that the ledger has committed, kept outside it.
//!
//! SQLite takes a bad byte in its write-ahead log for the log's end, and drops the commits after it
//! without a word. This file is how that is noticed. It is written after a commit and never synced,
//! so it can be too low, which does no harm.

use std::fs;
use std::io::Write;

use crate::config::home::Home;
use crate::os;

pub(super) const FILE: &str = "ledger.count";

/// The checksum keeps a bad byte here from being taken for a loss.
fn line(replies: i64) -> String {
    format!(
        "{replies:019} {:08x}\n",
        crc32fast::hash(&replies.to_le_bytes())
    )
}

pub fn read(home: &Home) -> Option<i64> {
    let text = home.read_small(FILE)?;
    text.split(' ')
        .next()?
        .parse()
        .ok()
        .filter(|&replies| line(replies) == text)
}

/// In place, since replacing a file makes some file systems sync it.
pub fn write(home: &Home, replies: i64) {
    let file = os::open_options()
        .write(true)
        .open(home.file(FILE))
        .or_else(|_| home.open(FILE));
    let _ = file.and_then(|mut file| file.write_all(line(replies).as_bytes()));
}

pub fn remove(home: &Home) {
    let _ = fs::remove_file(home.file(FILE));
}
