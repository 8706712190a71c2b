//! The facts that a record gives of its events.

use std::sync::Arc;

use super::Extractor;
use crate::json::Json;
use crate::model::facts::Facts;
use crate::model::totals::Name;
use crate::transcript::agent::AgentNote;
use crate::transcript::record::Record;

impl Extractor {
    /// A file has few combinations, so they are looked up by their bytes before they are read.
    pub(super) fn facts(&mut self, record: &Record) -> Arc<Facts> {
        let fields = [
            record.git_branch,
            record.version,
            record.entrypoint,
            record.effort,
            record.agent_id,
            record.relayed_agent_id,
            record.attribution_agent,
            record.attribution_skill,
            record.attribution_plugin,
            record.attribution_mcp_server,
        ];
        let written = fields.map(Json::raw).join(&b',');
        if let Some(facts) = self.names.facts.get(&written) {
            return facts.clone();
        }
        let facts = Arc::new(self.read_facts(fields));
        self.names.share_facts(written, &facts);
        facts
    }

    fn read_facts(&mut self, fields: [Json; 10]) -> Facts {
        let [
            branch,
            version,
            entrypoint,
            effort,
            agent_id,
            relayed_agent_id,
            agent_type,
            skill,
            plugin,
            mcp_server,
        ] = fields;
        Facts {
            branch: self.branch(branch),
            version: self.names.of(version),
            entrypoint: self.names.of(entrypoint),
            effort: self.names.of(effort),
            agent_id: self
                .names
                .of(agent_id)
                .or_else(|| self.names.of(relayed_agent_id)),
            agent_type: self
                .names
                .of(agent_type)
                .or_else(|| self.noted_agent_type()),
            skill: self.names.of(skill),
            plugin: self.names.of(plugin),
            mcp_server: self.names.of(mcp_server),
        }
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
