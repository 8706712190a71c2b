//! The ledger's three kinds of group as one, and the names under which their facts are shown.

use crate::ledger::{ReplyGroup, SessionId, TagGroup, ToolGroup};
use crate::model::facts::Facts;
use crate::model::reply::Cache;
use crate::model::totals::Name;

/// For what an old ledger or an old client does not say.
pub const UNKNOWN: &str = "(unknown)";
pub const NONE: &str = "(none)";
const MAIN_THREAD: &str = "(main)";

#[derive(Clone, Copy)]
pub enum Group<'a> {
    Replies(&'a ReplyGroup),
    Tags(&'a TagGroup),
    Tools(&'a ToolGroup),
}

impl<'a> Group<'a> {
    pub fn at(self) -> i64 {
        match self {
            Self::Replies(group) => group.at,
            Self::Tags(group) => group.at,
            Self::Tools(group) => group.at,
        }
    }

    pub fn session(self) -> SessionId {
        match self {
            Self::Replies(group) => group.session,
            Self::Tags(group) => group.session,
            Self::Tools(group) => group.session,
        }
    }

    fn facts(self) -> &'a Facts {
        match self {
            Self::Replies(group) => &group.facts,
            Self::Tags(group) => &group.facts,
            Self::Tools(group) => &group.facts,
        }
    }

    /// A record without a version is from an old ledger, which kept no facts at all.
    fn or_absent(self, fact: &'a Option<Name>) -> &'a str {
        match fact {
            Some(name) => name,
            None if self.facts().version.is_none() => UNKNOWN,
            None => NONE,
        }
    }

    pub fn branch(self) -> &'a str {
        match self.facts().branch.as_deref() {
            Some("") => NONE,
            branch => branch.unwrap_or(UNKNOWN),
        }
    }

    pub fn version(self) -> &'a str {
        self.facts().version.as_deref().unwrap_or(UNKNOWN)
    }

    pub fn skill(self) -> &'a str {
        self.or_absent(&self.facts().skill)
    }

    /// For calls it is the server that has the tool, and otherwise the one that the client names.
    pub fn mcp_server(self) -> &'a str {
        match self {
            Self::Tools(group) => {
                let name = group.name.strip_prefix("mcp__");
                name.and_then(|name| name.split_once("__"))
                    .map_or(NONE, |(server, _)| server)
            }
            _ => self.or_absent(&self.facts().mcp_server),
        }
    }

    pub fn agent(self) -> &'a str {
        let facts = self.facts();
        let is_main = match self {
            Self::Replies(group) => !group.subagent,
            Self::Tools(group) => !group.subagent,
            Self::Tags(group) => group.agent.is_none() && facts.version.is_some(),
        };
        let untyped = if is_main { MAIN_THREAD } else { UNKNOWN };
        let teammate = facts.teammate.as_deref().filter(|_| is_main);
        facts.agent_type.as_deref().or(teammate).unwrap_or(untyped)
    }

    pub fn model(self) -> Option<&'a str> {
        match self {
            Self::Replies(group) => Some(&group.model),
            _ => None,
        }
    }

    pub fn tool(self) -> Option<&'a str> {
        match self {
            Self::Tools(group) => Some(&group.name),
            _ => None,
        }
    }

    pub fn hook(self) -> Option<&'a str> {
        let Self::Tags(group) = self else {
            return None;
        };
        let is_a_hooks = group
            .attachment
            .as_ref()
            .is_some_and(|kind| kind.starts_with("hook_"));
        if is_a_hooks && group.hook.is_none() {
            return Some(UNKNOWN);
        }
        Some(self.or_absent(&group.hook))
    }

    pub fn miss(self) -> Option<&'static str> {
        match self {
            Self::Replies(group) => match group.cache {
                Cache::Missed(cause) => Some(cause.into()),
                Cache::Unknown => Some(UNKNOWN),
                Cache::Kept => None,
            },
            _ => None,
        }
    }
}
