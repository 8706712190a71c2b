//! Which sessions and times a report covers.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use foldhash::HashMap;

use crate::calendar::{Calendar, Window};
use crate::ledger::{Reader, Scope, SessionEntry, SessionId};
use crate::model::totals::Name;

#[derive(Default)]
pub struct Query {
    pub window: Window,
    /// An id, or the start of one.
    pub session: Option<String>,
    /// A path, its last folders, or any part of it.
    pub project: Option<String>,
}

/// The query names something that the ledger does not hold.
#[derive(Debug, thiserror::Error)]
#[error("{problem}; `xptally report --by {by}` lists them")]
pub struct NoMatch {
    problem: String,
    by: &'static str,
}

pub struct Selection {
    pub scope: Scope,
    pub sessions: HashMap<SessionId, SessionEntry>,
    chosen: Option<HashSet<SessionId>>,
}

impl Selection {
    pub fn new(ledger: &Reader, query: &Query, calendar: &Calendar) -> Result<Self> {
        let sessions = ledger.sessions()?;
        let by_id = query
            .session
            .as_deref()
            .map(|id| with_id(&sessions, id))
            .transpose()?;
        let by_project = query
            .project
            .as_deref()
            .map(|project| in_project(&sessions, project))
            .transpose()?;
        let chosen = by_id.into_iter().chain(by_project).reduce(|a, b| &a & &b);
        Ok(Self {
            scope: Scope {
                window: query.window,
                cuts: ledger
                    .history()?
                    .map(|(from, to)| calendar.odd_midnights(from, to))
                    .unwrap_or_default(),
            },
            sessions: sessions
                .into_iter()
                .map(|session| (session.id, session))
                .collect(),
            chosen,
        })
    }

    pub fn has(&self, session: SessionId) -> bool {
        self.chosen
            .as_ref()
            .is_none_or(|chosen| chosen.contains(&session))
    }

    pub fn project(&self, session: SessionId) -> Option<&Name> {
        project_of(self.sessions.get(&session)?)
    }
}

fn project_of(session: &SessionEntry) -> Option<&Name> {
    session.known.project.as_ref().map(|project| &project.path)
}

/// The sessions that pass the first test that any passes.
fn best_match(
    sessions: &[SessionEntry],
    tests: &[&dyn Fn(&SessionEntry) -> bool],
) -> Option<HashSet<SessionId>> {
    let mut matches = tests.iter().map(|test| {
        sessions
            .iter()
            .filter(|session| test(session))
            .map(|session| session.id)
            .collect()
    });
    matches.find(|ids: &HashSet<SessionId>| !ids.is_empty())
}

fn with_id(sessions: &[SessionEntry], id: &str) -> Result<HashSet<SessionId>, NoMatch> {
    let problem = match best_match(
        sessions,
        &[&|session| *session.name == *id, &|session| {
            session.name.starts_with(id)
        }],
    ) {
        Some(ids) if ids.len() == 1 => return Ok(ids),
        Some(ids) => format!("{} sessions begin with `{id}`", ids.len()),
        None => format!("the ledger has no session `{id}`"),
    };
    Err(NoMatch {
        problem,
        by: "session",
    })
}

fn in_project(sessions: &[SessionEntry], project: &str) -> Result<HashSet<SessionId>, NoMatch> {
    let ends_with = |session: &SessionEntry| {
        project_of(session).is_some_and(|path| Path::new(&**path).ends_with(project))
    };
    let contains =
        |session: &SessionEntry| project_of(session).is_some_and(|path| path.contains(project));
    best_match(sessions, &[&ends_with, &contains]).ok_or_else(|| NoMatch {
        problem: format!("the ledger has no project `{project}`"),
        by: "project",
    })
}
