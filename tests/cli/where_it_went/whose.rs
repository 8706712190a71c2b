//! Reports by machine, account, billing, remote and pull request, and of a session that moves.

use super::{rows, xp};
use crate::support::*;

/// A reply of this much XP, some minutes after ten.
fn work(session: &str, minute: i64, branch: &str, xp: i64) -> Record {
    let record = reply(&format!("{session}-{minute}"), xp - 110).session(session);
    record.with("gitBranch", branch).at(&time(minute))
}

fn time(minute: i64) -> String {
    format!("2026-11-03T10:{minute:02}:00Z")
}

fn link(session: &str, minute: i64, number: i64) -> Record {
    Record(
        json!({"type": "pr-link", "sessionId": session, "prNumber": number, "prRepository": "me/app",
                  "prUrl": format!("https://github.com/me/app/pull/{number}"), "timestamp": time(minute)}),
    )
}

fn clone_of(sandbox: &Sandbox, name: &str, origin: Option<&str>) -> String {
    let folder = sandbox.path(name);
    append(&folder.join(".git/HEAD"), "ref: refs/heads/main\n");
    if let Some(url) = origin {
        append(
            &folder.join(".git/config"),
            format!("[remote \"origin\"]\n\turl = {url}\n"),
        );
    }
    folder.to_str().unwrap().into()
}

#[test]
fn a_pull_request_gets_its_branch_from_any_session_and_on_main_only_its_own() {
    let sandbox = Sandbox::new();
    sandbox.add(
        "a",
        &[
            work("a", 1, "fix", 1000),
            link("a", 2, 1280),
            work("a", 3, "fix", 2000),
            link("a", 4, 1281),
        ],
    );
    sandbox.add("b", &[work("b", 0, "fix", 4000), work("b", 9, "fix", 8000)]);
    sandbox.add(
        "c",
        &[
            work("c", 1, "main", 300),
            link("c", 2, 7),
            work("c", 3, "main", 500),
        ],
    );
    sandbox.add("d", &[work("d", 1, "main", 200)]);
    sandbox.add("e", &[work("e", 1, "fix", 150).with("cwd", "/work/other")]);
    assert_eq!(
        rows(&sandbox, &["--by", "pr"], "xp"),
        json!([
            ["me/app#1281", 10_000],
            ["me/app#1280", 5000],
            ["(none)", 850],
            ["me/app#7", 300]
        ])
    );
    assert_eq!(
        ["1280", "#7", "me/app#1281"].map(|pr| xp(&sandbox, &["--pr", pr])),
        [5000, 300, 10_000]
    );
    for pr in ["app#1280", "https://github.com/Me/app/pull/1280/files#top"] {
        assert_eq!(xp(&sandbox, &["--pr", pr]), 5000, "{pr}");
    }
    sandbox.run(&["report", "--pr", "pp#1280"]).exits(2);
    assert_has(
        &sandbox.run(&["report", "--pr", "280"]).exits(2).stderr,
        "--by pr",
    );
    assert_eq!(
        rows(&sandbox, &["--search", "1280", "--sort", "key"], "replies"),
        json!([["a", 2], ["b", 2]])
    );
}

#[test]
fn a_teams_month_has_one_row_for_all_clones_and_no_path() {
    let sandbox = Sandbox::new();
    for (id, origin) in [
        ("one", Some("git@github.com:Me/App.git")),
        ("two", Some("https://me:word@github.com/me/app")),
        ("secret", None),
        ("secret-copy", Some("/srv/secret/app.git")),
    ] {
        let folder = clone_of(&sandbox, id, origin);
        sandbox.add(
            id,
            &[work(id, 1, "secret-branch", 40_110).with("cwd", folder)],
        );
    }
    sandbox.set_clock("2026-12-05T00:00:00Z");
    let csv = sandbox.text(&[
        "report",
        "last-month",
        "--by",
        "day,remote,model,billing",
        "--csv",
    ]);
    assert_has(
        &csv,
        "2026-11-03,github.com/me/app,claude-opus-4-6,(unknown),2,",
    );
    assert_has(&csv, "2026-11-03,(none),claude-opus-4-6,(unknown),2,");
    assert_has(&csv, ",2.002350,");
    assert_lacks(&csv, "secret");
    for remote in [
        "me/app",
        "git@github.com:me/app.git",
        "https://github.com/Me/app/",
    ] {
        assert_eq!(xp(&sandbox, &["--remote", remote]), 80_220, "{remote}");
    }
}

#[test]
fn an_owners_remotes_are_chosen_together_and_no_others() {
    let sandbox = Sandbox::new();
    for (name, origin, xp) in [
        ("shop", "git@git.example:acme/shop.git", 1000),
        ("docs", "https://git.example/Acme/docs", 2000),
        ("side", "https://git.example/acme-fans/side", 4000),
        ("copy", "https://mirror.example/git.example/acme", 16_000),
        ("tool", "https://lab.example/acme/tool", 8000),
    ] {
        let folder = clone_of(&sandbox, name, Some(origin));
        sandbox.add(name, &[work(name, 0, "main", xp).with("cwd", folder)]);
    }
    for (args, xp) in [
        (&["--remote", "git.example/acme"][..], 3000),
        (&["--remote", "https://git.example/acme/"], 3000),
        (
            &[
                "--remote",
                "git.example/acme",
                "--remote",
                "lab.example/acme",
            ],
            11_000,
        ),
        (
            &["--remote", "tool", "--remote", "git.example/nobody"],
            8000,
        ),
    ] {
        assert_eq!(super::xp(&sandbox, args), xp, "{args:?}");
    }
}

#[test]
fn billing_machine_and_account_split_and_filter() {
    let sandbox = Sandbox::new();
    sandbox.configure("machine_name = \"laptop\"");
    let route = json!({"type": "api-request-route", "credential": "key", "sessionId": "a"});
    sandbox.add("a", &[Record(route), work("a", 1, "main", 1000)]);
    sandbox.add(
        "b",
        &[work("b", 1, "main", 2000).with("message.id", "msg_bdrk_1")],
    );
    sandbox.add("c", &[work("c", 1, "main", 4000)]);
    assert_eq!(
        rows(&sandbox, &["--by", "machine,billing"], "xp"),
        json!([
            ["laptop,(unknown)", 4000],
            ["laptop,bedrock", 2000],
            ["laptop,api", 1000]
        ])
    );
    for (filter, expected) in [
        (["--billing", "api"], 1000),
        (["--billing", "API"], 1000),
        (["--billing", "unknown"], 4000),
        (["--machine", "Laptop"], 7000),
        (["--account", "client"], 7000),
    ] {
        assert_eq!(xp(&sandbox, &filter), expected, "{filter:?}");
    }
    assert_has(
        &sandbox
            .run(&["report", "--machine", "desk"])
            .exits(2)
            .stderr,
        "--by machine",
    );
}

#[test]
fn a_name_that_two_machines_share_takes_both() {
    let [here, there] = [("a", 1000), ("b", 2000)].map(|(session, xp)| {
        let sandbox = Sandbox::new();
        sandbox.configure("machine_name = \"vm\"");
        sandbox.add(session, &[work(session, 1, "main", xp)]);
        sandbox.backfill();
        sandbox
    });
    run(here.command(&["import", "-"]), there.export()).exits(0);
    let report = here.json(&["report", "--machine", "vm"]);
    assert_eq!(report["totals"]["xp"], 3000);
    assert_eq!(report["matched"]["machines"].as_array().unwrap().len(), 2);
}

#[test]
fn work_after_a_move_belongs_to_the_new_folder() {
    let moved = json!({"type": "relocated", "sessionId": "s1", "relocatedCwd": "/work/api"});
    let after = work("s1", 3, "trunk", 900).with("cwd", "/work/api");
    let sandbox = Sandbox::with(&[work("s1", 1, "trunk", 200), Record(moved), after]);
    assert_eq!(
        rows(&sandbox, &["--by", "repo"], "xp"),
        json!([["/work/api", 900], ["/work/app", 200]])
    );
    assert_eq!(
        ["api", "app"].map(|project| xp(&sandbox, &["--project", project])),
        [900, 200]
    );
    let sources = sandbox.json(&["report", "--project", "api", "--by", "source"]);
    assert_eq!(sources["rows"][0]["key"], "output");
}

#[test]
fn an_mcp_server_has_one_name() {
    let call = reply("a", 5).calling("c", "mcp__claude_ai_Mail__send", json!({}));
    let after = reply("b", 5).with("attributionMcpServer", "claude.ai Mail");
    let sandbox = Sandbox::with(&[call, tool_result("c", "sent"), after]);
    let report = sandbox.json(&["report", "--by", "mcp,tool"]);
    assert_eq!(
        report["rows"][0]["keys"],
        json!(["claude.ai Mail", "mcp__claude_ai_Mail__send"])
    );
    assert_has(&sandbox.text(&["report", "--by", "mcp"]), "claude.ai Mail");
}

#[cfg(unix)]
#[test]
fn a_word_is_explained_only_while_its_row_is_shown() {
    let mut records = vec![work("s1", 0, "", 200).with("gitBranch", Value::Null)];
    records.extend((1..20).map(|minute| work("s1", minute, &format!("b{minute}"), 9000)));
    let sandbox = Sandbox::with(&records);
    let on_screen = |height| sandbox.on_terminal(height, &["report", "--by", "branch"]);
    assert_has(&on_screen(60), "(unknown) is what the logs");
    assert_lacks(&on_screen(24), "(unknown)");
    assert_has(
        &sandbox.text(&["report", "--by", "pr"]),
        "(none) is work that no session linked",
    );
}
