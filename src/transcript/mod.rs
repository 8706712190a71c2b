//! Bytes to typed events: the only code that knows the log format. The rules are in `docs/counting.md`.
//!
//! `lines` cuts a file into lines, `split` a line into records, and `extract` a record into events. `scan` runs the
//! three from a cursor for the ledger; the audit runs them itself, to look at each record on the way.

pub mod activity;
pub mod agent;
pub mod carry;
mod command;
pub mod cursor;
pub mod excerpt;
pub mod extract;
pub mod files;
pub mod json;
pub mod lines;
pub mod message;
pub mod record;
pub mod reminders;
pub mod remote;
pub mod repository;
pub mod said;
pub mod scan;
pub mod split;
pub mod stretch;
pub mod tags;
mod thread;
pub mod title;
pub mod usage;

pub use thread::miss_cause;
