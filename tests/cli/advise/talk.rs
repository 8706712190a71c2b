//! A thread whose counters are as the API would give them, on opus-5.

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

pub const OUTPUT: i64 = 1000;

pub struct Talk {
    session: String,
    agent: Option<String>,
    records: Vec<Record>,
    now: Timestamp,
    context: i64,
    cached: i64,
    pub for_an_hour: bool,
    /// Applied to every reply.
    pub each_reply: fn(Record) -> Record,
}

impl Talk {
    /// It begins at 10:00 on that day of November 2026, with a prompt.
    pub fn new(session: &str, day: i64) -> Self {
        Self::begin(session, None, day)
    }

    pub fn of_subagent(session: &str, agent: &str, day: i64) -> Self {
        Self::begin(session, Some(agent.into()), day)
    }

    fn begin(session: &str, agent: Option<String>, day: i64) -> Self {
        let mut talk = Self {
            session: session.into(),
            agent,
            records: Vec::new(),
            now: format!("2026-11-{day:02}T10:00:00Z").parse().unwrap(),
            context: 0,
            cached: 0,
            for_an_hour: false,
            each_reply: |reply| reply,
        };
        talk.prompt("Begin.");
        talk
    }

    fn id(&self) -> String {
        let agent = self.agent.as_deref().unwrap_or("main");
        format!("{}-{agent}-{}", self.session, self.records.len())
    }

    pub fn add(&mut self, record: Record) -> &mut Self {
        self.now += SignedDuration::from_secs(1);
        let mut record = record.with("uuid", self.id()).session(&self.session);
        if let Some(agent) = &self.agent {
            record = record
                .with("agentId", agent.as_str())
                .with("isSidechain", true);
        }
        self.records.push(record.at(&self.now.to_string()));
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.add(prompt("", text).with("promptId", self.id()))
    }

    pub fn pause(&mut self, minutes: i64) -> &mut Self {
        self.now += SignedDuration::from_mins(minutes);
        if minutes > if self.for_an_hour { 60 } else { 5 } {
            self.cached = 0;
        }
        self
    }

    /// A reply whose context has grown by this much, the last reply's output included.
    pub fn reply(&mut self, growth: i64) -> &mut Self {
        self.context += growth;
        self.cached = self.cached.min(self.context);
        let written = self.context - self.cached;
        let lifetime = if self.for_an_hour { "1h" } else { "5m" };
        let record = reply(&self.id(), OUTPUT)
            .model("claude-opus-5")
            .usage("input_tokens", 0)
            .usage("cache_read_input_tokens", self.cached)
            .usage("cache_creation_input_tokens", written)
            .usage(
                &format!("cache_creation.ephemeral_{lifetime}_input_tokens"),
                written,
            );
        self.cached = self.context;
        self.add((self.each_reply)(record))
    }

    pub fn replies(&mut self, count: usize, growth: i64) -> &mut Self {
        (0..count).fold(self, |talk, _| talk.reply(growth))
    }

    /// The last reply calls a tool, whose result is estimated at this many tokens.
    pub fn call(&mut self, tool: &str, tokens: usize) -> &mut Self {
        self.call_with(tool, json!({}), tokens)
    }

    pub fn call_with(&mut self, tool: &str, input: Value, tokens: usize) -> &mut Self {
        let id = self.id();
        let mut records = self.records.iter();
        let last = records.rfind(|record| record.0["type"] == "assistant");
        self.add(last.unwrap().clone().calling(&id, tool, input));
        self.add(tool_result(&id, &"x".repeat(tokens * 5 / 2 - 50)))
    }

    /// An attachment that is estimated at this many tokens.
    pub fn remind(&mut self, attachment: Value, tokens: usize) -> &mut Self {
        let (open, close) = ("<system-reminder>", "</system-reminder>");
        let text = "x".repeat(tokens * 5 / 2 - 50 - open.len() - close.len());
        let rendered = json!([{"content": format!("{open}{text}{close}")}]);
        let record = Record::new("attachment", "").with("attachment", attachment);
        self.add(record.with("rendered", rendered))
    }

    pub fn hook(&mut self, name: &str, tokens: usize) -> &mut Self {
        self.remind(
            json!({"type": "hook_additional_context", "hookName": name}),
            tokens,
        )
    }

    /// The client compacts by itself, and the next reply starts from an empty context.
    pub fn compact(&mut self) -> &mut Self {
        let before = std::mem::take(&mut self.context);
        self.cached = 0;
        self.add(compaction("", before, 5000))
    }

    pub fn file_name(&self) -> String {
        match &self.agent {
            Some(agent) => format!("{}/subagents/agent-{agent}", self.session),
            None => self.session.clone(),
        }
    }

    pub fn save(&self, sandbox: &Sandbox) {
        sandbox.add(&self.file_name(), &self.records);
    }
}
