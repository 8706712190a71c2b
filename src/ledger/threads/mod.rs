//! Reads the events of a session's threads in order of time.
//!
//! As with the running totals, checksums are left to the ledger's check, which halves the time.

mod cache;

use std::collections::BTreeMap;
use std::ops::AddAssign;

use anyhow::Result;
use rusqlite::types::ValueRef;
use serde::{Deserialize, Serialize};

pub use cache::StoredSplit;

use super::columns::Columns;
use super::groups::ReplyGroup;
use super::ids::{AgentId, NameId, SessionId};
use super::tables::dictionary::Dictionary;
use super::tables::replies::ReplyRow;
use super::tables::totals::{ReplyKey, ReplySums, Sums};
use super::transaction::Reader;
use crate::model::compaction::Compaction;
use crate::model::session::Startup;
use crate::model::tool::TargetKind;
use crate::model::totals::Name;

/// A session's main replies, or one subagent's, and what came into their context.
pub struct Thread {
    pub session: SessionId,
    pub subagent: bool,
    pub agent: Option<Name>,
    /// There are none if a session was left before its first.
    pub replies: Vec<ThreadReply>,
    /// With the earliest time at which each can be in a reply's context.
    pub arrivals: Vec<(i64, ContextItem)>,
    /// Only a main thread's is logged, and only by recent clients.
    pub startup: Option<Startup>,
    /// Of a fork's main thread: those of its ancestors, the oldest first, each up to where it was forked.
    pub inherited: Vec<Thread>,
}

pub struct ThreadReply {
    /// This reply alone.
    pub group: ReplyGroup,
    pub total: GroupTotal,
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
        /// The call's file or command.
        target: Option<Name>,
        bytes: i64,
        images: i64,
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
    /// A [`ReplyGroup`] as the running totals keep it, with ids in place of names.
    #[derive(Clone, Copy, Serialize, Deserialize)]
    #[serde(into = "Vec<i64>", try_from = "Vec<i64>")]
    pub struct GroupTotal {
        key: ReplyKey,
        sums: ReplySums,
    }
}

/// Both must have the same key.
impl AddAssign for GroupTotal {
    fn add_assign(&mut self, other: Self) {
        self.sums.add(other.sums, 1);
    }
}

impl From<GroupTotal> for Vec<i64> {
    fn from(total: GroupTotal) -> Self {
        let mut numbers = Self::new();
        total.put(&mut |value| numbers.extend(value.as_i64()));
        numbers
    }
}

impl TryFrom<Vec<i64>> for GroupTotal {
    type Error = &'static str;

    fn try_from(numbers: Vec<i64>) -> Result<Self, Self::Error> {
        let mut numbers = numbers.into_iter();
        Self::take(&mut || numbers.next().map_or(ValueRef::Null, ValueRef::Integer))
            .ok_or("not a running total")
    }
}

columns! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct CallCells {
        at: i64,
        name: Option<NameId>,
        target: Option<NameId>,
        bytes: Option<i64>,
        images: i64,
        subagent: bool,
        agent: Option<AgentId>,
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
        agent: Option<AgentId>,
    }
}

columns! {
    struct CompactionCells {
        at: i64,
        tokens_before: Option<i64>,
        tokens_after: Option<i64>,
        cause: Name,
        agent: Option<AgentId>,
    }
}

/// Whether a thread is a subagent's, and the agent's id.
type ThreadKey = (bool, Option<AgentId>);

impl Reader<'_> {
    /// Visits the threads of these sessions. `progress` is told how many sessions are done, and of how many.
    pub fn each_thread(
        &self,
        sessions: impl IntoIterator<Item = SessionId>,
        progress: &mut dyn FnMut(u64, u64),
        mut visit: impl FnMut(Thread),
    ) -> Result<()> {
        let sessions = Vec::from_iter(sessions);
        for (done, &session) in (0..).zip(&sessions) {
            progress(done, sessions.len() as u64);
            self.threads_of(session)?.into_iter().for_each(&mut visit);
        }
        Ok(())
    }

    /// The main thread comes first. The order depends only on what the ledger holds.
    pub fn threads_of(&self, session: SessionId) -> Result<Vec<Thread>> {
        let mut threads = self.own_threads(session, "")?;
        if let Some(main) = threads.first_mut().filter(|thread| thread.is_main()) {
            main.startup = self.session(session)?.and_then(|known| known.startup);
            main.inherited = self.ancestors(session)?;
        }
        Ok(threads)
    }

    pub fn prompt_id(&self, turn: TurnId) -> Result<Name> {
        self.name(turn.0)
    }

    pub fn group_of(&self, at: i64, total: GroupTotal) -> Result<ReplyGroup> {
        self.reply_group(at, total.key, total.sums)
    }

    fn ancestors(&self, session: SessionId) -> Result<Vec<Thread>> {
        let (mut ancestors, mut seen) = (Vec::new(), vec![session]);
        let mut known = self.session(session)?.unwrap_or_default();
        while let Some(fork) = known.forked_from {
            let parent = SessionId::of(&fork.session);
            // Damaged logs can make a session its own ancestor.
            if seen.contains(&parent) {
                break;
            }
            seen.push(parent);
            known = self.session(parent)?.unwrap_or_default();
            let threads = self.own_threads(parent, "AND agent IS NULL")?;
            if let Some(mut main) = threads.into_iter().find(Thread::is_main) {
                main.end_at(fork.at);
                main.startup = known.startup.take();
                ancestors.push(main);
            }
        }
        ancestors.reverse();
        Ok(ancestors)
    }

    /// `and` narrows the rows of every table.
    fn own_threads(&self, session: SessionId, and: &str) -> Result<Vec<Thread>> {
        let mut replies: BTreeMap<ThreadKey, Vec<ThreadReply>> = BTreeMap::new();
        let mut rows: Vec<ReplyRow> = self.rows_of(session, "replies", and)?;
        // Of replies that share a time, the one with the smaller context came first.
        rows.sort_by_cached_key(|ReplyRow { head, usage, .. }| {
            let tokens = usage.tokens;
            (head.at, tokens.request_size(), head.slot, tokens.counters())
        });
        for row in rows {
            if let Some(reply) = self.thread_reply(&row)? {
                replies
                    .entry((row.subagent, row.agent))
                    .or_default()
                    .push(reply);
            }
        }
        let mut arrivals = self.arrivals(session, and)?;
        for key in arrivals.keys() {
            replies.entry(*key).or_default();
        }
        let thread = |(key @ (subagent, agent), replies): (ThreadKey, _)| {
            Ok(Thread {
                session,
                subagent,
                agent: agent.map(|agent| self.agent_name(agent)).transpose()?,
                replies,
                arrivals: arrivals.remove(&key).unwrap_or_default(),
                startup: None,
                inherited: Vec::new(),
            })
        };
        replies.into_iter().map(thread).collect()
    }

    /// None for the side of a conflict that was dropped.
    fn thread_reply(&self, row: &ReplyRow) -> Result<Option<ThreadReply>> {
        let Some((key, sums)) = row.share() else {
            return Ok(None);
        };
        Ok(Some(ThreadReply {
            group: self.reply_group(row.head.at, key, sums)?,
            total: GroupTotal { key, sums },
            turn: row.turn.map(TurnId),
            context_tokens: row.context.unwrap_or(sums.tokens.request_size()),
            is_unprompted: row.unprompted == Some(true),
            is_further: row.head.part > 0,
        }))
    }

    /// They are sorted by all that they hold, so that sums of them round alike in every ledger.
    fn arrivals(
        &self,
        session: SessionId,
        and: &str,
    ) -> Result<BTreeMap<ThreadKey, Vec<(i64, ContextItem)>>> {
        let mut threads: BTreeMap<ThreadKey, Vec<_>> = BTreeMap::new();
        let mut add = |key, at, item| threads.entry(key).or_default().push((at, item));

        // A row with neither a name nor a size only says which subagent a call started.
        let of_calls = format!("{and} AND (name NOT NULL OR bytes NOT NULL)");
        let mut calls: Vec<CallCells> = self.rows_of(session, "tool_calls", &of_calls)?;
        calls.sort_unstable();
        for call in calls {
            let tool = self.optional_name(call.name)?;
            let kind = tool.as_deref().map(TargetKind::of);
            let is_charged = matches!(kind, Some(TargetKind::File | TargetKind::Command));
            let result = ContextItem::ToolResult {
                tool,
                target: self.optional_name(call.target.filter(|_| is_charged))?,
                bytes: call.bytes.unwrap_or(0),
                images: call.images,
            };
            // A call can have its own reply's time, and its result reaches only the next.
            add((call.subagent, call.agent), call.at + 1, result);
        }
        let of_reminders = format!("{and} AND NOT mention");
        let mut tags: Vec<ReminderCells> = self.rows_of(session, "tags", &of_reminders)?;
        tags.sort_unstable();
        for tag in tags {
            let reminder = ContextItem::Reminder {
                name: self.name(tag.attachment.unwrap_or(tag.name))?,
                tag: self.name(tag.name)?,
                hook: self.optional_name(tag.hook)?,
                count: tag.count,
                bytes: tag.bytes,
            };
            add((tag.agent.is_some(), tag.agent), tag.at, reminder);
        }
        for row in self.rows_of::<CompactionCells>(session, "compactions", and)? {
            let compaction = ContextItem::Compaction(Compaction {
                tokens_before: row.tokens_before,
                tokens_after: row.tokens_after,
                trigger: row.cause,
            });
            add((row.agent.is_some(), row.agent), row.at, compaction);
        }
        for arrivals in threads.values_mut() {
            arrivals.sort_by_key(|(at, _)| *at);
        }
        Ok(threads)
    }

    fn rows_of<C: Columns>(&self, session: SessionId, table: &str, and: &str) -> Result<Vec<C>> {
        let sql = format!("SELECT {} FROM {table} WHERE session = ? {and}", C::names());
        let mut rows = Vec::new();
        self.each_result(&sql, [session], |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }
}

impl Thread {
    /// A main reply that a side question replayed can carry that agent's id, and then has a thread of its own.
    fn is_main(&self) -> bool {
        !self.subagent && self.agent.is_none()
    }

    /// Keeps the replies up to a time, what they saw, and the results of the last one's calls.
    fn end_at(&mut self, last: i64) {
        let kept = self.replies.partition_point(|reply| reply.group.at <= last);
        let next = self
            .replies
            .get(kept)
            .map_or(i64::MAX, |reply| reply.group.at);
        self.replies.truncate(kept);
        self.arrivals.retain(|(at, item)| match item {
            ContextItem::ToolResult { .. } => *at <= next,
            _ => *at <= last,
        });
    }
}
