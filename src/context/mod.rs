//! Guarding the context: what a compaction drops, and what a new subagent is told.

pub mod brief;
pub mod guard;
