//! Tool calls and their results, and the subagents that they start.

use super::{Extractor, Seen};
use crate::model::event::Event;
use crate::model::key::{LONGEST_PATH, cut, short_key};
use crate::model::tool::{TargetKind, ToolCall};
use crate::model::totals::Name;
use crate::transcript::command;
use crate::transcript::json::Json;
use crate::transcript::message::{ToolBlock, measure_result};
use crate::transcript::record::RecordKind;

impl Extractor {
    pub(super) fn tool_calls(&mut self, seen: &Seen) {
        let record = seen.record;
        for block in &record.message.tool_blocks {
            match (seen.kind, block) {
                (RecordKind::Assistant, &ToolBlock::Call { id, name, input }) => {
                    self.call(seen, id, name, input)
                }
                (
                    RecordKind::User,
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
        if seen.kind == RecordKind::Progress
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
        let kind = TargetKind::of(&name);
        let call = ToolCall {
            target: self.target(seen, kind, input),
            started_type: (kind == TargetKind::Model)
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

    fn target(&mut self, seen: &Seen, kind: TargetKind, input: Json) -> Option<Name> {
        match kind {
            TargetKind::File => {
                let paths = input.fields(["file_path", "notebook_path"]);
                let path = paths.into_iter().find_map(Json::text)?;
                let cwd = seen.record.cwd.text().unwrap_or_default();
                Some(self.work_trees.relative(cut(&path, LONGEST_PATH), &cwd))
            }
            TargetKind::Command => {
                let name = command::name(&input.field("command").text()?)?;
                Some(self.names.name(&name))
            }
            TargetKind::Skill => self.names.of(input.field("skill")),
            TargetKind::Model => self.names.of(input.field("model")),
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
