//! Which pull request some work belongs to.

use foldhash::HashMap;

use crate::ledger::{FolderVisit, SessionId};
use crate::model::event::Event;
use crate::model::place::PullRequest;
use crate::model::totals::Name;

/// Everyone's work passes through these, so they say nothing of whose it was.
const SHARED_BRANCHES: [&str; 3] = ["main", "master", ""];

#[derive(Clone)]
struct Link {
    at: i64,
    /// `owner/name#number`
    key: Name,
    has_own_branch: bool,
}

/// Each list is in order of time.
#[derive(Default)]
pub struct PullRequests {
    /// By branch, and then by remote, or by repository where there is no remote.
    of_branches: HashMap<Name, HashMap<Name, Vec<Link>>>,
    of_sessions: HashMap<SessionId, Vec<Link>>,
}

impl PullRequests {
    /// Links must come in order of time. `place` is where the session was, which for a fork is not the link's remote.
    pub fn add(&mut self, event: &Event<PullRequest>, place: Option<FolderVisit>) {
        let request = &event.body;
        let branch = request
            .branch
            .as_ref()
            .filter(|branch| !SHARED_BRANCHES.contains(&&***branch));
        let link = Link {
            at: request.linked_at,
            key: format!("{}#{}", request.repository, request.number).into(),
            has_own_branch: branch.is_some(),
        };
        if let Some(branch) = branch {
            let repositories = self.of_branches.entry(branch.clone()).or_default();
            let own = place.map(|place| place.remote.unwrap_or(place.repository));
            for repository in own.into_iter().chain([request.remote()]) {
                repositories
                    .entry(repository)
                    .or_default()
                    .push(link.clone());
            }
        }
        let session = SessionId::of(&event.claim.session);
        self.of_sessions.entry(session).or_default().push(link);
    }

    /// Work on a branch goes to its next pull request, or else to its last. Other work goes to its
    /// session's next one, unless that has a branch of its own.
    pub fn of(
        &self,
        at: i64,
        session: SessionId,
        branch: &str,
        place: impl FnOnce() -> Option<FolderVisit>,
    ) -> Option<&Name> {
        fn next(links: &[Link], at: i64) -> Option<&Link> {
            links.get(links.partition_point(|link| link.at < at))
        }
        let of_branch = self.of_branches.get(branch).and_then(|repositories| {
            let place = place()?;
            let links = repositories.get(&place.remote.unwrap_or(place.repository))?;
            next(links, at).or(links.last())
        });
        let of_session =
            || next(self.of_sessions.get(&session)?, at).filter(|link| !link.has_own_branch);
        of_branch.or_else(of_session).map(|link| &link.key)
    }

    pub fn linked_by(&self, session: SessionId) -> impl Iterator<Item = &Name> {
        let links = self.of_sessions.get(&session).into_iter().flatten();
        links.map(|link| &link.key)
    }

    /// The moments from which work may belong to another one.
    pub fn changes(&self) -> impl Iterator<Item = i64> {
        self.of_sessions.values().flatten().map(|link| link.at + 1)
    }
}
