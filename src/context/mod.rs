//! Guarding the context: what a compaction drops, what a new subagent is told, and whether that saves tokens.

pub mod brief;
pub mod guard;
pub mod replay;
