//! The fields of each kind of event.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::check::{self, optional_name};
use super::event::BodyRow;
use crate::model::calendar::timestamp;
use crate::model::compaction::Compaction;
use crate::model::limit::Hit;
use crate::model::reply::{Cache, Reply, SideCall, Usage};
use crate::model::tag::Tag;
use crate::model::tool::{TargetKind, ToolCall, ToolResult};
use crate::model::totals::{LARGEST_COUNTER, Name, Tokens};
use crate::transcript::lines::LONGEST_LINE;

/// No record holds more bytes than a line does, nor more tags than the shortest would fill it with.
const MOST_BYTES: i64 = LONGEST_LINE as i64;
const MOST_TAGS: i64 = MOST_BYTES / "<a-reminder>".len() as i64;

#[derive(Serialize, Deserialize)]
pub struct TokensRow {
    input_tokens: i64,
    output_tokens: i64,
    cache_creation_input_tokens: i64,
    cache_read_input_tokens: i64,
}

impl From<Tokens> for TokensRow {
    fn from(tokens: Tokens) -> Self {
        Self {
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_creation_input_tokens: tokens.cache_write,
            cache_read_input_tokens: tokens.cache_read,
        }
    }
}

impl TokensRow {
    pub fn checked(self, largest: i64) -> Result<Tokens> {
        let tokens = Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_write: self.cache_creation_input_tokens,
            cache_read: self.cache_read_input_tokens,
        };
        check::counts(tokens.counters(), largest)?;
        Ok(tokens)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SideCallRow {
    #[serde(flatten)]
    tokens: TokensRow,
    cache_write_5m: i64,
    cache_write_1h: i64,
    web_searches: i64,
    model: Name,
    speed: Name,
    inference_geo: Option<Name>,
}

impl BodyRow for SideCallRow {
    type Body = SideCall;

    fn new(SideCall { usage }: SideCall) -> Self {
        let Usage {
            tokens,
            cache_write_5m,
            cache_write_1h,
            web_searches,
            model,
            speed,
            geo,
        } = usage;
        Self {
            tokens: tokens.into(),
            cache_write_5m,
            cache_write_1h,
            web_searches,
            model,
            speed,
            inference_geo: geo,
        }
    }

    fn into_body(self) -> Result<SideCall> {
        check::counts(
            [self.cache_write_5m, self.cache_write_1h, self.web_searches],
            LARGEST_COUNTER,
        )?;
        let usage = Usage {
            tokens: self.tokens.checked(LARGEST_COUNTER)?,
            cache_write_5m: self.cache_write_5m,
            cache_write_1h: self.cache_write_1h,
            web_searches: self.web_searches,
            model: check::name(self.model)?,
            speed: check::name(self.speed)?,
            geo: optional_name(self.inference_geo)?,
        };
        ensure!(usage.tokens.sum() > 0, "a reply has no tokens");
        Ok(SideCall { usage })
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReplyRow {
    /// A reply has all the fields of a side call.
    #[serde(flatten)]
    usage: SideCallRow,
    subagent: bool,
    unfinished: bool,
    without_id: bool,
    conflict: bool,
    settled: Option<bool>,
    stand_in: Option<bool>,
    turn: Option<Name>,
    /// 0 for no miss, and null for unknown.
    cache_miss_tokens: Option<i64>,
    cache_miss_cause: Option<String>,
    #[serde(default)]
    unprompted: bool,
    context_tokens: Option<i64>,
}

impl BodyRow for ReplyRow {
    type Body = Reply;

    fn new(reply: Reply) -> Self {
        let cause = match reply.cache {
            Cache::Missed(cause) => Some(<&str>::from(cause).to_owned()),
            Cache::Kept | Cache::Unknown => None,
        };
        Self {
            usage: SideCallRow::new(SideCall { usage: reply.usage }),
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

    fn into_body(self) -> Result<Reply> {
        let SideCall { usage } = self.usage.into_body()?;
        check::counts(self.cache_miss_tokens, LARGEST_COUNTER)?;
        check::counts(self.context_tokens, 3 * LARGEST_COUNTER)?;
        let cache = match self.cache_miss_tokens {
            None => Cache::Unknown,
            Some(0) => Cache::Kept,
            Some(_) => {
                let cause = self.cache_miss_cause.and_then(|cause| cause.parse().ok());
                Cache::Missed(cause.context("a cache miss has no known cause")?)
            }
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

#[derive(Serialize, Deserialize)]
pub struct TagRow {
    tag: Name,
    attachment: Option<Name>,
    count: i64,
    hook: Option<Name>,
    bytes: Option<i64>,
}

impl BodyRow for TagRow {
    type Body = Tag;

    fn new(
        Tag {
            name,
            attachment,
            hook,
            count,
            bytes,
            ..
        }: Tag,
    ) -> Self {
        Self {
            tag: name,
            attachment,
            count,
            hook,
            bytes,
        }
    }

    /// A reminder; the row's type tells whether it is a mention.
    fn into_body(self) -> Result<Tag> {
        check::counts([self.count.saturating_sub(1)], MOST_TAGS)?;
        check::counts(self.bytes, MOST_BYTES)?;
        Ok(Tag {
            mention: false,
            name: check::name(self.tag)?,
            attachment: optional_name(self.attachment)?.filter(|name| !name.is_empty()),
            hook: optional_name(self.hook)?,
            count: self.count,
            bytes: self.bytes,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct CompactionRow {
    tokens_before: Option<i64>,
    tokens_after: Option<i64>,
    trigger: Name,
}

impl BodyRow for CompactionRow {
    type Body = Compaction;

    fn new(
        Compaction {
            tokens_before,
            tokens_after,
            trigger,
        }: Compaction,
    ) -> Self {
        Self {
            tokens_before,
            tokens_after,
            trigger,
        }
    }

    fn into_body(self) -> Result<Compaction> {
        let Self {
            tokens_before,
            tokens_after,
            trigger,
        } = self;
        check::counts(
            tokens_before.into_iter().chain(tokens_after),
            LARGEST_COUNTER,
        )?;
        Ok(Compaction {
            tokens_before,
            tokens_after,
            trigger: check::name(trigger)?,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct ToolCallRow {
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

impl BodyRow for ToolCallRow {
    type Body = ToolCall;

    fn new(call: ToolCall) -> Self {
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

#[derive(Serialize, Deserialize)]
pub struct HitRow {
    window: Option<Name>,
    resets_at: Option<Timestamp>,
}

impl BodyRow for HitRow {
    type Body = Hit;

    fn new(hit: Hit) -> Self {
        Self {
            window: hit.window,
            resets_at: hit.resets_at.map(timestamp),
        }
    }

    /// The row's type tells whether it is transient.
    fn into_body(self) -> Result<Hit> {
        Ok(Hit {
            window: optional_name(self.window)?,
            resets_at: check::optional_millis(self.resets_at)?,
            transient: false,
        })
    }
}
