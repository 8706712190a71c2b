//! What a token in the context, or a dollar, is put down to.

use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Serialize, Serializer};
use strum::{EnumCount, IntoStaticStr, VariantArray};

use crate::ledger::threads::ContextItem;
use crate::model::price::settled;
use crate::model::tool::TargetKind;
use crate::model::totals::Name;

/// A part of start-up.
pub const BUILT_IN_TOOLS: &str = "built-in tools";
const MCP_PREFIX: &str = "mcp:";

/// Those that can be in a context come first, in the order in which they enter it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumCount,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    /// What a thread begins with: the system prompt, the tools' definitions and the first prompt.
    #[strum(serialize = "start-up")]
    StartUp,
    /// What a compaction leaves.
    Summaries,
    Reminders,
    /// Those after the first.
    Prompts,
    /// The model's own text and thinking, read again.
    #[strum(serialize = "earlier output")]
    EarlierOutput,
    #[strum(serialize = "tool results")]
    ToolResults,
    Unexplained,
    /// Writing the reply itself.
    Output,
    /// Writing again what was cached.
    #[strum(serialize = "cache misses")]
    CacheMisses,
    /// The input of further replies in a reply's iterations.
    Advisor,
    Searches,
}

impl Source {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// In a few words, which can follow its name and "is".
    pub fn meaning(self) -> &'static str {
        match self {
            Self::StartUp => "the system prompt and tools",
            Self::Summaries => "what compactions left",
            Self::Reminders => "skill lists, CLAUDE.md, hooks",
            Self::Prompts => "what you typed or pasted",
            Self::EarlierOutput => "Claude's own text, read again",
            Self::ToolResults => "files read, commands' output",
            Self::Unexplained => "context that the logs lack",
            Self::Output => "Claude writing and thinking",
            Self::CacheMisses => "context written a second time",
            Self::Advisor => "extra requests within a reply",
            Self::Searches => "web searches",
        }
    }
}

/// A source, or a named part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Part {
    pub source: Source,
    /// The tool or the part of start-up, if it is known. Of a reminder, the type of the attachment that carried it, or else its tag.
    pub name: Option<Name>,
    pub tag: Option<Name>,
    pub hook: Option<Name>,
    /// The file or the command that the tool was called with.
    pub target: Option<Name>,
}

impl Part {
    pub const fn whole(source: Source) -> Self {
        Self {
            source,
            name: None,
            tag: None,
            hook: None,
            target: None,
        }
    }

    /// With the bytes of its text. None for a compaction.
    pub fn of_arrival(arrival: &ContextItem) -> Option<(Self, i64)> {
        match arrival {
            ContextItem::ToolResult {
                tool,
                target,
                bytes,
                ..
            } => {
                let part = Self {
                    name: tool.clone(),
                    target: target.clone(),
                    ..Self::whole(Source::ToolResults)
                };
                Some((part, *bytes))
            }
            ContextItem::Reminder {
                name,
                tag,
                hook,
                bytes,
                ..
            } => {
                let part = Self {
                    name: Some(name.clone()),
                    tag: Some(tag.clone()),
                    hook: hook.clone(),
                    ..Self::whole(Source::Reminders)
                };
                Some((part, bytes.unwrap_or(0)))
            }
            ContextItem::Compaction(_) => None,
        }
    }

    pub(super) fn of_mcp_server(server: &str) -> Self {
        Self::of_start_up(&format!("{MCP_PREFIX}{server}"))
    }

    pub(super) fn of_start_up(name: &str) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::whole(Source::StartUp)
        }
    }

    /// As it is stored. [`relative_path`](super::relative_path) gives the name to show.
    pub fn file(&self) -> Option<&Name> {
        self.target_of(TargetKind::File)
    }

    pub fn command(&self) -> Option<&Name> {
        self.target_of(TargetKind::Command)
    }

    /// The server whose tools' definitions these are.
    pub fn mcp_server(&self) -> Option<&str> {
        let name = self
            .name
            .as_ref()
            .filter(|_| self.source == Source::StartUp);
        name?.strip_prefix(MCP_PREFIX)
    }

    fn target_of(&self, kind: TargetKind) -> Option<&Name> {
        let is_of_kind = TargetKind::of(self.name.as_ref()?) == kind;
        self.target.as_ref().filter(|_| is_of_kind)
    }
}

/// Dollars or tokens for each source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BySource([f64; Source::COUNT]);

impl BySource {
    /// Without those that are 0.
    pub fn iter(self) -> impl Iterator<Item = (Source, f64)> {
        let all = Source::ALL.iter().copied().zip(self.0);
        all.filter(|&(_, amount)| amount != 0.0)
    }

    pub fn largest_first(self) -> Vec<(Source, f64)> {
        let mut all: Vec<(Source, f64)> = self.iter().collect();
        all.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        all
    }

    pub fn total(self) -> f64 {
        self.0.iter().sum()
    }

    pub fn rounded(self) -> Self {
        Self(self.0.map(f64::round))
    }
}

impl Index<Source> for BySource {
    type Output = f64;

    fn index(&self, source: Source) -> &f64 {
        &self.0[source as usize]
    }
}

impl IndexMut<Source> for BySource {
    fn index_mut(&mut self, source: Source) -> &mut f64 {
        &mut self.0[source as usize]
    }
}

impl AddAssign for BySource {
    fn add_assign(&mut self, other: Self) {
        other.iter().for_each(|(source, more)| self[source] += more);
    }
}

impl FromIterator<(Source, f64)> for BySource {
    fn from_iter<I: IntoIterator<Item = (Source, f64)>>(amounts: I) -> Self {
        let mut sums = Self::default();
        for (source, amount) in amounts {
            sums[source] += amount;
        }
        sums
    }
}

impl Serialize for BySource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let sources = self.largest_first().into_iter();
        serializer.collect_map(sources.map(|(source, amount)| (source.name(), settled(amount))))
    }
}
