//! `compactions`: each time that a summary replaced a context.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use super::totals::{Running, SessionSums};
use crate::ledger::ids::{AgentId, SessionId};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::compaction::Compaction;
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::totals::Name;

columns! {
    #[derive(Clone)]
    pub struct CompactionRow {
        head: Head,
        tokens_before: Option<i64>,
        tokens_after: Option<i64>,
        cause: Name,
        agent: Option<AgentId>,
    }
}
table!(CompactionRow, "compactions", has_id: false);

impl EventRow for CompactionRow {
    type Body = Compaction;
    const ITEM: fn(Event<Compaction>) -> Item = Item::Compaction;

    fn new(event: &Event<Compaction>, writer: &Writer) -> Result<Self> {
        Ok(Self {
            head: Head::new(event, None, writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            tokens_before: event.body.tokens_before,
            tokens_after: event.body.tokens_after,
            cause: event.body.trigger.clone(),
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Compaction>> {
        let compaction = Compaction {
            tokens_before: self.tokens_before,
            tokens_after: self.tokens_after,
            trigger: self.cause,
        };
        self.head.into_event(self.agent, compaction, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }

    fn add_to(&self, running: &mut Running, sign: i64) {
        let sums = SessionSums {
            compactions: 1,
            ..SessionSums::default()
        };
        running.add_to_session(self.head.session, sums, sign);
    }
}

impl Reader<'_> {
    /// The compactions of a session, or of the lifetime, in order of time.
    pub fn compactions_of(&self, session: SessionId) -> Result<Vec<Event<Compaction>>> {
        match session {
            SessionId::LIFETIME => self.events::<CompactionRow>("ORDER BY at, key", []),
            _ => self.events::<CompactionRow>("WHERE session = ? ORDER BY at, key", [session]),
        }
    }
}
