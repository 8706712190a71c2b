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
    let text = sandbox.run(&["doctor"]).exits(code).stdout;
    let running = dunce::canonicalize(BINARY).unwrap();
    let copy = format!("~/tally/bin/xptally{}", std::env::consts::EXE_SUFFIX);
    sandbox
        .portable(&text)
        .replace(running.to_str().unwrap(), "[binary]")
        .replace(&copy, "[binary]")
        .replace(env!("CARGO_PKG_VERSION"), "[version]")
}

/// The status and message of a finding, for the folder `app`.
fn in_project(sandbox: &Sandbox, check: &str) -> String {
    fs::create_dir_all(sandbox.path("app")).unwrap();
    let mut command = sandbox.command(&["doctor", "--json"]);
    command.current_dir(sandbox.path("app"));
    let report = run(command, "").json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let finding = findings.find(|finding| finding["check"] == check).unwrap();
    let [status, message] = ["status", "message"].map(|key| finding[key].as_str().unwrap());
    sandbox.portable(&format!("{status}: {message}"))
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

#[test]
fn the_file_that_wins_in_this_folder_is_named() {
    let sandbox = installed();
    let theirs = json!({"statusLine": {"type": "command", "command": "echo theirs"}}).to_string();
    for file in [
        "app/.claude/settings.json",
        "app/.claude/settings.local.json",
        "managed/managed-settings.json",
        "managed/managed-settings.d/10-line.json",
    ] {
        append(&sandbox.path(file), &theirs);
        let line = format!("the status line of ~/{file}, which wins here, is another program's");
        assert_eq!(
            in_project(&sandbox, "status_line"),
            format!("action: {line}, and hides the badge")
        );
    }
    for (version, verdict) in [
        ("2.1.227", "hides the badge"),
        ("2.1.358", "the plugin adds the badge"),
    ] {
        let state = json!({"lastReleaseNotesSeen": version});
        fs::write(sandbox.client(".claude.json"), state.to_string()).unwrap();
        assert_has(&in_project(&sandbox, "status_line"), verdict);
    }
}

#[test]
fn settings_of_a_project_or_an_organisation_that_stop_us_need_action() {
    let (local, managed) = (
        "app/.claude/settings.local.json",
        "managed/managed-settings.json",
    );
    let own_hook = json!({"Stop": [{"hooks": [{"command": "xptally", "args": ["hook"]}]}]});
    for (file, settings, check, message) in [
        (
            local,
            json!({"disableAllHooks": true}),
            "hooks",
            "`disableAllHooks` in ~/app/",
        ),
        (
            local,
            json!({"disableAllHooks": true}),
            "status_line",
            "the badge is switched off",
        ),
        (
            local,
            json!({"enabledPlugins": {"xptally@xptally": false}}),
            "plugin",
            "not enabled in ~/app/",
        ),
        (
            local,
            json!({"hooks": own_hook}),
            "hooks",
            "hooks run twice for Stop",
        ),
        (local, json!([]), "settings", "settings.local.json: line 1"),
        (
            managed,
            json!({"allowManagedHooksOnly": true}),
            "hooks",
            "`allowManagedHooksOnly` in ~/managed/",
        ),
        (
            managed,
            json!({"strictKnownMarketplaces": []}),
            "plugin",
            "does not allow xptally@xptally",
        ),
    ] {
        let sandbox = installed();
        append(&sandbox.path(file), settings.to_string());
        let finding = in_project(&sandbox, check);
        assert_has(&finding, "action: ");
        assert_has(&finding, message);
        assert_eq!(sandbox.run(&["doctor"]).code, i32::from(file == managed));
    }
}

#[test]
fn a_repositorys_local_settings_reach_its_folders_and_the_strongest_file_wins() {
    let sandbox = installed();
    let set = |file, value: bool| {
        append(
            &sandbox.path(file),
            json!({"disableAllHooks": value}).to_string(),
        );
    };
    append(&sandbox.path(".git/HEAD"), "");
    set(".claude/settings.json", true);
    assert_eq!(
        in_project(&sandbox, "hooks"),
        "ok: hooks are registered once"
    );
    set(".claude/settings.local.json", true);
    assert_has(
        &in_project(&sandbox, "hooks"),
        "in ~/.claude/settings.local.json",
    );
    set("managed/managed-settings.json", false);
    assert_eq!(
        in_project(&sandbox, "hooks"),
        "ok: hooks are registered once"
    );
}

#[test]
fn an_older_binary_does_not_advise_going_back_and_says_so_if_it_does() {
    let sandbox = installed();
    let manifest = sandbox.client("xptally-plugin/.claude-plugin/plugin.json");
    fs::write(manifest, json!({"version": "99.0.0"}).to_string()).unwrap();
    let copy = format!("bin/xptally{}", std::env::consts::EXE_SUFFIX);
    append(&sandbox.own(&copy), "newer");
    assert_eq!(sandbox.json(&["doctor"])["ok"], true);
    assert_has(
        &in_project(&sandbox, "binary"),
        "note: the client runs xptally 99.0.0",
    );
    assert_has(
        &sandbox.text(&["install"]),
        "takes the place of the newer 99.0.0",
    );
}

#[test]
fn a_policy_on_marketplaces_stops_the_plugin_and_its_hooks() {
    let sandbox = installed();
    let ours = json!({"source": "directory", "path": sandbox.client("xptally-plugin")});
    let path = |pattern: &str| json!({"source": "pathPattern", "pathPattern": pattern});
    let any_host = json!({"source": "hostPattern", "hostPattern": ".*"});
    fs::create_dir(sandbox.path("managed")).unwrap();
    for (key, entry, stops) in [
        ("blockedMarketplaces", ours.clone(), true),
        ("blockedMarketplaces", path(".*"), true),
        ("blockedMarketplaces", path(r"xptally-\w+$"), true),
        ("blockedMarketplaces", path("^/opt/approved/"), false),
        ("blockedMarketplaces", any_host.clone(), false),
        ("allowedMarketplaces", ours, false),
        ("allowedMarketplaces", any_host, true),
        ("allowedMarketplaces", path("^/opt/approved/"), true),
        ("strictKnownMarketplaces", path("^/opt/approved/"), true),
        ("strictKnownMarketplaces", path("client"), false),
        ("strictKnownMarketplaces", path("^(?!/opt)"), false),
    ] {
        let policy = json!({key: [entry]}).to_string();
        fs::write(sandbox.path("managed/managed-settings.json"), &policy).unwrap();
        let [plugin, hooks] = ["plugin", "hooks"].map(|check| in_project(&sandbox, check));
        let is_named = plugin.starts_with(&format!("action: `{key}` in"));
        let has_no_hooks = hooks == "action: no hooks are registered";
        assert_eq!([is_named, has_no_hooks], [stops; 2], "{policy}: {plugin}");
    }
}

#[test]
fn a_policy_on_hosts_is_tried_against_the_marketplaces_address() {
    for (source, verdict) in [
        (
            json!({"source": "url", "url": "https://a@example.com:8/m.json"}),
            "action",
        ),
        (
            json!({"source": "git", "url": "git@example.com:a/b.git"}),
            "action",
        ),
        (json!({"source": "github", "repo": "a/example.com"}), "ok"),
    ] {
        let sandbox = Sandbox::new();
        let settings = json!({
            "enabledPlugins": {"xptally@xptally": true},
            "extraKnownMarketplaces": {"xptally": {"source": source}},
            "blockedMarketplaces": [{"source": "hostPattern", "hostPattern": r"^example\.com$"}],
        });
        append(
            &sandbox.path("managed/managed-settings.json"),
            settings.to_string(),
        );
        assert_eq!(sandbox.finding("plugin")["status"], verdict, "{source}");
    }
}

#[test]
fn an_older_copy_in_the_client_is_named_with_the_command_that_updates_it() {
    let sandbox = installed();
    let manifest = sandbox.client("xptally-plugin/.claude-plugin/plugin.json");
    fs::write(manifest, json!({"version": "0.1.9"}).to_string()).unwrap();
    // Only the plugin's files are old, as after an upgrade by cargo.
    assert_eq!(sandbox.finding("binary")["status"], "ok");
    let copy = format!("bin/xptally{}", std::env::consts::EXE_SUFFIX);
    append(&sandbox.own(&copy), "older");
    assert_has(
        &in_project(&sandbox, "binary"),
        "action: the client runs xptally 0.1.9",
    );
    assert_has(
        &sandbox.finding("binary")["advice"].to_string(),
        "`xptally install`",
    );
    sandbox.text(&["install"]);
    assert_eq!(sandbox.json(&["doctor"])["ok"], true);
}

#[test]
fn an_older_plugin_from_a_marketplace_is_named_if_it_brings_its_own_binary() {
    let sandbox = Sandbox::new();
    let copy = sandbox.client("plugins/cache/xptally/xptally/0.1.9");
    for (path, content) in [
        (
            copy.join(".claude-plugin/plugin.json"),
            json!({"version": "0.1.9"}),
        ),
        (
            sandbox.client("settings.json"),
            json!({"enabledPlugins": {"xptally@xptally": true}}),
        ),
        (
            sandbox.client("plugins/installed_plugins.json"),
            json!({"version": 2, "plugins": {"xptally@xptally": [{"installPath": copy}]}}),
        ),
    ] {
        append(&path, content.to_string());
    }
    assert_eq!(sandbox.finding("binary")["status"], "ok");
    append(&copy.join("node_modules/xptally-linux-x64/xptally"), "");
    assert_has(
        &in_project(&sandbox, "binary"),
        "action: the client runs xptally 0.1.9",
    );
    assert_has(
        &sandbox.finding("binary")["advice"].to_string(),
        "`claude plugin update xptally@xptally`",
    );
}

#[test]
fn a_projects_line_that_names_a_missing_binary_is_the_file_to_mend() {
    let sandbox = installed();
    let line = json!({"statusLine": {"type": "command", "command": "/gone/xptally statusline"}});
    append(&sandbox.path(".claude/settings.json"), line.to_string());
    assert_has(
        sandbox.finding("binary")["advice"].as_str().unwrap(),
        "Mend or remove `statusLine` in",
    );
}

#[test]
fn the_slash_command_shows_findings_that_need_action_and_how_to_run_the_binary() {
    let answer = crate::where_it_went::slash(&Sandbox::new(), "doctor", "", "s1");
    assert_has(&answer, "FIX ");
    assert_has(
        &answer,
        "there is no `xptally` on the PATH; in its place, run ",
    );
}

#[cfg(unix)]
#[test]
fn a_fifo_in_place_of_one_of_our_files_is_named_as_the_thing_to_fix() {
    for name in [
        "ledger.backup-1.db",
        "ledger.backup-2.db",
        "ledger.before-migration.db",
        "machine.id",
    ] {
        let sandbox = installed();
        let _ = fs::remove_file(sandbox.own(name));
        let mut mkfifo = sandbox.program("mkfifo");
        mkfifo.arg(sandbox.own(name));
        run(mkfifo, "").exits(0);
        assert_has(
            &shown(&sandbox, 1),
            &format!("FIX   cannot use ~/tally/{name}: not a regular file"),
        );
        fs::remove_file(sandbox.own(name)).unwrap();
        sandbox.backfill();
        shown(&sandbox, 0);
    }
}

#[test]
fn a_model_without_a_price_and_a_price_without_a_model_are_named() {
    let models = ["glm-9", "claude-opus-9"].map(|model| reply(model, 5).model(model).ago(60));
    let sandbox = Sandbox::with(&models);
    sandbox.backfill();
    let prices = || {
        let findings = sandbox.run(&["doctor", "--json"]).json()["findings"].take();
        let findings = findings.as_array().unwrap().iter();
        Vec::from_iter(findings.filter(|one| one["check"] == "prices").cloned())
    };
    let [unpriced, guessed] = &prices()[..] else {
        panic!("{:?}", prices())
    };
    assert_eq!(
        [&unpriced["status"], &guessed["status"]],
        ["action", "note"]
    );
    assert_has(
        guessed["message"].as_str().unwrap(),
        "claude-opus-9 is not on the price list",
    );

    let lines = unpriced["details"].as_array().unwrap().iter();
    let pasted = String::from_iter(lines.map(|line| format!("{}\n", line.as_str().unwrap())));
    sandbox.configure(&(pasted + "[prices.claude-opsu-9]\nlike = 'claude-opus-5'"));
    let [_, unused] = &prices()[..] else {
        panic!("{:?}", prices())
    };
    assert_has(unused["message"].as_str().unwrap(), "claude-opsu-9");
}
