//! The made-up history that the manual's examples run on: a few weeks in two repositories.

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

#[cfg(unix)]
#[rustfmt::skip]
const EARLIER: [Plan; 8] = [
    Plan { id: "a3d81f60-5c2e-4b79-8d04-6e1b9f27c5a3", began: "2026-10-12T09:30:00Z", folder: "shop", branch: "main", title: "Set up the order tests", turns: 5 },
    Plan { id: "3e97c2ab-d410-4f85-b6a9-0c58e7d3f142", began: "2026-10-13T10:15:00Z", folder: "shop", branch: "coupons", title: "Add coupon codes", turns: 8 },
    Plan { id: "96f04b5d-2a38-47ce-91f7-b4d62a0e8c59", began: "2026-10-15T14:00:00Z", folder: "site", branch: "main", title: "Fix the mobile menu", turns: 2 },
    Plan { id: "d52c7e14-8f9b-4a06-a3d8-71e5c0b94f2d", began: "2026-10-20T08:50:00Z", folder: "shop", branch: "coupons", title: "Let coupons expire", turns: 7 },
    Plan { id: "48ab0c97-e6d3-4152-9b7c-f30a8d5e6174", began: "2026-10-22T13:20:00Z", folder: "shop/api", branch: "main", title: "Limit the request rate", turns: 4 },
    Plan { id: "bf6193e8-74a0-4d3b-85e2-2c9d7b1a0f46", began: "2026-10-27T09:05:00Z", folder: "site", branch: "main", title: "Compress the images", turns: 3 },
    Plan { id: "6d0e58a1-b9c7-4e24-af31-985f3c6d2b07", began: "2026-10-28T11:40:00Z", folder: "shop", branch: "main", title: "Export orders as CSV", turns: 6 },
    Plan { id: "19c4a7f2-3b65-48d9-bc80-e27f4a9d5c13", began: "2026-11-18T10:30:00Z", folder: "shop", branch: "main", title: "Retry failed webhooks", turns: 4 },
];

/// It has a window of a million tokens, and is never compacted.
#[cfg(unix)]
#[rustfmt::skip]
const OPEN: Plan = Plan { id: "8a47d3c5-f21b-4096-9e6d-5b0c81f7a2e4", began: "2026-11-20T09:00:00Z", folder: "shop", branch: "checkout", title: "Move checkout to the new API", turns: 34 };

const PROMPTS: [&str; 7] = [
    "Read the code and tell me your plan.",
    "Good, go ahead.",
    "Find every caller and update it.",
    "The tests fail on CI. Why?",
    "Handle the empty case too.",
    "I am back. Where were we?",
    "Tidy up and commit.",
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
            let file =
                |name: &str| json!({"file_path": format!("/home/me/{}/{name}", self.plan.folder)});
            let input = match (tool, bytes) {
                ("Read", 9000) => file("src/cart.ts"),
                ("Read" | "Edit", _) => file("src/tax.ts"),
                ("Bash", 2500) => json!({"command": "npm test"}),
                ("Bash", _) => json!({"command": "git status"}),
                _ => json!({}),
            };
            let record = self
                .reply(std::mem::take(&mut is_cold))
                .calling(&call, tool, input);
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
        self.add(prompt(&id, PROMPTS[number % PROMPTS.len()]).with("promptId", &*id));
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
    }

    fn compact_if_over(&mut self, tokens: i64) {
        if self.context > tokens {
            let id = self.id();
            self.add(compaction(&id, self.context, 9000));
            self.context = 0;
        }
    }
}

impl Plan {
    /// Its transcript's name, without `.jsonl`.
    fn name(&self) -> String {
        let folder = self.folder.replace(['/', '.'], "-");
        format!("projects/-home-me-{folder}/{}", self.id)
    }

    /// `after_turn` is given the number of each turn and the time at which it ended.
    fn write(
        &self,
        sandbox: &Sandbox,
        seed: u64,
        window: i64,
        mut after_turn: impl FnMut(usize, Timestamp),
    ) {
        let thread = |seed, time, agent| Thread {
            plan: self,
            dice: fastrand::Rng::with_seed(seed),
            time,
            context: 0,
            agent,
            records: Vec::new(),
        };
        let write = |end: &str, text: String| append(&sandbox.client(&(self.name() + end)), text);
        let mut main = thread(seed, self.began.parse().unwrap(), None);
        for number in 0..self.turns {
            main.turn(number);
            main.compact_if_over(window);
            if number % 5 == 2 {
                let (id, kind) = (main.id(), ["Explore", "general-purpose"][number % 2]);
                let mut agent = thread(main.dice.u64(..), main.time, Some((id.clone(), kind)));
                agent.work(false);
                write(
                    &format!("/subagents/agent-{id}.jsonl"),
                    lines(&agent.records),
                );
                let note = json!({"agentType": kind, "description": JOBS[number / 5 % JOBS.len()]});
                write(
                    &format!("/subagents/agent-{id}.meta.json"),
                    note.to_string(),
                );
            }
            write(".jsonl", lines(&std::mem::take(&mut main.records)));
            after_turn(number, main.time);
        }
        let title = json!({"type": "ai-title", "aiTitle": self.title, "sessionId": self.id});
        write(".jsonl", Record(title).line());
    }
}

/// Six sessions in November 2026.
pub fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, plan) in (1..).zip(&SESSIONS) {
        plan.write(&sandbox, seed, 150_000, |_, _| {});
    }
    sandbox
}

/// The same with the weeks before them, on the afternoon of Friday 20 November, a minute after a turn of a long
/// session whose status line has been reading the limits. It comes with that status line's latest payload.
#[cfg(unix)]
pub fn at_work() -> (Sandbox, Value) {
    let sandbox = history();
    for (seed, plan) in (11..).zip(&EARLIER) {
        plan.write(&sandbox, seed, 150_000, |_, _| {});
    }
    for (number, plan) in [(1271, &EARLIER[3]), (1280, &SESSIONS[2])] {
        let began: Timestamp = plan.began.parse().unwrap();
        let link = json!({"type": "pr-link", "sessionId": plan.id, "prNumber": number, "prRepository": "me/shop",
                          "prUrl": format!("https://github.com/me/shop/pull/{number}"),
                          "timestamp": (began + SignedDuration::from_hours(2)).to_string()});
        append(
            &sandbox.client(&(plan.name() + ".jsonl")),
            Record(link).line(),
        );
    }
    for plan in EARLIER.iter().chain(&SESSIONS).chain([&OPEN]) {
        let route =
            json!({"type": "api-request-route", "credential": "login", "sessionId": plan.id});
        let path = sandbox.client(&(plan.name() + ".jsonl"));
        let rest = std::fs::read_to_string(&path).unwrap_or_default();
        std::fs::write(path, Record(route).line() + &rest).unwrap();
    }
    sandbox.set_clock(OPEN.began);
    sandbox.backfill();

    let mut payload = sandbox.payload("statusline", OPEN.id);
    payload["transcript_path"] = json!(sandbox.client(&(OPEN.name() + ".jsonl")));
    payload["cwd"] = json!("/home/me/shop");
    payload["workspace"] = json!({"current_dir": "/home/me/shop", "project_dir": "/home/me/shop"});
    for of_another_session in ["cost", "context_window", "prompt_cache"] {
        payload.as_object_mut().unwrap().remove(of_another_session);
    }
    let limit = |used: usize, reset: &str| json!({"used_percentage": used, "resets_at": reset.parse::<Timestamp>().unwrap().as_second()});
    OPEN.write(&sandbox, 21, 1_000_000, |turn, ended| {
        let Some(lately) = turn.checked_sub(18) else {
            return;
        };
        sandbox.set_clock(ended + SignedDuration::from_mins(1));
        // On a busy machine the status line would not get through all earlier turns, and so would keep no reading.
        if lately == 0 {
            sandbox.backfill();
        }
        payload["rate_limits"] = json!({"five_hour": limit(8 + 4 * lately, "2026-11-20T17:00:00Z"),
                                        "seven_day": limit(9 + lately / 2, "2026-11-24T08:00:00Z")});
        sandbox.badge_for(&payload);
    });
    sandbox.backfill();
    (sandbox, payload)
}
