//! What gateways, other apps and clients in a bad state really send.

use std::fs;

use crate::support::*;

fn million_in(id: &str, model: &str) -> Record {
    reply(id, 0)
        .model(model)
        .with("message.usage", json!({"input_tokens": 1_000_000}))
}

#[test]
fn a_model_is_priced_however_it_is_written_and_wherever_it_ran() {
    let (eu, global) = (
        "eu.anthropic.claude-sonnet-4-6",
        "global.anthropic.claude-sonnet-4-6",
    );
    for (records, config, usd) in [
        (
            vec![million_in("a", "gemini-claude-opus-4-5-thinking")],
            "",
            5.0,
        ),
        (
            vec![million_in("a", "anthropic/claude-4.6-opus-20260205")],
            "",
            5.0,
        ),
        (vec![million_in("a", "claude-sonnet-5-6")], "", 2.0),
        (
            vec![million_in("a", "claude-opus-5-6").usage("speed", "fast")],
            "",
            8.0,
        ),
        (
            vec![million_in("a", "claude-haiku-4-5").usage("inference_geo", "us")],
            "",
            1.1,
        ),
        (
            vec![
                million_in("a", "claude-haiku-4-5").usage("server_tool_use.web_search_requests", 3),
            ],
            "",
            1.03,
        ),
        (vec![million_in("a", eu), million_in("b", global)], "", 6.3),
        (
            vec![million_in("a", eu), million_in("b", global)],
            "[prices.'eu.anthropic.claude-sonnet-4-6']\ninput = 4",
            7.0,
        ),
        (
            vec![million_in("a", eu), million_in("b", global)],
            "[prices.claude-sonnet-4-6]\ninput = 10",
            21.0,
        ),
    ] {
        let sandbox = Sandbox::with(&records);
        sandbox.configure(config);
        let cost = sandbox.json(&["report"])["cost_usd"].as_f64().unwrap();
        assert!((cost - usd).abs() < 1e-9, "{cost} for {}", records[0].0);
    }
}

#[test]
fn replies_without_usage_are_a_gap_unless_a_fork_zeroed_them() {
    let zero = |id: &str| {
        reply(id, 0).with(
            "message.usage",
            json!({"input_tokens": 0, "output_tokens": 0}),
        )
    };
    let sandbox = Sandbox::with(&[
        zero("a"),
        zero("a"),
        zero("b"),
        zero("c").with("requestSessionId", "s0"),
    ]);
    sandbox.backfill();
    assert_eq!(sandbox.finding("zero_usage")["count"], 2);
}

#[test]
fn thousands_of_replies_under_one_id_all_count_and_their_estimates_do_not() {
    let versions = |n: i64| {
        let estimate = reply("one", 0)
            .usage("input_tokens", 1_000_000 + n)
            .with("message.stop_reason", Value::Null);
        [estimate, reply("one", 5).usage("input_tokens", n)]
    };
    let sandbox = Sandbox::with(&(0..3000).flat_map(versions).collect::<Vec<_>>());
    sandbox.backfill();
    let totals = sandbox.totals();
    assert_eq!(
        (&totals["replies"], &totals["input_tokens"]),
        (&json!(3000), &json!(2999 * 1500))
    );
    assert_eq!(sandbox.json(&["audit", "s1"])["totals"], totals);
}

#[test]
fn a_request_larger_than_the_stated_window_gives_no_figure() {
    let sandbox = Sandbox::with(&[reply("a", 5).usage("cache_read_input_tokens", 300_000)]);
    let mut payload = sandbox.payload("statusline", "s1");
    payload["context_window"] = json!({"context_window_size": 200_000, "used_percentage": 100, "current_usage": {"input_tokens": 300_110}});
    assert_lacks(&sandbox.badge_for(&payload), "ctx");
    let mut stop = sandbox.payload("stop", "s1");
    stop["context_window"] = Value::Null;
    assert_lacks(&sandbox.hook_for(&stop), "% full");
}

#[test]
fn figures_that_cannot_be_true_give_way() {
    let sandbox = Sandbox::with(&[reply("a", 5).usage("cache_read_input_tokens", 83_890)]);
    let mut payload = sandbox.payload("statusline", "s1");
    payload["context_window"] = json!({"context_window_size": 200_000, "used_percentage": 0});
    let window = |used: i64| json!({"used_percentage": used, "resets_at": 4_102_444_800_i64});
    payload["rate_limits"] = json!({"five_hour": window(4_102_444_800), "seven_day": window(14)});
    let badge = sandbox.badge_for(&payload);
    assert!(
        badge.contains("ctx 42%") && badge.contains("7d 14%") && !badge.contains("5h "),
        "{badge}"
    );
}

#[test]
fn a_fork_that_takes_its_parents_replies_does_not_gain_them() {
    let sandbox = Sandbox::new();
    sandbox.add("s9", &[reply("a", 890).session("s9")]);
    sandbox.backfill();
    sandbox.add("s1", &[reply("a", 890), reply("b", 390)]);
    assert_has(&sandbox.hook("stop"), "+500 XP this turn");
    assert_eq!(sandbox.totals()["xp"], 1500);
}

#[test]
fn a_turn_is_found_when_the_client_names_an_old_session() {
    let sandbox = Sandbox::with(&[reply("a", 890)]);
    sandbox.hook("stop");
    sandbox.add(
        "s2",
        &[reply("b", 390).session("s2").saying("Other words.")],
    );
    let mut stop = sandbox.payload("stop", "s1");
    stop["last_assistant_message"] = json!("Other words.");
    assert_has(&sandbox.hook_for(&stop), "+500 XP this turn");
}

#[test]
fn the_configs_roots_and_a_config_folder_with_a_comma_are_counted() {
    let sandbox = Sandbox::new();
    append(
        &sandbox.home.join("a,b/projects/p/s1.jsonl"),
        reply("a", 5).line(),
    );
    append(
        &sandbox.home.join("old logs/s2.jsonl"),
        reply("b", 5).line(),
    );
    sandbox.configure(&format!(
        "roots = [{}]",
        json!(sandbox.home.join("old logs"))
    ));
    let mut report = sandbox.command(&["report", "--json"]);
    report.env("CLAUDE_CONFIG_DIR", sandbox.home.join("a,b"));
    assert_eq!(run(report, "").exits(0).json()["totals"]["replies"], 2);
    sandbox.configure("roots = ['old logs']");
    assert_has(
        &sandbox.run(&["report"]).exits(0).stderr,
        "roots must be full paths",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_desktop_apps_transcripts_and_a_linked_project_are_counted() {
    let sandbox = Sandbox::new();
    let app = sandbox
        .home
        .join(".config/Claude/local-agent-mode-sessions/o/a/local_1");
    append(
        &app.join(".claude/projects/p/s1.jsonl"),
        reply("a", 5).line(),
    );
    append(&app.join("audit.jsonl"), reply("no transcript", 5).line());
    append(
        &sandbox.home.join("elsewhere/s2.jsonl"),
        reply("b", 5).line(),
    );
    fs::create_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    std::os::unix::fs::symlink(
        sandbox.home.join("elsewhere"),
        sandbox.home.join(".claude/projects/p"),
    )
    .unwrap();
    let mut backfill = sandbox.command(&["backfill", "--json"]);
    backfill.env_remove("CLAUDE_CONFIG_DIR");
    let summary = run(backfill, "").exits(0).json();
    assert_eq!(
        (&summary["new_replies"], &summary["problem_count"]),
        (&json!(2), &json!(0))
    );
}

#[test]
fn a_drive_letters_case_means_nothing() {
    let sandbox = Sandbox::with(&[reply("a", 5).with("cwd", "c:\\w\\app")]);
    sandbox.add(
        "s2",
        &[reply("b", 5).session("s2").with("cwd", "C:\\w\\app")],
    );
    let rows = sandbox.json(&["report", "--by", "project"])["rows"].take();
    assert_eq!(
        (&rows[0]["key"], &rows[0]["replies"]),
        (&json!("C:\\w\\app"), &json!(2))
    );
}

#[test]
fn a_day_can_begin_inside_a_quarter_hour() {
    let sandbox = Sandbox::with(&[
        reply("a", 5).at("2026-11-03T23:49:00Z"),
        reply("b", 90).at("2026-11-03T23:51:00Z"),
    ]);
    let rows = sandbox.json(&["report", "--by", "day", "--timezone", "+00:10"])["rows"].take();
    assert_eq!(
        [&rows[0]["xp"], &rows[1]["xp"], &rows[1]["key"]],
        [&json!(115), &json!(200), &json!("2026-11-04")]
    );
    assert_eq!(
        sandbox.json(&["report", "--since", "2026-11-04", "--timezone", "+00:10"])["totals"]["xp"],
        200
    );
}

#[test]
fn bad_lines_go_when_their_file_is_mended_or_removed() {
    let sandbox = Sandbox::new();
    let wrong = sandbox.home.join("notes.txt");
    append(&wrong, "no\ntranscript\n");
    append(
        &sandbox.transcript("s1"),
        "bad\n".to_owned() + &reply("a", 5).line(),
    );
    sandbox.text(&["backfill", wrong.to_str().unwrap()]);
    let bad_lines = || sandbox.json(&["report"])["bad_lines"].take();
    assert_eq!(bad_lines(), 3);
    fs::remove_file(wrong).unwrap();
    assert_eq!(bad_lines(), 1);
    fs::write(sandbox.transcript("s1"), reply("a", 5).line()).unwrap();
    assert_eq!(bad_lines(), 0);
}

#[test]
fn only_a_first_count_is_held_against_adding_up_lines() {
    let sandbox = Sandbox::with(&[reply("a", 100_000), reply("a", 100_000)]);
    assert_has(&sandbox.text(&["backfill"]), "it would be 200k XP");
    sandbox.add("s1", &[reply("b", 5)]);
    assert_lacks(&sandbox.text(&["backfill", "--rescan"]), "would be");
}

#[test]
fn the_audit_finds_a_session_whose_file_has_another_name() {
    let sandbox = Sandbox::new();
    sandbox.add("saved copy", &[reply("a", 5).session("2f3afc56-1111")]);
    assert_eq!(sandbox.json(&["audit", "2f3afc56"])["totals"]["replies"], 1);
}

#[test]
fn past_the_limits_on_names_tags_count_as_other_and_leave_a_gap() {
    let tags = |numbers: std::ops::Range<i64>| {
        numbers
            .map(|n| format!("<t{n}-reminder>"))
            .collect::<String>()
    };
    let mut records = vec![prompt("many", &tags(0..200_000))];
    records.extend((1..10).map(|n| prompt(&n.to_string(), &tags(n * 1000..n * 1000 + 60))));
    let sandbox = Sandbox::with(&records);
    sandbox.backfill();
    let mentions = sandbox.totals()["mentions"].take();
    let counts: Vec<i64> = mentions
        .as_object()
        .unwrap()
        .values()
        .map(|count| count.as_i64().unwrap())
        .collect();
    assert_eq!((counts.len(), counts.iter().sum::<i64>()), (255, 200_540));
    assert_eq!(sandbox.finding("too_many_names")["count"], 2);
    assert!(sandbox.own("ledger.db").metadata().unwrap().len() < 500_000);
}
