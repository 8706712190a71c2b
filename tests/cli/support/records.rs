//! Builders for transcript records. Unless changed, they belong to session `s1` and to 2026-11-03.

use serde_json::{Value, json};

pub const BLOCK: &str = "<system-reminder>\nA note.\n</system-reminder>";

#[derive(Clone)]
pub struct Record(pub Value);

impl Record {
    pub fn new(kind: &str, uuid: &str) -> Self {
        Self(
            json!({"type": kind, "uuid": uuid, "sessionId": "s1", "cwd": "/work/app", "version": "2.1.358",
                    "timestamp": "2026-11-03T10:00:00.000Z"}),
        )
    }

    /// Sets the field at a dotted path.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path
            .split('.')
            .fold(&mut self.0, |object, key| &mut object[key]) = value.into();
        self
    }

    pub fn at(self, time: &str) -> Self {
        self.with("timestamp", time)
    }

    pub fn ago(self, seconds: i64) -> Self {
        self.at(&(jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds)).to_string())
    }

    pub fn session(self, id: &str) -> Self {
        self.with("sessionId", id)
    }

    pub fn model(self, model: &str) -> Self {
        self.with("message.model", model)
    }

    pub fn usage(self, counter: &str, value: impl Into<Value>) -> Self {
        self.with(&format!("message.usage.{counter}"), value)
    }

    pub fn saying(self, text: &str) -> Self {
        self.with("message.content", json!([{"type": "text", "text": text}]))
    }

    pub fn calling(self, id: &str, tool: &str, input: Value) -> Self {
        let content = json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]);
        self.with("message.content", content)
            .with("message.stop_reason", "tool_use")
    }

    pub fn line(&self) -> String {
        format!("{}\n", self.0)
    }
}

/// A finished reply of 10 input, 100 cache write and 1000 cache read, so of 110 + `output` XP.
pub fn reply(id: &str, output: i64) -> Record {
    let usage = json!({"input_tokens": 10, "output_tokens": output, "cache_creation_input_tokens": 100,
                       "cache_read_input_tokens": 1000});
    let message = json!({"id": id, "role": "assistant", "model": "claude-opus-4-6", "stop_reason": "end_turn", "usage": usage});
    Record::new("assistant", &format!("uuid-{id}"))
        .with("message", message)
        .saying("Done.")
}

pub fn prompt(uuid: &str, text: &str) -> Record {
    Record::new("user", uuid).with("message", json!({"role": "user", "content": text}))
}

pub fn tool_result(call: &str, text: &str) -> Record {
    let content = json!([{"type": "tool_result", "tool_use_id": call, "content": text}]);
    prompt(&format!("result-{call}"), "")
        .with("message.content", content)
        .with("toolUseResult", json!({}))
}

pub fn compaction(uuid: &str, before: i64, after: i64) -> Record {
    let metadata = json!({"trigger": "auto", "preTokens": before, "postTokens": after});
    Record::new("system", uuid)
        .with("subtype", "compact_boundary")
        .with("compactMetadata", metadata)
}

pub fn meter(
    session: &str,
    start: i64,
    [input, output, write, read]: [i64; 4],
    usd: f64,
) -> Record {
    let usage = json!({"inputTokens": input, "outputTokens": output, "cacheCreationInputTokens": write,
                       "cacheReadInputTokens": read});
    Record(
        json!({"type": "cost-state", "sessionId": session, "startTime": start, "totalCostUSD": usd,
                  "modelUsage": {"claude-opus-4-6": usage}}),
    )
}

pub fn lines(records: &[Record]) -> String {
    records.iter().map(Record::line).collect()
}

/// For each number: a reminder, then a reply over two lines whose output ends at 5.
pub fn turns(session: &str, numbers: std::ops::Range<i64>) -> String {
    let turn = |n| {
        let id = format!("{session}-{n}");
        lines(
            &[prompt(&id, BLOCK), reply(&id, 1), reply(&id, 5)]
                .map(|record| record.session(session)),
        )
    };
    numbers.map(turn).collect()
}

/// What this many [`turns`] add up to.
pub fn totals_of_turns(count: i64) -> Value {
    json!({"replies": count, "input_tokens": 10 * count, "output_tokens": 5 * count,
           "cache_creation_input_tokens": 100 * count, "cache_read_input_tokens": 1000 * count, "xp": 115 * count,
           "reminders": if count > 0 { json!({"system-reminder": count}) } else { json!({}) }, "mentions": {}})
}
