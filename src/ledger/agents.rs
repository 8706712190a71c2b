//! What is known of a subagent. Older clients wrote its type only into its parent's call, which lies in another file
//! and may be read at any time, so that type is looked up when it is asked for.

use std::sync::Arc;

use anyhow::Result;

use super::ids::{AgentId, FactsId, NameId};
use super::tables::dictionary::Dictionary;
use super::transaction::{AllFacts, Reader};
use crate::model::facts::Facts;
use crate::model::totals::Name;

impl Reader<'_> {
    /// The id that the client gave it.
    pub fn agent_name(&self, agent: AgentId) -> Result<Name> {
        self.name(agent.name())
    }

    /// The facts of a row, with the type from the parent's call where they have none.
    pub(super) fn facts_of(&self, id: FactsId, agent: Option<AgentId>) -> Result<Arc<AllFacts>> {
        let all = self.facts(id)?;
        let untyped = agent.filter(|_| all.facts.agent_type.is_none());
        let Some(kind) = untyped.map_or(Ok(None), |agent| self.type_by_parent(agent))? else {
            return Ok(all);
        };
        if let Some(typed) = self.known.borrow().typed_facts.get(&(id, kind)) {
            return Ok(typed.clone());
        }
        let facts = Arc::new(Facts {
            agent_type: Some(self.name(kind)?),
            ..(*all.facts).clone()
        });
        let typed = Arc::new(AllFacts {
            facts,
            ..(*all).clone()
        });
        self.known
            .borrow_mut()
            .typed_facts
            .insert((id, kind), typed.clone());
        Ok(typed)
    }

    fn type_by_parent(&self, agent: AgentId) -> Result<Option<NameId>> {
        if let Some(&kind) = self.known.borrow().agent_types.get(&agent) {
            return Ok(kind);
        }
        let sql = "SELECT min(started_type) FROM tool_calls WHERE started_agent = ? AND started_type NOT NULL";
        let kind = self.results(sql, [agent])?.pop().flatten();
        self.known.borrow_mut().agent_types.insert(agent, kind);
        Ok(kind)
    }
}
