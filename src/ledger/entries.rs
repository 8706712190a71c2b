//! Every session, with the repository and the remote of each place that it worked in.

use anyhow::Result;
use foldhash::HashMap;

use super::ids::SessionId;
use super::tables::dictionary::Dictionary;
use super::tables::sessions::SessionRow;
use super::tables::totals::SessionKey;
use super::transaction::Reader;
use crate::model::calendar::Window;
use crate::model::facts::known;
use crate::model::session::{Project, Session};
use crate::model::totals::{Name, Tokens};
use crate::transcript::repository::Guesser;

#[derive(Clone, Debug)]
pub struct SessionEntry {
    pub id: SessionId,
    pub name: Name,
    pub known: Session,
    /// The one that was found, or else the best guess. None if it has no project.
    pub repository: Option<Name>,
    pub remote: Option<Name>,
    /// Where it went by `/cd`, in order.
    pub moves: Vec<FolderVisit>,
    pub replies: i64,
    /// What its own replies used.
    pub tokens: Tokens,
}

/// A session's time in one folder.
#[derive(Clone, Debug, PartialEq)]
pub struct FolderVisit {
    pub from: i64,
    pub project: Name,
    pub repository: Name,
    pub remote: Option<Name>,
}

impl SessionEntry {
    /// A session without a reply has no times, and lies only in the whole history.
    pub fn was_active_in(&self, window: Window) -> bool {
        let (first, last) = (self.known.first_at, self.known.last_at);
        window.from.is_none_or(|from| last >= Some(from))
            && window
                .to
                .is_none_or(|to| first.is_some_and(|first| first < to))
    }

    /// Where it worked at a time. None if it has no project.
    pub fn place_at(&self, at: i64) -> Option<FolderVisit> {
        let first = || {
            Some(FolderVisit {
                from: 0,
                project: self.known.project.as_ref()?.path.clone(),
                repository: self.repository.clone()?,
                remote: self.remote.clone(),
            })
        };
        self.moves
            .iter()
            .rfind(|stay| stay.from <= at)
            .cloned()
            .or_else(first)
    }
}

impl Reader<'_> {
    /// Every session that anything is known or counted of, in no order.
    pub fn sessions(&self) -> Result<Vec<SessionEntry>> {
        let mut entries: HashMap<SessionId, SessionEntry> = HashMap::default();
        self.each_row("", [], |row: SessionRow, _| {
            let entry = SessionEntry {
                id: row.id,
                name: self.name(row.id.name())?,
                known: row.into_session(self)?,
                repository: None,
                remote: None,
                moves: Vec::new(),
                replies: 0,
                tokens: Tokens::default(),
            };
            entries.insert(entry.id, entry);
            Ok(())
        })?;
        self.each_total::<SessionKey>("WHERE session != ?", [SessionId::LIFETIME], |key, sums| {
            if let Some(entry) = entries.get_mut(&key.session) {
                (entry.replies, entry.tokens) = (sums.replies, sums.tokens);
            }
            Ok(())
        })?;
        self.add_places(&mut entries)?;
        self.share_remotes(&mut entries)?;
        Ok(entries.into_values().collect())
    }

    fn add_places(&self, entries: &mut HashMap<SessionId, SessionEntry>) -> Result<()> {
        let moves = self.moves()?.into_iter().filter_map(|event| {
            let project = Project {
                path: event.body.folder?,
                indirect: false,
                at: event.time.at,
                repository: event.body.repository,
                remote: event.body.remote,
            };
            Some((SessionId::of(&event.claim.session), project))
        });
        let moves: Vec<(SessionId, Project)> = moves.collect();
        let first = entries
            .values()
            .filter_map(|entry| entry.known.project.as_ref());
        let guesser = Guesser::new(first.chain(moves.iter().map(|(_, project)| project)));
        for entry in entries.values_mut() {
            if let Some(project) = &entry.known.project {
                entry.repository = Some(guesser.repository_of(project));
                entry.remote.clone_from(&project.remote);
            }
        }
        for (session, project) in moves {
            let stay = FolderVisit {
                from: project.at + 1,
                repository: guesser.repository_of(&project),
                project: project.path,
                remote: project.remote,
            };
            entries
                .entry(session)
                .and_modify(|entry| entry.moves.push(stay));
        }
        Ok(())
    }

    /// A place without a remote takes one that was found in its repository at another time, or else that of a pull
    /// request which was linked there.
    fn share_remotes(&self, entries: &mut HashMap<SessionId, SessionEntry>) -> Result<()> {
        let mut remotes: HashMap<Name, Option<Name>> = HashMap::default();
        for entry in entries.values() {
            for stay in entry.place_at(0).iter().chain(&entry.moves) {
                let shared = remotes.entry(stay.repository.clone()).or_default();
                *shared = known(shared, &stay.remote);
            }
        }
        for link in self.pull_requests()? {
            let entry = entries.get(&SessionId::of(&link.claim.session));
            if let Some(stay) = entry.and_then(|entry| entry.place_at(link.body.linked_at)) {
                remotes
                    .entry(stay.repository)
                    .or_default()
                    .get_or_insert_with(|| link.body.remote());
            }
        }
        let shared = |repository: &Name| remotes.get(repository).cloned().flatten();
        for entry in entries.values_mut() {
            entry.remote = entry
                .remote
                .take()
                .or_else(|| shared(entry.repository.as_ref()?));
            for stay in &mut entry.moves {
                stay.remote = stay.remote.take().or_else(|| shared(&stay.repository));
            }
        }
        Ok(())
    }
}
