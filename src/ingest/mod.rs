//! Runs the scanner into the ledger: for one session on a budget, or for whole folders on all cores.

pub mod backfill;
pub mod first_count;
pub mod live;
mod readers;
pub mod settings;
mod tidy;
