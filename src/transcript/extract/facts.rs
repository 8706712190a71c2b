//! The facts that a record gives of its events.

use std::sync::Arc;

use super::Extractor;
use crate::json::Json;
use crate::model::facts::Facts;
use crate::model::totals::Name;
use crate::transcript::agent::AgentNote;
use crate::transcript::record::Record;

impl Extractor {
    pub(super) fn facts(&mut self, record: &Record) -> Arc<Facts> {
        let agent_id = self.names.of(record.agent_id);
        let facts = Facts {
            branch: self.branch(record.git_branch),
            version: self.names.of(record.version),
            entrypoint: self.names.of(record.entrypoint),
            effort: self.names.of(record.effort),
            agent_id: agent_id.or_else(|| self.names.of(record.relayed_agent_id)),
            agent_type: self
                .names
                .of(record.attribution_agent)
                .or_else(|| self.noted_agent_type()),
            skill: self.names.of(record.attribution_skill),
            plugin: self.names.of(record.attribution_plugin),
            mcp_server: self.names.of(record.attribution_mcp_server),
        };
        self.names.facts(facts)
    }

    /// `HEAD` is what the client writes outside a repository, and on no branch.
    fn branch(&mut self, value: Json) -> Option<Name> {
        if !value.is_string() {
            return None;
        }
        let branch = value.text().filter(|branch| branch != "HEAD");
        Some(self.names.name(&branch.unwrap_or_default()))
    }

    fn noted_agent_type(&mut self) -> Option<Name> {
        if !self.agent_file {
            return None;
        }
        let read = || Some(self.names.name(&AgentNote::beside(&self.path).agent_type?));
        self.agent_type.get_or_init(read).clone()
    }
}
