//! `xptally hook`.

mod ahead;
mod budget;

use std::thread::sleep;
use std::time::Duration;

use insta::assert_snapshot;

use crate::support::*;

#[test]
fn a_session_from_greeting_to_level_up() {
    let sandbox = Sandbox::with(&[reply("before", 500)]);
    let mut said = vec![sandbox.hook("session-start")];
    sandbox.add("s1", &[prompt("u", BLOCK), reply("a", 40)]);
    sandbox.add("s1/subagents/workflows/w/agent-a", &[reply("sub", 90)]);
    sandbox.badge();
    said.push(sandbox.hook("stop"));
    for id in ["b", "c"] {
        sandbox.add("s1", &[reply(id, 5)]);
        said.push(sandbox.hook("stop"));
    }
    sandbox.add("s1", &[reply("last", 5)]);
    assert_eq!(sandbox.hook("session-end"), "");
    assert_eq!(sandbox.totals()["replies"], 6);
    assert_snapshot!(said.join("\n\n"));
}

#[test]
fn the_full_summary_has_the_level_and_the_counters() {
    let sandbox = Sandbox::with(&[prompt("u", BLOCK), reply("a", 40)]);
    sandbox.configure("summary = 'full'");
    assert_eq!(
        sandbox.hook("stop"),
        "⚔ +150 XP this turn │ Lv 1 Novice ▰▱▱▱▱▱▱▱▱▱ 150 XP\n\
         session: input 10 · output 40 · cache write 100 · cache read 1k │ reminders 1"
    );
}

#[test]
fn the_summarys_cost_is_the_reports_whenever_the_replies_are_dated_and_whatever_the_prices() {
    let sandbox = Sandbox::with(&[reply("before", 40_000).ago(7200)]);
    sandbox.text(&["backfill"]);
    let turn = |record: Record| {
        sandbox.add("s1", &[record]);
        let said = sandbox.hook("stop");
        let cost = sandbox.json(&["report"])["cost_usd"].as_f64().unwrap();
        assert_has(&said, &format!(", ${cost:.2}"));
        said
    };
    assert_eq!(
        turn(reply("a", 4000).ago(0)),
        "+4,110 XP this turn, $0.10 │ session 44.2k, $1.10, reminders 0"
    );
    assert_has(
        &turn(reply("b", 8000).ago(86_400)),
        "this turn, $0.20 │ session 52.3k, $1.30,",
    );
    assert_has(
        &turn(reply("c", 5).model("mystery").ago(0)),
        "this turn │ session 52.4k, $1.30+,",
    );
    sandbox.configure("[prices.claude-opus-4-6]\noutput = 50");
    assert_has(
        &turn(reply("d", 5).ago(0)),
        "this turn │ session 52.6k, $2.60+,",
    );
}

#[test]
fn a_costly_cache_miss_is_told_once_with_its_cause() {
    let writing = |id, tokens: i64, ago| {
        reply(id, 5)
            .usage("cache_creation_input_tokens", tokens)
            .usage("cache_read_input_tokens", 0)
            .ago(ago)
    };
    let sandbox = Sandbox::new();
    let turn = |record: Record| {
        sandbox.add("s1", &[record]);
        sandbox.hook("stop")
    };
    turn(writing("a", 5000, 9000));
    assert_lacks(&turn(writing("cheap", 80_000, 8000)), "miss");
    assert_has(
        &turn(writing("costly", 80_100, 9)),
        "\nCache miss: 80k tokens written again, $0.46 (the cache had expired)",
    );
    assert_lacks(
        &turn(
            reply("warm", 5)
                .usage("cache_read_input_tokens", 80_100)
                .ago(0),
        ),
        "miss",
    );
}

#[test]
fn the_greeting_says_what_the_last_session_in_the_project_came_to() {
    let sandbox = Sandbox::with(&[prompt("u", BLOCK), reply("a", 4000)]);
    append(&sandbox.own("catch-up.stamp"), "x");
    sandbox.backfill();
    let start = |session: &str, cwd: &str| {
        let mut payload = sandbox.payload("session-start", session);
        payload["cwd"] = json!(cwd);
        sandbox.hook_for(&payload)
    };
    assert_has(
        &start("s2", "/work/app"),
        "\nLast session here: +4.1k XP, $0.10, 1 reply, 1 reminder",
    );
    sandbox.add("s2", &[reply("b", 5).session("s2")]);
    sandbox.hook_for(&sandbox.payload("stop", "s2"));
    assert_has(&start("s3", "/work/app"), "Last session here: +115 XP");
    assert_lacks(&start("s3", "/work/other"), "Last session");
    assert_lacks(&start("s2", "/work/app"), "Last session");
}

#[test]
fn the_greeting_and_the_summary_shorten_to_fit_beside_the_clients_own_words() {
    let sandbox = Sandbox::with(&[reply("a", 1_200_000)]);
    append(&sandbox.own("catch-up.stamp"), "x");
    let first_line = |hook: &str| {
        let mut command = sandbox.command(&["hook"]);
        command.env("COLUMNS", "80");
        let said = run(command, sandbox.payload(hook, "s1").to_string()).json();
        said["systemMessage"]
            .as_str()
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        first_line("stop"),
        "+1,200,110 XP this turn $30.00 │ session 1.2M $30.00 reminders 0"
    );
    assert_eq!(
        first_line("session-start"),
        "⚔ Lv 11 Tinkerer ▰▰▰▰▰▰▱▱▱▱ 1.2M XP"
    );
}

#[test]
fn stop_waits_for_the_turns_last_reply_even_if_it_repeats_the_one_before() {
    for words in ["Done.", "Other\nwords \n"] {
        let sandbox = Sandbox::with(&[reply("a", 5)]);
        sandbox.hook("stop");
        let mut payload = sandbox.payload("stop", "s1");
        payload["last_assistant_message"] = json!(words.trim());
        let hook = sandbox.spawn(&["hook"], &payload);
        sleep(Duration::from_millis(50));
        sandbox.add("s1", &[prompt("u", "again"), reply("b", 77).saying(words)]);
        assert_has(
            &String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap(),
            "+187 XP this turn",
        );
    }
}

#[test]
fn a_reply_that_comes_too_late_joins_the_next_turn() {
    let sandbox = Sandbox::with(&[prompt("u", "go")]);
    assert_has(&sandbox.hook("stop"), "+0 XP this turn");
    sandbox.add("s1", &[reply("a", 5), reply("b", 5)]);
    sandbox.badge();
    assert_has(&sandbox.hook("stop"), "+230 XP this turn");
}

#[test]
fn messages_can_be_kept_for_level_ups_or_turned_off() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.configure("greeting = 'level-up'\nsummary = 'level-up'");
    assert_eq!(
        [sandbox.hook("session-start"), sandbox.hook("stop")],
        ["", ""]
    );
    sandbox.add("s1", &[reply("b", 1000)]);
    assert_has(&sandbox.hook("stop"), "Level up! Lv 2");
    sandbox.add("s1", &[reply("c", 9000)]);
    assert_has(&sandbox.hook("session-start"), "Level up! Lv 3");
    assert_eq!(sandbox.hook("session-start"), "");
    sandbox.configure("greeting = 'never'\nsummary = 'never'");
    sandbox.add("s1", &[reply("d", 90_000)]);
    assert_eq!(
        [sandbox.hook("stop"), sandbox.hook("session-start")],
        ["", ""]
    );
    assert_eq!(sandbox.totals()["replies"], 4);
}

#[test]
fn with_news_an_ordinary_turn_is_silent_and_a_warning_is_not() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.configure("summary = 'news'");
    assert_eq!(sandbox.hook("stop"), "");
    sandbox.add("s1", &[filled("b", 810_000)]);
    let said = sandbox.hook("stop");
    assert_has(&said, "Each reply re-reads 810k");
    assert_lacks(&said, "this turn");
}

#[test]
fn after_an_upgrade_old_news_stays_told_and_the_greeting_says_once_that_names_are_kept() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.own("")).unwrap();
    std::fs::copy(
        repository("tests/formats/v3/ledger.db"),
        sandbox.own("ledger.db"),
    )
    .unwrap();
    let told = r#"{"level":6,"achievements":["subagent"],"streak":"of another shape"}"#;
    // The checksum covers the table's name, and each column's place, type and value.
    let length = (told.len() as u32).to_le_bytes();
    let row = [b"told\x01", &[0; 8][..], &[2, 1], &length, told.as_bytes()].concat();
    let checksum = crc32fast::hash(&row).cast_signed();
    let put = "INSERT OR REPLACE INTO told VALUES (?, 0, ?)";
    sandbox.sql().execute(put, (checksum, told)).unwrap();
    sandbox.backfill();

    let greeting = sandbox.hook("session-start");
    assert_has(&greeting, "⚔ Lv 6");
    assert_has(&greeting, "3 achievements");
    assert_lacks(&greeting, "Delegator");
    assert_has(&greeting, "xptally now keeps your sessions' names");
    assert_lacks(&greeting, "xptally install");
    assert_lacks(&sandbox.hook("session-start"), "names");
    assert_lacks(&Sandbox::new().hook("session-start"), "names");
}

#[test]
fn after_an_upgrade_of_the_binary_alone_the_greeting_asks_for_an_install() {
    let sandbox = Sandbox::new();
    let (ledger, plugin) = (
        sandbox.own("ledger.db"),
        sandbox.client("xptally-plugin/.claude-plugin"),
    );
    std::fs::create_dir_all(sandbox.own("")).unwrap();
    std::fs::copy(repository("tests/formats/v3/ledger.db"), ledger).unwrap();
    std::fs::create_dir_all(&plugin).unwrap();
    std::fs::write(plugin.join("plugin.json"), r#"{"version": "0.3.0"}"#).unwrap();
    sandbox.backfill();
    assert_has(&sandbox.hook("session-start"), "Run `xptally install`");
}

#[test]
fn a_level_reached_between_sessions_is_the_greetings_news() {
    let sandbox = Sandbox::new();
    sandbox.add("headless", &[reply("a", 1000).session("headless")]);
    sandbox.backfill();
    assert_has(&sandbox.hook("session-start"), "Level up! Lv 2");
    sandbox.add("s1", &[reply("b", 5)]);
    assert_lacks(&sandbox.hook("stop"), "Level up");
}

#[test]
fn the_greeting_says_that_the_configuration_is_broken() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.configure("guide_compaction = true\nsummary = 3");
    let greeting = sandbox.portable(&sandbox.hook("session-start"));
    assert_has(&greeting, "Lv 1");
    assert_has(&greeting, "\nxptally ignores config.toml, line 2: ");
    assert_lacks(&sandbox.hook("stop"), "ignores");
    sandbox.configure("guide_compaction = true");
    assert_lacks(&sandbox.hook("session-start"), "ignores");
}

#[test]
fn a_level_that_backfill_showed_is_not_announced_again() {
    let sandbox = Sandbox::with(&[reply("a", 50_000), reply("a", 50_000)]);
    assert_snapshot!(sandbox.text(&["backfill"]));
    assert_lacks(&sandbox.hook("stop"), "Level up");
}

#[test]
fn session_start_catches_up_in_the_background_once_an_hour() {
    let sandbox = Sandbox::new();
    sandbox.add("unseen", &[reply("a", 5)]);
    let start = || sandbox.hook_for(&sandbox.payload("session-start", "s1"));
    start();
    let backed_up = (0..3000).any(|_| {
        sleep(Duration::from_millis(10));
        sandbox.own("ledger.backup-1.db").exists()
    });
    assert!(backed_up && sandbox.totals()["replies"] == 1);
    let stamp = || {
        sandbox
            .own("catch-up.stamp")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = stamp();
    start();
    assert_eq!(stamp(), before);
}

fn filled(id: &str, context: i64) -> Record {
    reply(id, 5).usage("cache_read_input_tokens", context - 110)
}

#[test]
fn a_full_context_is_told_once_per_crossing_and_a_compaction_once() {
    let sandbox = Sandbox::new();
    let turn = |records: &[Record]| {
        sandbox.add("s1", records);
        sandbox.hook("stop")
    };
    let said = [
        turn(&[filled("a", 790_000)]),
        turn(&[filled("b", 810_000)]),
        turn(&[filled("c", 850_000)]),
        turn(&[compaction("k", 418_000, 3_455), filled("d", 5_000)]),
        turn(&[filled("e", 900_000)]),
    ];
    assert_snapshot!(said.join("\n\n"));
}

#[test]
fn a_compaction_in_mid_turn_is_told_at_once_and_keeps_the_turns_gain() {
    let sandbox = Sandbox::with(&[compaction("old", 9, 3)]);
    sandbox.configure("summary = 'full'");
    assert_lacks(&sandbox.hook("session-start"), "compacted");
    let old_client = compaction("k", 150_000, 0)
        .with("compactMetadata.postTokens", Value::Null)
        .at("2026-11-03T11:00:00Z");
    sandbox.add("s1", &[reply("a", 5), old_client]);
    let mut payload = sandbox.payload("session-start", "s1");
    payload["source"] = json!("compact");
    assert_eq!(
        sandbox.hook_for(&payload),
        "Context compacted (auto): from 150k tokens"
    );
    sandbox.add("s1", &[reply("b", 5)]);
    let summary = sandbox.hook("stop");
    assert!(
        summary.contains("+230 XP this turn") && summary.ends_with("2 compactions"),
        "{summary}"
    );
}

#[test]
fn the_windows_size_is_never_guessed_and_the_mark_can_be_moved() {
    let sandbox = Sandbox::with(&[filled("a", 990_000)]);
    let mut payload = sandbox.payload("stop", "s1");
    payload["context_window"] = Value::Null;
    assert_lacks(&sandbox.hook_for(&payload), "The context is");
    sandbox.configure("context_warning_percent = 30");
    sandbox.badge();
    sandbox.add("s1", &[filled("b", 310_000)]);
    assert_has(&sandbox.hook_for(&payload), "The context is 31% full");
}

#[test]
fn the_warning_follows_the_window_at_which_the_client_compacts() {
    let sandbox = Sandbox::with(&[filled("a", 300_000)]);
    let mut status = sandbox.payload("statusline", "s1");
    status["context_window"]["current_usage"]["cache_read_input_tokens"] = json!(300_000);
    status["context_window"]["used_percentage"] = json!(75);
    assert_has(&sandbox.badge_for(&status), "ctx 75%");
    assert_lacks(&sandbox.hook("stop"), "The context is");
    sandbox.add("s1", &[filled("b", 332_000)]);
    assert_has(&sandbox.hook("stop"), "The context is 83% full");
}

#[test]
fn slash_commands_are_answered_without_a_request() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    let ask = |name: &str, arguments: &str| {
        let payload = json!({"hook_event_name": "UserPromptExpansion", "session_id": "s1", "command_name": name, "command_args": arguments});
        run(sandbox.command(&["hook"]), payload.to_string()).exits(0)
    };
    for (name, arguments, expected) in [
        ("xptally:card", "", "Repos "),
        ("xptally:card", "uninstall", "`uninstall` is not a time"),
        ("xptally:card", "2026-11", "November 2026 in review"),
        ("xptally:card", "--svg ~/a.svg", "Wrote "),
        ("xptally:card", "--svg=~/b.svg", "Wrote "),
        ("xptally:audit", "--count ~x", "\"~x\""),
        ("xptally:report", "--by 'day'", "2026-11-03"),
        ("xptally:report", "--by=$(>x)", "possible values: day"),
        ("xptally:report", "--session nope", "no session `nope`"),
        ("xptally:audit", "--count Done", "\"Done\""),
    ] {
        let answer = ask(name, arguments).json();
        assert_eq!(answer["decision"], "block");
        assert_has(answer["reason"].as_str().unwrap(), expected);
    }
    assert!(sandbox.path("a.svg").exists() && sandbox.path("b.svg").exists());
    let private = ask("xptally:card", "private").stdout;
    assert_has(&private, "Lv 1 Novice");
    assert_lacks(&private, "/work/app");
    assert_eq!(ask("other:report", "").stdout, "");
    assert!(!sandbox.home.join("x").exists());
}

#[test]
fn the_first_start_does_not_greet_a_long_history_at_level_1() {
    let sandbox = Sandbox::new();
    sandbox.add("old", &[reply("a", 30_000).session("old")]);
    let greeting = sandbox.hook_for(&sandbox.payload("session-start", "s1"));
    // Which of the two depends on how busy the machine is.
    assert!(
        greeting.contains(" 30.1k XP") || greeting == "⚔ xptally is counting your history",
        "{greeting}"
    );
}

#[test]
fn a_turn_without_a_transcript_is_logged_without_its_path() {
    let sandbox = Sandbox::new();
    sandbox.hook_for(&sandbox.payload("stop", "unsaved"));
    let log = std::fs::read_to_string(sandbox.own("errors.log")).unwrap();
    assert_has(&log, "without a transcript");
    assert_lacks(&log, "work-app");
    assert_lacks(&log, "unsaved");
}

#[test]
fn a_newer_ledger_names_what_to_update() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.backfill();
    let sql = sandbox.sql();
    sql.pragma_update(None, "user_version", 99).unwrap();
    drop(sql);
    for said in [sandbox.badge(), sandbox.hook("stop")] {
        assert_has(&said, "get it, and run `xptally install`");
    }
    let in_plugin = sandbox.client("plugins/cache/xptally/plugin/xptally.exe");
    copy_program(BINARY.as_ref(), &in_plugin, b"");
    for (verb, payload) in [("statusline", "statusline"), ("hook", "session-start")] {
        let mut command = sandbox.program(&in_plugin);
        command.arg(verb).env("COLUMNS", "80");
        let said = run(command, sandbox.payload(payload, "s1").to_string()).stdout;
        assert_has(&said, "`claude plugin update xptally@xptally`");
    }
}

#[test]
fn a_long_log_is_emptied_after_the_hook_has_ended() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..2000));
    let size = |name: &str| sandbox.own(name).metadata().unwrap().len();
    // On a busy machine one hook may not have the time to read it all.
    let emptied = (0..100).any(|_| {
        sandbox.hook("stop");
        sleep(Duration::from_millis(100));
        size("ledger.db") > 256 << 10 && size("ledger.db-wal") < 256 << 10
    });
    assert!(emptied && sandbox.finding("swallowed_error").is_null());
}
