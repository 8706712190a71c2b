//! Whatever is added up, as the keys see it, and the one name under which each of its facts is shown.

use crate::analysis::money::Source;
use crate::ledger::{ReplyGroup, SessionId, TagGroup, ToolGroup};
use crate::model::facts::{Facts, UNKNOWN};
use crate::model::reply::Cache;
use crate::model::tool::{TargetKind, mcp_server_of};
use crate::model::totals::Name;

pub const NONE: &str = "(none)";
const MAIN_THREAD: &str = "(main)";

/// Replies, reminders, tool calls, or a part of one reply's cost.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub at: i64,
    pub session: SessionId,
    pub facts: &'a Facts,
    pub is_main: bool,
    pub replies: Option<&'a ReplyGroup>,
    pub reminder: Option<Reminder<'a>>,
    pub tool: Option<&'a str>,
    /// What that tool was called on.
    pub target: Option<&'a str>,
    pub source: Option<&'static str>,
    /// A part of what a thread begins with.
    pub start_up: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Reminder<'a> {
    pub tag: &'a Name,
    pub attachment: Option<&'a Name>,
    pub hook: Option<&'a Name>,
}

impl<'a> From<&'a ReplyGroup> for Group<'a> {
    fn from(group: &'a ReplyGroup) -> Self {
        Self {
            replies: Some(group),
            ..Self::new(group.at, group.session, &group.facts, !group.subagent)
        }
    }
}

impl<'a> From<&'a TagGroup> for Group<'a> {
    fn from(group: &'a TagGroup) -> Self {
        let is_main = group.agent.is_none() && group.facts.version.is_some();
        Self {
            reminder: Some(Reminder {
                tag: &group.name,
                attachment: group.attachment.as_ref(),
                hook: group.hook.as_ref(),
            }),
            ..Self::new(group.at, group.session, &group.facts, is_main)
        }
    }
}

impl<'a> From<&'a ToolGroup> for Group<'a> {
    fn from(group: &'a ToolGroup) -> Self {
        Self {
            tool: Some(&group.name),
            target: group.target.as_deref(),
            ..Self::new(group.at, group.session, &group.facts, !group.subagent)
        }
    }
}

impl<'a> Group<'a> {
    fn new(at: i64, session: SessionId, facts: &'a Facts, is_main: bool) -> Self {
        Self {
            at,
            session,
            facts,
            is_main,
            replies: None,
            reminder: None,
            tool: None,
            target: None,
            source: None,
            start_up: None,
        }
    }

    /// A record without a version is from an old ledger, which kept no facts at all.
    pub(super) fn or_absent(&self, fact: Option<&'a Name>) -> &'a str {
        match fact {
            Some(name) => name,
            None if self.facts.version.is_none() => UNKNOWN,
            None => NONE,
        }
    }

    pub fn branch(&self) -> &'a str {
        match self.facts.branch.as_deref() {
            Some("") => NONE,
            branch => branch.unwrap_or(UNKNOWN),
        }
    }

    pub fn agent(&self) -> &'a str {
        let kind = self.facts.agent_type.as_deref();
        if self.is_main {
            self.facts
                .teammate
                .as_deref()
                .or(kind)
                .unwrap_or(MAIN_THREAD)
        } else {
            kind.unwrap_or(UNKNOWN)
        }
    }

    /// For calls it is the server that has the tool, and otherwise the one that the client names.
    pub(super) fn mcp_server(&self) -> &'a str {
        let Some(tool) = self.tool else {
            return self.or_absent(self.facts.mcp_server.as_ref());
        };
        mcp_server_of(tool).unwrap_or(NONE)
    }

    pub(super) fn target_of(&self, kind: TargetKind) -> Option<&'a str> {
        let tool = self.tool.filter(|&tool| TargetKind::of(tool) == kind)?;
        // An older ledger, or another machine, does not say what these were called on.
        let always_has_one =
            kind == TargetKind::Command || ["Read", "Edit", "Write", UNKNOWN].contains(&tool);
        self.target.or(always_has_one.then_some(UNKNOWN))
    }

    pub(super) fn hook(&self) -> Option<&'a str> {
        let reminder = self.reminder?;
        let is_a_hooks = reminder
            .attachment
            .is_some_and(|kind| kind.starts_with("hook_"));
        Some(match reminder.hook {
            None if is_a_hooks => UNKNOWN,
            hook => self.or_absent(hook),
        })
    }

    pub(super) fn miss(&self) -> Option<&'static str> {
        match self.replies?.cache {
            _ if self
                .source
                .is_some_and(|source| source != Source::CacheMisses.name()) =>
            {
                None
            }
            Cache::Missed(cause) => Some(cause.into()),
            Cache::Unknown => Some(UNKNOWN),
            Cache::Kept => None,
        }
    }
}
