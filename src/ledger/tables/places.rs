//! `moves` and `pull_requests`.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::place::{Move, PullRequest};
use crate::model::totals::Name;

columns!(impl Move { folder: Option<Name>, repository: Option<Name>, remote: Option<Name> });
columns!(impl PullRequest { linked_at: i64, host: Name, repository: Name, number: i64, branch: Option<Name> });

/// The table of an event whose body lies in columns as it is.
macro_rules! plain_event_table {
    ($row:ident, $name:literal, $body:ident) => {
        columns! {
            #[derive(Clone)]
            pub struct $row {
                head: Head,
                body: $body,
            }
        }
        table!($row, $name, has_id: false);

        impl EventRow for $row {
            type Body = $body;
            const ITEM: fn(Event<$body>) -> Item = Item::$body;

            fn new(event: &Event<$body>, writer: &Writer) -> Result<Self> {
                Ok(Self {
                    head: Head::new(event, None, writer)?,
                    body: event.body.clone(),
                })
            }

            fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<$body>> {
                self.head.into_event(None, self.body, dictionary)
            }

            fn head(&self) -> &Head {
                &self.head
            }
        }
    };
}

plain_event_table!(MoveRow, "moves", Move);
plain_event_table!(PullRequestRow, "pull_requests", PullRequest);

/// Each in order of time.
impl Reader<'_> {
    pub fn moves(&self) -> Result<Vec<Event<Move>>> {
        self.events::<MoveRow>("ORDER BY at, key", [])
    }

    pub fn pull_requests(&self) -> Result<Vec<Event<PullRequest>>> {
        self.events::<PullRequestRow>("ORDER BY linked_at, key", [])
    }
}
