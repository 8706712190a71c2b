//! What works on transcripts and projects without the ledger: the compaction guard, a subagent's briefing, the audit, and
//! replays of the client that are compared by the audit's evidence.

pub mod audit;
pub mod brief;
pub mod guard;
pub mod replay;
