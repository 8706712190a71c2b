//! Finds cache misses, by holding each reply of a thread against the one before it.

use serde::{Deserialize, Serialize};

use crate::model::calendar::MINUTE;
use crate::model::reply::Cause;
use crate::model::totals::{Name, Tokens};
use crate::transcript::json::Json;

/// The client's own threshold: a miss loses this many tokens, and over a twentieth of the cache.
const SMALLEST_MISS: i64 = 2000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadState {
    previous: Option<Previous>,
    /// Whether the latest write to the cache was for an hour.
    long_lived: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Previous {
    /// A hash of its key.
    key: u32,
    /// The time of its first line.
    at: i64,
    cached: i64,
    model: Name,
    version: Option<Name>,
}

/// One line of a reply.
pub struct ReplyLine<'a> {
    pub key: &'a str,
    pub at: i64,
    /// Its first and its last request, which are the same unless it had several iterations.
    pub requests: [Tokens; 2],
    pub writes_for_an_hour: bool,
    pub model: &'a Name,
    pub version: &'a Option<Name>,
    pub diagnostics: Json<'a>,
}

impl ThreadState {
    /// The tokens lost and the cause, if the line begins a reply that missed the cache.
    pub fn see(&mut self, line: &ReplyLine) -> Option<(i64, Cause)> {
        let key = crc32fast::hash(line.key.as_bytes());
        let (at, miss) = match &self.previous {
            Some(previous) if previous.key == key => (previous.at, None),
            Some(previous) => (line.at, self.miss(previous, line)),
            None => (line.at, None),
        };
        let [_, last] = line.requests;
        if last.cache_write > 0 {
            self.long_lived = line.writes_for_an_hour;
        }
        self.previous = Some(Previous {
            key,
            at,
            cached: last.cache_write + last.cache_read,
            model: line.model.clone(),
            version: line.version.clone(),
        });
        miss
    }

    fn miss(&self, previous: &Previous, line: &ReplyLine) -> Option<(i64, Cause)> {
        let [first, _] = line.requests;
        let lost = (previous.cached - first.cache_read).min(first.cache_write);
        if lost < SMALLEST_MISS || lost * 20 <= previous.cached {
            return None;
        }
        let lifetime = if self.long_lived {
            60 * MINUTE
        } else {
            5 * MINUTE
        };
        let cause = if let Some(cause) = diagnosed(line.diagnostics) {
            cause
        } else if previous.model != *line.model {
            Cause::ModelChanged
        } else if line.at - previous.at > lifetime {
            Cause::Expired
        } else if previous.version != *line.version {
            Cause::ClientUpdated
        } else {
            Cause::Unknown
        };
        Some((lost, cause))
    }
}

/// What the API itself says changed.
fn diagnosed(diagnostics: Json) -> Option<Cause> {
    let reason = diagnostics
        .field("cache_miss_reason")
        .field("type")
        .text()?;
    reason.parse().ok().filter(|_| reason.ends_with("_changed"))
}

/// The first cause that we have a name for in the `last_miss_cause` of a status line's payload.
pub fn miss_cause(last_miss_cause: Json) -> Option<Cause> {
    let mut causes = last_miss_cause.field("causes").items();
    causes.find_map(|cause| match &*cause.text()? {
        "tools_changed" => Some(Cause::ToolsChanged),
        "system_prompt_changed" => Some(Cause::SystemChanged),
        "messages_rewritten" => Some(Cause::MessagesChanged),
        "model_changed" => Some(Cause::ModelChanged),
        "ttl_expired_5m" | "ttl_expired_1h" => Some(Cause::Expired),
        _ => None,
    })
}
