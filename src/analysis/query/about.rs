//! What tells one session from another: its dates, repository, branch and title.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use crate::ledger::{Reader, ReplyGroup, SessionEntry, SessionId};
use crate::model::calendar::timestamp;
use crate::model::totals::Name;
use crate::transcript::{files, title};

#[derive(Clone, Debug, Default, Serialize)]
pub struct About {
    pub project: Option<Name>,
    pub repository: Option<Name>,
    /// The one on which it earned most.
    pub branch: Option<Name>,
    pub title: Option<String>,
    pub first_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
}

impl About {
    pub fn new(session: &SessionEntry, branches: &Branches, title: Option<String>) -> Self {
        let known = &session.known;
        Self {
            project: known.project.as_ref().map(|project| project.path.clone()),
            repository: session.repository.clone(),
            branch: branches.busiest(session.id),
            title,
            first_at: known.first_at.map(timestamp),
            last_at: known.last_at.map(timestamp),
        }
    }
}

/// The XP of each session on each of its branches.
#[derive(Default)]
pub struct Branches(HashMap<SessionId, Vec<(Name, i64)>>);

impl Branches {
    pub fn see(&mut self, group: &ReplyGroup) {
        let Some(branch) = group
            .facts
            .branch
            .as_ref()
            .filter(|branch| !branch.is_empty())
        else {
            return;
        };
        let branches = self.0.entry(group.session).or_default();
        match branches.iter_mut().rfind(|(name, _)| name == branch) {
            Some((_, xp)) => *xp += group.tokens.xp(),
            None => branches.push((branch.clone(), group.tokens.xp())),
        }
    }

    pub fn of(&self, session: SessionId) -> impl Iterator<Item = &Name> {
        self.0
            .get(&session)
            .into_iter()
            .flatten()
            .map(|(name, _)| name)
    }

    fn busiest(&self, session: SessionId) -> Option<Name> {
        let branches = self.0.get(&session)?.iter();
        let (name, _) = branches.min_by_key(|(name, xp)| (Reverse(*xp), name))?;
        Some(name.clone())
    }
}

/// Where the sessions' transcripts lay at the last backfill. The list is read on first use.
#[derive(Default)]
pub struct Transcripts(OnceCell<HashMap<SessionId, Vec<PathBuf>>>);

impl Transcripts {
    /// A session's own and its subagents'.
    pub fn of(&self, ledger: &Reader, session: SessionId) -> Result<&[PathBuf]> {
        let all = match self.0.get() {
            Some(all) => all,
            None => {
                let all = ledger.files_by_session()?;
                self.0.get_or_init(|| all)
            }
        };
        Ok(all.get(&session).map_or(&[], Vec::as_slice))
    }

    /// From the ledger if it keeps titles, and otherwise for as long as the transcript exists.
    pub fn title(&self, ledger: &Reader, session: &SessionEntry) -> Result<Option<String>> {
        let Some(title) = &session.known.title else {
            return Ok(None);
        };
        if let Some(text) = &title.text {
            return Ok(Some(text.to_string()));
        }
        let paths = self.of(ledger, session.id)?.iter();
        Ok(paths
            .filter(|path| !files::is_agent_file(path))
            .find_map(|path| title::read(path, title)))
    }
}
