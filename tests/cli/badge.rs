//! `xptally statusline`.

mod cache;
mod cold;

use std::fs;

use console::measure_text_width;
use insta::assert_snapshot;

use crate::support::*;

fn veteran() -> (Sandbox, Value) {
    let sandbox = Sandbox::with(&[
        prompt(
            "u",
            &format!("{BLOCK}\n{BLOCK}\n<ip_reminder>x</ip_reminder>"),
        ),
        reply("a", 183_890),
    ]);
    sandbox.add("old", &[reply("b", 31_416_000).session("old")]);
    sandbox.backfill();
    let mut payload = sandbox.payload("statusline", "s1");
    payload["context_window"]["used_percentage"] = json!(41);
    (sandbox, payload)
}

fn badge_with(
    sandbox: &Sandbox,
    payload: &Value,
    args: &[&str],
    (name, value): (&str, &str),
) -> String {
    let mut command = sandbox.command(&[&["statusline"], args].concat());
    command.env(name, value);
    run(command, payload.to_string()).exits(0).stdout
}

#[test]
fn it_drops_the_least_important_parts_to_fit() {
    let (sandbox, payload) = veteran();
    let mut lines = Vec::new();
    for columns in (1..120).rev() {
        let line = badge_with(&sandbox, &payload, &[], ("COLUMNS", &columns.to_string()));
        assert!(
            (1..=columns.max(5) - 4).contains(&measure_text_width(line.trim_end())),
            "{columns}: {line}"
        );
        lines.push(line);
    }
    lines.dedup();
    assert_snapshot!(lines.concat());
}

#[test]
fn it_keeps_its_colour_on_a_pipe_and_warns_of_a_full_context() {
    let (sandbox, mut payload) = veteran();
    let mut coloured = |percent| {
        payload["context_window"]["used_percentage"] = json!(percent);
        badge_with(&sandbox, &payload, &[], ("NO_COLOR", "")).replace('\x1b', "␛")
    };
    assert_snapshot!(coloured(79) + &coloured(80));
}

#[test]
fn the_configuration_picks_segments_and_style() {
    let (sandbox, payload) = veteran();
    sandbox.configure(
        "\u{feff}style = 'ascii'\r\nsegments = ['context', 'level', 'bar', 'model', 'cost']\r\n",
    );
    assert_eq!(
        sandbox.badge_for(&payload),
        "ctx 41% | > Lv 32 ######---- 60.7% | Opus 5.6 | $4.60"
    );
}

#[test]
fn a_preset_chooses_the_segments_unless_they_are_listed() {
    let (sandbox, mut payload) = veteran();
    sandbox.set_clock("2026-11-03T10:30:00Z");
    append(
        &sandbox.path("shop/.git/HEAD"),
        "ref: refs/heads/checkout\n",
    );
    payload["cwd"] = json!(sandbox.path("shop"));
    payload["rate_limits"] = json!({
        "five_hour": {"used_percentage": 23, "resets_at": "2026-11-03T12:10:00Z"},
        "seven_day": {"used_percentage": 41, "resets_at": "2026-11-06T11:00:00Z"},
    });
    let badges = [
        "",
        "preset = 'minimal'",
        "preset = 'two-line'",
        "preset = 'minimal'\nsegments = ['lv', 'ctx', '7d', 'newline', 'today-usd', 'burn-usd']",
    ]
    .map(|config| {
        sandbox.configure(config);
        badge_with(&sandbox, &payload, &[], ("COLUMNS", "80"))
    });
    assert_snapshot!(badges.join("\n"));
}

#[test]
fn the_cost_is_the_reports_at_the_users_prices_and_no_count_is_zero() {
    let sandbox = Sandbox::with(&[reply("a", 40_000)]);
    sandbox.add("s1/subagents/agent-a", &[reply("b", 40_000)]);
    for (prices, cost) in [
        ("", "$2.00"),
        ("[prices.claude-opus-4-6]\noutput = 50", "$4.00"),
    ] {
        sandbox.configure(&format!("segments = ['reminders', 'cost']\n{prices}"));
        assert_eq!([sandbox.badge(), sandbox.badge()], [cost; 2]);
        assert_has(&sandbox.text(&["report"]), cost);
    }
    sandbox.add("s1", &[reply("c", 40_000).model("claude-haiku-9")]);
    assert!(sandbox.badge().starts_with("≈$4."));
}

#[test]
fn a_miss_gets_its_cause_from_the_payload_where_the_log_has_none() {
    let writing = |id, at| {
        let reply = reply(id, 5).at(at).usage("cache_read_input_tokens", 0);
        reply.usage("cache_creation_input_tokens", 80_000)
    };
    let sandbox = Sandbox::with(&[writing("a", "2026-11-03T10:00:00Z")]);
    sandbox.set_clock("2026-11-03T10:01:00Z");
    let mut payload = sandbox.payload("statusline", "s1");
    payload["prompt_cache"]["last_miss_at"] = json!("2026-11-03T10:01:00Z");
    payload["prompt_cache"]["last_miss_cause"] = json!({"causes": ["tools_changed"]});
    // The payload can name the miss before the transcript has its reply.
    sandbox.badge_for(&payload);
    sandbox.add("s1", &[writing("b", "2026-11-03T10:01:00Z")]);
    sandbox.badge_for(&payload);
    let misses = &sandbox.json(&["report"])["cache_misses"];
    assert_eq!(misses["causes"], json!({"tools_changed": 1}));
}

#[cfg(unix)]
#[test]
fn the_users_own_line_shows_when_it_is_slow_and_where_our_binary_is_missing() {
    let sandbox = Sandbox::new();
    let path = sandbox.client("settings.json");
    let theirs =
        json!({"statusLine": {"type": "command", "command": "sleep 2; echo \"it's $(cat)\""}});
    append(&path, theirs.to_string());
    let read = || serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap();
    sandbox.text(&["install"]);
    sandbox.text(&["install"]);
    let line = read()["statusLine"].take();
    assert_eq!(line["refreshInterval"], 30);
    let draw = |script: &str| {
        let mut shell = sandbox.program("/bin/sh");
        shell.args(["-c", script]);
        run(shell, "{}").exits(0).stdout
    };
    let script = line["command"].as_str().unwrap();
    assert_eq!(draw(script), "⚔ Lv 1 ▱▱▱▱▱▱▱▱▱▱ 0 XP\nit's {}\n");
    assert_eq!(draw(&format!("/another/home{script}")), "it's {}\n");

    let mut changed = read();
    changed["theme"] = json!("dark");
    fs::write(&path, changed.to_string()).unwrap();
    sandbox.text(&["uninstall"]);
    assert_eq!(read()["statusLine"], theirs["statusLine"]);
}

#[test]
fn segments_serve_as_a_widget() {
    let day = 86_400;
    let sandbox = Sandbox::with(&[
        reply("a", 5).ago(0),
        reply("b", 5).ago(day),
        reply("c", 5).ago(2 * day),
        reply("d", 5).ago(4 * day),
    ]);
    let (mut payload, now) = (
        sandbox.payload("statusline", "s1"),
        jiff::Timestamp::now().as_second(),
    );
    payload["rate_limits"] = json!({"five_hour": {"used_percentage": 23.4, "resets_at": now + 7799},
                                    "seven_day": {"used_percentage": 91, "resets_at": now + 3 * day + 5400}});
    let widget =
        |payload: &Value, list| badge_with(&sandbox, payload, &["--segments", list], ("TZ", "UTC"));
    assert_eq!(
        widget(&payload, "today,streak,limits"),
        "today +115 │ streak 3 days │ 5h 23% ↻ 2h10m │ 7d 91%! ↻ 3d1h\n"
    );
    payload["rate_limits"] = json!({"five_hour": {"used_percentage": 99, "resets_at": now - 1}, "seven_day": {"used_percentage": 5}});
    assert_eq!(widget(&payload, "limits"), "7d 5%\n");
    assert_eq!(
        widget(&payload, "today,typo"),
        "today +115 │ no segment `typo`\n"
    );
    assert_has(&widget(&payload, "nonsense"), "Lv 1");
    assert_has(
        sandbox.finding("swallowed_error")["message"]
            .as_str()
            .unwrap(),
        "unknown variant `nonsense`",
    );
}

#[test]
fn an_east_asian_terminal_draws_each_divider_two_cells_wide() {
    let (sandbox, payload) = veteran();
    for columns in 20..100 {
        let mut command = sandbox.command(&["statusline"]);
        command
            .env("LANG", "zh_CN.UTF-8")
            .env("COLUMNS", columns.to_string());
        let line = run(command, payload.to_string()).stdout;
        let cells = measure_text_width(line.trim_end()) + line.matches('│').count();
        assert!(cells <= columns - 4, "{columns}: {line}");
    }
}

#[test]
fn the_cache_the_burn_rate_the_folder_and_the_branch() {
    let sandbox = Sandbox::with(&[reply("old", 900_000).ago(7200), reply("a", 59_890).ago(60)]);
    append(&sandbox.path("main/.git/HEAD"), "0123456789abcdef\n");
    append(
        &sandbox.path("main/.git/worktrees/w/HEAD"),
        "ref: refs/heads/fix/\x1bit\n",
    );
    append(
        &sandbox.path("tree/.git"),
        "gitdir: ../main/.git/worktrees/w\n",
    );
    append(&sandbox.path("tree/src/lib.rs"), "");
    let widget =
        |payload: &Value, list| badge_with(&sandbox, payload, &["--segments", list], ("TZ", "UTC"));
    let (mut payload, now) = (
        sandbox.payload("statusline", "s1"),
        jiff::Timestamp::now().as_second(),
    );
    payload["cwd"] = json!(sandbox.path("tree/src"));
    payload["prompt_cache"]["expires_at"] = json!(now + 240);
    assert_eq!(
        widget(&payload, "cache,folder,branch"),
        "cache 4m (1.4k) │ src │ on fix/\\u{1b}it\n"
    );
    payload["cwd"] = json!(sandbox.path("main"));
    payload["prompt_cache"]["expires_at"] = json!(now - 1);
    assert_eq!(
        widget(&payload, "cache,branch"),
        "cache cold (1.4k) │ on 0123456\n"
    );
    // 60,000 XP in the last 60 to 75 minutes.
    let burn = widget(&payload, "burn");
    let thousands = burn.trim_start_matches("burn ").trim_end_matches("k/h\n");
    assert!(
        (48.0..=60.0).contains(&thousands.parse::<f64>().unwrap()),
        "{burn}"
    );
}

#[test]
fn a_long_streak_is_kept_and_still_grows_backwards() {
    let days = |range: std::ops::Range<i64>| {
        Vec::from_iter(range.map(|day| reply(&day.to_string(), 5).ago(day * 86_400)))
    };
    let sandbox = Sandbox::with(&days(0..9));
    sandbox.configure("segments = ['streak']");
    assert_eq!([sandbox.badge(), sandbox.badge()], ["streak 9 days"; 2]);
    sandbox.add("s1", &days(9..11));
    assert_eq!(sandbox.badge(), "streak 11 days");
}

#[test]
fn it_looks_different_while_claude_works() {
    let call = || reply("a", 5).calling("t", "Read", json!({}));
    for (last, working) in [
        (prompt("u", "go").ago(1), true),
        (call().ago(1), true),
        (tool_result("t", "ok").ago(200), true),
        (reply("a", 5).ago(1), false),
        (prompt("u", "go").ago(200), false),
        (call().ago(400), false),
        (
            prompt("u", "")
                .saying("[Request interrupted by user for tool use]")
                .ago(1),
            false,
        ),
        (
            prompt(
                "u",
                "<local-command-stdout>Set model</local-command-stdout>",
            )
            .ago(1),
            false,
        ),
        (prompt("u", "go").with("isSidechain", true).ago(1), false),
    ] {
        let sandbox = Sandbox::with(&[last.clone(), Record::new("ai-title", "t")]);
        // The second run has nothing to read, and must remember.
        for _ in 0..2 {
            assert_eq!(sandbox.badge().starts_with('✦'), working, "{}", last.0);
        }
    }
    let sandbox = Sandbox::with(&[call().ago(4000)]);
    sandbox.add("s1/subagents/agent-a", &[reply("b", 5)]);
    assert_has(&sandbox.badge(), "✦ Lv 1 ▰▰▱▱▱▱▱▱▱▱ 230 XP │ session +230");
}

#[test]
fn the_context_comes_from_the_transcript_when_the_payload_has_only_the_window() {
    let iterations = json!([{"type": "message", "input_tokens": 900_000}, {"type": "message", "input_tokens": 250_000}]);
    let sandbox = Sandbox::with(&[reply("a", 5).usage("iterations", iterations)]);
    let mut payload = sandbox.payload("statusline-first", "s1");
    assert_has(&sandbox.badge_for(&payload), "ctx 25%");
    payload["context_window"] = Value::Null;
    assert_lacks(&sandbox.badge_for(&payload), "ctx");
}

#[test]
fn bad_input_still_gives_the_lifetime_badge() {
    let (sandbox, _) = veteran();
    for stdin in [
        "",
        "{",
        "[]",
        "null",
        "\u{0}\u{1}",
        r#"{"session_id": 5, "transcript_path": [], "model": 1, "cost": null}"#,
    ] {
        for args in [&["statusline"][..], &["statusline", "--what", "--segments"]] {
            let ran = run(sandbox.command(args), stdin).exits(0);
            assert_eq!(
                (&*ran.stdout, &*ran.stderr),
                ("⚔ Lv 32 ▰▰▰▰▰▰▱▱▱▱ 60.7% 31.6M XP\n", "")
            );
        }
        let ran = run(sandbox.command(&["hook", "--what"]), stdin).exits(0);
        assert_eq!(ran.stdout + &ran.stderr, "");
    }
    assert_has(
        &sandbox.badge_for(&sandbox.payload("statusline", "not-yet")),
        "31.6M XP │ session +0",
    );
}

#[test]
fn a_stdin_that_never_closes_does_not_hold_it() {
    let (sandbox, _) = veteran();
    let mut child = sandbox
        .command(&["statusline"])
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let _open = child.stdin.take();
    assert_has(
        &String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(),
        "Lv 32",
    );
}

#[test]
fn nothing_is_written_when_nothing_changed() {
    let (sandbox, payload) = veteran();
    sandbox.badge_for(&payload);
    sandbox.badge_for(&payload);
    let files = || ["ledger.db", "ledger.db-wal"].map(|name| fs::read(sandbox.own(name)).unwrap());
    let before = files();
    sandbox.badge_for(&payload);
    sandbox.hook("session-end");
    sandbox.backfill();
    assert!(files() == before);
}

#[cfg(unix)]
#[test]
fn a_wrapped_status_line_cannot_take_the_badge_with_it() {
    let (sandbox, payload) = veteran();
    sandbox.configure("wrapped_timeout_ms = 1500");
    let badge = sandbox.badge_for(&payload);
    for (script, theirs) in [
        ("cat", format!("{payload}\n")),
        (
            "printf 'one\\ntwo\\n\\n'; echo noise >&2",
            "one\ntwo\n".into(),
        ),
        ("printf '\\033[31mred'", "\x1b[31mred\x1b[0m\n".into()),
        ("echo partly; exit 3", "partly\n".into()),
        ("no-such-program", String::new()),
        ("echo first; sleep 1000 | cat", "first\n".into()),
        ("sleep 5 & echo quick", "quick\n".into()),
    ] {
        assert_eq!(
            badge_with(&sandbox, &payload, &["--wrap", script], ("TZ", "UTC")),
            format!("{badge}\n{theirs}"),
            "{script}"
        );
    }
    assert_has(
        sandbox.finding("swallowed_error")["message"]
            .as_str()
            .unwrap(),
        "raise wrapped_timeout_ms",
    );
    assert!(badge_with(&sandbox, &payload, &["--wrap", "yes"], ("TZ", "UTC")).len() < 70_000);
}

#[test]
fn a_half_used_limit_outlasts_all_but_the_level_and_warnings() {
    let (sandbox, mut payload) = veteran();
    sandbox.set_clock("2026-11-03T10:00:00Z");
    payload["rate_limits"] = json!({
        "five_hour": {"used_percentage": 62, "resets_at": "2026-11-03T12:10:00Z"},
        "seven_day": {"used_percentage": 78, "resets_at": "2026-11-06T11:00:00Z"},
    });
    let lines =
        ["80", "50", "30"].map(|columns| badge_with(&sandbox, &payload, &[], ("COLUMNS", columns)));
    assert_eq!(
        lines.concat(),
        "⚔ Lv 32 31.6M XP │ ctx 41% │ $4.60 │ 5h 62% ↻ 2h10m │ 7d 78% ↻ 3d1h\n\
         ⚔ Lv 32 │ ctx 41% │ $4.60 │ 5h 62% │ 7d 78%\n\
         ⚔ Lv 32 │ 5h 62% │ 7d 78%\n"
    );
}

#[test]
fn the_branch_of_a_reftable_repository_is_in_its_newest_table_that_has_a_head() {
    let sandbox = Sandbox::new();
    append(&sandbox.path("app/.git/HEAD"), "ref: refs/heads/.invalid\n");
    let add_table = |name: &str, refs: &[&[u8]]| {
        let header = [b"REFT\x01".as_slice(), &[0; 19], b"r\0\0\xa2"].concat();
        let folder = sandbox.path("app/.git/reftable");
        append(&folder.join(name), [header, refs.concat()].concat());
        append(&folder.join("tables.list"), format!("{name}\n"));
        let payload = json!({"cwd": sandbox.path("app")});
        badge_with(&sandbox, &payload, &["--segments", "branch"], ("TZ", "UTC"))
    };
    let (id, head) = (&[0xa0; 20][..], b"\0\x23HEAD\x03\x10refs/heads/topic");
    assert_eq!(
        add_table("1.ref", &[b"\0\x51AUTO_MERGE\x04", id, head]),
        "on topic\n"
    );
    assert_eq!(
        add_table("2.ref", &[b"\0\x79refs/heads/main\x01", id]),
        "on topic\n"
    );
    assert_eq!(add_table("3.ref", &[b"\0\x21HEAD\0", id]), "on a0a0a0a\n");
}
