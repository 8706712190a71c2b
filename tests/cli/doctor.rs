//! `xptally doctor`.

use std::fs;

use insta::assert_snapshot;

use crate::support::*;

fn installed() -> Sandbox {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.text(&["install"]);
    sandbox.backfill();
    sandbox
}

fn shown(sandbox: &Sandbox, code: i32) -> String {
    let text = sandbox
        .run(&["doctor"])
        .exits(code)
        .stdout
        .replace(sandbox.home.to_str().unwrap(), "~");
    text.replace(
        fs::canonicalize(BINARY).unwrap().to_str().unwrap(),
        "[binary]",
    )
    .replace(env!("CARGO_PKG_VERSION"), "[version]")
}

#[test]
fn a_bare_machine_is_told_how_to_begin_and_left_bare() {
    let sandbox = Sandbox::new();
    assert_snapshot!(shown(&sandbox, 1));
    assert_eq!(fs::read_dir(&sandbox.home).unwrap().count(), 0);
}

#[test]
fn gaps_are_notes_with_file_and_line_and_reading_again_adds_none() {
    let sandbox = installed();
    assert_eq!(sandbox.json(&["doctor"])["ok"], true);
    let novel = Record::new("novelty", "n").with("text", "SECRET");
    append(
        &sandbox.transcript("s1"),
        format!("SECRET\n{}{}", novel.line(), novel.0),
    );
    sandbox.hook("session-end");
    append(
        &sandbox.transcript("s1"),
        format!("\n{}", novel.with("version", "3.0").line()),
    );
    sandbox.hook("stop");
    run(sandbox.command(&["hook"]), "{").exits(0);
    let before = shown(&sandbox, 0);
    sandbox.json(&["backfill", "--rescan"]);
    assert_eq!(shown(&sandbox, 0), before);
    insta::with_settings!({filters => vec![(r"\d{4}-\d\d-\d\dT[\d:]+Z", "[time]")]}, { assert_snapshot!(before) });
}

#[test]
fn signs_of_a_new_log_format_need_action() {
    for (record, check) in [
        (reply("b", 5).with("message.usage", Value::Null), "no_usage"),
        (
            reply("b", 5).with("message.usage", json!({"inputTokens": 5})),
            "no_usage",
        ),
        (
            reply("b", 5).with("type", "model-turn"),
            "unknown_kind_with_usage",
        ),
    ] {
        let sandbox = installed();
        sandbox.add("s1", &[record]);
        sandbox.backfill();
        assert_eq!(
            sandbox.run(&["doctor", "--json"]).exits(1).json()["ok"],
            false
        );
        assert_eq!(sandbox.finding(check)["status"], "action");
    }
}

#[test]
fn an_unread_file_needs_action_but_an_open_session_does_not() {
    let sandbox = installed();
    sandbox.add("s1", &[reply("b", 5)]);
    assert_eq!(sandbox.finding("unread_files")["status"], "note");
    sandbox.add("s2", &[reply("c", 5)]);
    let finding = sandbox.finding("unread_files");
    assert_eq!(
        (&finding["status"], &finding["count"]),
        (&json!("action"), &json!(2))
    );
}

#[test]
fn faults_of_the_installation_are_each_named() {
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "xptally hook"}]}]});
    for (key, value, check, message) in [
        ("hooks", hooks, "hooks", "hooks run twice for Stop"),
        (
            "enabledPlugins",
            json!({"xptally@xptally": true, "xptally@other": true}),
            "hooks",
            "hooks run twice, from",
        ),
        ("disableAllHooks", json!(true), "hooks", "switched off"),
        (
            "enabledPlugins",
            json!({"xptally@xptally": false}),
            "plugin",
            "not enabled",
        ),
        (
            "statusLine",
            json!({"command": "other"}),
            "status_line",
            "another program's",
        ),
        ("statusLine", json!(7), "settings", "not an object"),
    ] {
        let sandbox = installed();
        let mut settings: Value =
            serde_json::from_slice(&fs::read(sandbox.client("settings.json")).unwrap()).unwrap();
        settings[key] = value;
        fs::write(sandbox.client("settings.json"), settings.to_string()).unwrap();
        let finding = sandbox.finding(check);
        assert_has(finding["message"].as_str().unwrap(), message);
        assert!(finding["status"] == "action" && finding["advice"].is_string());
    }
    let sandbox = installed();
    sandbox.configure("[");
    fs::remove_file(sandbox.client("xptally-plugin/hooks/hooks.json")).unwrap();
    set_age(&sandbox.own("ledger.backup-1.db"), 24 * 8);
    assert_eq!(
        ["config", "plugin", "backup"].map(|check| sandbox.finding(check)["status"].take()),
        ["action"; 3]
    );
}

#[test]
fn the_error_log_stays_small() {
    let sandbox = Sandbox::new();
    for n in 0..150 {
        sandbox
            .run(&["statusline", &format!("{n}{}", "x".repeat(2000))])
            .exits(0);
    }
    let size = |name| fs::metadata(sandbox.own(name)).unwrap().len();
    assert!(size("errors.log") + size("errors.log.1") < 36_000);
    assert_has(
        sandbox.finding("swallowed_error")["message"]
            .as_str()
            .unwrap(),
        "unknown argument `149x",
    );
}
