//! xptally shows your lifetime Claude Code usage as level and XP.
//!
//! This library exists for the `xptally` binary, whose command line is the supported interface.
//! `docs/architecture.md` is the map.

mod analysis;
mod claude;
mod cmd;
mod config;
mod context;
mod ingest;
mod ledger;
mod model;
mod os;
mod sync;
mod transcript;
mod view;

#[cfg(test)]
mod properties;

pub use cmd::run;
