//! One record: the fields we need, borrowed from its line in the same pass that validates it.

use std::borrow::Cow;

use jiff::Timestamp;

use super::message::Message;
use crate::model::event::TIME_RANGE;
use crate::model::facts::Facts;
use crate::model::key::{Key, hashed_key, key_of};
use crate::model::session::TitleKind;
use crate::transcript::json::{Json, Parser};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    User,
    Assistant,
    Attachment,
    System,
    CostState,
    Progress,
    Route,
    Shape,
    Relocated,
    PullRequest,
    Title(TitleKind),
    /// A kind that we know to hold nothing to count.
    Uncounted,
    Unknown,
}

/// The kind of a record that names none.
pub const NO_KIND: &str = "(none)";

const UNCOUNTED_KINDS: [&str; 20] = [
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "atis-latch",
    "bridge-session",
    "call-started",
    "continued-in",
    "file-history-delta",
    "file-history-snapshot",
    "fork-context-ref",
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "queue-operation",
    "result",
    "started",
    "tools-used",
    "worktree-state",
];

#[derive(Default)]
pub struct Record<'a> {
    /// All of it, `{` to `}`, for fields that few records have.
    pub whole: Json<'a>,
    pub message: Message<'a>,
    pub r#type: Json<'a>,
    pub subtype: Json<'a>,
    pub uuid: Json<'a>,
    pub timestamp: Json<'a>,
    pub session_id: Json<'a>,
    pub request_id: Json<'a>,
    pub requested_model: Json<'a>,
    pub requested_cache_lifetime: Json<'a>,
    pub request_session_id: Json<'a>,
    pub forked_from: Json<'a>,
    pub cwd: Json<'a>,
    pub is_sidechain: Json<'a>,
    pub is_meta: Json<'a>,
    pub is_compact_summary: Json<'a>,
    pub repeats_compact_summary: Json<'a>,
    pub prompt_source: Json<'a>,
    pub tool_use_result: Json<'a>,
    pub attachment: Json<'a>,
    pub rendered: Json<'a>,
    pub error: Json<'a>,
    pub prompt_id: Json<'a>,
    pub facts: Facts<Json<'a>>,
    /// `data.message` and `data.agentId` of a `progress` record, and the call that it reports on.
    pub relayed: Json<'a>,
    pub relayed_agent_id: Json<'a>,
    pub parent_tool_use_id: Json<'a>,
    /// `toolUseResult.agentId`.
    pub result_agent_id: Json<'a>,
    team_name: Json<'a>,
}

impl<'a> Record<'a> {
    /// The record with which `bytes` begin, if they begin with a whole one.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut record = Self::default();
        let mut parser = Parser::new(bytes);
        parser.object(|key, parser| {
            let field = match key {
                b"message" => return record.message.parse(parser),
                b"type" => &mut record.r#type,
                b"subtype" => &mut record.subtype,
                b"uuid" => &mut record.uuid,
                b"timestamp" => &mut record.timestamp,
                b"sessionId" => &mut record.session_id,
                b"requestId" => &mut record.request_id,
                b"requestSessionId" => &mut record.request_session_id,
                b"requestedModel" => &mut record.requested_model,
                b"promptCacheRequested" => &mut record.requested_cache_lifetime,
                b"forkedFrom" => &mut record.forked_from,
                b"cwd" => &mut record.cwd,
                b"version" => &mut record.facts.version,
                b"isSidechain" => &mut record.is_sidechain,
                b"isMeta" => &mut record.is_meta,
                b"isCompactSummary" => &mut record.is_compact_summary,
                b"repeatsCompactSummary" => &mut record.repeats_compact_summary,
                b"promptSource" => &mut record.prompt_source,
                b"toolUseResult" => {
                    (record.tool_use_result, [record.result_agent_id]) =
                        parser.value_and_fields(["agentId"])?;
                    return Some(());
                }
                b"parentToolUseID" => &mut record.parent_tool_use_id,
                b"teamName" => &mut record.team_name,
                b"agentName" => &mut record.facts.teammate,
                b"attachment" => &mut record.attachment,
                b"rendered" => &mut record.rendered,
                b"error" => &mut record.error,
                b"promptId" => &mut record.prompt_id,
                b"gitBranch" => &mut record.facts.branch,
                b"entrypoint" => &mut record.facts.entrypoint,
                b"effort" => &mut record.facts.effort,
                b"agentId" => &mut record.facts.agent_id,
                b"attributionAgent" => &mut record.facts.agent_type,
                b"attributionSkill" => &mut record.facts.skill,
                b"attributionPlugin" => &mut record.facts.plugin,
                b"attributionMcpServer" => &mut record.facts.mcp_server,
                b"data" => {
                    [record.relayed, record.relayed_agent_id] =
                        parser.fields(["message", "agentId"])?;
                    return Some(());
                }
                _ => return parser.value().map(drop),
            };
            parser.value().map(|value| *field = value)
        })?;
        if !record.facts.agent_id.is_string() {
            record.facts.agent_id = record.relayed_agent_id;
        }
        if !record.team_name.is_string() {
            record.facts.teammate = Json::default();
        }
        record.whole = parser.consumed();
        Some(record)
    }

    pub fn kind_name(&self) -> Cow<'a, str> {
        self.r#type
            .text()
            .or_else(|| self.message.role.text())
            .unwrap_or(Cow::Borrowed(NO_KIND))
    }

    pub fn kind(&self) -> RecordKind {
        kind_named(&self.kind_name())
    }

    /// The record's own timestamp, in milliseconds since 1970.
    pub fn time(&self) -> Option<i64> {
        let time: Timestamp = self.timestamp.text()?.parse().ok()?;
        Some(time.as_millisecond()).filter(|time| TIME_RANGE.contains(time))
    }

    /// What identifies this record in every copy of it.
    pub fn key(&self) -> Key {
        self.uuid
            .text()
            .map_or_else(|| hashed_key(self.whole.raw()), |uuid| key_of(&uuid))
    }

    /// The session in which a copied record says that it was first written.
    pub fn named_origin(&self) -> Option<Cow<'a, str>> {
        self.request_session_id
            .text()
            .or_else(|| self.forked_from.field("sessionId").text())
    }
}

fn kind_named(name: &str) -> RecordKind {
    match name {
        "user" => RecordKind::User,
        "assistant" => RecordKind::Assistant,
        "attachment" => RecordKind::Attachment,
        "system" => RecordKind::System,
        "cost-state" => RecordKind::CostState,
        "api-request-route" => RecordKind::Route,
        "api-request-shape" => RecordKind::Shape,
        "relocated" => RecordKind::Relocated,
        "pr-link" => RecordKind::PullRequest,
        "progress" => RecordKind::Progress,
        "custom-title" => RecordKind::Title(TitleKind::Custom),
        "ai-title" => RecordKind::Title(TitleKind::Generated),
        "summary" => RecordKind::Title(TitleKind::Summary),
        _ if UNCOUNTED_KINDS.contains(&name) => RecordKind::Uncounted,
        _ => RecordKind::Unknown,
    }
}

pub fn is_known_kind(name: &str) -> bool {
    kind_named(name) != RecordKind::Unknown
}
