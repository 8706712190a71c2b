//! Tool calls and their results, and the subagents that they start.

use super::{Extractor, Seen};
use crate::model::event::Event;
use crate::model::key::short_key;
use crate::model::tool::ToolCall;
use crate::transcript::json::Json;
use crate::transcript::message::{ToolBlock, measure_result};
use crate::transcript::record::Kind;

/// The names that the client has had for the tool that starts a subagent.
const STARTS_AGENTS: [&str; 2] = ["Task", "Agent"];

impl Extractor {
    pub(super) fn tool_calls(&mut self, seen: &Seen) {
        let record = seen.record;
        for block in &record.message.tool_blocks {
            match (seen.kind, block) {
                (Kind::Assistant, &ToolBlock::Call { id, name, input }) => {
                    self.call(seen, id, name, input)
                }
                (
                    Kind::User,
                    &ToolBlock::Result {
                        id,
                        content,
                        failed,
                    },
                ) => {
                    let result = ToolCall {
                        result: Some(measure_result(content, failed)),
                        started_agent: self.names.of(record.result_agent_id),
                        ..ToolCall::default()
                    };
                    self.add_to_call(seen, id, result);
                }
                _ => {}
            }
        }
        if seen.kind == Kind::Progress
            && let Some(agent) = self.names.of(record.relayed_agent_id)
        {
            let progress = ToolCall {
                started_agent: Some(agent),
                ..ToolCall::default()
            };
            self.add_to_call(seen, record.parent_tool_use_id, progress);
        }
    }

    fn call(&mut self, seen: &Seen, id: Json, name: Json, input: Json) {
        let name = self.names.of_or(name, "unknown");
        let starts_agent = STARTS_AGENTS.contains(&&*name);
        let call = ToolCall {
            started_type: starts_agent
                .then(|| self.names.of(input.field("subagent_type")))
                .flatten(),
            name: Some(name),
            ..ToolCall::default()
        };
        if let Some(event) = self.call_event(seen, id, call) {
            let facts = self.facts(seen.record);
            self.found.events.tool_calls.push(Event { facts, ..event });
        }
    }

    /// What a later record says of a call has none of that record's facts.
    fn add_to_call(&mut self, seen: &Seen, id: Json, addition: ToolCall) {
        if let Some(event) = self.call_event(seen, id, addition) {
            self.found.events.add_tool_result(event);
        }
    }

    fn call_event(&mut self, seen: &Seen, id: Json, call: ToolCall) -> Option<Event<ToolCall>> {
        let key = short_key(&id.bytes().filter(|id| !id.is_empty())?);
        let call = ToolCall {
            subagent: seen.subagent,
            ..call
        };
        Some(self.event(seen, key, self.counter_facts(), call))
    }
}
