//! The made-up history that the manual's examples run on: three weeks in two repositories.

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

struct Plan {
    id: &'static str,
    began: &'static str,
    folder: &'static str,
    branch: &'static str,
    title: &'static str,
    turns: usize,
}

#[rustfmt::skip]
const SESSIONS: [Plan; 6] = [
    Plan { id: "51be77c0-0d1e-4a55-9c1b-3e6f0a2b4c81", began: "2026-11-02T09:10:00Z", folder: "shop", branch: "main", title: "Speed up the product search", turns: 7 },
    Plan { id: "2f3afc56-8b1a-4c0e-a7d2-5f90b3c6e114", began: "2026-11-03T10:00:00Z", folder: "shop", branch: "refunds", title: "Add partial refunds", turns: 16 },
    Plan { id: "c94e0b13-6a7f-4d28-b3e5-91d4f7a80c26", began: "2026-11-04T14:30:00Z", folder: "shop/.claude/worktrees/tax", branch: "refunds", title: "Fix tax on refunds", turns: 6 },
    Plan { id: "7c1d9e02-43c9-4f6b-8e10-a2b7d5c9f037", began: "2026-11-10T08:45:00Z", folder: "site", branch: "main", title: "Rewrite the pricing page", turns: 4 },
    Plan { id: "e08a4d7b-92f5-41a3-bc64-7d3e1f0a5b92", began: "2026-11-17T13:05:00Z", folder: "shop/api", branch: "main", title: "Upgrade the payment client", turns: 9 },
    Plan { id: "0b6f25e9-17d8-4e92-a5c3-c8e0b4d16f75", began: "2026-11-19T16:20:00Z", folder: "site", branch: "blog", title: "Add an RSS feed", turns: 3 },
];

/// Each with the bytes of a usual result.
const TOOLS: [(&str, usize); 7] = [
    ("Read", 9000),
    ("Read", 5000),
    ("Bash", 2500),
    ("Bash", 600),
    ("Edit", 200),
    ("Grep", 1500),
    ("mcp__docs__search", 7000),
];

const JOBS: [&str; 3] = [
    "Find the callers",
    "Write the tests",
    "Look for side effects",
];

struct Thread<'a> {
    plan: &'a Plan,
    dice: fastrand::Rng,
    time: Timestamp,
    context: i64,
    agent: Option<(String, &'static str)>,
    records: Vec<Record>,
}

impl Thread<'_> {
    fn id(&mut self) -> String {
        format!("{:016x}", self.dice.u64(..))
    }

    fn add(&mut self, record: Record) {
        self.time += SignedDuration::from_secs(self.dice.i64(2..25));
        let mut record = record.session(self.plan.id).at(&self.time.to_string());
        record = record
            .with("cwd", format!("/home/me/{}", self.plan.folder))
            .with("gitBranch", self.plan.branch);
        if let Some((id, kind)) = &self.agent {
            record = record
                .with("isSidechain", true)
                .with("agentId", &**id)
                .with("attributionAgent", *kind);
        }
        self.records.push(record);
    }

    fn reply(&mut self, is_cold: bool) -> Record {
        let gained = if self.context == 0 {
            14_000
        } else {
            self.dice.i64(600..4200)
        };
        let read = if is_cold { 0 } else { self.context };
        self.context += gained;
        let model = if self.agent.is_some() {
            "claude-haiku-4-5"
        } else {
            "claude-opus-5-6"
        };
        reply(&format!("msg_{}", self.id()), self.dice.i64(80..1400))
            .model(model)
            .usage("cache_creation_input_tokens", self.context - read)
            .usage("cache_read_input_tokens", read)
    }

    fn work(&mut self, mut is_cold: bool) {
        for _ in 0..self.dice.u32(2..7) {
            let ((tool, bytes), call) = (TOOLS[self.dice.u32(..7) as usize], self.id());
            let record = self
                .reply(std::mem::take(&mut is_cold))
                .calling(&call, tool, json!({}));
            self.add(
                record
                    .clone()
                    .with("message.stop_reason", Value::Null)
                    .usage("output_tokens", 8)
                    .saying("Looking."),
            );
            self.add(record);
            let length = bytes / 2 + self.dice.u32(..bytes as u32) as usize;
            self.add(tool_result(&call, &"x".repeat(length)));
        }
        let last = self.reply(false);
        self.add(last);
    }

    fn remind(&mut self, attachment: Value, text: &str) {
        let rendered =
            json!([{"content": format!("<system-reminder>\n{text}\n</system-reminder>")}]);
        let record = Record::new("attachment", &self.id()).with("attachment", attachment);
        self.add(record.with("rendered", rendered));
    }

    fn turn(&mut self, number: usize) {
        let after_a_break = number % 6 == 5;
        self.time += SignedDuration::from_secs(if after_a_break { 2400 } else { 90 });
        let id = self.id();
        self.add(prompt(&id, "Go on.").with("promptId", &*id));
        let hook = json!({"type": "hook_additional_context", "hookName": "UserPromptSubmit"});
        self.remind(
            hook,
            &format!("Search first.{}", " Keep to the house style.".repeat(120)),
        );
        if number.is_multiple_of(3) {
            self.remind(
                json!({"type": "task_reminder"}),
                "The task list has not been updated lately.",
            );
        }
        self.work(after_a_break);
        if self.context > 150_000 {
            let id = self.id();
            self.add(compaction(&id, self.context, 9000));
            self.context = 0;
        }
    }
}

pub fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, plan) in (1..).zip(&SESSIONS) {
        let thread = |seed, time, agent| Thread {
            plan,
            dice: fastrand::Rng::with_seed(seed),
            time,
            context: 0,
            agent,
            records: Vec::new(),
        };
        let name = format!(
            "projects/-home-me-{}/{}",
            plan.folder.replace(['/', '.'], "-"),
            plan.id
        );
        let mut main = thread(seed, plan.began.parse().unwrap(), None);
        for number in 0..plan.turns {
            main.turn(number);
            if number % 5 == 2 {
                let (id, kind) = (main.id(), ["Explore", "general-purpose"][number % 2]);
                let mut agent = thread(main.dice.u64(..), main.time, Some((id.clone(), kind)));
                agent.work(false);
                append(
                    &sandbox.client(&format!("{name}/subagents/agent-{id}.jsonl")),
                    lines(&agent.records),
                );
                let note = json!({"agentType": kind, "description": JOBS[number / 5]});
                let beside = format!("{name}/subagents/agent-{id}.meta.json");
                append(&sandbox.client(&beside), note.to_string());
            }
        }
        main.records.push(Record(
            json!({"type": "ai-title", "aiTitle": plan.title, "sessionId": plan.id}),
        ));
        append(
            &sandbox.client(&format!("{name}.jsonl")),
            lines(&main.records),
        );
    }
    sandbox
}
