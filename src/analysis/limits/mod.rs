//! A subscription's limits: how full each window is, when it will fill, and what used it.
//!
//! All of it rests on the client's own readings. No token limit is known, and none is guessed.

pub mod accounts;
pub mod blocks;
pub mod histories;
pub mod history;
pub mod login;
pub mod overview;
pub mod period;
mod share;
pub mod usage;
pub mod weight;
pub mod window;
