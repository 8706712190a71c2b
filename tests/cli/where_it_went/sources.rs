//! Cost by source, and what tools and reminders cost while they stay in the context.

use crate::advise::talk::Talk;
use crate::demo;
use crate::session::random::random_talk;
use crate::support::*;

fn report(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.json(&[&["report", "--no-sync"], args].concat())
}

/// Of the rows whose key begins so.
fn dollars(report: &Value, key: &str, field: &str) -> f64 {
    let rows = report["rows"].as_array().unwrap().iter();
    let named = rows.filter(|row| row["key"].as_str().unwrap().starts_with(key));
    named.map(|row| row[field].as_f64().unwrap()).sum()
}

#[track_caller]
fn assert_same(a: f64, b: f64) {
    assert!(a > 0.0 && (a - b).abs() < 1e-9, "{a} and {b}");
}

#[test]
fn sources_and_parts_add_up_to_the_cost_under_any_filter() {
    let sandbox = demo::history();
    sandbox.backfill();
    for (by, filter) in [
        ("source", &[][..]),
        ("day,source", &["--since", "2026-11-03T11:07"]),
        ("source,tool", &["--model", "haiku"]),
        ("source,hook", &["--branch", "refunds", "--top", "2"]),
        ("source,reminder,repo,agent", &["--project", "shop"]),
    ] {
        let report = report(&sandbox, &[&["--by", by], filter].concat());
        let cost = report["cost_usd"].as_f64().unwrap();
        assert_same(dollars(&report, "", "cost_usd"), cost);
        let parts = report["cost_parts_usd"].as_object().unwrap().values();
        assert_same(parts.map(|part| part.as_f64().unwrap()).sum(), cost);
    }
}

#[test]
fn a_tool_or_a_reminder_carries_its_part_of_its_source() {
    let sandbox = demo::history();
    sandbox.backfill();
    for (by, source, key) in [
        ("tool", "tool results", "Read"),
        ("hook", "reminders", "UserPromptSubmit"),
        ("reminder", "reminders", "system-reminder/task_reminder"),
    ] {
        let carried = report(&sandbox, &["--by", by]);
        let split = report(&sandbox, &["--by", &format!("source,{by}")]);
        assert_same(
            dollars(&carried, key, "carried_cost_usd"),
            dollars(&split, &format!("{source},{key}"), "cost_usd"),
        );
        assert_same(
            dollars(&carried, "", "carried_cost_usd"),
            dollars(&split, source, "cost_usd"),
        );
    }
}

#[test]
fn without_a_price_there_is_nothing_to_split() {
    let sandbox = Sandbox::with(&[reply("a", 5).model("local-llama")]);
    assert_has(
        &sandbox.text(&["report", "--by", "source"]),
        "No reply has a price",
    );
    assert_eq!(
        sandbox.text(&["report", "--by", "source", "--csv"]),
        "source,cost_usd\n"
    );
}

#[test]
fn only_cache_misses_are_split_by_their_cause() {
    let sandbox = Sandbox::new();
    Talk::new("s1", 3)
        .reply(80_000)
        .pause(30)
        .reply(2000)
        .save(&sandbox);
    let csv = sandbox.text(&["report", "--by", "source,miss", "--csv"]);
    assert_has(&csv, "cache misses,expired,");
    assert_eq!(csv.matches("expired").count(), 1, "{csv}");
    assert_lacks(
        &sandbox.text(&["report", "--by", "source,miss"]),
        "(no miss)",
    );
}

#[test]
fn tools_add_up_to_tool_results_also_on_days_without_a_call() {
    let sandbox = Sandbox::new();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000).reply(9000).call("Read", 5000);
    talk.reply(6000).pause(24 * 60).reply(1000).save(&sandbox);
    sandbox.backfill();
    let results = dollars(
        &report(&sandbox, &["--by", "source"]),
        "tool results",
        "cost_usd",
    );
    let carried = |by, key| dollars(&report(&sandbox, &["--by", by]), key, "carried_cost_usd");
    assert_same(carried("tool", ""), results);
    assert_same(carried("day,tool", ""), results);
    assert_same(
        carried("tool", "(unknown)"),
        8000.0 * (6.25 + 2.0 * 0.5) / 1e6,
    );
    assert_same(carried("day,tool", "2026-11-04"), 13_000.0 * 0.5 / 1e6);
}

#[test]
fn cache_misses_and_output_have_one_figure_everywhere() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(2);
    for talk in [Talk::new("s1", 3), Talk::of_subagent("s1", "a1", 3)] {
        random_talk(&mut random, talk).save(&sandbox);
    }
    let story = sandbox.json(&["session", "s1"]);
    let report = report(&sandbox, &["--by", "source"]);
    for (source, figure) in [
        ("cache misses", &report["cache_misses"]["cost_usd"]),
        ("output", &report["cost_parts_usd"]["output"]),
    ] {
        let figure = figure.as_f64().unwrap();
        assert_same(dollars(&report, source, "cost_usd"), figure);
        assert_same(story["sources"][source].as_f64().unwrap(), figure);
    }
}

/// The last reply calls a tool with this input, and its result is estimated at this many tokens.
fn call(talk: &mut Talk, last: &str, tool: &str, input: Value, tokens: usize) {
    let id = format!("{last}-{input}");
    talk.add(
        Record::new("assistant", "")
            .with("message", json!({"id": last}))
            .calling(&id, tool, input),
    );
    talk.add(tool_result(&id, &"x".repeat(tokens * 5 / 2 - 50)));
}

#[test]
fn files_and_commands_carry_their_results_and_worktrees_add_up() {
    let sandbox = Sandbox::new();
    for (session, file) in [
        ("s1", "/work/app/src/big.rs"),
        ("s2", "/work/app/.claude/worktrees/fix/src/big.rs"),
    ] {
        let mut talk = Talk::new(session, 3);
        talk.reply(20_000);
        let last = format!("{session}-main-1");
        call(&mut talk, &last, "Read", json!({"file_path": file}), 6000);
        call(
            &mut talk,
            &last,
            "Read",
            json!({"file_path": "/etc/hosts"}),
            1000,
        );
        call(
            &mut talk,
            &last,
            "Bash",
            json!({"command": "cd x && cargo test secret"}),
            2000,
        );
        talk.reply(10_000).reply(1000).save(&sandbox);
    }
    sandbox.backfill();
    // Written once and read once, in two sessions.
    let usd = |tokens: f64| 2.0 * tokens * (6.25 + 0.5) / 1e6;
    let carried = |by, key| dollars(&report(&sandbox, &["--by", by]), key, "carried_cost_usd");
    assert_same(carried("file", "src/big.rs"), usd(6000.0));
    assert_same(carried("file", "/etc/hosts"), usd(1000.0));
    assert_same(carried("file", ""), usd(9000.0));
    assert_same(carried("command", "cargo test"), usd(2000.0));

    let story = sandbox.json(&["session", "s2"]);
    assert_eq!(
        story["files"][0],
        json!({"name": "src/big.rs", "calls": 1, "errors": 0, "result_bytes": 14_950, "images": 0, "carried_cost_usd": 0.0405})
    );
    assert_eq!(story["commands"].as_array().unwrap().len(), 1);
    assert_has(&sandbox.text(&["session", "s2"]), "  cargo test ");
}

#[test]
fn start_up_is_split_by_size_and_never_beyond_the_estimate() {
    let sandbox = Sandbox::new();
    // Estimated at this many tokens, as JSON.
    let tool = |name: &str, tokens: usize| {
        let frame = json!({"name": name, "description": ""}).to_string().len();
        json!({"name": name, "description": "x".repeat(tokens * 5 / 2 - frame)})
    };
    let shape = json!({
        "system": [{"type": "text", "text": "x".repeat(5000)}],
        "tools": [tool("Read", 10_000), tool("mcp__docs__search", 8000)],
    });
    for (session, start_up) in [("terse", 10_000), ("pasted", 50_000)] {
        let mut talk = Talk::new(session, 3);
        talk.add(Record::new("api-request-shape", "").with("shape", shape.clone()));
        talk.reply(start_up).compact().reply(start_up + 5000);
        talk.save(&sandbox);
    }
    Talk::new("old", 3).reply(30_000).save(&sandbox);
    sandbox.backfill();
    let carried = |session, part| {
        let report = report(&sandbox, &["--by", "startup", "--session", session]);
        dollars(&report, part, "carried_cost_usd")
    };
    // Written at the start, and again after the compaction.
    let usd = |tokens: f64| 2.0 * tokens * 6.25 / 1e6;
    assert_same(carried("terse", "mcp:docs"), usd(4000.0));
    assert_same(carried("terse", "built-in tools"), usd(5000.0));
    assert_same(carried("terse", "system prompt"), usd(1000.0));
    assert_same(carried("pasted", "mcp:docs"), usd(8000.0));
    assert_same(carried("pasted", "first prompt"), usd(30_000.0));
    assert_same(carried("old", "(unknown)"), usd(15_000.0));
}
