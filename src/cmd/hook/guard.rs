//! The hook's part in guarding the context. None of it opens the ledger, and nothing reaches the model unless the
//! user switched on `guide_compaction` or `brief_agents`.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;

use crate::claude::output::HookOutput;
use crate::claude::payload::{HookEvent, Payload};
use crate::cmd::common::silent::{Silent, print};
use crate::context::brief;
use crate::context::guard::{self, Loss, guidance, handover};
use crate::transcript::lines::Budget;
use crate::transcript::stretch;

const READING: Duration = Duration::from_millis(300);

/// PreCompact: adds instructions to the request for a summary.
pub fn guide_compaction(silent: &Silent) {
    let config = &silent.config;
    let instructions = config.compaction_instructions.as_deref();
    let instructions = instructions.unwrap_or(guidance::INSTRUCTIONS).trim();
    if config.guide_compaction && !instructions.is_empty() {
        print(instructions);
    }
}

/// The end of one of the client's own calls: if it made a summary, notes which names that kept.
pub fn note_summary(silent: &Silent, payload: &Payload) {
    if silent.config.guide_compaction
        && let Some(summary) = payload
            .last_message
            .as_deref()
            .and_then(stretch::summary_in)
        && let Some(session) = &payload.session
        && let Some(loss) = read(silent, payload, |path, budget| {
            guard::session_loss(path, Some(summary), budget).map(Some)
        })
    {
        let left = handover::leave(&silent.home, session, &loss.kept);
        silent.logged(left.context("cannot note what the summary kept"));
    }
}

/// SessionStart after a compaction: the dropped names, for the model. If the summary was not seen, all names count as
/// dropped.
pub fn names_for_model(silent: &Silent, payload: &Payload) -> Option<String> {
    let after_compaction = payload.event
        == HookEvent::SessionStart {
            after_compaction: true,
        };
    if !silent.config.guide_compaction || !after_compaction || payload.agent.is_some() {
        return None;
    }
    let mut loss = read(silent, payload, |path, budget| {
        guard::session_loss(path, None, budget).map(Some)
    })?;
    handover::remove_kept(&silent.home, payload.session.as_ref()?, &mut loss.dropped);
    guidance::list(&loss.dropped)
}

/// What the session's latest compaction did to the names, for the notice. None if that is unknown.
pub fn latest_loss(silent: &Silent, payload: &Payload) -> Option<Loss> {
    read(silent, payload, |path, budget| {
        Ok(guard::losses(path, 1, budget)?.pop())
    })
}

/// SubagentStart: gives the new agent the project's briefing.
pub fn brief_agent(silent: &Silent, payload: &Payload) {
    if !silent.config.brief_agents {
        return;
    }
    let Some(folder) = project_folder(payload) else {
        return;
    };
    // A failure is not logged, since its message names the project.
    if let Ok(briefing) = brief::of(&folder)
        && !briefing.text.is_empty()
    {
        let output = HookOutput::for_model("SubagentStart", briefing.text);
        output.to_json().iter().for_each(|json| print(json));
    }
}

/// The session's `cwd` follows every `cd`, so the folder in which the client started is taken while it holds `cwd`.
fn project_folder(payload: &Payload) -> Option<PathBuf> {
    let cwd = payload.cwd.clone()?;
    let started_in = env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    let started_in = started_in.filter(|folder| folder.is_absolute() && cwd.starts_with(folder));
    Some(started_in.unwrap_or(cwd))
}

/// Reads the session's transcript on a budget, and logs a failure without the path, which names the project.
fn read(
    silent: &Silent,
    payload: &Payload,
    reader: impl FnOnce(&Path, Budget) -> std::io::Result<Option<Loss>>,
) -> Option<Loss> {
    let path = silent.transcript(payload)?;
    let budget = Budget {
        deadline: Some(Instant::now() + READING),
        ..Budget::default()
    };
    silent.logged(reader(&path, budget).context("cannot read the names in a transcript"))?
}
