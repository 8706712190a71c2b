//! `tags`: reminders and mentions.

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head};
use super::totals::{OrNone, Running, TagKey, TagSums};
use crate::ledger::ids::{AgentId, NameId};
use crate::ledger::transaction::Writer;
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::tag::Tag;

columns! {
    #[derive(Clone)]
    pub struct TagRow {
        head: Head,
        mention: bool,
        name: NameId,
        attachment: Option<NameId>,
        hook: Option<NameId>,
        count: i64,
        bytes: Option<i64>,
        agent: Option<AgentId>,
    }
}
table!(TagRow, "tags", has_id: false);

impl TagRow {
    pub fn share(&self) -> Option<(TagKey, TagSums)> {
        let key = TagKey {
            quarter: self.head.quarter(),
            session: self.head.session,
            facts: self.head.facts,
            agent: OrNone(self.agent),
            mention: self.mention,
            name: self.name,
            attachment: OrNone(self.attachment),
            hook: OrNone(self.hook),
        };
        let (bytes, without_size) = match (self.mention, self.bytes) {
            (true, _) => (0, 0),
            (false, Some(bytes)) => (bytes, 0),
            (false, None) => (0, self.count),
        };
        Some((
            key,
            TagSums {
                count: self.count,
                bytes,
                without_size,
            },
        ))
    }
}

impl EventRow for TagRow {
    type Body = Tag;
    const ITEM: fn(Event<Tag>) -> Item = Item::Tag;

    fn new(event: &Event<Tag>, writer: &Writer) -> Result<Self> {
        let tag = &event.body;
        Ok(Self {
            head: Head::new(event, None, writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            mention: tag.mention,
            name: writer.name_id(&tag.name)?,
            attachment: writer.optional_name_id(&tag.attachment)?,
            hook: writer.optional_name_id(&tag.hook)?,
            count: tag.count,
            bytes: tag.bytes,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Tag>> {
        let tag = Tag {
            mention: self.mention,
            name: dictionary.name(self.name)?,
            attachment: dictionary.optional_name(self.attachment)?,
            hook: dictionary.optional_name(self.hook)?,
            count: self.count,
            bytes: self.bytes,
        };
        self.head.into_event(self.agent, tag, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }

    fn add_to(&self, running: &mut Running, sign: i64) {
        if let Some((key, sums)) = self.share() {
            running.add_tags(key, sums, sign);
        }
    }
}
