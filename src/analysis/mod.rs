//! Reads the ledger and works out figures. It lays nothing out: that is `view`'s job.

pub mod budget;
pub mod dashboard;
pub mod doctor;
pub mod game;
pub mod limits;
pub mod money;
pub mod news;
pub mod query;
pub mod report;
pub mod secrets;
pub mod session;
