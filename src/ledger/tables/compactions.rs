//! `compactions`: each time that a summary replaced a context.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use super::totals::Running;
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
        let Compaction {
            tokens_before,
            tokens_after,
            trigger,
        } = event.body.clone();
        Ok(Self {
            head: Head::new(event, None, writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            tokens_before,
            tokens_after,
            cause: trigger,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Compaction>> {
        let Self {
            head,
            agent,
            tokens_before,
            tokens_after,
            cause,
        } = self;
        head.into_event(
            agent,
            Compaction {
                tokens_before,
                tokens_after,
                trigger: cause,
            },
            dictionary,
        )
    }

    fn head(&self) -> &Head {
        &self.head
    }

    fn add_to(&self, running: &mut Running, sign: i64) {
        running.add_compaction(self.head.session, sign);
    }
}

impl Reader<'_> {
    /// The compactions of a session, or of the lifetime, in order of time.
    pub fn compactions_of(&self, session: SessionId) -> Result<Vec<Event<Compaction>>> {
        let clause = "WHERE session = ?1 OR ?1 = ?2 ORDER BY at, key";
        self.events::<CompactionRow>(clause, [session, SessionId::LIFETIME])
    }
}
