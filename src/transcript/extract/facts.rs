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
        let mut written = Vec::with_capacity(128);
        for value in record.facts.values() {
            written.extend_from_slice(value.raw());
            written.push(b',');
        }
        if let Some(facts) = self.names.facts.get(&written) {
            return facts.clone();
        }
        let facts = Arc::new(self.read_facts(record));
        self.names.share_facts(written, &facts);
        facts
    }

    fn read_facts(&mut self, record: &Record) -> Facts {
        let mut facts = record.facts.map(|value| self.names.of(*value));
        facts.branch = self.branch(record.facts.branch);
        facts.agent_type = facts.agent_type.or_else(|| self.noted_agent_type());
        facts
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
