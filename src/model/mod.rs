//! What a transcript says happened, and how two copies of it merge. This uses nothing else of ours.

pub mod event;
pub mod gap;
pub mod totals;
