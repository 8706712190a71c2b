//! The tool mix, and whether every call, result and subagent has its counterpart.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Place;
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
    pub place: Place,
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

/// Everything is kept by id, so a record that is written twice counts once.
#[derive(Default)]
pub(super) struct Tools {
    agents: Vec<Name>,
    calls: BTreeMap<String, (Place, String)>,
    results: BTreeMap<String, (Place, u64)>,
    subagents: BTreeMap<String, Place>,
}

impl Tools {
    pub fn meet(&mut self, agent: &Name) {
        if !self.agents.iter().rev().any(|known| known == agent) {
            self.agents.push(agent.clone());
        }
    }

    pub fn see(&mut self, seen: &Seen, place: &Place) {
        self.meet(&place.agent);
        for block in &seen.record.message.tool_blocks {
            match (seen.kind, block) {
                (Kind::Assistant, ToolBlock::Call { id, name, input }) => {
                    let Some(id) = id.text() else { continue };
                    let call = || {
                        (
                            place.clone(),
                            class_of(&name.text().unwrap_or_default(), *input),
                        )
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
                            place.clone(),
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
                .or_insert_with(|| place.clone());
        }
    }

    /// Counterparts are looked for in the whole file, so a window's edge makes no loose end.
    pub fn finish(
        self,
        window: Window,
        agent_files: &BTreeSet<String>,
    ) -> (BTreeMap<String, ToolUse>, Vec<Completeness>, Vec<LooseEnd>) {
        let within = |place: &Place| window.contains(place.time.as_millisecond());
        let mut mix: BTreeMap<String, ToolUse> = BTreeMap::new();
        let mut rows: BTreeMap<Name, Completeness> = BTreeMap::new();
        let mut loose_ends = Vec::new();
        let mut loose = |is_loose: bool, kind: &'static str, id: &String, place: &Place| {
            loose_ends.extend(is_loose.then(|| LooseEnd {
                kind,
                id: id.clone(),
                place: place.clone(),
            }));
            i64::from(is_loose)
        };
        for (id, (place, class)) in self.calls.iter().filter(|(_, (place, _))| within(place)) {
            mix.entry(class.clone()).or_default().calls += 1;
            let row = rows.entry(place.agent.clone()).or_default();
            row.tool_calls += 1;
            row.calls_without_result += loose(
                !self.results.contains_key(id),
                "call_without_result",
                id,
                place,
            );
        }
        for (id, (place, bytes)) in self.results.iter().filter(|(_, (place, _))| within(place)) {
            let class = self.calls.get(id).map(|(_, class)| &**class);
            mix.entry(class.unwrap_or(OTHER).into())
                .or_default()
                .result_bytes += bytes;
            rows.entry(place.agent.clone())
                .or_default()
                .results_without_call += loose(class.is_none(), "result_without_call", id, place);
        }
        for (id, place) in self.subagents.iter().filter(|(_, place)| within(place)) {
            let missing = !agent_files.contains(&format!("agent-{id}"));
            rows.entry(place.agent.clone())
                .or_default()
                .subagents_without_file += loose(missing, "subagent_without_file", id, place);
        }
        let in_order = self.agents.into_iter().map(|agent| Completeness {
            agent: agent.clone(),
            ..rows.remove(&agent).unwrap_or_default()
        });
        (mix, in_order.collect(), loose_ends)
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
