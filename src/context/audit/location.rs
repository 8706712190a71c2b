//! Where a record stands.

use jiff::Timestamp;
use serde::Serialize;

use crate::model::totals::Name;

pub const MAIN: &str = "main";

#[derive(Clone, Debug, Serialize)]
pub struct Location {
    /// `main`, `sidechain`, or the name of an agent's file.
    pub agent: Name,
    pub line: i64,
    pub time: Timestamp,
}
