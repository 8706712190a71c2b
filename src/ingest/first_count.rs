//! Marks a large first count from its start to its end. Until then the ledger's totals are far too low, and a count that
//! was killed has to be started again.

use std::fs;

use crate::config::home::{FIRST_COUNT_STAMP, Home};
use crate::ledger::lock;

pub(super) fn begin(home: &Home) {
    let _ = home.open(FIRST_COUNT_STAMP);
}

/// Leaves the mark if another process is still building a ledger.
pub(super) fn end(home: &Home) {
    if has_stopped(home) {
        let _ = fs::remove_file(home.file(FIRST_COUNT_STAMP));
    }
}

pub fn is_unfinished(home: &Home) -> bool {
    home.file(FIRST_COUNT_STAMP).exists()
}

/// Whether it is unfinished, and no process is at work on it.
pub fn has_stopped(home: &Home) -> bool {
    is_unfinished(home) && !lock::is_rebuilding(home)
}
