//! The states of a ledger that the user must be told about.

use std::fs;
use std::io::Write;

use anyhow::{Error, Result};
use rusqlite::ErrorCode;

use crate::config::home::Home;
use crate::os;

pub(super) const MARKER: &str = "ledger.damaged";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// One failed read looks the same, so only `confirm_damage` is sure.
    #[error("{0}")]
    Damaged(String),
    #[error("it has format version {0}, which is newer than this xptally knows")]
    Newer(i64),
    /// It has an older format, or has dropped commits. A hook has no time to mend either, and a detached run does.
    #[error("it has to be brought up to date")]
    Outdated,
    #[error("another process is holding it")]
    Busy,
}

/// An error with its causes, but for SQLite's result code, which only repeats its message.
pub fn explain(error: &Error) -> String {
    let causes = error
        .chain()
        .filter(|cause| !cause.is::<rusqlite::ffi::Error>());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

impl Fault {
    pub fn of(error: &Error) -> Option<Self> {
        error
            .chain()
            .find_map(|cause| match cause.downcast_ref::<rusqlite::Error>() {
                Some(sqlite) => Self::of_sqlite(sqlite),
                None => cause.downcast_ref().cloned(),
            })
    }

    fn of_sqlite(error: &rusqlite::Error) -> Option<Self> {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error,
        };

        let text = error.to_string();
        let is_damage = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
                return Some(Self::Busy);
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => true,
            // Our statements are fixed, so one that names a missing table or column has met a broken schema.
            _ => {
                matches!(
                    error,
                    FromSqlConversionFailure(..)
                        | IntegralValueOutOfRange(..)
                        | InvalidColumnType(..)
                        | Utf8Error(..)
                ) || ["no such ", "has no column", "unsupported file format"]
                    .iter()
                    .any(|sign| text.contains(sign))
            }
        };
        is_damage.then_some(Self::Damaged(text))
    }

    pub fn is_damage(error: &Error) -> bool {
        matches!(Self::of(error), Some(Self::Damaged(_)))
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Damaged(_) => "the ledger is damaged: run `xptally doctor --repair`",
            Self::Newer(_) => "the ledger is from a newer version: upgrade xptally",
            Self::Outdated => "the ledger is not up to date: run `xptally backfill`",
            Self::Busy => "the ledger is busy: try again",
        }
    }
}

pub fn damaged(reason: impl Into<String>) -> Error {
    Fault::Damaged(reason.into()).into()
}

/// The marker holds for one state of the file, so putting a good copy in its place by hand ends it.
fn stamp(home: &Home) -> Option<String> {
    Some(format!(
        "{}\n",
        os::change_stamp(&fs::metadata(home.ledger()).ok()?)
    ))
}

/// Leaves word of damage for the processes that would not touch the bad page themselves.
pub fn set_marker(home: &Home, reason: &str) {
    clear_marker(home);
    if let (Some(stamp), Ok(mut marker)) = (stamp(home), home.open(MARKER)) {
        let _ = write!(marker, "{stamp}{reason}");
    }
}

pub fn clear_marker(home: &Home) {
    let _ = fs::remove_file(home.file(MARKER));
}

pub fn check_marker(home: &Home) -> Result<()> {
    let Some(marker) = home.read_small(MARKER) else {
        return Ok(());
    };
    match stamp(home).and_then(|stamp| marker.strip_prefix(&stamp)) {
        Some(reason) => Err(damaged(reason)),
        None => Ok(()),
    }
}
