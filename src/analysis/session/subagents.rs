//! A session's subagents.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Serialize;

use crate::analysis::query::{Group, Sum};
use crate::ledger::threads::Thread;
use crate::model::facts::UNKNOWN;
use crate::model::price::Prices;
use crate::model::totals::Name;
use crate::transcript::agent::AgentNote;

#[derive(Serialize)]
pub struct Subagent {
    pub id: Option<Name>,
    #[serde(rename = "type")]
    pub kind: Name,
    pub description: Option<String>,
    #[serde(flatten)]
    pub sum: Sum,
}

/// The costliest first. `transcripts` are the session's.
pub fn of(threads: &[Thread], transcripts: &[PathBuf], prices: &mut Prices) -> Vec<Subagent> {
    let transcripts: HashMap<&str, &PathBuf> = transcripts
        .iter()
        .filter_map(|path| Some((agent_id(path)?, path)))
        .collect();
    let subagent = |thread: &Thread| {
        let groups = thread.replies.iter().map(|reply| &reply.group);
        let mut names = groups.clone().map(|group| Group::from(group).agent());
        let mut sum = Sum::default();
        groups.for_each(|group| sum.add_replies(group, prices.cost(group)));
        let transcript = thread.agent.as_deref().and_then(|id| transcripts.get(id));
        Subagent {
            id: thread.agent.clone(),
            kind: names
                .find(|&name| name != UNKNOWN)
                .unwrap_or(UNKNOWN)
                .into(),
            description: transcript.and_then(|path| AgentNote::beside(path).description),
            sum,
        }
    };
    let threads = threads
        .iter()
        .filter(|thread| thread.subagent && !thread.replies.is_empty());
    let mut subagents: Vec<Subagent> = threads.map(subagent).collect();
    subagents.sort_by_key(|subagent| (subagent.sum.costliest_first(), subagent.id.clone()));
    subagents
}

fn agent_id(transcript: &Path) -> Option<&str> {
    transcript.file_stem()?.to_str()?.strip_prefix("agent-")
}
