//! A subscription's limits: how full each window is, when it will fill, and what used it.
//!
//! All of it rests on the client's own readings. No token limit is known, and none is guessed.

pub mod blocks;
pub mod histories;
pub mod history;
pub mod overview;
pub mod period;
pub mod usage;
pub mod window;
