//! Runs the scanner into the ledger: for one session on a budget, or for whole folders on all cores.

pub mod backfill;
pub mod live;
mod readers;
mod tidy;
