//! Asks the same questions under two conditions, in pairs of fresh sessions, and tells whether A saves tokens.
//!
//! `client` has the conversation, the audit counts its transcript, `compare` judges each pair, and `verdict` all pairs.

pub mod client;
pub mod interrupt;
pub mod plan;
pub mod verdict;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::claude::folders;
use crate::context::audit::compare::Comparison;
use crate::context::audit::tools::ToolUse;
use crate::context::audit::{Audit, AuditRequest};
use crate::model::totals::Tokens;
use crate::transcript::files;
use plan::{Condition, ReplayPlan, Side};

/// What is kept of one session.
#[derive(Serialize)]
pub struct SessionRun {
    pub session: String,
    pub answers: Vec<String>,
    /// By the transcripts of the session and its subagents.
    pub tokens: Tokens,
    /// By the client's own result.
    pub client_tokens: Option<Tokens>,
    pub tools: BTreeMap<String, ToolUse>,
    pub denied_tool_calls: usize,
    /// Of the session's transcript, and then of each subagent's.
    pub sha256: Vec<String>,
}

#[derive(Serialize)]
pub struct Pair {
    pub first: Side,
    pub a: SessionRun,
    pub b: SessionRun,
    pub comparison: Comparison,
}

impl Pair {
    /// Runs the pair with this number, from 1. `asking` is told the side and the number of each question.
    ///
    /// The second run may find the first one's prompt in the cache, so the order alternates. B begins.
    pub fn run(plan: &ReplayPlan, number: u32, asking: impl Fn(Side, usize)) -> Result<Self> {
        let run = |side| {
            SessionRun::new(plan, plan.condition(side), |question| {
                asking(side, question)
            })
            .with_context(|| format!("pair {number}, {side}"))
        };
        let first = if number % 2 == 1 { Side::B } else { Side::A };
        let ((a, audit_a), (b, audit_b)) = match first {
            Side::A => (run(Side::A)?, run(Side::B)?),
            Side::B => {
                let b = run(Side::B)?;
                (run(Side::A)?, b)
            }
        };
        Ok(Self {
            first,
            a,
            b,
            comparison: Comparison::new(&audit_a, &audit_b, &plan.absent_in_b),
        })
    }
}

impl SessionRun {
    fn new(
        plan: &ReplayPlan,
        condition: &Condition,
        asking: impl Fn(usize),
    ) -> Result<(Self, Audit)> {
        let session = client::converse(plan, condition, asking)?;
        let path = files::find_session(&roots(condition), &session.id)
            .with_context(|| format!("the client left no transcript of session {}", session.id))?;
        let audit = Audit::new(&AuditRequest {
            path,
            subagents: true,
            texts: plan.absent_in_b.clone(),
            ..AuditRequest::default()
        })?;
        let run = Self {
            session: session.id,
            answers: session.answers,
            tokens: audit.totals.tokens,
            client_tokens: session.tokens,
            tools: audit.tools.clone(),
            denied_tool_calls: session.denied_tool_calls,
            sha256: audit
                .sources()
                .map(|source| source.sha256.clone())
                .collect(),
        };
        Ok((run, audit))
    }
}

/// Where a client with the condition's environment may have written.
fn roots(condition: &Condition) -> Vec<PathBuf> {
    let mut roots = folders::roots();
    for (variable, below) in [
        ("CLAUDE_CONFIG_DIR", "projects"),
        ("HOME", ".claude/projects"),
    ] {
        if let Some(folder) = condition.env.get(variable) {
            roots.push(condition.folder.join(folder).join(below));
        }
    }
    roots
}
