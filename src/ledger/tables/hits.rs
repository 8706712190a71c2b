//! `hits`: requests that a limit refused.

use std::sync::Arc;

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use crate::ledger::ids::AgentId;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::limit::Hit;
use crate::model::totals::Name;

columns! {
    #[derive(Clone)]
    pub struct HitRow {
        head: Head,
        /// Format 2 had it here, and not among the facts.
        account: Option<Name>,
        window_name: Option<Name>,
        resets_at: Option<i64>,
        agent: Option<AgentId>,
        /// NULL for no.
        transient: Option<bool>,
    }
}
table!(HitRow, "hits", has_id: false);

impl EventRow for HitRow {
    type Body = Hit;
    const ITEM: fn(Event<Hit>) -> Item = Item::Hit;

    fn new(event: &Event<Hit>, writer: &Writer) -> Result<Self> {
        let hit = &event.body;
        Ok(Self {
            head: Head::new(event, None, writer)?,
            account: None,
            window_name: hit.window.clone(),
            resets_at: hit.resets_at,
            agent: writer.agent_id(&event.facts.agent_id)?,
            transient: hit.transient.then_some(true),
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Hit>> {
        let hit = Hit {
            window: self.window_name,
            resets_at: self.resets_at,
            transient: self.transient.unwrap_or(false),
        };
        let mut event = self.head.into_event(self.agent, hit, dictionary)?;
        if self.account.is_some() {
            Arc::make_mut(&mut event.facts).account = self.account;
        }
        Ok(event)
    }

    fn head(&self) -> &Head {
        &self.head
    }
}

impl Reader<'_> {
    /// In order of time.
    pub fn hits(&self) -> Result<Vec<Event<Hit>>> {
        self.events::<HitRow>("WHERE transient IS NULL ORDER BY at, key", [])
    }

    pub fn hits_resetting_after(&self, at: i64) -> Result<Vec<Event<Hit>>> {
        self.events::<HitRow>("WHERE resets_at > ? AND transient IS NULL", [at])
    }
}
