//! The rules of `docs/counting.md`.

use std::fs;

use crate::support::*;

#[test]
fn every_case_gives_its_expected_totals() {
    let cases: Vec<_> = fs::read_dir(repository("tests/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(cases.len() >= 23);
    for case in cases {
        let expected: Value =
            serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let sandbox = Sandbox::new();
        let ran = sandbox.json(&["backfill", case.join("projects").to_str().unwrap()]);
        assert_eq!(
            (sandbox.totals(), &ran["bad_lines"]),
            (expected["totals"].clone(), &expected["bad_lines"]),
            "{}",
            expected["why"]
        );
        if let Some(misses) = expected["cache_misses"].as_object() {
            let report = sandbox.json(&["report"]);
            misses
                .iter()
                .for_each(|(name, value)| assert_eq!(&report["cache_misses"][name], value));
        }
    }
}

#[test]
fn pieces_cut_anywhere_give_the_totals_of_one_backfill() {
    let cases = [
        "spliced",
        "nul-padding",
        "saved-on-windows",
        "nested-usage",
        "partial-output",
        "lone-surrogate",
        "reminder-forms",
    ];
    let read = |case| {
        fs::read(repository(&format!(
            "tests/cases/{case}/projects/-home-user-app/s1.jsonl"
        )))
        .unwrap()
    };
    let bytes = [cases.map(read).join(&b'\n'), turns("s1", 0..5).into()].concat();
    let (whole, pieces) = (Sandbox::new(), Sandbox::new());
    append(&whole.transcript("s1"), &bytes);
    whole.backfill();
    let (mut dice, mut rest) = (fastrand::Rng::with_seed(1), &bytes[..]);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(dice.usize(1..300).min(rest.len()));
        append(&pieces.transcript("s1"), piece);
        pieces.hook("session-end");
    }
    let report = |sandbox: &Sandbox| sandbox.json(&["report", "--no-sync", "--by", "session"]);
    assert_eq!(report(&pieces), report(&whole));
    assert_eq!(report(&pieces)["bad_lines"], 1);
}

#[test]
fn a_copy_nested_in_a_half_written_line_does_not_count() {
    let sandbox = Sandbox::new();
    let nested = reply("copy", 5)
        .0
        .to_string()
        .replacen('{', "{\"parentUuid\":null,", 1);
    append(
        &sandbox.transcript("s1"),
        format!(r#"{{"type":"progress","data":{nested}"#),
    );
    assert_eq!(sandbox.backfill()["new_replies"], 0);
}

#[test]
fn without_an_id_the_request_then_the_uuid_then_the_bytes_are_the_key() {
    let bare = |uuid: &str, output| reply(uuid, output).with("message.id", Value::Null);
    let sandbox = Sandbox::with(&[
        bare("a", 1).with("requestId", "r"),
        bare("b", 2).with("requestId", "r"),
        bare("c", 3).with("requestId", ""),
        bare("c", 4),
        bare("d", 5).with("uuid", 7),
        bare("d", 5).with("uuid", 7),
        bare("d", 6).with("uuid", 7),
    ]);
    sandbox.backfill();
    assert_eq!(
        (
            &sandbox.totals()["replies"],
            &sandbox.totals()["output_tokens"]
        ),
        (&json!(4), &json!(2 + 4 + 5 + 6))
    );
    assert_eq!(sandbox.finding("no_id")["count"], 7);
}

#[test]
fn a_counter_that_is_no_count_is_zero_and_reported() {
    let values = [
        json!(-1),
        json!(1.5),
        json!("7"),
        json!(10_000_000_001_i64),
        json!([1]),
        json!(true),
        Value::Null,
        json!(2.0),
    ];
    let records: Vec<_> = values
        .into_iter()
        .enumerate()
        .map(|(n, value)| reply(&n.to_string(), 0).usage("output_tokens", value))
        .collect();
    let sandbox = Sandbox::with(&records);
    sandbox.backfill();
    assert_eq!(
        (
            &sandbox.totals()["replies"],
            &sandbox.totals()["output_tokens"]
        ),
        (&json!(8), &json!(2))
    );
    assert_eq!(sandbox.finding("unusable_counter")["count"], 6);
}

#[test]
fn unfinished_versions_of_equal_sum_are_settled_by_output_and_reported_as_a_conflict() {
    let versions = [reply("a", 5), reply("a", 6).usage("input_tokens", 9)]
        .map(|version| version.with("message.stop_reason", Value::Null));
    for order in [[0, 1], [1, 0]] {
        let sandbox = Sandbox::with(&order.map(|index| versions[index].clone()));
        sandbox.backfill();
        sandbox.json(&["backfill", "--rescan"]);
        assert_eq!(
            (
                &sandbox.totals()["input_tokens"],
                &sandbox.totals()["output_tokens"]
            ),
            (&json!(9), &json!(6))
        );
        assert_eq!(sandbox.finding("id_conflict")["count"], 1);
    }
}

#[test]
fn two_conflicts_on_one_line_are_two_gaps() {
    let sandbox = Sandbox::with(&[reply("a", 5), reply("b", 5)]);
    let other = |id| reply(id, 5).usage("input_tokens", 1).0;
    append(
        &sandbox.transcript("s1"),
        format!("{}{}\n", other("a"), other("b")),
    );
    sandbox.backfill();
    assert_eq!(sandbox.finding("id_conflict")["count"], 2);
}

#[test]
fn odd_bytes_depth_and_repeated_keys_do_not_cost_the_record() {
    let sandbox = Sandbox::new();
    let deep = format!(
        "{}{}{}",
        "[".repeat(200_000),
        json!(BLOCK),
        "]".repeat(200_000)
    );
    let path = sandbox.transcript("s1");
    append(
        &path,
        format!("{{\"type\":\"user\",\"message\":{{\"content\":{deep}}}}}\n"),
    );
    append(
        &path,
        [
            b"{\"type\":\"user\", \"x\":\"\xff\xc3\", \"n\":1e999,",
            &reply("a", 5).with("cwd", "C:\\app").line().as_bytes()[1..],
        ]
        .concat(),
    );
    append(
        &path,
        reply("b", 5)
            .with("type", Value::Null)
            .with("timestamp", 7)
            .line(),
    );
    assert_eq!(sandbox.backfill()["bad_lines"], 0);
    assert_eq!(
        (&sandbox.totals()["replies"], &sandbox.totals()["reminders"]),
        (&json!(2), &json!({"system-reminder": 1}))
    );
}

#[test]
fn tags_count_by_where_they_stand() {
    let attachment = |rendered: Value| {
        Record::new("attachment", "u")
            .with("attachment.type", "x_reminder")
            .with("rendered", rendered)
    };
    let ip = "<ip_reminder>x</ip_reminder>";
    for (record, reminders, mentions) in [
        (
            prompt("u", &format!("<a-reminder>\n{ip}\n</A-Reminder>\n{ip}")),
            json!({"a-reminder": 1, "ip_reminder": 1}),
            json!({}),
        ),
        (
            prompt("u", &format!(" {ip}\n<ip_reminder>")),
            json!({}),
            json!({"ip_reminder": 2}),
        ),
        (
            prompt(
                "u",
                "<reminder>x</reminder> <-reminder> <1-reminder> <a-reminders> <a-reminder/> <a-reminder x",
            ),
            json!({}),
            json!({}),
        ),
        (
            prompt("u", &format!("{ip}\n{BLOCK}")).with("isCompactSummary", true),
            json!({"system-reminder": 1}),
            json!({"ip_reminder": 1}),
        ),
        (
            tool_result("t", &format!("{ip}\n{BLOCK}"))
                .with("toolUseResult.out", json!([format!("> {ip}")])),
            json!({"system-reminder": 1}),
            json!({"ip_reminder": 1}),
        ),
        (
            attachment(json!([{"content": format!("{BLOCK}\n{BLOCK} {ip}")}])),
            json!({"system-reminder": 2}),
            json!({}),
        ),
        (attachment(json!([])), json!({}), json!({})),
        (
            Record::new("system", "u").with("content", BLOCK),
            json!({}),
            json!({}),
        ),
    ] {
        let totals =
            Sandbox::with(std::slice::from_ref(&record)).json(&["report"])["totals"].take();
        assert_eq!(
            (&totals["reminders"], &totals["mentions"]),
            (&reminders, &mentions),
            "{}",
            record.0
        );
    }
}

fn session_rows(sandbox: &Sandbox) -> Vec<(String, i64, i64)> {
    let rows = sandbox.json(&["report", "--no-sync", "--by", "session"])["rows"].take();
    let count = |value: &Value| value.as_i64().unwrap_or(0);
    let row = |row: &Value| {
        (
            row["key"].as_str().unwrap().into(),
            count(&row["replies"]),
            count(&row["reminders"]["system-reminder"]),
        )
    };
    rows.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_fork_gives_back_its_copies_even_when_it_is_known_as_one_only_later() {
    let sandbox = Sandbox::with(&[prompt("u", BLOCK), reply("a", 5)]);
    sandbox.add("s0", &[prompt("u", BLOCK).session("s0")]);
    sandbox.backfill();
    assert_eq!(
        session_rows(&sandbox),
        [("s1".into(), 1, 0), ("s0".into(), 0, 1)]
    );
    fs::remove_file(sandbox.transcript("s1")).unwrap();
    sandbox.add(
        "s0",
        &[reply("a", 5)
            .session("s0")
            .with("requestSessionId", "s1")
            .with("message.usage", json!({"input_tokens": 0}))],
    );
    sandbox.backfill();
    assert_eq!(session_rows(&sandbox), [("s1".into(), 1, 1)]);
    assert_eq!(sandbox.finding("integrity")["status"], "ok");
}

#[test]
fn a_named_origin_beats_an_earlier_copy_which_beats_a_smaller_id() {
    let sandbox = Sandbox::with(&[reply("a", 5), reply("b", 5)]);
    let later = |id| reply(id, 5).session("s0").at("2026-11-04T10:00:00Z");
    sandbox.add(
        "s0",
        &[later("a"), later("b").with("forkedFrom.sessionId", "s9")],
    );
    sandbox.backfill();
    assert_eq!(
        session_rows(&sandbox),
        [("s1".into(), 1, 0), ("s9".into(), 1, 0)]
    );
    assert_eq!(
        sandbox.json(&["report", "--until", "2026-11-03", "--project", "app"])["totals"]["replies"],
        2
    );
}

#[test]
fn a_reply_without_a_time_takes_the_previous_one_or_else_the_mtime_once() {
    let timeless = |id| reply(id, 5).with("timestamp", Value::Null);
    let sandbox = Sandbox::with(&[
        timeless("a"),
        prompt("u", "hi").at("2020-01-02T03:00:00Z"),
        timeless("b"),
    ]);
    let days = || {
        sandbox.json(&["report", "--by", "day"])["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["key"].clone())
            .collect::<Vec<_>>()
    };
    let first = days();
    assert_eq!((first.len(), &first[0]), (2, &json!("2020-01-02")));
    set_age(&sandbox.transcript("s1"), 24 * 30);
    sandbox.json(&["backfill", "--rescan"]);
    assert_eq!(days(), first);
}

#[test]
fn a_project_is_the_first_cwd_of_the_main_transcript() {
    let sandbox = Sandbox::with(&[
        reply("a", 5),
        reply("b", 5)
            .with("cwd", "/later")
            .at("2020-01-01T00:00:00Z"),
    ]);
    let agent = reply("c", 5)
        .with("cwd", "/agent")
        .at("2019-01-01T00:00:00Z");
    sandbox.add(
        "s1/subagents/agent-x",
        &[
            agent.clone(),
            agent.with("message.id", "d").with("sessionId", Value::Null),
        ],
    );
    let report = sandbox.json(&["report", "--by", "session"]);
    assert_eq!(
        (&report["rows"][0]["project"], &report["rows"][0]["replies"]),
        (&json!("/work/app"), &json!(4))
    );
    assert_eq!(report["subagent_replies"], 2);
}

#[test]
fn neither_a_leading_sidechain_nor_a_line_read_twice_moves_a_project() {
    let side = reply("a", 5).with("isSidechain", true).with("cwd", "/side");
    let sandbox = Sandbox::with(&[side, reply("b", 5)]);
    let later_cwd = reply("c", 5)
        .with("cwd", "/later")
        .at("2020-01-01T00:00:00Z");
    append(
        &sandbox.transcript("s1"),
        format!("{}{}", later_cwd.0, reply("d", 5).session("s2").0),
    );
    sandbox.backfill();
    append(&sandbox.transcript("s1"), "\n");
    assert_eq!(
        sandbox.json(&["report", "--by", "session", "--session", "s1"])["rows"][0]["project"],
        "/work/app"
    );
}

#[test]
fn unlogged_tokens_are_priced_by_the_list_where_an_organisation_reprices_the_meter() {
    let sandbox = Sandbox::with(&[reply("a", 5), meter("s1", 7, [1010, 205, 100, 1000], 9.0)]);
    append(
        &sandbox.path("managed/managed-settings.json"),
        json!({"modelPricing": {"multiplier": 2}}).to_string(),
    );
    // 1,000 tokens of input at $5 a million, and 200 of output at $25.
    assert_eq!(sandbox.json(&["report"])["unlogged_cost_usd"], 0.01);
}

#[test]
fn unlogged_usage_goes_to_the_meters_first_owner_and_never_to_a_fork() {
    let sandbox = Sandbox::with(&[
        reply("a", 5),
        meter("s1", 7, [30, 2, 100, 1500], 1.0),
        meter("s1", 7, [11, 5, 100, 1000], 0.1),
    ]);
    sandbox.add(
        "branch",
        &[
            reply("b", 5).session("branch").at("2026-11-03T10:00:01Z"),
            meter("branch", 7, [900; 4], 9.0),
        ],
    );
    sandbox.add(
        "fork",
        &[
            reply("a", 5).session("fork").with("requestSessionId", "s1"),
            meter("fork", 8, [900; 4], 9.0),
        ],
    );
    let report = sandbox.json(&["report"]);
    let expected = json!({"input_tokens": 20, "output_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 500});
    assert_eq!(
        (&report["unlogged"], &report["totals"]["xp"]),
        (&expected, &json!(230))
    );
    assert!((report["unlogged_cost_usd"].as_f64().unwrap() - (1.0 - 0.0013)).abs() < 1e-9);
    assert_eq!(
        sandbox.json(&["report", "--session", "branch"])["unlogged"]["input_tokens"],
        0
    );
}

#[test]
fn two_ids_that_hash_to_one_slot_stay_two_replies() {
    let ids = ["plumless", "buckeroo"];
    let sandbox = Sandbox::with(&ids.map(|id| reply(id, 1)));
    sandbox.backfill();
    assert_eq!(
        sandbox
            .sql()
            .query_row("SELECT max(slot) - min(slot) FROM replies", [], |row| row
                .get(0)),
        Ok(0)
    );
    sandbox.add("s2", &[reply(ids[1], 20), reply(ids[0], 300)]);
    assert_eq!(sandbox.backfill()["new_replies"], 0);
    assert_eq!(
        (
            &sandbox.totals()["replies"],
            &sandbox.totals()["output_tokens"]
        ),
        (&json!(2), &json!(320))
    );
}
