//! How a command fails: the words for the user, and what decides the exit status.

use anyhow::Error;

use crate::config::home::Home;
use crate::ledger::{self, Fault};
use crate::os::text;

/// An error for the user, with the remedy if it is the ledger's.
pub fn describe(error: &Error) -> String {
    let remedy = match Fault::of(error) {
        Some(Fault::Damaged(_))
            if !Home::from_env().is_ok_and(|home| ledger::confirm_damage(&home)) =>
        {
            Some("a read failed, but a second look finds the ledger sound: try again")
        }
        fault => fault.map(|fault| fault.remedy()),
    };
    let remedy = remedy
        .map(|remedy| format!("\nxptally: {remedy}"))
        .unwrap_or_default();
    format!("xptally: {}{remedy}", text::escape(&ledger::explain(error)))
}

/// A wrong call or a missing input, which exits 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongCall(pub String);

pub fn wrong_call(error: Error) -> Error {
    WrongCall(ledger::explain(&error)).into()
}

/// A failure that the command's own output has described.
#[derive(Debug, thiserror::Error)]
#[error("see above")]
pub struct AlreadyShown;
