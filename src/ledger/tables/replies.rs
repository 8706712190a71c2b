//! `replies`: a row for each input side of each key.

use std::borrow::Cow;

use anyhow::Result;

use super::dictionary::Dictionary;
use super::event::{EventRow, Head, UsageColumns};
use super::totals::{OrNone, ReplyKey, ReplySums, Running};
use crate::ledger::ids::{AgentId, NameId};
use crate::ledger::transaction::Writer;
use crate::model::event::Event;
use crate::model::events::Item;
use crate::model::group::SizeTier;
use crate::model::reply::{Cache, Reply, miss_tokens_1h};

columns! {
    #[derive(Clone)]
    pub struct ReplyRow {
        head: Head,
        usage: UsageColumns,
        turn: Option<NameId>,
        cache: Cache,
        miss_tokens: i64,
        subagent: bool,
        unfinished: bool,
        settled: bool,
        without_id: bool,
        conflict: bool,
        dropped: bool,
        stand_in: bool,
        agent: Option<AgentId>,
        context: Option<i64>,
        /// NULL for no.
        unprompted: Option<bool>,
    }
}
table!(ReplyRow, "replies", has_id: false);

/// A gateway can give one id to all its replies, and their sides must still be found at once.
pub const SIDES_INDEX: &str =
    "CREATE INDEX sides ON replies (slot, dropped, input, write, read) WHERE conflict";

impl ReplyRow {
    /// What the row adds to the running totals. None for a dropped side.
    pub fn share(&self) -> Option<(ReplyKey, ReplySums)> {
        let (head, tokens) = (&self.head, self.usage.tokens);
        let key = ReplyKey {
            quarter: head.quarter(),
            session: head.session,
            facts: head.facts,
            agent: OrNone(self.agent),
            band: SizeTier::of(tokens),
            subagent: self.subagent,
            cache: self.cache,
        };
        let sums = ReplySums {
            replies: 1,
            unfinished: self.unfinished.into(),
            tokens,
            write_1h: self.usage.write_1h.min(tokens.cache_write),
            searches: self.usage.searches,
            miss_tokens: self.miss_tokens,
            miss_tokens_1h: miss_tokens_1h(
                self.miss_tokens,
                tokens.cache_write,
                self.usage.write_1h,
            ),
        };
        (!self.dropped).then_some((key, sums))
    }
}

impl EventRow for ReplyRow {
    type Body = Reply;
    const ITEM: fn(Event<Reply>) -> Item = Item::Reply;

    fn new(event: &Event<Reply>, writer: &Writer) -> Result<Self> {
        let reply = &event.body;
        Ok(Self {
            head: Head::new(event, Some(&reply.usage), writer)?,
            agent: writer.agent_id(&event.facts.agent_id)?,
            usage: UsageColumns::new(&reply.usage),
            turn: writer.optional_name_id(&reply.turn)?,
            unprompted: reply.unprompted.then_some(true),
            context: reply.context,
            cache: reply.cache,
            miss_tokens: reply.miss_tokens,
            subagent: reply.subagent,
            unfinished: reply.unfinished,
            settled: reply.settled,
            without_id: reply.without_id,
            conflict: reply.conflict,
            dropped: reply.dropped,
            stand_in: reply.stand_in,
        })
    }

    fn into_event(self, dictionary: &impl Dictionary) -> Result<Event<Reply>> {
        let reply = Reply {
            usage: self.usage.to_usage(&*dictionary.facts(self.head.facts)?),
            turn: dictionary.optional_name(self.turn)?,
            unprompted: self.unprompted.unwrap_or(false),
            context: self.context,
            cache: self.cache,
            miss_tokens: self.miss_tokens,
            subagent: self.subagent,
            unfinished: self.unfinished,
            settled: self.settled,
            without_id: self.without_id,
            conflict: self.conflict,
            dropped: self.dropped,
            stand_in: self.stand_in,
        };
        self.head.into_event(self.agent, reply, dictionary)
    }

    fn head(&self) -> &Head {
        &self.head
    }

    /// Whether a side counts depends on the sides that this ledger has.
    fn arriving(event: &Event<Reply>) -> Cow<'_, Event<Reply>> {
        let mut event = Cow::Borrowed(event);
        if event.body.dropped {
            event.to_mut().body.dropped = false;
        }
        event
    }

    fn xp(&self) -> i64 {
        self.share().map_or(0, |(_, sums)| sums.tokens.xp())
    }

    fn add_to(&self, running: &mut Running, sign: i64) {
        if let Some((key, sums)) = self.share() {
            running.add_replies(key, sums, sign);
        }
    }
}
