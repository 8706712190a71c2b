//! `side_calls`: the requests of its own that the client logged.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head, UsageColumns};
use crate::ledger::ids::AgentId;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::reply::SideCall;

columns! {
    #[derive(Clone)]
    pub struct SideCallRow {
        head: Head,
        usage: UsageColumns,
        agent: Option<AgentId>,
    }
}
table!(SideCallRow, "side_calls", has_id: false);

impl EventRow for SideCallRow {
    type Body = SideCall;
    const ITEM: fn(Event<SideCall>) -> Item = Item::SideCall;

    fn new(event: &Event<SideCall>, writer: &Writer) -> Result<Self> {
        let usage = &event.body.usage;
        Ok(Self {
            head: Head::new(event, Some(usage), writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            usage: UsageColumns::new(usage),
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<SideCall>> {
        let usage = self.usage.to_usage(&*dictionary.facts(self.head.facts)?);
        self.head
            .into_event(self.agent, SideCall { usage }, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }
}

impl Reader<'_> {
    pub fn side_calls(&self) -> Result<Vec<Event<SideCall>>> {
        self.events::<SideCallRow>("ORDER BY at, key", [])
    }
}
