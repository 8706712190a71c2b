//! `moves` and `pull_requests`.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::place::{Move, PullRequest};
use crate::model::totals::Name;

columns! {
    #[derive(Clone)]
    pub struct MoveRow {
        head: Head,
        folder: Option<Name>,
        repository: Option<Name>,
        remote: Option<Name>,
    }
}
table!(MoveRow, "moves", has_id: false);

impl EventRow for MoveRow {
    type Body = Move;
    const ITEM: fn(Event<Move>) -> Item = Item::Move;

    fn new(event: &Event<Move>, writer: &Writer) -> Result<Self> {
        let Move {
            folder,
            repository,
            remote,
        } = event.body.clone();
        Ok(Self {
            head: Head::new(event, None, writer)?,
            folder,
            repository,
            remote,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Move>> {
        let body = Move {
            folder: self.folder,
            repository: self.repository,
            remote: self.remote,
        };
        self.head.into_event(None, body, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }
}

columns! {
    #[derive(Clone)]
    pub struct PullRequestRow {
        head: Head,
        linked_at: i64,
        host: Name,
        repository: Name,
        number: i64,
        branch: Option<Name>,
    }
}
table!(PullRequestRow, "pull_requests", has_id: false);

impl EventRow for PullRequestRow {
    type Body = PullRequest;
    const ITEM: fn(Event<PullRequest>) -> Item = Item::PullRequest;

    fn new(event: &Event<PullRequest>, writer: &Writer) -> Result<Self> {
        let link = event.body.clone();
        Ok(Self {
            head: Head::new(event, None, writer)?,
            linked_at: link.linked_at,
            host: link.host,
            repository: link.repository,
            number: link.number,
            branch: link.branch,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<PullRequest>> {
        let link = PullRequest {
            linked_at: self.linked_at,
            host: self.host,
            repository: self.repository,
            number: self.number,
            branch: self.branch,
        };
        self.head.into_event(None, link, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }
}

/// Each in order of time.
impl Reader<'_> {
    pub fn moves(&self) -> Result<Vec<Event<Move>>> {
        self.events::<MoveRow>("ORDER BY at, key", [])
    }

    pub fn pull_requests(&self) -> Result<Vec<Event<PullRequest>>> {
        self.events::<PullRequestRow>("ORDER BY linked_at, key", [])
    }
}
