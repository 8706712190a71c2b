//! `hits`: requests that a limit refused.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use crate::ledger::ids::AgentId;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::event::Event;
use crate::model::limit::Hit;
use crate::model::totals::Name;

columns! {
    #[derive(Clone)]
    pub struct HitRow {
        head: Head,
        account: Option<Name>,
        window_name: Option<Name>,
        resets_at: Option<i64>,
        agent: Option<AgentId>,
    }
}
table!(HitRow, "hits", has_id: false);

impl EventRow for HitRow {
    type Body = Hit;

    fn new(event: &Event<Hit>, writer: &Writer) -> Result<Self> {
        let Hit {
            account,
            window,
            resets_at,
        } = event.body.clone();
        Ok(Self {
            head: Head::new(event, None, writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            account,
            window_name: window,
            resets_at,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Hit>> {
        let Self {
            head,
            agent,
            account,
            window_name,
            resets_at,
        } = self;
        head.into_event(
            agent,
            Hit {
                account,
                window: window_name,
                resets_at,
            },
            dictionary,
        )
    }

    fn head(&self) -> &Head {
        &self.head
    }
}

impl Reader<'_> {
    /// In order of time.
    pub fn hits(&self) -> Result<Vec<Event<Hit>>> {
        self.events::<HitRow>("ORDER BY at, key", [])
    }
}
