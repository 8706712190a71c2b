//! A subscription's limits: how full each window is, when it will fill, and what used it.
//!
//! All of it rests on the client's own readings. No token limit is known, and none is guessed.

pub mod blocks;

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;

/// A reset drifts by seconds from one reading to the next, and the next window's is hours later.
pub fn is_same_reset(a: i64, b: i64) -> bool {
    a.abs_diff(b) <= 10 * MINUTE as u64
}
