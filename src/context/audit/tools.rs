//! The tool mix, and whether every call, result and subagent has its counterpart.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::location::Location;
use crate::model::calendar::Window;
use crate::model::event::{Body, Event};
use crate::model::key::{Key, short_key};
use crate::model::tool::ToolCall;
use crate::model::totals::Name;
use crate::transcript::extract::Seen;
use crate::transcript::json::Json;
use crate::transcript::message::ToolBlock;

const SEARCH_COMMANDS: [&str; 8] = ["grep", "rg", "sed", "cat", "head", "tail", "find", "ls"];
const OTHER_BASH: &str = "other_bash";
const OTHER: &str = "other";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ToolUse {
    pub calls: i64,
    pub result_bytes: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Completeness {
    pub agent: Name,
    pub tool_calls: i64,
    pub calls_without_result: i64,
    pub results_without_call: i64,
    pub subagents_without_file: i64,
}

#[derive(Debug, Serialize)]
pub struct LooseEnd {
    pub kind: &'static str,
    pub id: String,
    #[serde(flatten)]
    pub location: Location,
}

/// Whether a class of tools fetches text for the model: reads, searches and MCP tools.
pub fn retrieves(class: &str) -> bool {
    class != OTHER && class != OTHER_BASH
}

fn class_of(name: &str, input: Json) -> String {
    match name {
        "Read" => "read",
        "Grep" | "Glob" => "grep_glob",
        "Bash" if is_search(&input.field("command").text().unwrap_or_default()) => "bash_search",
        "Bash" => OTHER_BASH,
        _ if name.starts_with("mcp__") => name,
        _ => OTHER,
    }
    .into()
}

fn is_search(command: &str) -> bool {
    let mut first_words = command.split("&&").map(|part| {
        part.split(|c: char| c.is_whitespace() || ";|".contains(c))
            .find(|word| !word.is_empty())
    });
    first_words
        .find(|&word| word != Some("cd"))
        .flatten()
        .is_some_and(|word| SEARCH_COMMANDS.contains(&word))
}

/// A call with its result, merged as the ledger merges them, and what only an audit needs of them.
#[derive(Default)]
struct Call {
    merged: ToolCall,
    id: String,
    class: Option<String>,
    called: Option<Location>,
    answered: Option<Location>,
}

#[derive(Default)]
pub(super) struct ToolsEvidence {
    pub by_class: BTreeMap<String, ToolUse>,
    pub others: BTreeMap<String, ToolUse>,
    pub completeness: Vec<Completeness>,
    pub loose_ends: Vec<LooseEnd>,
}

impl ToolsEvidence {
    /// A result without its call is of the class `other`, and of no tool.
    fn add(&mut self, call: &Call, calls: i64, result_bytes: u64) {
        let class = call.class.as_deref().unwrap_or(OTHER);
        let name = call.merged.name.as_deref().filter(|_| class == OTHER);
        let by_name = name.map(|name| self.others.entry(name.into()));
        for entry in [self.by_class.entry(class.into())]
            .into_iter()
            .chain(by_name)
        {
            let sum = entry.or_default();
            sum.calls += calls;
            sum.result_bytes += result_bytes;
        }
    }

    fn add_loose_end(&mut self, kind: &'static str, id: &str, location: &Location) {
        self.loose_ends.push(LooseEnd {
            kind,
            id: id.into(),
            location: location.clone(),
        });
    }
}

/// Everything is kept by id, so a record that is written twice counts once.
#[derive(Default)]
pub(super) struct Tools {
    agents: Vec<Name>,
    calls: HashMap<Key, Call>,
    subagents: BTreeMap<String, Location>,
}

impl Tools {
    pub fn meet(&mut self, agent: &Name) {
        if !self.agents.iter().rev().any(|known| known == agent) {
            self.agents.push(agent.clone());
        }
    }

    /// Takes the calls and results that the extractor found in one record.
    pub fn see(&mut self, seen: &Seen, location: &Location, events: &[Event<ToolCall>]) {
        self.meet(&location.agent);
        for Event { key, body, .. } in events {
            let call = self.calls.entry(key.clone()).or_default();
            call.merged.merge(body);
            if body.name.is_some() {
                call.called.get_or_insert_with(|| location.clone());
            }
            if body.result.is_some() {
                call.answered.get_or_insert_with(|| location.clone());
            }
        }
        // An event has neither the id as it was written nor the call's input.
        for block in &seen.record.message.tool_blocks {
            let (ToolBlock::Call { id, .. } | ToolBlock::Result { id, .. }) = block;
            let id = id.text().unwrap_or_default();
            if let Some(call) = self.calls.get_mut(&short_key(id.as_bytes())) {
                call.id = id.into_owned();
                if let (ToolBlock::Call { input, .. }, Some(name)) = (block, &call.merged.name) {
                    call.class.get_or_insert_with(|| class_of(name, *input));
                }
            }
        }
        if let Some(id) = seen.record.result_agent_id.text() {
            self.subagents
                .entry(id.into_owned())
                .or_insert_with(|| location.clone());
        }
    }

    /// By a subagent's id, the type that its parent's call asked for.
    pub fn asked_types(&self) -> HashMap<Name, Name> {
        let calls = self.calls.values().map(|call| &call.merged);
        calls
            .filter_map(|call| call.started_agent.clone().zip(call.started_type.clone()))
            .collect()
    }

    /// Counterparts are looked for in the whole file, so a window's edge makes no loose end.
    pub fn finish(self, window: Window, agent_files: &BTreeSet<String>) -> ToolsEvidence {
        let within = |location: &Location| window.contains(location.time.as_millisecond());
        let mut done = ToolsEvidence::default();
        let mut rows: BTreeMap<Name, Completeness> = BTreeMap::new();
        let mut calls = Vec::from_iter(self.calls.values());
        calls.sort_unstable_by_key(|call| &call.id);
        for call in &calls {
            if let Some(location) = call.called.as_ref().filter(|location| within(location)) {
                done.add(call, 1, 0);
                let row = rows.entry(location.agent.clone()).or_default();
                row.tool_calls += 1;
                if call.answered.is_none() {
                    row.calls_without_result += 1;
                    done.add_loose_end("call_without_result", &call.id, location);
                }
            }
        }
        for call in &calls {
            if let Some(location) = call.answered.as_ref().filter(|location| within(location)) {
                done.add(call, 0, call.merged.result.unwrap_or_default().bytes as u64);
                if call.called.is_none() {
                    let row = rows.entry(location.agent.clone()).or_default();
                    row.results_without_call += 1;
                    done.add_loose_end("result_without_call", &call.id, location);
                }
            }
        }
        for (id, location) in self
            .subagents
            .iter()
            .filter(|(_, location)| within(location))
        {
            if !agent_files.contains(&format!("agent-{id}")) {
                rows.entry(location.agent.clone())
                    .or_default()
                    .subagents_without_file += 1;
                done.add_loose_end("subagent_without_file", id, location);
            }
        }
        for agent in self.agents {
            let row = rows.remove(&agent).unwrap_or_default();
            done.completeness.push(Completeness { agent, ..row });
        }
        done
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_search_is_known_by_its_first_word_after_any_cd() {
        let searches = ["ls", " rg x && make", "cd a && cd 'b c'&& cat x", "ls|wc"];
        let others = ["", "cd a", "make && ls", "lsof", "cd a && make | tail"];
        assert_eq!(
            (searches.map(super::is_search), others.map(super::is_search)),
            ([true; 4], [false; 5])
        );
    }
}
