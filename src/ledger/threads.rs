//! Reads the events of each thread in order of time.
//!
//! Rows lie in no useful order, and an index by session would slow every backfill. So the sessions are read in a few
//! batches, each with one pass over the tables. Only the columns that are needed are read, which halves the time and,
//! as with the running totals, leaves the checksums to the ledger's check.

use anyhow::Result;
use foldhash::HashMap;

use super::columns::{self, Columns};
use super::fault::damaged;
use super::groups::ReplyGroup;
use super::ids::{AgentId, FactsId, NameId, SessionId, session_in};
use super::tables::dictionary::Dictionary;
use super::tables::event::UsageColumns;
use super::transaction::Reader;
use crate::model::compaction::Compaction;
use crate::model::group::SizeTier;
use crate::model::reply::{Cache, miss_tokens_1h};
use crate::model::totals::Name;

/// About 65 MB, with their calls and reminders.
const REPLIES_IN_BATCH: i64 = 200_000;
/// Past this the batches grow, so that the time stays in proportion to the history.
const MOST_BATCHES: i64 = 8;

/// A session's main replies, or one subagent's, and what came into their context.
pub struct Thread {
    pub session: SessionId,
    pub subagent: bool,
    pub agent: Option<Name>,
    /// There are none if a session was left before its first.
    pub replies: Vec<ThreadReply>,
    /// With the earliest time at which each can be in a reply's context.
    pub arrivals: Vec<(i64, ContextItem)>,
}

pub struct ThreadReply {
    /// This reply alone.
    pub group: ReplyGroup,
    pub turn: Option<TurnId>,
    /// Its turn began with a background agent's notice.
    pub is_unprompted: bool,
    pub context_tokens: i64,
    /// It is a further reply in another's iterations, and has no place in the thread's context.
    pub is_further: bool,
}

/// Stands for a prompt's id, which most readers only compare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TurnId(NameId);

pub enum ContextItem {
    ToolResult {
        tool: Option<Name>,
        bytes: i64,
        images: i64,
        failed: bool,
    },
    Reminder {
        /// The type of the attachment that carried it, or else its tag.
        name: Name,
        tag: Name,
        hook: Option<Name>,
        count: i64,
        bytes: Option<i64>,
    },
    Compaction(Compaction),
}

columns! {
    struct ReplyCells {
        at: i64,
        slot: i32,
        part: u32,
        facts: FactsId,
        usage: UsageColumns,
        turn: Option<NameId>,
        cache: Cache,
        miss_tokens: i64,
        unfinished: bool,
        unprompted: Option<bool>,
        context: Option<i64>,
    }
}

columns! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct CallCells {
        at: i64,
        name: Option<NameId>,
        bytes: Option<i64>,
        images: i64,
        failed: bool,
    }
}

columns! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct ReminderCells {
        at: i64,
        name: NameId,
        attachment: Option<NameId>,
        hook: Option<NameId>,
        count: i64,
        bytes: Option<i64>,
    }
}

columns! {
    struct CompactionCells {
        at: i64,
        tokens_before: Option<i64>,
        tokens_after: Option<i64>,
        cause: Name,
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct ThreadKey {
    session: SessionId,
    subagent: bool,
    agent: Option<AgentId>,
}

/// A thread as it waits in a batch, with ids in place of names.
#[derive(Default)]
struct Cells {
    replies: Vec<ReplyCells>,
    calls: Vec<CallCells>,
    reminders: Vec<ReminderCells>,
    compactions: Vec<CompactionCells>,
}

impl Reader<'_> {
    /// Visits the threads of these sessions, in an order that depends only on what the ledger holds. `progress` is
    /// told how many replies have been visited, and of how many.
    pub fn each_thread(
        &self,
        sessions: impl IntoIterator<Item = SessionId>,
        progress: &mut dyn FnMut(u64, u64),
        mut visit: impl FnMut(Thread),
    ) -> Result<()> {
        let mut sizes = Vec::new();
        for session in sessions {
            sizes.push((session, self.session_sums(session)?.replies));
        }
        sizes.sort_unstable();
        let total: i64 = sizes.iter().map(|(_, replies)| replies).sum();
        let batch_size = REPLIES_IN_BATCH.max(total / MOST_BATCHES);

        let (mut sizes, mut done) = (sizes.into_iter().peekable(), 0);
        while sizes.peek().is_some() {
            let (mut batch, mut room) = (Vec::new(), batch_size);
            while let Some((session, replies)) = sizes.next_if(|_| room > 0) {
                batch.push(session);
                room -= replies;
            }
            for (key, cells) in self.read_batch(&batch)? {
                done += cells.replies.len() as u64;
                visit(self.thread(key, cells)?);
                progress(done, total as u64);
            }
        }
        Ok(())
    }

    pub fn prompt_id(&self, turn: TurnId) -> Result<Name> {
        self.name(turn.0)
    }

    /// `sessions` are in order, and there is at least one.
    fn read_batch(&self, sessions: &[SessionId]) -> Result<Vec<(ThreadKey, Cells)>> {
        // The range rules most rows out faster than the list can.
        let (first, last) = (sessions[0].0, sessions[sessions.len() - 1].0);
        let listed = session_in(sessions.iter().copied());
        let chosen = format!("session BETWEEN {first} AND {last} AND {listed}");

        let mut threads: HashMap<ThreadKey, Cells> = HashMap::default();
        let replies = format!("replies WHERE {chosen} AND NOT dropped");
        self.each_in_thread(&replies, "subagent", |key, reply| {
            threads.entry(key).or_default().replies.push(reply);
        })?;
        // A row with neither only says which subagent a call started.
        let calls = format!("tool_calls WHERE {chosen} AND (name NOT NULL OR bytes NOT NULL)");
        self.each_in_thread(&calls, "subagent", |key, call| {
            threads.entry(key).or_default().calls.push(call);
        })?;
        let reminders = format!("tags WHERE {chosen} AND NOT mention");
        self.each_in_thread(&reminders, "NULL", |key, reminder| {
            threads.entry(key).or_default().reminders.push(reminder);
        })?;
        let compactions = format!("compactions WHERE {chosen}");
        self.each_in_thread(&compactions, "NULL", |key, compaction| {
            threads.entry(key).or_default().compactions.push(compaction);
        })?;

        let mut threads: Vec<(ThreadKey, Cells)> = threads.into_iter().collect();
        threads.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        Ok(threads)
    }

    /// `subagent` is the SQL for whether a row is a subagent's. Where that is NULL, a row is if it names one.
    fn each_in_thread<C: Columns>(
        &self,
        rows: &str,
        subagent: &str,
        mut visit: impl FnMut(ThreadKey, C),
    ) -> Result<()> {
        let sql = format!("SELECT session,{subagent},agent,{} FROM {rows}", C::names());
        let mut select = self.db.prepare(&sql)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let agent: Option<AgentId> = decode(row, 2)?;
            let key = ThreadKey {
                session: decode(row, 0)?,
                subagent: decode::<Option<bool>>(row, 1)?.unwrap_or(agent.is_some()),
                agent,
            };
            visit(key, decode(row, 3)?);
        }
        Ok(())
    }

    fn thread(&self, key: ThreadKey, mut cells: Cells) -> Result<Thread> {
        // Of replies that share a time, the one with the smaller context came first.
        cells.replies.sort_unstable_by_key(|reply| {
            let tokens = reply.usage.tokens;
            (
                reply.at,
                tokens.request_size(),
                reply.slot,
                tokens.counters(),
            )
        });
        let replies = cells.replies.iter();
        let replies = replies.map(|reply| self.thread_reply(&key, reply));
        Ok(Thread {
            replies: replies.collect::<Result<_>>()?,
            arrivals: self.arrivals(cells)?,
            session: key.session,
            subagent: key.subagent,
            agent: key.agent.map(|agent| self.agent_name(agent)).transpose()?,
        })
    }

    fn thread_reply(&self, key: &ThreadKey, reply: &ReplyCells) -> Result<ThreadReply> {
        let all = self.facts_of(reply.facts, key.agent)?;
        let usage = reply.usage.to_usage(&all);
        let (tokens, write_1h) = (usage.tokens, usage.cache_write_1h);
        let group = ReplyGroup {
            at: reply.at,
            session: key.session,
            facts: all.facts.clone(),
            model: usage.model,
            speed: usage.speed,
            geo: usage.geo,
            band: SizeTier::of(tokens),
            subagent: key.subagent,
            cache: reply.cache,
            replies: 1,
            unfinished: reply.unfinished.into(),
            tokens,
            cache_write_1h: write_1h.min(tokens.cache_write),
            web_searches: usage.web_searches,
            miss_tokens: reply.miss_tokens,
            miss_tokens_1h: miss_tokens_1h(reply.miss_tokens, tokens.cache_write, write_1h),
        };
        Ok(ThreadReply {
            group,
            turn: reply.turn.map(TurnId),
            context_tokens: reply.context.unwrap_or(tokens.request_size()),
            is_unprompted: reply.unprompted == Some(true),
            is_further: reply.part > 0,
        })
    }

    /// They are sorted by all that they hold, so that sums of them round alike in every ledger.
    fn arrivals(&self, mut cells: Cells) -> Result<Vec<(i64, ContextItem)>> {
        let mut arrivals = Vec::with_capacity(cells.calls.len() + cells.reminders.len());
        cells.calls.sort_unstable();
        for call in cells.calls {
            let result = ContextItem::ToolResult {
                tool: self.optional_name(call.name)?,
                bytes: call.bytes.unwrap_or(0),
                images: call.images,
                failed: call.failed,
            };
            // A call can have its own reply's time, and its result reaches only the next.
            arrivals.push((call.at + 1, result));
        }
        cells.reminders.sort_unstable();
        for tag in cells.reminders {
            let reminder = ContextItem::Reminder {
                name: self.name(tag.attachment.unwrap_or(tag.name))?,
                tag: self.name(tag.name)?,
                hook: self.optional_name(tag.hook)?,
                count: tag.count,
                bytes: tag.bytes,
            };
            arrivals.push((tag.at, reminder));
        }
        for row in cells.compactions {
            let compaction = Compaction {
                tokens_before: row.tokens_before,
                tokens_after: row.tokens_after,
                trigger: row.cause,
            };
            arrivals.push((row.at, ContextItem::Compaction(compaction)));
        }
        arrivals.sort_by_key(|(at, _)| *at);
        Ok(arrivals)
    }
}

fn decode<C: Columns>(row: &rusqlite::Row, first: usize) -> Result<C> {
    columns::decode(row, first).ok_or_else(|| damaged("a row holds a value that it cannot have"))
}
