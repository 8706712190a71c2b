//! `tool_calls`: each call, with the size of its result.

use anyhow::Result;
use foldhash::HashSet;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use super::totals::{OrNone, Running, ToolKey, ToolSums};
use crate::ledger::ids::{AgentId, NameId};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::tool::{ToolCall, ToolResult};
use crate::model::totals::Name;

columns! {
    #[derive(Clone)]
    pub struct ToolCallRow {
        head: Head,
        name: Option<NameId>,
        subagent: bool,
        /// NULL until the result is met.
        bytes: Option<i64>,
        images: i64,
        failed: bool,
        agent: Option<AgentId>,
        started_type: Option<NameId>,
        started_agent: Option<NameId>,
        target: Option<NameId>,
    }
}
table!(ToolCallRow, "tool_calls", has_id: false);

pub const STARTED_INDEX: &str = "CREATE INDEX started ON tool_calls (started_agent, started_type) \
    WHERE started_agent NOT NULL AND started_type NOT NULL";

impl ToolCallRow {
    /// None for a result without its call.
    pub fn share(&self) -> Option<(ToolKey, ToolSums)> {
        let key = ToolKey {
            quarter: self.head.quarter(),
            session: self.head.session,
            facts: self.head.facts,
            agent: OrNone(self.agent),
            subagent: self.subagent,
            name: self.name?,
        };
        let sums = ToolSums {
            calls: 1,
            errors: self.failed.into(),
            bytes: self.bytes.unwrap_or(0),
            images: self.images,
        };
        Some((key, sums))
    }
}

impl EventRow for ToolCallRow {
    type Body = ToolCall;
    const ITEM: fn(Event<ToolCall>) -> Item = Item::ToolCall;

    fn new(event: &Event<ToolCall>, writer: &Writer) -> Result<Self> {
        let call = &event.body;
        let result = call.result.unwrap_or_default();
        Ok(Self {
            head: Head::new(event, None, writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            name: writer.optional_name_id(&call.name)?,
            subagent: call.subagent,
            bytes: call.result.map(|result| result.bytes),
            images: result.images,
            failed: result.failed,
            started_type: writer.optional_name_id(&call.started_type)?,
            started_agent: writer.optional_name_id(&call.started_agent)?,
            target: writer.optional_name_id(&call.target)?,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<ToolCall>> {
        let call = ToolCall {
            name: dictionary.optional_name(self.name)?,
            started_type: dictionary.optional_name(self.started_type)?,
            started_agent: dictionary.optional_name(self.started_agent)?,
            target: dictionary.optional_name(self.target)?,
            subagent: self.subagent,
            result: self.bytes.map(|bytes| ToolResult {
                bytes,
                images: self.images,
                failed: self.failed,
            }),
        };
        self.head.into_event(self.agent, call, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }

    fn add_to(&self, running: &mut Running, sign: i64) {
        if let Some((key, sums)) = self.share() {
            running.tools.add(key, sums, sign);
        }
    }
}

impl Reader<'_> {
    /// Every tool that was ever called.
    pub fn tool_names(&self) -> Result<HashSet<Name>> {
        let sql = "SELECT name FROM names WHERE id IN (SELECT name FROM tool_totals)";
        Ok(self.results(sql, [])?.into_iter().collect())
    }

    /// Every skill that was ever called, or that a reply was attributed to.
    pub fn skills_used(&self) -> Result<HashSet<Name>> {
        let sql = "SELECT skill FROM facts WHERE skill NOT NULL UNION SELECT name FROM names WHERE id IN
            (SELECT target FROM tool_calls WHERE name = ?1 AND session IN (SELECT session FROM tool_totals WHERE name = ?1))";
        Ok(self
            .results(sql, [NameId::of("Skill")])?
            .into_iter()
            .collect())
    }
}
