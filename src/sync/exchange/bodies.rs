//! The fields of the events whose rows differ from the model.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::check;
use crate::model::reply::{Cache, Cause, Reply, Usage};
use crate::model::tool::{TargetKind, ToolCall, ToolResult};
use crate::model::totals::{LARGEST_COUNTER, Name};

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
            cache_miss_cause: reply.cache.miss_cause(),
            unprompted: reply.unprompted,
            context_tokens: reply.context,
        }
    }
}

impl TryFrom<ReplyFields> for Reply {
    type Error = anyhow::Error;

    fn try_from(row: ReplyFields) -> Result<Self> {
        check::counts(row.cache_miss_tokens, LARGEST_COUNTER)?;
        let cache = match row.cache_miss_tokens {
            None => Cache::Unknown,
            Some(0) => Cache::Kept,
            Some(_) => Cache::Missed(row.cache_miss_cause.context("a cache miss has no cause")?),
        };
        let looks_settled = !row.conflict && !row.unfinished && row.usage.tokens.output > 0;
        Ok(Self {
            usage: row.usage,
            turn: row.turn,
            unprompted: row.unprompted,
            context: row.context_tokens,
            cache,
            miss_tokens: row.cache_miss_tokens.unwrap_or(0),
            subagent: row.subagent,
            unfinished: row.unfinished,
            settled: row.settled.unwrap_or(looks_settled),
            without_id: row.without_id,
            conflict: row.conflict,
            dropped: false,
            stand_in: row.stand_in.unwrap_or(row.conflict),
        })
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

impl From<ToolCallFields> for ToolCall {
    fn from(row: ToolCallFields) -> Self {
        Self {
            name: row.tool,
            subagent: row.subagent,
            result: row.result_bytes.map(|bytes| ToolResult {
                bytes,
                images: row.images,
                failed: row.failed,
            }),
            started_type: row.started_type,
            started_agent: row.started_agent,
            target: row.target,
        }
    }
}
