//! The one query: a filter and several sets of keys give rows, in one pass over the running totals.
//!
//! A new key is a variant of [`By`], a line in `label.rs` and, if it looks something up, a line in `context.rs`.

pub mod about;
mod context;
mod filter;
mod group;
mod key;
mod label;
pub mod lookup;
mod pull_requests;
mod rows;
mod search;
mod sum;
mod unlogged;

use std::cell::RefCell;

use anyhow::Result;
use foldhash::HashSet;

pub use about::{About, Branches};
pub use filter::{Filter, LISTED_KEYS, Matched};
pub use group::{Group, NONE, Reminder};
pub use key::{By, MOST_KEYS, Subject, check_keys};
pub use label::{
    Interner, Label, Labeler, NO_BLOCK, NO_COMMAND, NO_FILE, NO_MISS, NO_REMINDER, NO_START_UP,
    NO_TOOL,
};
pub use lookup::NoMatch;
pub use rows::{Rows, SumRow};
pub use sum::{Extras, Sum, ToolSums, estimated_tokens};
pub use unlogged::{Meters, Unlogged};

use crate::config::Config;
use crate::config::home::Home;
use crate::ledger::{FolderVisit, Reader, ReplyGroup, Scope, SessionEntry, SessionId, ToolGroup};
use crate::model::calendar::{Calendar, Window};
use crate::model::price::Prices;
use about::Transcripts;
use context::Context;
use filter::KeyFilter;

pub struct Query<'a> {
    /// May be changed between questions.
    pub window: Window,
    /// A further test of replies. With one, reminders and tool calls are left out.
    pub only: Option<&'a dyn Fn(&ReplyGroup) -> bool>,
    pub context: Context<'a>,
    pub transcripts: Transcripts,
    config: &'a Config,
    chosen: Option<HashSet<SessionId>>,
    key_filters: RefCell<Vec<KeyFilter>>,
    matched: Matched,
    /// The moments inside a quarter-hour at which the filter may begin or cease to take a session's work.
    cuts: Vec<i64>,
}

/// The prices that every screen uses.
pub fn prices<'a>(config: &'a Config, ledger: &'a Reader<'a>) -> Prices<'a> {
    // A ledger that cannot be read fails the question that these prices are for.
    Prices::new(&config.prices, |model| {
        // In a pattern, `_` stands for the dot or the dash.
        let pattern = model.replace('-', "_");
        ledger.metered_costs(&pattern).unwrap_or_default()
    })
}

impl<'a> Query<'a> {
    /// Fails with [`NoMatch`] if the filter names a session or a project that the ledger does not hold.
    pub fn of(
        ledger: &'a Reader<'a>,
        home: &Home,
        config: &'a Config,
        calendar: &'a Calendar,
        filter: &Filter,
    ) -> Result<Self> {
        let mut query = Self {
            window: filter.window,
            only: None,
            context: Context::new(ledger, calendar),
            transcripts: Transcripts::default(),
            config,
            chosen: None,
            key_filters: RefCell::default(),
            matched: Matched::default(),
            cuts: Vec::new(),
        };
        if let Some(billing) = config.usual_billing() {
            query.context.usual_billing = Some((billing, home.machine().unwrap_or_default()));
        }
        let keys = filter.values.iter().map(|(by, _)| *by);
        for by in keys.chain(filter.projects.first().map(|_| By::Project)) {
            query.cuts.extend(query.context.prepare(by)?);
        }
        for (by, wanted) in &filter.values {
            let mut names = wanted.clone();
            if *by == By::Remote {
                let sessions = query.sessions()?;
                let found = wanted.iter().flat_map(|one| lookup::remotes(sessions, one));
                names.extend(found.map(|remote| remote.to_string()));
            }
            query
                .key_filters
                .get_mut()
                .push(KeyFilter::new(*by, &names));
        }
        if let Some(id) = &filter.session {
            query.narrow_to([lookup::with_id(query.sessions()?, id)?.id]);
        }
        if !filter.projects.is_empty() {
            let found = lookup::in_projects(query.sessions()?, &filter.projects)?;
            query.narrow_to(found.sessions.iter().copied());
            query.matched.project = Some(found);
        }
        if let Some(words) = &filter.search {
            let chosen = query.sessions()?.iter().filter(|one| query.has(one.id));
            let (found, untitled) =
                search::search(chosen, words, &query.context, &query.transcripts)?;
            let untitled = untitled
                .iter()
                .filter(|one| one.was_active_in(query.window))
                .count();
            let with_replies = found.iter().filter(|one| one.replies > 0).count();
            let ids: Vec<SessionId> = found.iter().map(|one| one.id).collect();
            query.matched.sessions = Some(with_replies);
            query.matched.sessions_without_title = Some(untitled);
            query.narrow_to(ids);
        }
        Ok(query)
    }

    pub fn prices(&self) -> Prices<'a> {
        prices(self.config, self.context.ledger)
    }

    /// Leaves out reminders and tool calls, which saves reading them.
    pub fn replies_only(mut self) -> Self {
        self.only.get_or_insert(&|_| true);
        self
    }

    /// It keeps what it has looked up.
    pub fn without_filter(self) -> Self {
        Self {
            window: Window::default(),
            chosen: None,
            key_filters: RefCell::default(),
            matched: Matched::default(),
            cuts: Vec::new(),
            ..self
        }
    }

    fn narrow_to(&mut self, sessions: impl IntoIterator<Item = SessionId>) {
        self.chosen = Some(sessions.into_iter().filter(|&id| self.has(id)).collect());
    }

    /// In place of the sessions that were chosen so far.
    pub fn choose(&mut self, session: SessionId) {
        self.chosen = Some(HashSet::from_iter([session]));
    }

    /// Whether the filter allows a session, whatever it says of the session's replies.
    pub fn has(&self, session: SessionId) -> bool {
        let chosen = self.chosen.as_ref();
        chosen.is_none_or(|chosen| chosen.contains(&session))
    }

    pub fn filters_by(&self, by: By) -> bool {
        self.key_filters
            .borrow()
            .iter()
            .any(|key_filter| key_filter.by() == by)
    }

    /// Whether the filter takes a group, leaving aside its time.
    pub fn takes<'g>(&self, group: impl Into<Group<'g>>) -> bool {
        let group = group.into();
        let mut passes = self.has(group.session) && self.is_in_project(&group);
        // Every filter sees every group, to learn whether the ledger has what it names.
        for key_filter in self.key_filters.borrow_mut().iter_mut() {
            passes &= key_filter.passes(&group, &self.context);
        }
        passes && self.only.is_none_or(|only| group.replies.is_some_and(only))
    }

    /// A session that moved may have done only some of its work there.
    fn is_in_project(&self, group: &Group) -> bool {
        let Some(found) = &self.matched.project else {
            return true;
        };
        let session = self.context.session(group.session);
        let is_there = |place: FolderVisit| found.projects.contains(&place.project);
        session.is_some_and(|session| {
            session.moves.is_empty() || session.place_at(group.at).is_some_and(is_there)
        })
    }

    /// What to read from the ledger so that [`Self::takes`] can judge each group.
    pub fn scope(&self) -> Scope {
        Scope {
            window: self.window,
            cuts: self.cuts.clone(),
        }
    }

    /// As [`Self::scope`], and so that each group has one value of each of these keys.
    pub fn scope_for(&self, keys: &[By]) -> Result<Scope> {
        let mut scope = self.scope();
        for &by in keys {
            scope.cuts.extend(self.context.prepare(by)?);
        }
        Ok(scope)
    }

    /// The whole, and the rows for each set of keys.
    pub fn ask<const N: usize>(
        &self,
        keys: [&[By]; N],
        prices: &mut Prices,
    ) -> Result<(Sum, [Rows; N])> {
        let mut tables = keys.map(Rows::new);
        let whole = self.add_up(&mut tables, prices, |_| {})?;
        Ok((whole, tables))
    }

    /// Fills the tables, but for those that have only dollars, and gives the whole. `see` is shown each group of
    /// replies that counts, in order of time.
    pub fn add_up(
        &self,
        tables: &mut [Rows],
        prices: &mut Prices,
        mut see: impl FnMut(&ReplyGroup),
    ) -> Result<Sum> {
        let keys = Vec::from_iter(tables.iter().flat_map(|rows| &rows.keys).copied());
        let (ledger, scope) = (self.context.ledger, self.scope_for(&keys)?);
        let has_tools = tables.iter().any(|rows| rows.subject == Subject::Tools);
        let mut whole = Sum::default();
        let mut add = |group: Group, add_to: &dyn Fn(&mut Sum)| {
            add_to(&mut whole);
            let is_a_call = group.tool.is_some();
            for rows in tables
                .iter_mut()
                .filter(|rows| !rows.subject.is_only_dollars())
            {
                if !is_a_call || rows.subject == Subject::Tools {
                    add_to(rows.sum_for(&group, &self.context));
                }
            }
        };
        ledger.each_reply_group(&scope, |group| {
            if self.takes(&group) {
                let cost = prices.cost(&group);
                add((&group).into(), &|sum| sum.add_replies(&group, cost));
                see(&group);
            }
        })?;
        if self.only.is_none() {
            ledger.each_tag_group(&scope, |group| {
                if self.takes(&group) {
                    add((&group).into(), &|sum| sum.add_tags(&group));
                }
            })?;
        }
        if self.only.is_none() && has_tools {
            let visit = |group: ToolGroup| {
                if self.takes(&group) {
                    add((&group).into(), &|sum| sum.add_tools(&group));
                }
            };
            match keys.iter().any(|by| by.is_target()) {
                true => ledger.each_tool_call(&scope, visit)?,
                false => ledger.each_tool_group(&scope, visit)?,
            }
        }
        Ok(whole)
    }

    /// All sessions, chosen or not. They are read on first use.
    pub fn sessions(&self) -> Result<&[SessionEntry]> {
        self.context.sessions()
    }

    /// The session that a row by session names.
    pub fn session(&self, name: &str) -> Option<&SessionEntry> {
        self.context.session(SessionId::of(name))
    }

    pub fn about(&self, session: &SessionEntry, branches: &Branches) -> Result<About> {
        let title = self.transcripts.title(self.context.ledger, session)?;
        Ok(About::new(session, branches, title))
    }

    /// A meter is of a whole session, so a filter on what changes within a session leaves none.
    pub fn meters(&self) -> Result<Meters> {
        let is_whole = self.key_filters.borrow().is_empty();
        Meters::new(self.context.ledger, self.window, |session| {
            is_whole && self.has(session)
        })
    }

    /// For after the window has been read. It fails with [`NoMatch`] if the filter has a value that no reply ever had.
    pub fn matched(&self) -> Result<Matched> {
        let mut matched = self.matched.clone();
        for key_filter in self.key_filters.borrow_mut().iter_mut() {
            let by = key_filter.by();
            if let Some((_, field, _)) = LISTED_KEYS.iter().find(|(key, ..)| *key == by) {
                matched.names.insert(field, key_filter.passed());
            }
            if key_filter.passed().is_empty() && self.window != Window::default() {
                self.context
                    .ledger
                    .each_reply_group(&Scope::default(), |group| {
                        key_filter.passes(&(&group).into(), &self.context);
                    })?;
            }
            if key_filter.passed().is_empty() {
                let problem = format!(
                    "the ledger has no {by} `{}`",
                    key_filter.wanted.join("` or `")
                );
                return Err(NoMatch::among(&by.to_string(), problem).into());
            }
        }
        Ok(matched)
    }
}
