//! What the client writes to a hook's or the status line's stdin. Any field may be missing, null or of a new type.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::claude::context_window::ContextWindow;
use crate::json::Json;
use crate::limits::Kind;
use crate::transcript::usage::RawUsage;
use crate::{os, text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum HookEvent {
    SessionStart {
        after_compaction: bool,
    },
    Stop,
    PreCompact,
    SubagentStart,
    /// SubagentStop for a call of the client's own, such as the one that writes a compaction's summary.
    SideCallStop,
    /// One of our slash commands, without the plugin's prefix.
    Command {
        name: String,
        arguments: String,
    },
    /// SessionEnd, and any other event that a user wires to us.
    #[default]
    Other,
}

/// A subscription's usage limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub kind: Kind,
    pub used_percent: f64,
    pub resets_at: Option<i64>,
}

/// The main thread's prompt cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PromptCache {
    /// None if it is cold already.
    pub expires_at: Option<i64>,
    /// What the next request would write if it were cold.
    pub tokens_if_cold: Option<i64>,
}

#[derive(Debug, Default)]
pub struct Payload {
    pub event: HookEvent,
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub in_subagent: bool,
    pub last_message: Option<String>,
    pub model: Option<String>,
    pub cost_usd: Option<f64>,
    pub window: Option<ContextWindow>,
    pub context_percent: Option<f64>,
    pub limits: Vec<Limit>,
    pub cache: Option<PromptCache>,
}

impl Payload {
    /// Nothing at all is an empty payload.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(
            !text::is_utf16(bytes),
            "the payload on stdin is UTF-16 text, not UTF-8"
        );
        let bytes = text::without_mark(bytes).trim_ascii();
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let json = Json::parse(bytes)
            .filter(|json| json.is_object())
            .context("the payload on stdin is not a JSON object")?;
        let [session, transcript, message, model, cost, window, limits] = json.fields([
            "session_id",
            "transcript_path",
            "last_assistant_message",
            "model",
            "cost",
            "context_window",
            "rate_limits",
        ]);
        let (window, context_percent) = context(window);
        let [cwd, agent, cache, workspace] =
            json.fields(["cwd", "agent_id", "prompt_cache", "workspace"]);
        let transcript = path(transcript);
        let named_by_file = || {
            Some(
                transcript
                    .as_ref()?
                    .file_stem()?
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        Ok(Self {
            event: event(json),
            session: owned(session).or_else(named_by_file),
            cwd: path(cwd).or_else(|| path(workspace.field("current_dir"))),
            in_subagent: agent.text().is_some(),
            last_message: owned(message),
            model: model
                .fields(["display_name", "id"])
                .into_iter()
                .chain([model])
                .find_map(owned),
            cost_usd: amount(cost.field("total_cost_usd")),
            window,
            context_percent,
            limits: Kind::ALL
                .into_iter()
                .filter_map(|kind| limit(kind, limits.field(kind.name())))
                .collect(),
            cache: prompt_cache(cache),
            transcript,
        })
    }
}

fn owned(json: Json) -> Option<String> {
    json.text().map(String::from)
}

fn path(json: Json) -> Option<PathBuf> {
    let bytes = json.bytes().filter(|bytes| !bytes.is_empty())?;
    Some(os::path_from_bytes(&bytes))
}

fn amount(json: Json) -> Option<f64> {
    json.number().filter(|number| (0.0..1e15).contains(number))
}

fn percent(json: Json) -> Option<f64> {
    json.number()
        .filter(|number| (0.0..=100.0).contains(number))
}

/// The window, and the client's figure for how full it is unless that cannot be true.
fn context(json: Json) -> (Option<ContextWindow>, Option<f64>) {
    let [size, used, usage] =
        json.fields(["context_window_size", "used_percentage", "current_usage"]);
    let tokens = RawUsage::of(usage).tokens().0.request_size();
    let size = amount(size).filter(|&size| size >= 1.0);
    let window = size.map(|size| ContextWindow::stated(size as i64, tokens, percent(used)));
    (
        window,
        percent(used).filter(|_| window.is_none_or(|window| window.holds(tokens))),
    )
}

fn event(json: Json) -> HookEvent {
    let [event, source, command, arguments] =
        json.fields(["hook_event_name", "source", "command_name", "command_args"]);
    let command = command.text().unwrap_or_default();
    match (event.text().as_deref(), command.strip_prefix("xptally:")) {
        (Some("SessionStart"), _) => HookEvent::SessionStart {
            after_compaction: source.is("compact"),
        },
        (Some("Stop"), _) => HookEvent::Stop,
        (Some("PreCompact"), _) => HookEvent::PreCompact,
        (Some("SubagentStart"), _) => HookEvent::SubagentStart,
        (Some("SubagentStop"), _) if json.field("agent_type").is("") => HookEvent::SideCallStop,
        (Some("UserPromptExpansion"), Some(name)) => HookEvent::Command {
            name: name.into(),
            arguments: owned(arguments).unwrap_or_default(),
        },
        _ => HookEvent::Other,
    }
}

/// Seconds since 1970, or a time written out.
fn moment(json: Json) -> Option<i64> {
    let written_out = || json.text()?.parse::<jiff::Timestamp>().ok();
    let time = match amount(json) {
        Some(seconds) => jiff::Timestamp::from_millisecond((seconds * 1000.0) as i64).ok(),
        None => written_out(),
    };
    time.map(jiff::Timestamp::as_millisecond)
}

fn limit(kind: Kind, json: Json) -> Option<Limit> {
    let [used, resets] = json.fields(["used_percentage", "resets_at"]);
    Some(Limit {
        kind,
        used_percent: percent(used)?,
        resets_at: moment(resets),
    })
}

/// None until the client has seen anything cached.
fn prompt_cache(json: Json) -> Option<PromptCache> {
    let [warm, observed, expires, tokens] = json.fields([
        "warm",
        "caching_observed",
        "expires_at",
        "recache_tokens_if_cold",
    ]);
    let expires_at = match warm.raw() {
        _ if observed.raw() == b"false" => return None,
        b"false" => None,
        _ => Some(moment(expires)?),
    };
    Some(PromptCache {
        expires_at,
        tokens_if_cold: amount(tokens).map(|tokens| tokens as i64),
    })
}
