//! `xptally statusline`.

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
    for columns in (1..100).rev() {
        let line = badge_with(&sandbox, &payload, &[], ("COLUMNS", &columns.to_string()));
        assert!(
            (1..=columns).contains(&measure_text_width(line.trim_end())),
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
fn the_configuration_picks_segments_and_style_and_a_broken_one_is_passed_over() {
    let (sandbox, payload) = veteran();
    let default = sandbox.badge_for(&payload);
    sandbox.configure(
        "\u{feff}style = 'ascii'\r\nsegments = ['context', 'level', 'bar', 'model', 'cost']\r\n",
    );
    assert_eq!(
        sandbox.badge_for(&payload),
        "ctx 41% | > Lv 32 ######---- | Opus 5.6 | $0.01"
    );
    for broken in [
        "segments = [",
        "\nsegments = ['lvl']",
        "\n\nstile = 1",
        "context_warning_percent = 101",
        "[prices.x]\ninput = 1",
    ] {
        sandbox.configure(broken);
        assert_eq!(sandbox.badge_for(&payload), default);
        assert_has(
            &sandbox.run(&["report"]).exits(1).stderr,
            "tally/config.toml: ",
        );
    }
    sandbox.configure("\n\nstile = 1");
    assert_has(
        &sandbox.run(&["backfill"]).exits(1).stderr,
        "line 3: unknown field `stile`, expected one of `segments`",
    );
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
    assert_has(&widget(&payload, "nonsense"), "Lv 1");
    assert_has(
        sandbox.finding("swallowed_error")["message"]
            .as_str()
            .unwrap(),
        "unknown variant `nonsense`",
    );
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
                ("⚔ Lv 32 ▰▰▰▰▰▰▱▱▱▱ 31.6M XP\n", "")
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

#[test]
fn a_wrapped_status_line_cannot_take_the_badge_with_it() {
    let (sandbox, payload) = veteran();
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
