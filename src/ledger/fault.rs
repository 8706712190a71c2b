//! The states of a ledger that the user must be told about.

use std::fs;
use std::io::Write;

use anyhow::{Error, Result};
use rusqlite::ErrorCode;

use crate::home::Home;
use crate::os;

pub(super) const MARKER: &str = "ledger.damaged";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Damaged(String),
    #[error("it has format version {0}, which is newer than this xptally knows")]
    Newer(i64),
    #[error("another process is holding it")]
    Busy,
}

impl Fault {
    pub fn of(error: &Error) -> Option<Self> {
        error.chain().find_map(|cause| {
            use rusqlite::Error::{
                FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
            };
            let Some(sqlite) = cause.downcast_ref::<rusqlite::Error>() else {
                return cause.downcast_ref().cloned();
            };
            match (sqlite, sqlite.sqlite_error_code()) {
                (_, Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed)) => {
                    Some(Self::Busy)
                }
                (_, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
                | (
                    FromSqlConversionFailure(..)
                    | IntegralValueOutOfRange(..)
                    | InvalidColumnType(..),
                    _,
                ) => Some(Self::Damaged(sqlite.to_string())),
                // Our statements are fixed, so one that names a missing table or column has met a broken schema.
                _ => Some(sqlite.to_string())
                    .filter(|text| text.starts_with("no such "))
                    .map(Self::Damaged),
            }
        })
    }

    /// Like [`Fault::of`], and leaves word of damage for the processes that would not touch the bad page themselves.
    pub fn noted(home: &Home, error: &Error) -> Option<Self> {
        let fault = Self::of(error);
        if let (Some(Self::Damaged(reason)), Some(stamp), Ok(())) =
            (&fault, stamp(home), check_marker(home))
        {
            let _ = fs::remove_file(home.file(MARKER));
            let _ = home
                .open(MARKER)
                .and_then(|mut marker| write!(marker, "{stamp}{reason}"));
        }
        fault
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Damaged(_) => "the ledger is damaged: run `xptally doctor --repair`",
            Self::Newer(_) => "the ledger is from a newer version: upgrade xptally",
            Self::Busy => "the ledger is busy: try again",
        }
    }
}

/// The marker holds for one state of the file, so putting a good copy in its place by hand ends it.
fn stamp(home: &Home) -> Option<String> {
    Some(format!(
        "{}\n",
        os::change_stamp(&fs::metadata(home.ledger()).ok()?)
    ))
}

pub(super) fn check_marker(home: &Home) -> Result<()> {
    let Ok(marker) = fs::read_to_string(home.file(MARKER)) else {
        return Ok(());
    };
    match stamp(home).and_then(|stamp| marker.strip_prefix(&stamp)) {
        Some(reason) => Err(Fault::Damaged(reason.into()).into()),
        None => Ok(()),
    }
}

pub(super) fn damaged(reason: impl Into<String>) -> Error {
    Fault::Damaged(reason.into()).into()
}
