//! What is known of a session.

use strum::FromRepr;

use super::billing::Billing;
use super::facts::{Facts, known};
use super::key::{LONGEST_PATH, cut};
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
    /// The session's own word wins, then the earlier one, then the smaller path.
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

/// What can serve as a title, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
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
    /// Of its line.
    pub offset: i64,
    /// Only with `keep_titles`, and never of a prompt.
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
    pub meter: Option<Meter>,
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
    /// All that one line of a reply says of its session.
    pub fn active_at(at: Option<i64>) -> Self {
        Self {
            first_at: at,
            last_at: at,
            ..Self::default()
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
