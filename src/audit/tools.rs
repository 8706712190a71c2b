//! The tool mix, and whether every call, result and subagent has its counterpart.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Location;
use crate::calendar::Window;
use crate::json::Json;
use crate::model::totals::Name;
use crate::transcript::extract::Seen;
use crate::transcript::message::{ToolBlock, measure_result};
use crate::transcript::record::Kind;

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

struct Call {
    location: Location,
    name: String,
    class: String,
}

#[derive(Default)]
pub(super) struct Finished {
    pub by_class: BTreeMap<String, ToolUse>,
    pub others: BTreeMap<String, ToolUse>,
    pub completeness: Vec<Completeness>,
    pub loose_ends: Vec<LooseEnd>,
}

impl Finished {
    /// A result without its call is of the class `other`, and of no tool.
    fn add(&mut self, call: Option<&Call>, used: ToolUse) {
        let class = call.map_or(OTHER, |call| &call.class);
        let by_name = call
            .filter(|_| class == OTHER)
            .map(|call| self.others.entry(call.name.clone()));
        for entry in [self.by_class.entry(class.into())]
            .into_iter()
            .chain(by_name)
        {
            let sum = entry.or_default();
            sum.calls += used.calls;
            sum.result_bytes += used.result_bytes;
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
    calls: BTreeMap<String, Call>,
    results: BTreeMap<String, (Location, u64)>,
    subagents: BTreeMap<String, Location>,
}

impl Tools {
    pub fn meet(&mut self, agent: &Name) {
        if !self.agents.iter().rev().any(|known| known == agent) {
            self.agents.push(agent.clone());
        }
    }

    pub fn see(&mut self, seen: &Seen, location: &Location) {
        self.meet(&location.agent);
        for block in &seen.record.message.tool_blocks {
            match (seen.kind, block) {
                (Kind::Assistant, ToolBlock::Call { id, name, input }) => {
                    let Some(id) = id.text() else { continue };
                    let name = name.text().unwrap_or_default();
                    let call = || Call {
                        location: location.clone(),
                        class: class_of(&name, *input),
                        name: name.to_string(),
                    };
                    self.calls.entry(id.into_owned()).or_insert_with(call);
                }
                (
                    Kind::User,
                    ToolBlock::Result {
                        id,
                        content,
                        failed,
                    },
                ) => {
                    let Some(id) = id.text() else { continue };
                    let result = || {
                        (
                            location.clone(),
                            measure_result(*content, *failed).bytes as u64,
                        )
                    };
                    self.results.entry(id.into_owned()).or_insert_with(result);
                }
                _ => {}
            }
        }
        if let Some(id) = seen.record.tool_use_result.field("agentId").text() {
            self.subagents
                .entry(id.into_owned())
                .or_insert_with(|| location.clone());
        }
    }

    /// Counterparts are looked for in the whole file, so a window's edge makes no loose end.
    pub fn finish(self, window: Window, agent_files: &BTreeSet<String>) -> Finished {
        let within = |location: &Location| window.contains(location.time.as_millisecond());
        let mut done = Finished::default();
        let mut rows: BTreeMap<Name, Completeness> = BTreeMap::new();
        for (id, call) in self.calls.iter().filter(|(_, call)| within(&call.location)) {
            done.add(
                Some(call),
                ToolUse {
                    calls: 1,
                    result_bytes: 0,
                },
            );
            let row = rows.entry(call.location.agent.clone()).or_default();
            row.tool_calls += 1;
            if !self.results.contains_key(id) {
                row.calls_without_result += 1;
                done.add_loose_end("call_without_result", id, &call.location);
            }
        }
        for (id, (location, bytes)) in self
            .results
            .iter()
            .filter(|(_, (location, _))| within(location))
        {
            done.add(
                self.calls.get(id),
                ToolUse {
                    calls: 0,
                    result_bytes: *bytes,
                },
            );
            if !self.calls.contains_key(id) {
                rows.entry(location.agent.clone())
                    .or_default()
                    .results_without_call += 1;
                done.add_loose_end("result_without_call", id, location);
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
