//! What is known of a session.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::FromRepr;

use super::billing::Billing;
use super::facts::{Facts, known};
use super::key::{Key, LONGEST_PATH, cut};
use super::totals::{Name, Tokens};

/// A session's working directory, as one file gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub path: Name,
    /// From a subagent's record or another session's copy, not from the session's own main transcript.
    pub indirect: bool,
    pub at: i64,
    /// The repository, if one was found on disk. Guesses are made when a report is.
    pub repository: Option<Name>,
    /// Its `origin`, as `host/owner/name`.
    pub remote: Option<Name>,
}

impl Project {
    /// A folder from the session's own transcript wins, then the earlier one, then the smaller path.
    fn merged(&self, other: &Self) -> Self {
        let rank = |project: &Self| (project.indirect, project.at, project.path.clone());
        let mut winner = if rank(other) < rank(self) {
            other
        } else {
            self
        }
        .clone();
        if self.path == other.path {
            winner.repository = known(&self.repository, &other.repository);
            winner.remote = known(&self.remote, &other.remote);
        }
        winner
    }
}

/// A folder's path as it is kept. A drive letter's case means nothing.
pub fn folder_name(path: &str) -> Name {
    let path = cut(path, LONGEST_PATH);
    match path.as_bytes() {
        [b'a'..=b'z', b':', b'\\' | b'/', ..] => (path[..1].to_uppercase() + &path[1..]).into(),
        _ => path.into(),
    }
}

/// Whether a stored remote is a folder that SSH reaches, as `nas/home/me/diary`. Release 0.3 took those for remotes.
pub fn is_folder_remote(remote: &str) -> bool {
    let path: Vec<&str> = remote.split('/').skip(1).collect();
    let tops = [
        "home", "users", "root", "volumes", "mnt", "srv", "var", "opt",
    ];
    path.first() == Some(&"~") || (path.len() > 2 && tops.contains(&path[0]))
}

/// A folder and all the folders above it, whichever system wrote its path.
pub fn folder_and_ancestors(path: &str) -> impl Iterator<Item = &str> {
    let ends = path
        .rmatch_indices(['/', '\\'])
        .map(|(index, _)| index.max(1));
    std::iter::once(path).chain(ends.map(|end| &path[..end]))
}

/// A reading of the client's own running meter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meter {
    pub tokens: Tokens,
    pub start: Option<i64>,
    pub micro_usd: i64,
}

/// What the client's meter says that each model cost.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MeterCosts {
    /// The client did not know the price of some model, and guessed it.
    pub guessed: bool,
    pub models: Vec<ModelCost>,
}

impl MeterCosts {
    /// This and `Startup::MOST_SERVERS` keep a session's row within one page, where repair can find it.
    pub const MOST_MODELS: usize = 8;

    fn rank(&self) -> impl Ord {
        let tokens: i64 = self.models.iter().map(|cost| cost.tokens.sum()).sum();
        (tokens, self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModelCost {
    pub model: Name,
    #[serde(flatten)]
    pub tokens: Tokens,
    pub cache_write_1h: i64,
    pub web_searches: i64,
    pub nano_usd: i64,
}

/// The last reply that a session copied from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ForkPoint {
    pub at: i64,
    pub session: Name,
    pub reply: Key,
}

/// Orders the sessions that have copies of one event. A branch of a branch names its parent as the origin of all that it
/// copied, and was forked later than that parent was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lineage {
    Original,
    ForkedAt(Option<i64>),
}

/// What every request of a session's main thread begins with.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Startup {
    pub system_bytes: i64,
    pub builtin_tool_bytes: i64,
    /// The bytes of the loaded tools' definitions, by the server's name in their prefix.
    pub mcp_bytes: BTreeMap<Name, i64>,
}

impl Startup {
    pub const MOST_SERVERS: usize = 48;

    pub fn bytes(&self) -> i64 {
        self.system_bytes + self.builtin_tool_bytes + self.mcp_bytes.values().sum::<i64>()
    }

    /// Servers connect one after another, so the largest is the most complete.
    fn rank(&self) -> impl Ord {
        (self.bytes(), self)
    }
}

/// Which titles the ledger holds the text of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeepTitles {
    None,
    /// The names that the client or the user gave.
    #[default]
    Names,
    /// Those, and the titles that are taken from a prompt.
    All,
}

/// From the setting `keep_titles`.
impl From<Option<bool>> for KeepTitles {
    fn from(setting: Option<bool>) -> Self {
        match setting {
            None => Self::Names,
            Some(true) => Self::All,
            Some(false) => Self::None,
        }
    }
}

impl KeepTitles {
    pub fn keeps(self, kind: TitleKind) -> bool {
        match self {
            Self::None => false,
            Self::Names => kind != TitleKind::FirstPrompt,
            Self::All => true,
        }
    }
}

/// What can serve as a title, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TitleKind {
    FirstPrompt = 0,
    Summary = 1,
    Generated = 2,
    Custom = 3,
}

/// Where a session's title stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title {
    pub kind: TitleKind,
    /// A hash of its transcript's name. Format 2 did not say.
    pub file: Option<u32>,
    /// Whether that transcript is named for the session. After `/resume` a client may write into another's.
    pub in_own_file: bool,
    /// Where its line begins in that transcript.
    pub offset: i64,
    /// None unless `KeepTitles` allowed it.
    pub text: Option<Name>,
}

impl Title {
    /// A kept text is never given up for a title without one. Then the better kind wins; of prompts the first, and of
    /// titles the latest. A summary from format 2 comes last, since it may be another session's.
    fn rank(&self) -> impl Ord + use<> {
        let is_doubtful = self.kind == TitleKind::Summary && self.file.is_none();
        let is_prompt = self.kind == TitleKind::FirstPrompt;
        let lateness = if is_prompt { -self.offset } else { self.offset };
        (
            (!is_doubtful, self.text.is_some(), self.kind as u8),
            (self.file.is_some(), self.in_own_file, lateness),
            (self.file, self.text.clone()),
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Session {
    pub project: Option<Project>,
    pub fork: bool,
    /// Also of a session that `/branch` made, which is no `fork`.
    pub forked_from: Option<ForkPoint>,
    pub startup: Option<Startup>,
    pub meter: Option<Meter>,
    pub costs: Option<MeterCosts>,
    /// The first and the last timestamp of its replies' lines.
    pub first_at: Option<i64>,
    pub last_at: Option<i64>,
    pub title: Option<Title>,
    /// The latest sign of who bills it, with its time.
    pub route: Option<(i64, Billing)>,
    /// It has read a 5-hour or a 7-day limit, which only a subscription has.
    pub read_limit: bool,
}

impl Session {
    /// A session that is only known to have had a reply at this time.
    pub fn active_at(at: Option<i64>) -> Self {
        Self {
            first_at: at,
            last_at: at,
            ..Self::default()
        }
    }

    pub fn lineage(&self) -> Lineage {
        match self.forked_from.as_ref().map(|point| point.at) {
            None if !self.fork => Lineage::Original,
            at => Lineage::ForkedAt(at),
        }
    }

    /// Who bills it now, if that is known.
    pub fn billing(&self) -> Option<Billing> {
        let stated = self.route.map(|(_, billing)| billing);
        stated.or(self.read_limit.then_some(Billing::Subscription))
    }

    pub fn merge(&mut self, other: &Self) {
        self.route = self.route.max(other.route);
        self.read_limit |= other.read_limit;
        if let Some(theirs) = &other.project {
            let merged = self.project.as_ref().map(|ours| ours.merged(theirs));
            self.project = Some(merged.unwrap_or_else(|| theirs.clone()));
        }
        self.fork |= other.fork;
        self.meter = self
            .meter
            .into_iter()
            .chain(other.meter)
            .max_by_key(|meter| {
                (
                    meter.tokens.sum(),
                    meter.tokens.counters(),
                    meter.start,
                    meter.micro_usd,
                )
            });
        self.first_at = self.first_at.into_iter().chain(other.first_at).min();
        self.last_at = self.last_at.max(other.last_at);
        if other.title.as_ref().map(Title::rank) > self.title.as_ref().map(Title::rank) {
            self.title = other.title.clone();
        }
        if other.forked_from > self.forked_from {
            self.forked_from = other.forked_from.clone();
        }
        if let Some(theirs) = &other.startup
            && Some(theirs.rank()) > self.startup.as_ref().map(Startup::rank)
        {
            self.startup = other.startup.clone();
        }
        if let Some(theirs) = &other.costs
            && Some(theirs.rank()) > self.costs.as_ref().map(MeterCosts::rank)
        {
            self.costs = other.costs.clone();
        }
    }
}

impl Billing {
    /// Of one of the session's events. A subagent's file does not say how the session is logged in.
    pub fn of(facts: &Facts, subagent: bool, session: &Session) -> Option<Self> {
        match facts.billing.as_deref().and_then(|name| name.parse().ok()) {
            Some(own) => Some(own),
            None if subagent => session.billing(),
            None => session.read_limit.then_some(Self::Subscription),
        }
    }
}
