//! The circumstances of an event. They repeat from one event to the next, so events share them.

use super::totals::Name;

/// None is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// Empty where the client said that there is none.
    pub branch: Option<Name>,
    /// The client's version.
    pub version: Option<Name>,
    pub entrypoint: Option<Name>,
    pub effort: Option<Name>,
    pub agent_id: Option<Name>,
    pub agent_type: Option<Name>,
    pub skill: Option<Name>,
    pub plugin: Option<Name>,
    pub mcp_server: Option<Name>,
}

impl Facts {
    pub fn merged(&self, other: &Self) -> Self {
        Self {
            branch: known(&self.branch, &other.branch),
            version: known(&self.version, &other.version),
            entrypoint: known(&self.entrypoint, &other.entrypoint),
            effort: known(&self.effort, &other.effort),
            agent_id: known(&self.agent_id, &other.agent_id),
            agent_type: known(&self.agent_type, &other.agent_type),
            skill: known(&self.skill, &other.skill),
            plugin: known(&self.plugin, &other.plugin),
            mcp_server: known(&self.mcp_server, &other.mcp_server),
        }
    }
}

/// Known beats unknown, a name beats an empty one, and then the first in the alphabet wins.
pub fn known(a: &Option<Name>, b: &Option<Name>) -> Option<Name> {
    a.iter()
        .chain(b)
        .min_by_key(|name| (name.is_empty(), *name))
        .cloned()
}
