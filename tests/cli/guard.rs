//! What a compaction dropped, and `guide_compaction`.

use std::fs;

use crate::support::*;

const SUMMARY: &str = "We fixed retryCharge in /work/app/src/pay.rs. The server listens on 8443.";

fn edit(id: &str, path: &str) -> Record {
    reply(id, 5).calling(
        id,
        "Edit",
        json!({"file_path": path, "new_string": "inside_an_edit"}),
    )
}

/// Six names, of which [`SUMMARY`] has three.
fn work() -> Vec<Record> {
    vec![
        prompt(
            "u1",
            "Fix retryCharge on port 8443. See https://bob:hunter2@wiki.example/pay?k=1",
        ),
        edit("a", "/work/app/src/pay.rs"),
        tool_result("a", "printed_by_a_tool"),
        edit("b", "/work/app/db/0042_refunds.sql").with("cwd", "/work/app/db"),
        prompt(
            "u2",
            "Check db/0042_refunds.sql and `ledgerd`.\n<system-reminder>not_typed</system-reminder>",
        ),
        prompt("u3", "by_a_subagent").with("isSidechain", true),
        reply("c", 5).saying("A passing_remark."),
    ]
}

const DROPPED: &str = "db/0042_refunds.sql, https://wiki.example/pay, ledgerd";

fn compacted(uuid: &str, summary: &str) -> [Record; 2] {
    [
        compaction(uuid, 418_000, 3_455),
        prompt(&format!("{uuid}-summary"), summary).with("isCompactSummary", true),
    ]
}

fn event(sandbox: &Sandbox, name: &str, mut fields: Value) -> String {
    append(&sandbox.own("catch-up.stamp"), "x");
    fields["hook_event_name"] = json!(name);
    fields["session_id"] = json!("s1");
    fields["transcript_path"] = json!(sandbox.transcript("s1"));
    let ran = run(sandbox.command(&["hook"]), fields.to_string()).exits(0);
    assert_eq!(ran.stderr, "");
    ran.stdout
}

fn see_summary(sandbox: &Sandbox) -> String {
    let answer = format!("<analysis>ledgerd</analysis><summary>{SUMMARY}</summary>");
    event(
        sandbox,
        "SubagentStop",
        json!({"agent_type": "", "last_assistant_message": answer}),
    )
}

fn context_after_compaction(sandbox: &Sandbox) -> String {
    let output = event(sandbox, "SessionStart", json!({"source": "compact"}));
    let output: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(
        output["hookSpecificOutput"]["hookEventName"],
        "SessionStart"
    );
    output["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .into()
}

fn names_after_compaction(sandbox: &Sandbox) -> String {
    context_after_compaction(sandbox)
        .split_once("first: ")
        .unwrap()
        .1
        .into()
}

fn assert_nothing_stored(sandbox: &Sandbox) {
    for entry in walkdir::WalkDir::new(sandbox.own("")).into_iter().flatten() {
        let bytes = fs::read(entry.path()).unwrap_or_default();
        for name in ["retryCharge", "0042_refunds"] {
            assert_lacks(&String::from_utf8_lossy(&bytes), name);
        }
    }
}

#[test]
fn the_notice_counts_the_names_of_the_latest_stretch_only() {
    let sandbox = Sandbox::with(&[prompt("u0", "an_older_name")]);
    sandbox.add("s1", &compacted("k0", "Nothing."));
    sandbox.add("s1", &work());
    assert_has(&sandbox.hook("stop"), "│ kept 0 of 1 name");
    sandbox.add("s1", &compacted("k1", SUMMARY));
    sandbox.add("s1", &[prompt("u9", "a_later_name"), reply("z", 5)]);
    assert_has(
        &sandbox.hook("stop"),
        "│ kept 3 of 6 names (/xptally:audit)",
    );
    assert_nothing_stored(&sandbox);
}

#[test]
fn the_audit_lists_the_dropped_names_of_each_compaction_unless_redacted() {
    let sandbox = Sandbox::with(&[prompt("u0", "an_older_name")]);
    sandbox.add(
        "s1",
        &compacted("k0", "Nothing.").map(|record| record.at("2026-11-03T09:00:00Z")),
    );
    sandbox.add("s1", &work());
    sandbox.add("s1", &compacted("k1", SUMMARY));
    assert_has(
        &sandbox.text(&["audit", "s1"]),
        &format!("  2026-11-03T10:00:00Z: kept 3 of 6 names\n    {DROPPED}\n"),
    );
    let all = &sandbox.json(&["audit", "s1"])["dropped_names"];
    assert_eq!(all[0]["dropped"], json!(["an_older_name"]));
    assert_eq!(
        all[1]["kept"],
        json!(["port 8443", "retryCharge", "src/pay.rs"])
    );
    let later = sandbox.json(&["audit", "s1", "--from", "2026-11-03T09:30:00Z"]);
    assert_eq!(later["dropped_names"], json!([all[1]]));
    for args in [
        &["audit", "s1", "--redact"][..],
        &["audit", "s1", "--redact", "--json"],
    ] {
        assert_lacks(&sandbox.text(args), "ledgerd");
    }
}

#[test]
fn a_name_in_a_message_that_stays_in_the_context_is_kept() {
    let sandbox = Sandbox::with(&work());
    let [boundary, summary] = compacted("k", SUMMARY);
    let boundary = boundary.with("compactMetadata.preservedMessages.uuids", json!(["last"]));
    sandbox.add(
        "s1",
        &[
            prompt("last", "`ledgerd` never_summarized"),
            boundary,
            summary,
            reply("z", 5),
        ],
    );
    assert_has(&sandbox.hook("stop"), "kept 4 of 6 names");
}

#[test]
fn lines_of_any_length_and_windows_line_ends_give_the_same_names() {
    let sandbox = Sandbox::new();
    let mut records = work();
    records.insert(1, tool_result("big", &"x".repeat(17 << 20)));
    records.push(prompt(
        "long",
        &format!("{}far_away", "word ".repeat(60_000)),
    ));
    records.extend(compacted("k", SUMMARY));
    let text = format!("\u{feff}{}{{\"cut", lines(&records).replace('\n', "\r\n"));
    append(&sandbox.transcript("s1"), text);
    // The audit has no time budget, so a busy machine cannot change what it finds.
    assert_eq!(
        sandbox.json(&["audit", "s1"])["dropped_names"][0]["dropped"],
        json!([
            "db/0042_refunds.sql",
            "far_away",
            "https://wiki.example/pay",
            "ledgerd"
        ])
    );
}

#[test]
fn with_the_keys_off_the_model_is_sent_nothing_and_no_ledger_is_opened() {
    let sandbox = Sandbox::with(&work());
    assert_eq!(
        event(&sandbox, "PreCompact", json!({"trigger": "auto"})),
        ""
    );
    assert_eq!(
        event(&sandbox, "SubagentStart", json!({"cwd": repository("")})),
        ""
    );
    assert_eq!(see_summary(&sandbox), "");
    assert_eq!(fs::read_dir(sandbox.own("")).unwrap().count(), 1);
    sandbox.add("s1", &compacted("k", SUMMARY));
    let output = event(&sandbox, "SessionStart", json!({"source": "compact"}));
    assert_has(&output, "kept 3 of 6 names");
    assert_lacks(&output, "additionalContext");
}

#[test]
fn the_instructions_are_plain_text_and_can_be_replaced() {
    let sandbox = Sandbox::new();
    sandbox.configure("guide_compaction = true");
    let ours = event(&sandbox, "PreCompact", json!({"trigger": "auto"}));
    assert!(
        ours.starts_with("Keep") && ours.contains("ruled out"),
        "{ours}"
    );
    sandbox.configure("guide_compaction = true\ncompaction_instructions = 'Keep the SQL.'");
    assert_eq!(event(&sandbox, "PreCompact", json!({})), "Keep the SQL.\n");
    sandbox.configure("compaction_instructions = 'Keep the SQL.'");
    assert_eq!(event(&sandbox, "PreCompact", json!({})), "");
    assert!(!sandbox.own("ledger.db").exists());
}

#[test]
fn the_model_gets_the_dropped_names_whether_or_not_the_summary_is_written_yet() {
    let sandbox = Sandbox::with(&work());
    sandbox.configure("guide_compaction = true");
    assert_eq!(see_summary(&sandbox), "");
    assert_nothing_stored(&sandbox);
    assert_eq!(names_after_compaction(&sandbox), DROPPED);
    assert_eq!(fs::read_dir(sandbox.own("cache")).unwrap().count(), 0);

    sandbox.add("s1", &compacted("k", SUMMARY));
    assert_eq!(names_after_compaction(&sandbox), DROPPED);
    for fields in [
        json!({"source": "resume"}),
        json!({"source": "compact", "agent_id": "a1"}),
    ] {
        assert_lacks(
            &event(&sandbox, "SessionStart", fields),
            "additionalContext",
        );
    }
}

#[test]
fn without_sight_of_the_summary_the_model_gets_the_most_used_names_that_fit() {
    let many: Vec<String> = (0..500).map(|number| format!("größe_{number}")).collect();
    let sandbox = Sandbox::with(&work());
    sandbox.add(
        "s1",
        &[
            prompt("many", &many.join(" ")),
            prompt("again", "größe_499"),
        ],
    );
    sandbox.configure("guide_compaction = true");
    let context = context_after_compaction(&sandbox);
    assert_has(&context, "first: db/0042_refunds.sql, größe_499, größe_0, ");
    assert!((1480..=1500).contains(&context.len()), "{}", context.len());
}

#[test]
fn names_come_back_after_every_later_compaction_too() {
    let sandbox = Sandbox::with(&work());
    sandbox.configure("guide_compaction = true");
    let [boundary, summary] = compacted(
        "k0",
        "Only retryCharge, port 8443, src/pay.rs and by_the_first.",
    );
    let boundary = boundary.with("compactMetadata.preservedMessages.uuids", json!(["last"]));
    sandbox.add(
        "s1",
        &[
            prompt("last", "by_the_first was_preserved"),
            boundary,
            summary,
        ],
    );
    sandbox.add("s1", &[prompt("u9", "the_latest"), reply("z", 5)]);
    let expected = "the_latest, db/0042_refunds.sql, by_the_first, https://wiki.example/pay, ledgerd, was_preserved";
    see_summary(&sandbox);
    assert_eq!(names_after_compaction(&sandbox), expected);
    sandbox.add("s1", &compacted("k1", SUMMARY));
    assert_eq!(names_after_compaction(&sandbox), expected);
}

#[test]
fn a_name_counts_once_in_its_fullest_form() {
    let sandbox = Sandbox::with(&[
        prompt("u", "Set MAX_RETRIES=5 in pay.rs."),
        edit("a", "/work/app/src/pay.rs"),
        edit("b", "/work/app/README.md"),
        edit("c", "/work/app/docs/README.md"),
    ]);
    sandbox.add("s1", &compacted("k", "Nothing."));
    assert_eq!(
        sandbox.json(&["audit", "s1"])["dropped_names"][0]["dropped"],
        json!(["MAX_RETRIES=5", "README.md", "docs/README.md", "src/pay.rs"])
    );
}

#[test]
fn well_known_words_and_scraps_are_no_names() {
    let typed =
        "Port syncRepo to TypeScript on macOS w/ GitHub, in .../tools/ for each `proc-` file.";
    let sandbox = Sandbox::with(&[prompt("u", typed)]);
    sandbox.add("s1", &compacted("k", "Nothing."));
    assert_eq!(
        sandbox.json(&["audit", "s1"])["dropped_names"][0]["dropped"],
        json!(["syncRepo"])
    );
}

#[test]
fn a_full_context_asks_for_no_instructions_if_compactions_are_guided() {
    let sandbox = Sandbox::with(&[reply("a", 5).usage("cache_read_input_tokens", 170_000)]);
    sandbox.configure("guide_compaction = true");
    let mut stop = sandbox.payload("stop", "s1");
    stop["context_window"] = json!({"context_window_size": 200_000});
    let said = sandbox.hook_for(&stop);
    assert_has(&said, "85% full. The next compaction will be guided");
    assert_lacks(&said, "/compact Keep");
}
