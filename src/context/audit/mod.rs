//! One transcript, line by line, with the evidence for every number. It never touches the ledger.
//!
//! `read` runs the ledger's own scanner and shows each record to the collectors in `source`, `search`, `usage` and
//! `tools`. Every event falls in a window by one time of its own, so adjacent windows add up to the whole.

pub mod compare;
pub mod location;
mod read;
pub mod redact;
pub mod search;
pub mod source;
pub mod spread;
pub mod tools;
pub mod usage;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::context::guard::Loss;
use crate::model::calendar::Window;
use crate::model::totals::{Name, Totals};
use search::{Hits, Occurrence};
use source::AuditedFile;
use spread::Spread;
use tools::{Completeness, ToolUse};
use usage::{AuditedCompaction, ReminderRow, UsageEvidence};

pub const RULES: [&str; 5] = [
    "A reply counts once, by message.id, in its version with the largest sum. XP is input + output + cache write.",
    "A reminder is a block that the client added; a mention was typed, quoted or printed; a copy is not counted.",
    "Usage beside reminders shows correlation, not cause.",
    "The sum of the counters is not the size of the context.",
    "Zero tags does not prove that none was sent: a reminder added on the server never reaches a transcript.",
];

#[derive(Default)]
pub struct AuditRequest {
    pub path: PathBuf,
    pub subagents: bool,
    pub window: Window,
    /// Literal texts to count.
    pub texts: Vec<String>,
}

#[derive(Serialize)]
pub struct Audit {
    pub generated_at: Timestamp,
    pub redacted: bool,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub source: AuditedFile,
    pub subagent_sources: Vec<AuditedFile>,
    /// From the first record in the window to the last.
    pub duration_seconds: f64,
    pub totals: Totals,
    pub tags: BTreeMap<Name, Hits>,
    pub texts: BTreeMap<String, Hits>,
    pub usage: UsageEvidence,
    pub after_reminders: Vec<Spread>,
    pub completeness: Vec<Completeness>,
    pub compactions: Vec<AuditedCompaction>,
    pub tools: BTreeMap<String, ToolUse>,
    /// The tools of the class `other`, by name.
    pub other_tools: BTreeMap<String, ToolUse>,
    pub rules: [&'static str; 5],
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
}

/// The lists that name ids, paths and text.
#[derive(Serialize)]
pub struct Evidence {
    pub largest_replies: Vec<usage::AuditedReply>,
    pub replies: Vec<usage::AuditedReply>,
    pub reminders: Vec<ReminderRow>,
    pub occurrences: Vec<Occurrence>,
    /// The tags that are counted and, being past the limit, not among the occurrences.
    pub occurrences_not_listed: i64,
    /// Usage objects that were not counted, by record kind and JSON path.
    pub usage_elsewhere: BTreeMap<String, i64>,
    pub loose_ends: Vec<tools::LooseEnd>,
    /// For each compaction of the main transcript.
    pub dropped_names: Vec<Loss>,
}

impl Audit {
    pub fn sources(&self) -> impl Iterator<Item = &AuditedFile> {
        std::iter::once(&self.source).chain(&self.subagent_sources)
    }
}
