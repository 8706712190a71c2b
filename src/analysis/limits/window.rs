//! What the name of a window tells of it. The client may state any name.

use crate::model::calendar::{DAY, HOUR, MINUTE};

pub const FIVE_HOUR: &str = "five_hour";
pub const SEVEN_DAY: &str = "seven_day";
/// A reset drifts by seconds from one reading to the next.
pub const DRIFT: i64 = 10 * MINUTE;
/// A reading dated further ahead than this would outrank all the true ones that follow.
pub const CLOCK_SKEW: i64 = 5 * MINUTE;
/// What a window of unknown length is taken to last at most.
const LONGEST: i64 = 31 * DAY;

/// Known for a subscription's own windows, and for no others.
pub fn length(name: &str) -> Option<i64> {
    match name {
        FIVE_HOUR => Some(5 * HOUR),
        _ => name.starts_with(SEVEN_DAY).then_some(7 * DAY),
    }
}

/// The one family of models that a weekly cap holds for.
pub fn family(name: &str) -> Option<&str> {
    let rest = name.strip_prefix(SEVEN_DAY)?.strip_prefix('_')?;
    ["opus", "sonnet", "haiku"].contains(&rest).then_some(rest)
}

pub fn is_same_reset(a: i64, b: i64) -> bool {
    a.abs_diff(b) <= DRIFT as u64
}

/// Whether two windows of one name were open at once. Then one was reset early, or they are two logins'.
pub fn overlap(name: &str, reset: i64, other_reset: i64) -> bool {
    let apart = (reset - other_reset).abs();
    apart > DRIFT && apart + DRIFT < length(name).unwrap_or(LONGEST)
}
