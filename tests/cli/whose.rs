//! Whose a reply is: its machine, its billing, its agent, its repository, and its session's title.

use std::fs;

use crate::support::*;

/// Each row's key and XP.
fn rows(sandbox: &Sandbox, by: &str) -> Value {
    let report = sandbox.json(&["report", "--by", by]);
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| {
        (
            sandbox.portable(row["key"].as_str().unwrap()),
            row["xp"].clone(),
        )
    })
    .collect()
}

fn titles(sandbox: &Sandbox) -> Value {
    let report = sandbox.json(&["report", "--by", "session"]);
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["key"].as_str().unwrap(), row["title"].clone()))
        .collect()
}

fn named(name: &str, id: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!("machine_name = '{name}'"));
    append(&sandbox.own("machine.id"), id);
    sandbox
}

fn subagent(sandbox: &Sandbox, id: &str, record: Record) {
    let record = record.with("agentId", id).with("isSidechain", true);
    let folder = sandbox.transcript("s1").with_extension("");
    append(
        &folder.join(format!("subagents/agent-{id}.jsonl")),
        record.line(),
    );
}

#[test]
fn the_machine_that_counted_live_wins_and_then_the_smaller_id() {
    let (small, large) = (
        named("small", "1111111111111111"),
        named("large", "2222222222222222"),
    );
    for sandbox in [&small, &large] {
        sandbox.add("s1", &[reply("live", 90)]);
        sandbox.add("s2", &[reply("late", 5).session("s2")]);
    }
    large.hook("session-end");
    let exports = small.export() + &large.export();
    for sandbox in [&small, &large] {
        run(sandbox.command(&["import", "-"]), &exports).exits(0);
        assert_eq!(
            rows(sandbox, "machine"),
            json!({"large": 200, "small": 115})
        );
    }
    assert_eq!(small.export(), large.export());

    large.configure("machine_name = 'renamed'");
    run(small.command(&["import", "-"]), large.export() + &exports).exits(0);
    assert_eq!(
        rows(&small, "machine"),
        json!({"renamed": 200, "small": 115})
    );
}

#[test]
fn billing_goes_by_the_id_the_latest_route_and_then_a_limit() {
    let route = |credential: &str| {
        Record(json!({"type": "api-request-route", "credential": credential, "sessionId": "s1"}))
    };
    let later = |record: Record| record.at("2026-11-03T11:00:00Z");
    let sandbox = Sandbox::with(&[
        reply("a", 1),
        route("login"),
        later(reply("b", 2)),
        route("key"),
        later(reply("c", 4)),
    ]);
    subagent(&sandbox, "z", later(reply("d", 8)));
    sandbox.add(
        "s2",
        &[reply("msg_bdrk_1", 16), reply("msg_vrtx_1", 32)].map(|record| record.session("s2")),
    );
    sandbox.add("s3", &[reply("e", 64).session("s3")]);
    sandbox.set_clock("2026-11-03T10:01:00Z");
    let mut payload = sandbox.payload("statusline", "s3");
    payload["rate_limits"] =
        json!({"five_hour": {"used_percentage": 5, "resets_at": 1_793_710_000}});
    sandbox.badge_for(&payload);
    assert_eq!(
        rows(&sandbox, "billing"),
        json!({"(unknown)": 111, "subscription": 112 + 174, "api": 114 + 118, "bedrock": 126, "vertex": 142})
    );
}

#[test]
fn a_subagent_is_named_by_its_parents_call_whenever_that_is_read() {
    let sandbox = Sandbox::new();
    for (id, output) in [("a1", 1), ("a2", 2), ("a3", 4)] {
        subagent(&sandbox, id, reply(id, output));
    }
    sandbox.backfill();
    let call = |id: &str, kind: &str| {
        reply("parent", 90).calling(id, "Task", json!({"subagent_type": kind}))
    };
    let progress = Record::new("progress", "p")
        .with("parentToolUseID", "t2")
        .with("data.agentId", "a2");
    let result = tool_result("t1", "done").with("toolUseResult.agentId", "a1");
    sandbox.add(
        "s1",
        &[call("t1", "Explore"), call("t2", "Plan"), progress, result],
    );
    assert_eq!(
        rows(&sandbox, "agent"),
        json!({"(main)": 200, "Explore": 111, "Plan": 112, "(unknown)": 114})
    );
}

#[test]
fn a_teammates_own_transcript_goes_by_its_name() {
    let sandbox = Sandbox::with(
        &[prompt("u", "go"), reply("a", 5)].map(|record| record.with("teamName", "crew")),
    );
    let own = [
        prompt("v", "<teammate-message>Do your part</teammate-message>"),
        reply("b", 90),
    ];
    sandbox.add(
        "s2",
        &own.map(|record| {
            record
                .session("s2")
                .with("teamName", "crew")
                .with("agentName", "tester")
        }),
    );
    assert_eq!(
        rows(&sandbox, "agent"),
        json!({"(main)": 115, "tester": 200})
    );
    assert_eq!(titles(&sandbox), json!({"s1": "go", "s2": "tester"}));
}

#[test]
fn clones_share_a_remote_and_a_submodules_worktree_is_the_submodules() {
    let sandbox = Sandbox::new();
    let origin =
        |url: &str| format!("[core]\n\tbare = false\n[remote \"origin\"]\n\turl = {url}\n");
    append(
        &sandbox.path("one/.git/config"),
        origin("git@git.example:Acme/Shop.git"),
    );
    append(
        &sandbox.path("two/.git/config"),
        origin("https://me:secret@git.example/acme/shop"),
    );
    let module = sandbox.path("one/.git/modules/lib");
    append(
        &module.join("config"),
        "[core]\n\tworktree = ../../../lib\n".to_owned() + &origin("ssh://git.example:22/acme/lib"),
    );
    append(
        &sandbox.path("one/lib/.git"),
        "gitdir: ../.git/modules/lib\n",
    );
    append(
        &sandbox.path("fix/.git"),
        format!("gitdir: {}\n", module.join("worktrees/fix").display()),
    );
    for (folder, output) in [("one", 1), ("two", 2), ("one/lib", 4), ("fix", 8)] {
        let session = format!("s{output}");
        let record = reply(&session, output).session(&session);
        sandbox.add(
            &session,
            &[record.with("cwd", sandbox.path(folder).to_str())],
        );
    }
    assert_eq!(
        rows(&sandbox, "repo"),
        json!({"~/one": 111, "~/two": 112, "~/one/lib": 232})
    );
    assert_eq!(
        rows(&sandbox, "remote"),
        json!({"git.example/acme/shop": 223, "git.example/acme/lib": 232})
    );
    assert_lacks(&sandbox.export(), "secret");
}

#[test]
fn a_replys_context_is_its_last_requests() {
    let request = json!({"type": "message", "input_tokens": 1, "cache_read_input_tokens": 50_000});
    let record = reply("a", 5).usage("cache_read_input_tokens", 100_000);
    let sandbox = Sandbox::with(&[record.usage("iterations", json!([request, request]))]);
    assert_eq!(
        sandbox.json(&["session", "s1"])["context"][0]["tokens"],
        50_001
    );
}

#[test]
fn a_workflows_journal_is_no_unknown_kind() {
    let kinds = ["started", "result", "fork-context-ref"];
    let sandbox = Sandbox::with(&kinds.map(|kind| Record::new(kind, kind)));
    sandbox.backfill();
    assert_eq!(sandbox.finding("unknown_kind"), Value::Null);
}

#[test]
fn a_summary_is_the_title_of_the_session_that_has_its_leaf() {
    let summary = |text: &str, leaf: &str| {
        Record(json!({"type": "summary", "summary": text, "leafUuid": leaf}))
    };
    let session = |id: &str| {
        [
            prompt(id, "First words").session(id),
            reply(id, 5).session(id),
        ]
        .to_vec()
    };
    let sandbox =
        Sandbox::with(&[session("s1"), vec![summary("After its leaf", "uuid-s1")]].concat());
    sandbox.add(
        "s2",
        &[vec![summary("Another's", "uuid-s1")], session("s2")].concat(),
    );
    sandbox.add(
        "s3",
        &[vec![summary("Before its leaf", "uuid-s3")], session("s3")].concat(),
    );
    assert_eq!(
        titles(&sandbox),
        json!({"s1": "After its leaf", "s2": "First words", "s3": "Before its leaf"})
    );
}

#[test]
fn a_slash_command_is_a_title_unless_the_client_answers_it() {
    let local = "<command-name>/model</command-name>\n<command-message>model</command-message>";
    let review = "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>4711</command-args>";
    let sandbox = Sandbox::with(&[prompt("u", local), prompt("v", review), reply("a", 5)]);
    assert_eq!(titles(&sandbox), json!({"s1": "/review 4711"}));
    assert_eq!(
        sandbox.json(&["report", "--search", "4711"])["totals"]["xp"],
        115
    );
}

#[test]
fn sessions_that_share_a_file_keep_their_own_titles() {
    let turn = |session: &str, text: &str| {
        [
            prompt(text, text).session(session),
            reply(text, 5).session(session),
        ]
    };
    let sandbox = Sandbox::with(
        &[
            turn("s1", "first"),
            turn("s3", "guest"),
            turn("s2", "later"),
        ]
        .concat(),
    );
    sandbox.add("s2", &turn("s2", "second"));
    assert_eq!(
        titles(&sandbox),
        json!({"s1": "first", "s2": "second", "s3": "guest"})
    );
}

#[test]
fn keep_titles_stores_those_that_exist_and_only_switching_it_off_erases_them() {
    let title = |text: &str| {
        Record(json!({"type": "custom-title", "customTitle": text, "sessionId": "s1"}))
    };
    let sandbox = Sandbox::with(&[reply("a", 5), title("Kept title")]);
    assert_lacks(&sandbox.export(), "Kept title");
    sandbox.configure("keep_titles = true");
    assert_has(&sandbox.export(), "Kept title");

    sandbox.configure("keep_titles = true\nsumary = 'never'");
    sandbox.add("s1", &[title("Kept title")]);
    sandbox.hook("session-end");
    sandbox.text(&["background"]);
    sandbox.run(&["doctor", "--repair"]);
    fs::remove_file(sandbox.transcript("s1")).unwrap();
    sandbox.configure("keep_titles = true");
    assert_eq!(titles(&sandbox), json!({"s1": "Kept title"}));

    sandbox.configure("");
    assert_lacks(&sandbox.export(), "Kept title");
}
