//! `xptally audit`.

use std::fs;

use insta::assert_snapshot;
use sha2::{Digest, Sha256};

use crate::support::*;

fn minute(record: Record, minute: u32) -> Record {
    record.at(&format!("2026-11-03T10:{minute:02}:00Z"))
}

fn session() -> Sandbox {
    let records = [
        prompt("u", "Is a <ip_reminder> \x1b[31m ever sent? Search first."),
        reply("a", 3).with("message.stop_reason", Value::Null),
        reply("a", 90).calling("t1", "Bash", json!({"command": "cd src && rg x"})),
        tool_result("t1", &format!("three hits\n{BLOCK}")),
        reply("b", 40)
            .calling("t2", "mcp__docs__find", json!({}))
            .usage("input_tokens", Value::Null),
        tool_result("t2", "12345").with(
            "toolUseResult",
            json!({"agentId": "gone", "usage": {"input_tokens": 9}}),
        ),
        Record::new("api-request-blob", "x").with(
            "message.content",
            json!([BLOCK, "Search first. Search first."]),
        ),
        compaction("k", 418_000, 3_455),
        tool_result("t0", "stray").with("toolUseResult.agentId", "here"),
        reply("c", 7)
            .calling("t3", "Edit", json!({}))
            .with("message.id", Value::Null),
    ];
    let sandbox = Sandbox::with(
        &records
            .into_iter()
            .zip(0..)
            .map(|(record, n)| minute(record, n))
            .collect::<Vec<_>>(),
    );
    append(&sandbox.transcript("s1"), "not json\n");
    let agent = [
        reply("d", 11)
            .model("claude-haiku-4-5")
            .calling("t4", "Read", json!({})),
        tool_result("t4", "é"),
    ];
    sandbox.add(
        "s1/subagents/agent-here",
        &agent.map(|record| minute(record, 8)),
    );
    sandbox
}

fn timeless(text: &str) -> String {
    text.lines()
        .filter(|line| !line.to_lowercase().contains("generated"))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn the_reports() {
    let sandbox = session();
    let args = ["audit", "s1", "--subagents", "--count", "Search first"];
    assert_snapshot!("text", timeless(&sandbox.text(&args)));
    assert_snapshot!(
        "json",
        timeless(&sandbox.text(&[&args[..], &["--json"]].concat()))
    );
    assert!(
        !sandbox.own("").exists(),
        "an audit leaves the ledger alone"
    );
    assert_eq!(
        sandbox.json(&args)["totals"],
        sandbox.json(&["report"])["totals"]
    );
    assert_eq!(sandbox.json(&["audit", "s"])["totals"]["replies"], 3);
}

#[test]
fn the_hash_and_the_occurrences_equal_an_independent_count() {
    fn count(value: &Value) -> usize {
        match value {
            Value::String(text) => text.to_lowercase().matches("<system-reminder>").count(),
            Value::Array(items) => items.iter().map(count).sum(),
            Value::Object(fields) => fields.values().map(count).sum(),
            _ => 0,
        }
    }
    let mut dice = fastrand::Rng::with_seed(3);
    let pieces = [
        "<system-reminder>",
        "<SYSTEM-Reminder>",
        "</system-reminder>",
        "\n",
        "system-reminder>",
        "日本 \"\\",
        "<",
    ];
    let mut text = || {
        (0..dice.usize(..12))
            .map(|_| pieces[dice.usize(..pieces.len())])
            .collect::<String>()
    };
    let kinds = ["user", "assistant", "attachment", "progress"]
        .into_iter()
        .cycle()
        .take(400)
        .enumerate();
    let records: Vec<Record> = kinds
        .map(|(n, kind)| {
            Record::new(kind, &n.to_string())
                .with("message.content", text())
                .with("rendered", json!([text()]))
                .with("toolUseResult.a.b", text())
        })
        .collect();
    let sandbox = Sandbox::with(&records);
    let audit = sandbox.json(&["audit", "s1"]);
    let counts: Vec<usize> = records
        .iter()
        .map(|record| count(&record.0))
        .filter(|&count| count > 0)
        .collect();
    assert_eq!(
        audit["tags"],
        json!({"system-reminder": {"occurrences": counts.iter().sum::<usize>(), "records_with_match": counts.len()}})
    );
    let classed = |class: &str| {
        audit["occurrences"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|each| each["counts_as"] == class)
            .count()
    };
    let totals = sandbox.json(&["report"])["totals"].take();
    assert_eq!(
        [
            &totals["reminders"]["system-reminder"],
            &totals["mentions"]["system-reminder"]
        ],
        [classed("reminder"), classed("mention")]
            .map(Value::from)
            .each_ref()
    );
    let hash: String = Sha256::digest(lines(&records))
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    assert_eq!(audit["source"]["sha256"], hash);
}

#[test]
fn a_common_text_is_counted_in_full_and_listed_in_part() {
    let audit = Sandbox::with(&[prompt("a", &"§".repeat(5000)), prompt("b", "§")])
        .json(&["audit", "s1", "--count", "§"]);
    assert_eq!(
        audit["texts"]["§"],
        json!({"occurrences": 5001, "records_with_match": 2})
    );
    assert_eq!(audit["occurrences"].as_array().unwrap().len(), 100);
}

#[test]
fn adjacent_windows_add_up_to_the_whole() {
    let sandbox = session();
    let fields = [
        "/totals/replies",
        "/totals/xp",
        "/totals/reminders/system-reminder",
        "/tags/system-reminder/occurrences",
        "/tools/bash_search/calls",
        "/tools/bash_search/result_bytes",
        "/usage/other_rules/all_lines/output_tokens",
        "/completeness/0/calls_without_result",
    ];
    let numbers = |window: &[&str]| {
        let audit = sandbox.json(&[&["audit", "s1", "--subagents"], window].concat());
        fields.map(|field| {
            audit
                .pointer(field)
                .map_or(0, |value| value.as_i64().unwrap())
        })
    };
    let whole = numbers(&[]);
    assert!(!whole.contains(&0));
    for cut in (0..11).map(|minute| format!("2026-11-03T10:{minute:02}")) {
        let (before, after) = (numbers(&["--to", &cut]), numbers(&["--from", &cut]));
        assert_eq!(
            std::array::from_fn(|index| before[index] + after[index]),
            whole,
            "at {cut}"
        );
    }
}

#[test]
fn redacting_leaves_no_path_id_or_excerpt() {
    let sandbox = session();
    for format in [&["--json"][..], &[]] {
        let text = sandbox.text(
            &[
                &[
                    "audit",
                    "s1",
                    "--subagents",
                    "--redact",
                    "--count",
                    "Search",
                ],
                format,
            ]
            .concat(),
        );
        for private in [
            "~",
            "s1",
            "uuid-",
            "agent-here",
            "gone",
            "Search",
            "A note",
            "toolUseResult",
            "\"t3\"",
        ] {
            assert_lacks(&text, private);
        }
        assert_has(
            &text,
            sandbox.json(&["audit", "s1"])["source"]["sha256"]
                .as_str()
                .unwrap(),
        );
    }
}

#[test]
fn out_is_private_and_never_the_source() {
    let sandbox = session();
    append(&sandbox.home.join("old.txt"), "x".repeat(100_000));
    assert_eq!(
        sandbox.text(&["audit", "s1", "--json", "--out", "old.txt"]),
        ""
    );
    #[cfg(unix)]
    assert_eq!(mode(&sandbox.home.join("old.txt")), 0o600);
    assert!(
        serde_json::from_slice::<Value>(&fs::read(sandbox.home.join("old.txt")).unwrap()).is_ok()
    );
    fs::hard_link(sandbox.transcript("s1"), sandbox.home.join("alias")).unwrap();
    assert_has(
        &sandbox
            .run(&["audit", "s1", "--redact", "--out", "alias"])
            .exits(2)
            .stderr,
        "would overwrite",
    );
}

#[test]
fn the_text_stays_short_whatever_the_size() {
    let sandbox = session();
    for n in 0..300 {
        let (id, tag) = (n.to_string(), format!("<t{n}-reminder>x</t{n}-reminder>"));
        let call = reply(&id, 5)
            .model(&id)
            .calling(&id, &format!("mcp__{n}"), json!({}))
            .with("version", id.clone());
        sandbox.add(
            &format!("s1/subagents/agent-{n}"),
            &[prompt(&id, &tag), call, compaction(&id, 9, 3)],
        );
        append(
            &sandbox.transcript("s1"),
            format!("bad\n{}", Record::new(&id, &id).line()),
        );
    }
    let text = sandbox.text(&["audit", "s1", "--subagents"]);
    assert!(text.lines().count() <= 125, "{text}");
    assert_has(&text, "more: --json | jq .occurrences");
}

#[test]
fn a_missing_or_foreign_file_exits_2_and_an_empty_one_is_audited() {
    let sandbox = Sandbox::with(&[]);
    append(&sandbox.home.join("notes.txt"), "some notes");
    for (args, cause) in [
        (
            &["nowhere.jsonl"][..],
            if cfg!(windows) {
                "(os error 2)"
            } else {
                "nowhere.jsonl: No such file"
            },
        ),
        (&["nosuchid"], "no transcript of a session"),
        (&["notes.txt"], "not JSON Lines (line 1: not a JSON object)"),
        (&["s1", "--from", "noon"], "2026-11-03T10:00:00Z"),
        (
            &["s1", "--from", "2026-11-04", "--to", "2026-11-03"],
            "ends before it begins",
        ),
    ] {
        assert_has(
            &sandbox.run(&[&["audit"], args].concat()).exits(2).stderr,
            cause,
        );
    }
    assert_eq!(sandbox.json(&["audit", "s1"])["totals"], totals_of_turns(0));
}

#[test]
fn redacting_keeps_only_public_names_in_an_audit_and_in_what_compare_keeps() {
    let arn =
        "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-opus-4-6-v1";
    let sandbox = Sandbox::with(&[
        prompt("u", "<acme-reminder> <ip_reminder> private text").with("version", "2.1-acme"),
        reply("a", 5)
            .model(arn)
            .calling("t1", "mcp__acme__find", json!({})),
        reply("b", 5)
            .model("acme-model")
            .calling("t2", "AcmeTool", json!({})),
        reply("c", 5)
            .model("claude-haiku-4-5-20251001")
            .calling("t3", "Edit", json!({})),
        reply("d", 5)
            .with("isSidechain", true)
            .with("attributionAgent", "acme-reviewer"),
        Record::new("acme-kind", "k"),
    ]);
    let mut texts = vec![
        sandbox.text(&["audit", "s1", "--redact"]),
        sandbox.text(&["audit", "s1", "--redact", "--json"]),
    ];
    for public in [
        "ip_reminder",
        "(claude-opus-4-6)",
        "claude-haiku-4-5-20251001",
        "Edit",
        "mcp tool 1",
    ] {
        assert_has(&texts[1], public);
    }
    sandbox.text(&[
        "compare",
        "s1",
        "s1",
        "--absent-in-b",
        "private text",
        "--out",
        "kept",
    ]);
    texts.extend(
        ["a", "b", "comparison"].map(|name| {
            fs::read_to_string(sandbox.home.join(format!("kept/{name}.json"))).unwrap()
        }),
    );
    assert_has(&texts[4], "\\\"text 1\\\" occurs in B");
    for text in texts {
        ["acme", "123456789012", "private text"]
            .iter()
            .for_each(|private| assert_lacks(&text.to_lowercase(), private));
    }
}

#[test]
fn usage_is_shown_by_agent_and_other_tools_by_name() {
    let sandbox = Sandbox::with(&[
        reply("a", 5).calling("t", "Edit", json!({})),
        tool_result("t", "done"),
    ]);
    for (file, id) in [("x", "b"), ("y", "c")] {
        sandbox.add(
            &format!("s1/subagents/agent-{file}"),
            &[reply(id, 5).with("attributionAgent", "Explore")],
        );
    }
    let audit = sandbox.json(&["audit", "s1", "--subagents"]);
    assert_eq!(
        [
            &audit["usage"]["by_agent"]["main"]["replies"],
            &audit["usage"]["by_agent"]["Explore"]["replies"]
        ],
        [1, 2]
    );
    assert_eq!(
        audit["other_tools"],
        json!({"Edit": {"calls": 1, "result_bytes": 4}})
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_32_mb_line_of_tags_is_counted_whole_and_listed_in_part() {
    let tags: String = (0..1_600_000)
        .map(|n| format!("<t{n:08}-reminder>"))
        .collect();
    let sandbox = Sandbox::with(&[prompt("u", &tags)]);
    let audit = run(sandbox.limited("-v 524288", &["audit", "s1", "--json"]), "")
        .exits(0)
        .json();
    assert_eq!(audit["tags"]["(other)"]["occurrences"], 1_599_000);
    assert_eq!(
        (
            audit["occurrences"].as_array().unwrap().len(),
            &audit["occurrences_not_listed"]
        ),
        (10_000, &json!(1_590_000))
    );
    assert_eq!(audit["source"]["gaps"][0]["kind"], "too_many_names");
}

#[test]
fn of_a_result_that_is_written_twice_the_larger_counts_as_in_a_report() {
    let sandbox = Sandbox::with(&[
        reply("a", 5).calling("t", "Read", json!({})),
        tool_result("t", "cut"),
        tool_result("t", "the whole"),
    ]);
    assert_eq!(
        sandbox.json(&["audit", "s1"])["tools"],
        json!({"read": {"calls": 1, "result_bytes": 9}})
    );
}

#[test]
fn an_agent_has_the_name_that_a_report_gives_it() {
    let sandbox = Sandbox::with(&[
        reply("a", 5).calling("t", "Agent", json!({"subagent_type": "Plan"})),
        tool_result("t", "done").with("toolUseResult.agentId", "a1"),
    ]);
    for id in ["a1", "a2"] {
        let own = reply(id, 5).with("agentId", id).with("isSidechain", true);
        sandbox.add(&format!("s1/subagents/agent-{id}"), &[own]);
    }
    let audit = sandbox.json(&["audit", "s1", "--subagents"]);
    let names = Vec::from_iter(audit["usage"]["by_agent"].as_object().unwrap().keys());
    assert_eq!(names, ["(unknown)", "Plan", "main"]);
    let report = sandbox.text(&["report", "--by", "agent"]);
    assert_has(&report, "(unknown)");
    assert_has(&report, "Plan");
}
