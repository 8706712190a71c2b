//! Makes an audit fit to share. A name is kept only if it is known to be public, and the others are
//! numbered: a model id can hold an account's number, and a tag or a tool a client's name.

use std::collections::{BTreeMap, HashMap};

use super::Audit;
use super::location::MAIN;
use super::source::AuditedFile;
use crate::model::facts::UNKNOWN;
use crate::model::price;
use crate::model::reply::UNKNOWN_MODEL;
use crate::model::tag::OTHER_TAGS;
use crate::model::totals::SYSTEM_REMINDER;
use crate::transcript::record::{self, NO_KIND};

const PUBLIC_TAGS: [&str; 4] = [
    SYSTEM_REMINDER,
    "ip_reminder",
    "long_conversation_reminder",
    OTHER_TAGS,
];
const PUBLIC_AGENT_TYPES: [&str; 6] = [
    MAIN,
    UNKNOWN,
    "general-purpose",
    "Explore",
    "Plan",
    "claude-code-guide",
];
const PUBLIC_TOOLS: &str = "Agent AskUserQuestion Bash BashOutput Edit EnterPlanMode ExitPlanMode Glob Grep KillBash \
    KillShell LS MultiEdit NotebookEdit PowerShell Read SendMessage Skill Task TaskCreate TaskGet TaskList TaskOutput \
    TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Write";

/// Gives a name the same number in every audit that it redacts, so that two can still be compared.
#[derive(Default)]
pub struct Redaction {
    numbers: HashMap<&'static str, HashMap<String, usize>>,
}

impl Redaction {
    /// Leaves aggregates, hashes and rules.
    pub fn apply(&mut self, audit: &mut Audit) {
        audit.redacted = true;
        audit.evidence = None;
        for source in std::iter::once(&mut audit.source).chain(&mut audit.subagent_sources) {
            self.source(source);
        }
        rename(&mut audit.texts, |text| self.text(text));
        let mut tag = |name: &str| self.unless_public("tag", name, PUBLIC_TAGS.contains(&name));
        rename(&mut audit.tags, &mut tag);
        rename(&mut audit.totals.reminders, &mut tag);
        rename(&mut audit.totals.mentions, &mut tag);
        rename(&mut audit.tools, |class| {
            self.unless_public("mcp tool", class, !class.starts_with("mcp__"))
        });
        rename(&mut audit.other_tools, |tool| {
            self.unless_public(
                "tool",
                tool,
                PUBLIC_TOOLS.split(' ').any(|public| public == tool),
            )
        });
        rename(&mut audit.usage.by_model, |model| self.model(model));
        rename(&mut audit.usage.by_agent, |agent| {
            self.unless_public("agent type", agent, PUBLIC_AGENT_TYPES.contains(&agent))
        });
        for row in &mut audit.completeness {
            row.agent = self.agent(&row.agent).into();
        }
        for spread in &mut audit.after_reminders {
            spread.agent = self.agent(&spread.agent).into();
            spread.model = self.model(&spread.model).into();
        }
        for row in &mut audit.compactions {
            row.location.agent = self.agent(&row.location.agent).into();
            let trigger = &mut row.compaction.trigger;
            *trigger = self
                .unless_public(
                    "trigger",
                    trigger,
                    ["auto", "manual", "unknown"].contains(&&**trigger),
                )
                .into();
        }
    }

    /// What stands for a text that the user asked to count.
    pub fn text(&mut self, text: &str) -> String {
        self.unless_public("text", text, false)
    }

    fn source(&mut self, source: &mut AuditedFile) {
        source.path = None;
        rename(&mut source.record_kinds, |kind| {
            self.unless_public("kind", kind, kind == NO_KIND || record::is_known_kind(kind))
        });
        rename(&mut source.client_versions, |version| self.version(version));
        for gap in &mut source.gaps {
            if let Some(version) = gap.detail.strip_prefix("client ") {
                gap.detail = format!("client {}", self.version(version));
            }
        }
    }

    fn version(&mut self, version: &str) -> String {
        let is_plain = version
            .split('.')
            .all(|number| number.parse::<u16>().is_ok());
        self.unless_public("version", version, is_plain || version == "unknown")
    }

    fn agent(&mut self, agent: &str) -> String {
        self.unless_public("subagent", agent, agent == MAIN)
    }

    /// An id with anything around it but a date is numbered, and says only which model it is.
    fn model(&mut self, id: &str) -> String {
        let Some(listed) = price::public_name(id) else {
            return self.unless_public("model", id, id == UNKNOWN_MODEL);
        };
        let is_date = |rest: &str| {
            rest.strip_prefix("-20")
                .is_some_and(|day| day.len() == 6 && day.parse::<u32>().is_ok())
        };
        if id
            .strip_prefix(listed)
            .is_some_and(|rest| rest.is_empty() || is_date(rest))
        {
            return id.into();
        }
        format!("{} ({listed})", self.unless_public("model", id, false))
    }

    fn unless_public(&mut self, kind: &'static str, name: &str, is_public: bool) -> String {
        if is_public {
            return name.into();
        }
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        format!("{kind} {}", numbers.entry(name.into()).or_insert(next))
    }
}

fn rename<K: Ord + AsRef<str> + From<String>, V>(
    map: &mut BTreeMap<K, V>,
    mut new_name: impl FnMut(&str) -> String,
) {
    let entries = std::mem::take(map).into_iter();
    *map = entries
        .map(|(name, value)| (new_name(name.as_ref()).into(), value))
        .collect();
}
