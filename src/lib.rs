//! xptally shows your lifetime Claude Code usage as level and XP.
//!
//! This library exists for the `xptally` binary, whose command line is the supported interface.
//! `docs/architecture.md` is the map.

mod audit;
mod calendar;
mod claude;
mod cmd;
mod config;
mod context;
mod doctor;
mod exchange;
mod game;
mod home;
mod ingest;
mod json;
mod ledger;
mod limits;
mod model;
mod money;
mod news;
mod os;
mod price;
mod query;
mod replay;
mod report;
mod session;
mod sync;
mod text;
mod transcript;
mod view;

#[cfg(test)]
mod properties;

pub use cmd::run;
