//! What the ledger keeps of each event, as the export shows it.

mod private;
mod requests;

use std::fs;

use crate::support::*;

fn rows(sandbox: &Sandbox, kind: &str) -> Vec<Value> {
    let export = sandbox.export();
    export
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|row| row["type"] == kind)
        .collect()
}

#[track_caller]
fn assert_fields(row: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&row[name], value, "{name} of {row}");
    }
}

#[test]
fn a_reply_keeps_its_circumstances_and_a_known_fact_beats_an_unknown_one() {
    let known = reply("a", 5)
        .with("gitBranch", "fix")
        .with("entrypoint", "cli")
        .with("effort", "high")
        .with("attributionSkill", "kit:tidy")
        .with("attributionPlugin", "kit")
        .with("attributionMcpServer", "toy")
        .usage("inference_geo", "us");
    let sandbox = Sandbox::with(&[
        prompt("u", "go").with("promptId", "p1"),
        reply("a", 1).with("gitBranch", "HEAD"),
        known,
    ]);
    sandbox.add(
        "s1/subagents/agent-x",
        &[reply("b", 5).with("agentId", "x")],
    );
    append(
        &sandbox
            .transcript("s1/subagents/agent-x")
            .with_extension("meta.json"),
        r#"{"agentType": "Explore"}"#,
    );
    let replies = rows(&sandbox, "reply");
    assert_fields(
        &replies[0],
        json!({"branch": "fix", "client_version": "2.1.358", "entrypoint": "cli", "effort": "high", "skill": "kit:tidy",
               "plugin": "kit", "mcp_server": "toy", "inference_geo": "us", "turn": "p1", "agent_id": null}),
    );
    assert_fields(
        &replies[1],
        json!({"agent_id": "x", "agent_type": "Explore", "branch": null}),
    );
}

#[test]
fn a_result_finds_its_call_across_runs_and_is_measured_in_bytes_of_text() {
    let sandbox = Sandbox::with(&[reply("a", 5).calling("t", "Read", json!({}))]);
    sandbox.hook("session-end");
    let text = "é \"quoted\" \\ \u{1} 🦀\n".repeat(9);
    let content =
        json!([{"type": "text", "text": text}, {"type": "image", "source": {"data": "AAAA"}}]);
    let result =
        json!([{"type": "tool_result", "tool_use_id": "t", "content": content, "is_error": true}]);
    let line = prompt("u", "").with("message.content", result).line();
    append(
        &sandbox.transcript("s1"),
        line.replace('é', "\\u00e9").replace('🦀', "\\ud83e\\udd80"),
    );
    let expected = json!({"tool": "Read", "result_bytes": text.len(), "images": 1, "failed": true, "client_version": "2.1.358"});
    assert_fields(&rows(&sandbox, "tool_call")[0], expected);
}

#[test]
fn reminders_keep_their_size_and_hook_and_a_limit_its_hit() {
    let hook = Record::new("attachment", "h")
        .with(
            "attachment",
            json!({"type": "hook_success", "hookName": "UserPromptSubmit"}),
        )
        .with("rendered", json!([{"content": BLOCK}]));
    let hit = reply("e", 0)
        .model("<synthetic>")
        .with("message.usage", json!({"input_tokens": 0}))
        .with("error", "rate_limit")
        .with(
            "quotaLimits",
            json!({"rateLimitType": "five_hour", "resetsAt": 1_793_707_200}),
        );
    let sandbox = Sandbox::with(&[hook, hit]);
    assert_fields(
        &rows(&sandbox, "reminder")[0],
        json!({"bytes": BLOCK.len(), "hook": "UserPromptSubmit"}),
    );
    assert_fields(
        &rows(&sandbox, "limit_hit")[0],
        json!({"window": "five_hour", "resets_at": "2026-11-03T12:00:00Z"}),
    );
    assert!(sandbox.finding("zero_usage").is_null());
}

#[test]
fn a_found_repository_outlasts_its_worktree() {
    let sandbox = Sandbox::new();
    let (main, worktree) = (sandbox.home.join("shop"), sandbox.home.join("shop-fix"));
    fs::create_dir_all(main.join(".git/worktrees/fix")).unwrap();
    append(
        &worktree.join(".git"),
        format!(
            "gitdir: {}\n",
            main.join(".git").join("worktrees").join("fix").display()
        ),
    );
    fs::create_dir(worktree.join("api")).unwrap();
    sandbox.add(
        "s1",
        &[reply("a", 5).with("cwd", json!(worktree.join("api")))],
    );
    sandbox.hook("session-end");
    fs::remove_dir_all(&worktree).unwrap();
    sandbox.text(&["backfill", "--rescan"]);
    let export = sandbox.run(&["export"]).stdout;
    assert_has(&export, &format!("\"repository\":{}", json!(main)));
}

#[test]
fn unlogged_usage_is_never_less_than_the_side_calls() {
    let call = |part: &str, value: Value| {
        Record::new("attachment", part).with(&format!("attachment.{part}"), value)
    };
    let came = json!({"requestId": "r", "usage": {"input_tokens": 1_000_000, "output_tokens": 7}});
    let sandbox = Sandbox::with(&[reply("a", 5), meter("s1", 7, [10, 55, 100, 1000], 0.0)]);
    let calls = lines(&[
        call("sent", json!({"model": "claude-haiku-4-5"})),
        prompt("p", BLOCK),
        call("came", came),
    ]);
    append(
        &sandbox.client("projects/-work-app/s1/subagents/model-calls/calls.jsonl.record"),
        calls,
    );
    let report = sandbox.json(&["report"]);
    assert_fields(
        &report["unlogged"],
        json!({"input_tokens": 1_000_000, "output_tokens": 50}),
    );
    assert_fields(&report["totals"], json!({"xp": 115, "reminders": {}}));
    assert!((report["unlogged_cost_usd"].as_f64().unwrap() - 1.000_035).abs() < 1e-9);
}

#[test]
fn a_miss_after_a_new_system_prompt_comes_with_what_avoids_it() {
    let writing = |id: &str| reply(id, 5).usage("cache_creation_input_tokens", 50_000);
    let reason = "message.diagnostics.cache_miss_reason.type";
    let sandbox = Sandbox::new();
    sandbox.add(
        "s1",
        &[writing("a"), writing("b").with(reason, "system_changed")],
    );
    assert_has(
        &sandbox.text(&["report", "--by", "miss"]),
        "system_changed: Change settings and output styles between sessions.",
    );
}

#[test]
fn a_miss_is_found_across_runs_with_the_first_cause_that_holds() {
    let cached = |id: &str, write: i64, read: i64, minute: &str| {
        let record = reply(id, 5).at(&format!("2026-11-03T{minute}:00Z"));
        record
            .usage("cache_creation_input_tokens", write)
            .usage("cache_read_input_tokens", read)
    };
    let for_an_hour =
        |record: Record| record.usage("cache_creation.ephemeral_1h_input_tokens", 50_000);
    let sandbox = Sandbox::new();
    for record in [
        for_an_hour(cached("a", 50_000, 0, "10:00")),
        for_an_hour(cached("b", 50_000, 0, "10:30")).with("version", "2.1.359"),
        cached("c", 50_000, 0, "11:31"),
        cached("d", 50_000, 0, "11:40").with(
            "message.diagnostics.cache_miss_reason.type",
            "tools_changed",
        ),
        cached("e", 2_500, 47_500, "11:41"),
        cached("f", 2_501, 47_499, "11:42"),
    ] {
        sandbox.add("s1", &[record]);
        sandbox.hook("session-end");
    }
    let misses = sandbox.json(&["report"])["cache_misses"].take();
    let causes = json!({"client_updated": 1, "expired": 1, "tools_changed": 1, "unknown": 1});
    assert_fields(
        &misses,
        json!({"count": 4, "tokens": 152_501, "causes": causes}),
    );
    let usd = (50_000.0 * (10.0 - 0.5) + 102_501.0 * (6.25 - 0.5)) / 1e6;
    assert!((misses["cost_usd"].as_f64().unwrap() - usd).abs() < 1e-9);
}

#[test]
fn two_machines_agree_on_ties_and_on_times_from_mtimes() {
    let (a, b) = (Sandbox::new(), Sandbox::new());
    for (sandbox, hours) in [(&a, 5), (&b, 50)] {
        sandbox.add(
            "s1",
            &[
                reply("timeless", 5).with("timestamp", Value::Null),
                prompt("u", BLOCK),
            ],
        );
        set_age(&sandbox.transcript("s1"), hours);
    }
    a.add("s0", &[prompt("u", BLOCK).session("s0")]);
    fs::write(
        b.transcript("s1"),
        reply("timeless", 5).with("timestamp", Value::Null).line(),
    )
    .unwrap();
    set_age(&b.transcript("s1"), 50);
    b.add(
        "s0",
        &[reply("copy", 5)
            .session("s0")
            .with("requestSessionId", "s1")],
    );
    let exports = [&a, &b].map(Sandbox::export);
    run(a.command(&["import", "-"]), &exports[1]).exits(0);
    run(b.command(&["import", "-"]), &exports[0]).exits(0);
    assert_eq!(a.export(), b.export());
    assert_eq!(rows(&b, "reminder")[0]["session"], "s1");
}

#[test]
fn a_faulty_name_renames_no_machine() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    for setting in ["machine_name = 'laptop'", "machine_name = laptop"] {
        sandbox.configure(setting);
        assert_eq!(rows(&sandbox, "machine")[0]["name"], "laptop");
    }
}

#[test]
fn a_plugins_own_answer_is_no_gap() {
    let zero = |id| reply(id, 0).with("message.usage", json!({"input_tokens": 0}));
    let sandbox = Sandbox::with(&[zero("a"), zero("b").with("answeredWithoutRequest", true)]);
    sandbox.backfill();
    assert_eq!(sandbox.finding("zero_usage")["count"], 1);
}
