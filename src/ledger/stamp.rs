//! Tells whether the ledger has changed, without opening it.

use std::fs;
use std::hash::Hash;
use std::time::{Duration, SystemTime};

use super::{commit_count, fault, files};
use crate::config::home::Home;
use crate::os;

/// A file's time moves in steps, and a commit shows a moment after its write. So a younger stamp may not be final.
const SETTLED_AFTER: Duration = Duration::from_millis(50);

/// The same for as long as the ledger is. None if there is no ledger, or it has only just changed.
pub fn of(home: &Home) -> Option<impl Hash> {
    let stat = |name| fs::metadata(home.file(name)).ok();
    let (ledger, log) = (stat(files::LEDGER)?, stat(files::LOG));
    let now = SystemTime::now();
    let settled = |meta: &fs::Metadata| {
        let time = meta.modified().ok()?;
        let age = now
            .duration_since(time)
            .unwrap_or_else(|ahead| ahead.duration());
        (age >= SETTLED_AFTER).then_some((meta.len(), time))
    };
    // Run by root, SQLite sets the log's owner at every open, so only its time of writing tells.
    let log = match log {
        Some(log) => Some(settled(&log)?),
        None => None,
    };
    let beside =
        [commit_count::FILE, fault::MARKER].map(|name| stat(name).as_ref().map(os::change_stamp));
    Some((settled(&ledger)?, os::change_stamp(&ledger), log, beside))
}
