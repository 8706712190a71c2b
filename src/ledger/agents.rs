//! What is known of a subagent.

use anyhow::Result;

use super::ids::AgentId;
use super::tables::dictionary::Dictionary;
use super::transaction::Reader;
use crate::model::totals::Name;

impl Reader<'_> {
    /// The id that the client gave it.
    pub fn agent_name(&self, agent: AgentId) -> Result<Name> {
        self.name(agent.name())
    }
}
