//! Which sessions, times and replies a report covers.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::about::{self, Transcripts};
use super::filter::{Fact, Filter};
use super::group::Group;
use super::lookup::{self, NoMatch, ProjectMatch};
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
    pub branch: Option<String>,
    /// Any part of its name.
    pub model: Option<String>,
    pub agent: Option<String>,
    /// Words that a session's id, dates, folders, branches and title must have between them.
    pub search: Option<String>,
}

/// What the filters that can match several things did match.
#[derive(Default, Serialize)]
pub struct Matched {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<ProjectMatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<Name>>,
    /// How many the search found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<usize>,
}

pub struct Selection {
    pub window: Window,
    pub filters: Vec<Filter>,
    sessions: Vec<SessionEntry>,
    places: HashMap<SessionId, usize>,
    chosen: Option<HashSet<SessionId>>,
    matched: Matched,
}

impl Selection {
    pub fn new(
        ledger: &Reader,
        query: &Query,
        calendar: &Calendar,
        transcripts: &Transcripts,
    ) -> Result<Self> {
        let mut selection = Self::all(ledger.sessions()?);
        selection.window = query.window;
        let wanted = [
            (Fact::Branch, &query.branch),
            (Fact::Model, &query.model),
            (Fact::Agent, &query.agent),
        ];
        for (fact, wanted) in wanted {
            if let Some(wanted) = wanted {
                selection.filters.push(Filter::new(fact, wanted));
            }
        }
        if let Some(id) = &query.session {
            let id = lookup::with_id(&selection.sessions, id)?.id;
            selection.narrow_to([id]);
        }
        if let Some(project) = &query.project {
            let found = lookup::in_project(&selection.sessions, project)?;
            selection.narrow_to(found.sessions.iter().copied());
            selection.matched.project = Some(found);
        }
        if let Some(words) = &query.search {
            let found = about::search(ledger, &selection, words, calendar, transcripts)?;
            let with_replies = found.iter().filter_map(|&id| selection.session(id));
            selection.matched.sessions =
                Some(with_replies.filter(|session| session.replies > 0).count());
            selection.narrow_to(found);
        }
        Ok(selection)
    }

    /// The whole history of these sessions.
    pub fn all(sessions: Vec<SessionEntry>) -> Self {
        Self {
            window: Window::default(),
            filters: Vec::new(),
            places: sessions.iter().map(|session| session.id).zip(0..).collect(),
            sessions,
            chosen: None,
            matched: Matched::default(),
        }
    }

    pub fn narrow_to(&mut self, sessions: impl IntoIterator<Item = SessionId>) {
        self.chosen = Some(sessions.into_iter().filter(|&id| self.has(id)).collect());
    }

    pub fn has(&self, session: SessionId) -> bool {
        self.chosen
            .as_ref()
            .is_none_or(|chosen| chosen.contains(&session))
    }

    pub fn takes(&self, group: Group) -> bool {
        // Every filter sees every group, to learn whether the ledger has what it names.
        let passed = self
            .filters
            .iter()
            .filter(|filter| filter.passes(group))
            .count();
        passed == self.filters.len() && self.has(group.session())
    }

    /// Chosen or not.
    pub fn sessions(&self) -> impl Iterator<Item = &SessionEntry> {
        self.sessions.iter()
    }

    pub fn session(&self, id: SessionId) -> Option<&SessionEntry> {
        Some(&self.sessions[*self.places.get(&id)?])
    }

    /// For after the window has been read. It fails if a filter names what no reply ever had.
    pub fn into_matched(mut self, ledger: &Reader) -> Result<Matched> {
        for filter in &self.filters {
            if filter.fact == Fact::Model {
                self.matched.models = Some(filter.matched());
            }
            if filter.matched().is_empty() && self.window != Window::default() {
                ledger.each_reply_group(&Scope::default(), |group| {
                    filter.passes(Group::Replies(&group));
                })?;
            }
            if filter.matched().is_empty() {
                let by: &str = filter.fact.into();
                let problem = format!("the ledger has no {by} `{}`", filter.wanted);
                return Err(NoMatch::among(by, problem).into());
            }
        }
        Ok(self.matched)
    }
}
