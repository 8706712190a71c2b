//! The examples in `docs/badge.md` and `docs/limits.md` that need a history of their own are real output.

use std::fs;

use super::Account;
use crate::support::*;

const DAY: i64 = 24 * 60;
const SHOP: &str = "7faad5af-d487-4930-9247-8d85f5089b20";
const SITE: &str = "1899868b-52c0-4a4e-b1a3-6d2f0c7e9a11";

/// As a block of its own lines, or between backticks.
#[track_caller]
fn assert_shown(page: &str, output: &str) {
    let written = fs::read_to_string(repository(page)).unwrap();
    let lines = output.trim_end().lines();
    let block =
        String::from_iter(lines.map(|line| format!("    {line}").trim_end().to_owned() + "\n"));
    assert!(
        written.contains(&format!("\n{block}")) || written.contains(&format!("`{output}`")),
        "{page} should show:\n{block}"
    );
}

impl Account {
    /// A reply of 11,000 XP, or with `output` 2,400 of 12,400.
    fn work(&self, session: &str, at: i64, output: i64) -> Record {
        let folder = if session == SITE {
            "/work/site"
        } else {
            "/work/shop"
        };
        self.reply(session, at)
            .with("cwd", folder)
            .usage("output_tokens", output)
            .usage("cache_creation_input_tokens", 9990)
            .usage("cache_read_input_tokens", 72_000)
    }

    /// Half an hour in two sessions, one of them with a subagent.
    fn busy_half_hour(&self, mut after_step: impl FnMut(i64)) {
        for at in [-30, -20, -10, 0] {
            let explore = self.work(SHOP, at - 8, 900).model("claude-haiku-4-5");
            let explore = explore
                .with("attributionAgent", "Explore")
                .with("isSidechain", true);
            self.sandbox
                .add(&format!("{SHOP}/subagents/agent-a"), &[explore]);
            self.sandbox.add(
                SITE,
                &[self.work(SITE, at - 7, 4000).model("claude-sonnet-4-6")],
            );
            let replies = (at - 5..=at).map(|at| self.work(SHOP, at, 2400));
            self.sandbox.add(SHOP, &Vec::from_iter(replies));
            after_step(at);
        }
    }
}

#[test]
fn the_limits_page_shows_what_the_command_prints() {
    let account = Account::new("five_hour");
    let mut badge = String::new();
    account.busy_half_hour(|at| badge = account.badge(SHOP, (60 + at) as f64, 125));
    assert_shown("docs/limits.md", badge.rsplit(" │ ").next().unwrap());

    let on_a_key = Account::new("");
    on_a_key.busy_half_hour(|_| {});
    let text = on_a_key.sandbox.narrow(100, &["limits"]);
    assert_shown("docs/limits.md", &text[..text.find("Sessions").unwrap()]);
}

#[test]
fn the_badges_page_shows_what_the_status_line_and_the_hooks_print() {
    let account = Account::new("five_hour");
    let sandbox = &account.sandbox;
    let shown = |output: &str| assert_shown("docs/badge.md", output);
    let earlier = [-DAY, -2 * DAY].map(|at| account.work(SITE, at, 15_698_000));
    sandbox.add(SITE, &earlier);
    for at in -15..0 {
        let reminder = prompt(&at.to_string(), BLOCK)
            .session(SHOP)
            .with("cwd", "/work/shop");
        sandbox.add(SHOP, &Vec::from_iter((at >= -12).then_some(reminder)));
        let reply = account
            .work(SHOP, at, 1440)
            .usage("cache_read_input_tokens", 82_000);
        sandbox.add(SHOP, &[reply]);
    }
    sandbox.backfill();
    sandbox.hook_for(&sandbox.payload("stop", SHOP));
    sandbox.add(SHOP, &[account.work(SHOP, 0, 2400)]);
    let summary = sandbox.hook_for(&sandbox.payload("stop", SHOP));
    shown(summary.lines().next().unwrap());
    append(&sandbox.own("catch-up.stamp"), "x");
    let mut start = sandbox.payload("session-start", "new");
    start["cwd"] = json!("/work/shop");
    shown(sandbox.hook_for(&start).lines().nth(1).unwrap());

    append(
        &sandbox.path("shop/.git/HEAD"),
        "ref: refs/heads/checkout\n",
    );
    let mut payload = json!({
        "transcript_path": sandbox.transcript(SHOP),
        "cwd": sandbox.path("shop"),
        "model": {"id": "claude-opus-4-6", "display_name": "Opus 4.6"},
        "context_window": {"context_window_size": 200_000, "used_percentage": 41},
        "prompt_cache": {"expires_at": account.time(4), "recache_tokens_if_cold": 82_000},
        "rate_limits": {"five_hour": {"used_percentage": 23, "resets_at": account.time(130)}},
    });
    let badge = |payload: &Value, segments: &str| {
        let mut command = sandbox.command(&["statusline", "--segments", segments]);
        command.env("COLUMNS", "120");
        shown(&run(command, payload.to_string()).stdout);
    };
    badge(&payload, "");
    badge(&payload, "level,model,cache,burn,folder,branch");
    badge(&json!({}), "level,today,streak");
    for minutes in [2, 0] {
        payload["prompt_cache"] =
            json!({"expires_at": account.time(minutes), "recache_tokens_if_cold": 245_000});
        badge(&payload, "cold");
    }
}
