//! The units of time, and the present.

use std::time::SystemTime;

use jiff::Timestamp;

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const QUARTER_HOUR: i64 = 15 * MINUTE;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Milliseconds since 1970, the unit of every time in this crate.
pub fn millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |passed| passed.as_millis() as i64)
}

/// The system's time, unless `XPTALLY_NOW` names another, as the tests and the manual's examples do.
pub fn now() -> i64 {
    std::env::var("XPTALLY_NOW")
        .ok()
        .and_then(|time| time.parse::<Timestamp>().ok())
        .map_or_else(|| millis(SystemTime::now()), Timestamp::as_millisecond)
}

pub fn timestamp(at: i64) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or(Timestamp::MAX)
}
