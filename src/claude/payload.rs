//! What the client writes to a hook's or the status line's stdin. Any field may be missing, null or of a new type.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::claude::context_window::ContextWindow;
use crate::model::key::{LONGEST_NAME, cut};
use crate::model::reply::Cause;
use crate::model::totals::Name;
use crate::os::{self, text};
use crate::transcript;
use crate::transcript::json::Json;
use crate::transcript::usage::RawUsage;

const MOST_LIMITS: usize = 8;
/// On extra usage a limit passes 100%. A figure far beyond that is some other number.
const FULLEST_LIMIT: f64 = 1000.0;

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
    /// A request is about to be made.
    Step(StepPayload),
    /// The module has been loaded.
    ModuleStart,
    /// One of our slash commands on its way to being expanded, which no budget may stop.
    OwnPrompt,
    /// SessionEnd, and any other event that a user wires to us.
    #[default]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepPayload {
    /// The event's name, if its answer can add to the request.
    pub context_event: Option<&'static str>,
    /// The id of the last tool call of the reply before.
    pub last_call: Option<String>,
}

/// One window of a subscription's or a gateway's limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub name: Name,
    /// At most 100.
    pub used_percent: f64,
    pub resets_at: Option<i64>,
}

/// The main thread's prompt cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PromptCache {
    /// None if it is cold already.
    pub expires_at: Option<i64>,
    /// What the next request would write if it were cold.
    pub tokens_if_cold: Option<i64>,
    pub lasts_an_hour: bool,
}

/// A resumed session whose cache has expired, as the client reckons it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColdResume {
    pub tokens: i64,
    pub usd: f64,
}

#[derive(Debug, Default)]
pub struct Payload {
    pub event: HookEvent,
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// The subagent's id, in one.
    pub agent: Option<String>,
    pub last_message: Option<String>,
    /// As it is shown.
    pub model: Option<String>,
    pub model_id: Option<String>,
    pub is_fast: bool,
    pub cost_usd: Option<f64>,
    pub window: Option<ContextWindow>,
    pub context_percent: Option<f64>,
    pub limits: Vec<Limit>,
    pub cache: Option<PromptCache>,
    pub cold_resume: Option<ColdResume>,
    /// The time and the cause of the main thread's latest cache miss.
    pub last_miss: Option<(i64, Cause)>,
    /// From the module: what the replies cost that may not be in the transcripts yet.
    pub recent_usd: Option<f64>,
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
        let [cwd, agent, cache, workspace, fast, expired] = json.fields([
            "cwd",
            "agent_id",
            "prompt_cache",
            "workspace",
            "fast_mode",
            "prompt_cache_likely_expired",
        ]);
        let [model_name, model_id] = model.fields(["display_name", "id"]).map(owned);
        let model_id = model_id.or_else(|| owned(model));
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
            agent: owned(agent),
            recent_usd: amount(json.field("recent_cost_usd")),
            last_miss: last_miss(cache),
            last_message: owned(message),
            model: model_name.or_else(|| model_id.clone()),
            model_id,
            is_fast: fast.is_true(),
            cost_usd: amount(cost.field("total_cost_usd")),
            window,
            context_percent,
            limits: all_limits(limits),
            cache: prompt_cache(cache),
            cold_resume: expired.is_true().then(|| cold_resume(json)).flatten(),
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
    let is_own_prompt = || {
        json.field("prompt")
            .text()
            .is_some_and(|text| text.starts_with("/xptally:"))
    };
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
        (Some("UserPromptSubmit"), _) if is_own_prompt() => HookEvent::OwnPrompt,
        (Some("UserPromptSubmit"), _) => step(Some("UserPromptSubmit"), json),
        (Some("PostToolBatch"), _) => step(Some("PostToolBatch"), json),
        (Some("ModuleStep"), _) => step(None, json),
        (Some("ModuleStart"), _) => HookEvent::ModuleStart,
        _ => HookEvent::Other,
    }
}

fn step(context_event: Option<&'static str>, json: Json) -> HookEvent {
    let last_call = json.field("tool_calls").items().last();
    let last_call = last_call.and_then(|call| owned(call.field("tool_use_id")));
    HookEvent::Step(StepPayload {
        context_event,
        last_call,
    })
}

fn last_miss(cache: Json) -> Option<(i64, Cause)> {
    let [at, cause] = cache.fields(["last_miss_at", "last_miss_cause"]);
    moment(at).zip(transcript::miss_cause(cause))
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

fn all_limits(json: Json) -> Vec<Limit> {
    let mut limits: Vec<Limit> = Vec::new();
    json.each_field(|name, window| {
        let name = String::from_utf8_lossy(name);
        let name = cut(&name, LONGEST_NAME);
        if limits.len() < MOST_LIMITS && limits.iter().all(|known| *known.name != *name) {
            limits.extend(limit(name, window));
        }
    });
    limits
}

fn limit(name: &str, json: Json) -> Option<Limit> {
    let [used, resets] = json.fields(["used_percentage", "resets_at"]);
    let used = amount(used).filter(|&used| used <= FULLEST_LIMIT)?;
    Some(Limit {
        name: name.into(),
        // In thousandths, as the ledger keeps it.
        used_percent: (used.min(100.0) * 1000.0).round() / 1000.0,
        resets_at: moment(resets),
    })
}

fn cold_resume(json: Json) -> Option<ColdResume> {
    let [tokens, usd] = json.fields(["context_tokens", "estimated_cache_write_usd"]);
    Some(ColdResume {
        tokens: amount(tokens)? as i64,
        usd: amount(usd)?,
    })
}

/// None until the client has seen anything cached.
fn prompt_cache(json: Json) -> Option<PromptCache> {
    let [ttl, warm, observed, expires, tokens] = json.fields([
        "ttl",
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
        lasts_an_hour: ttl.is("1h"),
    })
}
