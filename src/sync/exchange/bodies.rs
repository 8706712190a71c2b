//! The fields of each kind of event.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::check::{self, optional_name};
use super::event::BodyFields;
use crate::model::compaction::Compaction;
use crate::model::limit::Hit;
use crate::model::place::{Move, PullRequest};
use crate::model::reply::{Cache, Cause, Reply, SideCall, Usage};
use crate::model::tag::Tag;
use crate::model::tool::{TargetKind, ToolCall, ToolResult};
use crate::model::totals::{LARGEST_COUNTER, Name};
use crate::transcript::lines::LONGEST_LINE;

/// No record holds more bytes than a line does, nor more tags than the shortest would fill it with.
const MOST_BYTES: i64 = LONGEST_LINE as i64;
const MOST_TAGS: i64 = MOST_BYTES / "<a-reminder>".len() as i64;

impl BodyFields for SideCall {
    type Body = Self;

    fn into_body(self) -> Result<Self> {
        check::usage(&self.usage).map(|()| self)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReplyFields {
    #[serde(flatten)]
    usage: Usage,
    subagent: bool,
    unfinished: bool,
    without_id: bool,
    conflict: bool,
    settled: Option<bool>,
    stand_in: Option<bool>,
    turn: Option<Name>,
    /// 0 for no miss, and null for unknown.
    cache_miss_tokens: Option<i64>,
    cache_miss_cause: Option<Cause>,
    #[serde(default)]
    unprompted: bool,
    context_tokens: Option<i64>,
}

impl From<Reply> for ReplyFields {
    fn from(reply: Reply) -> Self {
        let cause = match reply.cache {
            Cache::Missed(cause) => Some(cause),
            Cache::Kept | Cache::Unknown => None,
        };
        Self {
            usage: reply.usage,
            subagent: reply.subagent,
            unfinished: reply.unfinished,
            without_id: reply.without_id,
            conflict: reply.conflict,
            settled: Some(reply.settled),
            stand_in: Some(reply.stand_in),
            turn: reply.turn,
            cache_miss_tokens: (reply.cache != Cache::Unknown).then_some(reply.miss_tokens),
            cache_miss_cause: cause,
            unprompted: reply.unprompted,
            context_tokens: reply.context,
        }
    }
}

impl BodyFields for ReplyFields {
    type Body = Reply;

    fn into_body(self) -> Result<Reply> {
        let usage = self.usage;
        check::usage(&usage)?;
        check::counts(self.cache_miss_tokens, LARGEST_COUNTER)?;
        check::counts(self.context_tokens, 3 * LARGEST_COUNTER)?;
        let cache = match self.cache_miss_tokens {
            None => Cache::Unknown,
            Some(0) => Cache::Kept,
            Some(_) => Cache::Missed(self.cache_miss_cause.context("a cache miss has no cause")?),
        };
        Ok(Reply {
            turn: optional_name(self.turn)?,
            unprompted: self.unprompted,
            context: self.context_tokens,
            cache,
            miss_tokens: self.cache_miss_tokens.unwrap_or(0),
            subagent: self.subagent,
            unfinished: self.unfinished,
            settled: self
                .settled
                .unwrap_or(!self.conflict && !self.unfinished && usage.tokens.output > 0),
            without_id: self.without_id,
            conflict: self.conflict,
            dropped: false,
            stand_in: self.stand_in.unwrap_or(self.conflict),
            usage,
        })
    }
}

impl BodyFields for Tag {
    type Body = Self;

    fn into_body(mut self) -> Result<Self> {
        check::counts([self.count.saturating_sub(1)], MOST_TAGS)?;
        check::counts(self.bytes, MOST_BYTES)?;
        check::names(
            [&self.name]
                .into_iter()
                .chain(&self.attachment)
                .chain(&self.hook),
        )?;
        self.attachment.take_if(|name| name.is_empty());
        Ok(self)
    }
}

impl BodyFields for Compaction {
    type Body = Self;

    fn into_body(self) -> Result<Self> {
        check::counts(
            self.tokens_before.into_iter().chain(self.tokens_after),
            LARGEST_COUNTER,
        )?;
        check::names([&self.trigger]).map(|()| self)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ToolCallFields {
    /// Null for a result whose call has not been met.
    tool: Option<Name>,
    subagent: bool,
    /// Null for a call whose result has not been met.
    result_bytes: Option<i64>,
    images: i64,
    failed: bool,
    started_type: Option<Name>,
    started_agent: Option<Name>,
    /// A skill or a subagent's model. It is never a file or a command.
    target: Option<Name>,
}

impl From<ToolCall> for ToolCallFields {
    fn from(call: ToolCall) -> Self {
        let ToolResult { images, failed, .. } = call.result.unwrap_or_default();
        let is_shared = |tool: &Name| !TargetKind::of(tool).is_private();
        Self {
            target: call
                .target
                .filter(|_| call.name.as_ref().is_some_and(is_shared)),
            tool: call.name,
            subagent: call.subagent,
            result_bytes: call.result.map(|result| result.bytes),
            images,
            failed,
            started_type: call.started_type,
            started_agent: call.started_agent,
        }
    }
}

impl BodyFields for ToolCallFields {
    type Body = ToolCall;

    fn into_body(self) -> Result<ToolCall> {
        check::counts(
            self.result_bytes.into_iter().chain([self.images]),
            MOST_BYTES,
        )?;
        let result = self.result_bytes.map(|bytes| ToolResult {
            bytes,
            images: self.images,
            failed: self.failed,
        });
        Ok(ToolCall {
            name: optional_name(self.tool)?,
            subagent: self.subagent,
            result,
            started_type: optional_name(self.started_type)?,
            started_agent: optional_name(self.started_agent)?,
            target: optional_name(self.target)?,
        })
    }
}

impl BodyFields for Hit {
    type Body = Self;

    fn into_body(self) -> Result<Self> {
        check::names(&self.window).map(|()| self)
    }
}

impl BodyFields for Move {
    type Body = Self;

    fn into_body(self) -> Result<Self> {
        Ok(Self {
            folder: Some(check::folder(
                &self.folder.context("a move has no project")?,
            )?),
            repository: check::optional_folder(self.repository)?,
            remote: optional_name(self.remote)?,
        })
    }
}

impl BodyFields for PullRequest {
    type Body = Self;

    fn into_body(self) -> Result<Self> {
        check::counts([self.number], LARGEST_COUNTER)?;
        check::names(
            [&self.host, &self.repository]
                .into_iter()
                .chain(&self.branch),
        )?;
        Ok(self)
    }
}
