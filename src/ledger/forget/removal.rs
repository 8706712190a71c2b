//! Works out what goes when the user forgets something: for the question, and then for the marks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;

use crate::ledger::entries::{FolderVisit, SessionEntry};
use crate::ledger::groups::Scope;
use crate::ledger::ids::{MarkId, SessionId};
use crate::ledger::table::TableRow;
use crate::ledger::tables::event::{EventRow, for_each_event_table};
use crate::ledger::tables::places::MoveRow;
use crate::ledger::transaction::Reader;
use crate::model::facts::Facts;
use crate::model::session::folder_and_ancestors;
use crate::model::totals::Name;
use crate::transcript::files::log_folder;

/// What the user named.
#[derive(Clone, Debug)]
pub enum ForgetTarget {
    /// A folder's full path.
    Project(Name),
    Session(Name),
    /// `host/owner/name`, or `host/owner`.
    Remote(Name),
    /// As reports name it.
    Machine(Name),
}

impl ForgetTarget {
    pub fn name(&self) -> &Name {
        let (Self::Project(name) | Self::Session(name) | Self::Remote(name) | Self::Machine(name)) =
            self;
        name
    }

    pub(super) fn mark(&self) -> MarkId {
        match self {
            Self::Project(path) => MarkId::of_project(path),
            Self::Session(id) => MarkId::of_session(id),
            Self::Remote(remote) => MarkId::of_remote(remote),
            Self::Machine(name) => MarkId::of_machine_name(name),
        }
    }

    /// Whether a path or a remote is the one that was named, or lies under it.
    fn contains(&self, path: &str) -> bool {
        folder_and_ancestors(path).any(|above| above == &**self.name())
    }

    fn has_place(&self, place: &FolderVisit) -> bool {
        match self {
            Self::Project(_) => self.contains(&place.project) || self.contains(&place.repository),
            Self::Remote(_) => place
                .remote
                .as_deref()
                .is_some_and(|remote| self.contains(remote)),
            Self::Session(_) | Self::Machine(_) => false,
        }
    }
}

pub struct Removal<'a> {
    pub target: &'a ForgetTarget,
    /// The id of the machine that is the target.
    machine: Option<Name>,
    all: HashMap<SessionId, SessionEntry>,
    /// The sessions that go as a whole.
    whole: BTreeSet<SessionId>,
    pub replies: i64,
    pub xp: i64,
    /// Those of the replies whose sessions stay.
    pub replies_of_visitors: i64,
    /// Those that the sessions which go made in other projects after a `/cd`, by folder.
    pub replies_elsewhere: BTreeMap<Name, i64>,
}

impl<'a> Removal<'a> {
    pub fn of(ledger: &Reader, target: &'a ForgetTarget) -> Result<Self> {
        let mut machines = ledger.machine_names()?.into_iter();
        let machine =
            machines.find(|(_, name)| matches!(target, ForgetTarget::Machine(it) if it == name));
        let all = ledger.sessions()?.into_iter();
        let mut removal = Self {
            target,
            machine: machine.map(|(id, _)| id),
            all: all.map(|session| (session.id, session)).collect(),
            whole: BTreeSet::new(),
            replies: 0,
            xp: 0,
            replies_of_visitors: 0,
            replies_elsewhere: BTreeMap::new(),
        };
        removal.count(ledger)?;
        Ok(removal)
    }

    fn count(&mut self, ledger: &Reader) -> Result<()> {
        let moves = self.all.values().flat_map(|session| &session.moves);
        let scope = Scope {
            cuts: moves.map(|visit| visit.from).collect(),
            ..Scope::default()
        };
        // For each session, the replies and the XP that are the target's, and the other replies by folder.
        let mut inside: HashMap<SessionId, (i64, i64)> = HashMap::default();
        let mut outside: HashMap<(SessionId, Name), i64> = HashMap::default();
        ledger.each_reply_group(&scope, |group| {
            if self.takes(group.session, group.at, &group.facts) {
                let (replies, xp) = inside.entry(group.session).or_default();
                *replies += group.replies;
                *xp += group.tokens.xp();
            } else if let Some(place) = self.place(group.session, group.at) {
                *outside.entry((group.session, place.project)).or_default() += group.replies;
            }
        })?;
        for session in self.all.values() {
            let (replies, xp) = inside.get(&session.id).copied().unwrap_or_default();
            let goes_whole = match self.target {
                ForgetTarget::Session(id) => session.name == *id,
                ForgetTarget::Machine(_) => replies > 0 && replies == session.replies,
                _ => session
                    .place_at(0)
                    .is_some_and(|first| self.target.has_place(&first)),
            };
            if goes_whole {
                self.whole.insert(session.id);
                self.replies += session.replies;
                self.xp += session.tokens.xp();
            } else {
                self.replies += replies;
                self.xp += xp;
                self.replies_of_visitors += replies;
            }
        }
        for ((session, folder), replies) in outside {
            if self.whole.contains(&session) && !matches!(self.target, ForgetTarget::Session(_)) {
                *self.replies_elsewhere.entry(folder).or_default() += replies;
            }
        }
        Ok(())
    }

    fn place(&self, session: SessionId, at: i64) -> Option<FolderVisit> {
        self.all.get(&session)?.place_at(at)
    }

    /// Whether an event is the target's, whatever becomes of the rest of its session.
    fn takes(&self, session: SessionId, at: i64, facts: &Facts) -> bool {
        let was_there = || {
            self.place(session, at)
                .is_some_and(|place| self.target.has_place(&place))
        };
        match self.target {
            ForgetTarget::Project(_) => {
                facts
                    .cwd
                    .as_deref()
                    .is_some_and(|cwd| self.target.contains(cwd))
                    || was_there()
            }
            ForgetTarget::Remote(_) => was_there(),
            ForgetTarget::Machine(_) => facts.machine.is_some() && facts.machine == self.machine,
            ForgetTarget::Session(_) => false,
        }
    }

    /// The sessions that go as a whole.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = &SessionEntry> {
        self.whole.iter().map(|id| &self.all[id])
    }

    /// The folders in which those sessions began.
    pub fn projects(&self) -> BTreeSet<&Name> {
        let projects = self.sessions().flat_map(|session| &session.known.project);
        projects.map(|project| &project.path).collect()
    }

    pub(super) fn marks(&self, ledger: &Reader) -> Result<Vec<MarkId>> {
        let mut marks = vec![self.target.mark()];
        marks.extend(self.machine.as_deref().map(MarkId::of_machine));
        marks.extend(
            self.sessions()
                .map(|session| MarkId::of_session(&session.name)),
        );
        let mut folders = self.projects();
        // Only a project's folders are closed to later sessions: another remote or machine can use the same path.
        if let ForgetTarget::Project(path) = self.target {
            folders.insert(path);
            marks.extend(folders.iter().map(|path| MarkId::of_project(path)));
        }
        if let ForgetTarget::Project(_) | ForgetTarget::Remote(_) = self.target {
            let log_folders = folders.iter().map(|path| log_folder(path));
            marks.extend(log_folders.map(|name| MarkId::of_log_folder(&name)));
        }
        for_each_event_table!(mark_events(self, ledger, &mut marks));
        Ok(marks)
    }
}

/// A copy of an event, in another session or from an older release, need not show that it is the target's.
fn mark_events<R: EventRow>(
    removal: &Removal,
    ledger: &Reader,
    marks: &mut Vec<MarkId>,
) -> Result<()> {
    ledger.each_row("", [], |row: R, _| {
        let session = row.head().session;
        let event = row.into_event(ledger)?;
        // The move by which a visitor left the project must stay.
        let is_taken =
            R::NAME != MoveRow::NAME && removal.takes(session, event.time.at, &event.facts);
        if is_taken || removal.whole.contains(&session) {
            marks.push(MarkId::of_event(&event));
        }
        // The replies do not tell whose a session is that has none.
        if is_taken
            && removal.machine.is_some()
            && removal
                .all
                .get(&session)
                .is_none_or(|entry| entry.replies == 0)
        {
            marks.push(MarkId::of_session(&event.claim.session));
        }
        Ok(())
    })
}
