//! `xptally report` by repository, branch, agent, tool, hook and cache miss, and its filters.

mod compared;
mod sources;
mod whose;

use std::fs;

use console::measure_text_width;
use insta::assert_snapshot;

use crate::demo;
use crate::support::*;

pub const KEYS: [&str; 26] = [
    "day",
    "week",
    "month",
    "hour",
    "block",
    "repo",
    "remote",
    "project",
    "branch",
    "pr",
    "session",
    "machine",
    "account",
    "billing",
    "model",
    "effort",
    "agent",
    "skill",
    "plugin",
    "mcp",
    "version",
    "entrypoint",
    "tool",
    "reminder",
    "hook",
    "miss",
];

/// Each row's key and one of its fields.
fn rows(sandbox: &Sandbox, args: &[&str], field: &str) -> Value {
    let report = sandbox.json(&[&["report"], args].concat());
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| json!([row["key"], row[field]])).collect()
}

fn xp(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.json(&[&["report"], args].concat())["totals"]["xp"].take()
}

fn sum(report: &Value, pointer: &str) -> i64 {
    let rows = report["rows"].as_array().unwrap().iter();
    rows.filter_map(|row| row.pointer(pointer)?.as_i64()).sum()
}

/// A session of 100 XP.
fn add_session(sandbox: &Sandbox, id: &str, folder: &str) {
    let usage = reply(id, 0).usage("input_tokens", 0);
    sandbox.add(id, &[usage.session(id).with("cwd", folder)]);
}

pub fn slash(sandbox: &Sandbox, name: &str, arguments: &str, session: &str) -> String {
    let mut payload = sandbox.payload("stop", session);
    payload["hook_event_name"] = json!("UserPromptExpansion");
    payload["command_name"] = json!(format!("xptally:{name}"));
    payload["command_args"] = json!(arguments);
    let mut hook = sandbox.command(&["hook"]);
    hook.env("COLUMNS", "80");
    run(hook, payload.to_string()).exits(0).json()["reason"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn every_pair_adds_up_to_the_totals_or_says_which_pairs_there_are() {
    let sandbox = demo::history();
    sandbox.backfill();
    let mut refused = 0;
    for (place, first) in KEYS.iter().enumerate() {
        for second in &KEYS[place + 1..] {
            let by = format!("{first},{second}");
            let ran = sandbox.run(&["report", "--no-sync", "--json", "--top", "3", "--by", &by]);
            if ran.code == 2 {
                assert_has(&ran.stderr, &format!("`{first}` goes with "));
                refused += 1;
                continue;
            }
            let report = ran.exits(0).json();
            for field in ["/xp", "/replies", "/reminders/system-reminder"] {
                assert_eq!(
                    sum(&report, field),
                    *report["totals"].pointer(field).unwrap(),
                    "{by}"
                );
            }
            assert_eq!(
                sum(&report, "/cache_misses/tokens"),
                report["cache_misses"]["tokens"]
            );
            assert_eq!(report["rows"][0]["keys"].as_array().unwrap().len(), 2);
        }
    }
    // Two of the five times, and keys of two kinds of event.
    assert_eq!(refused, 10 + 11);
    assert_has(
        &sandbox
            .run(&["report", "--by", "day,model,agent"])
            .exits(2)
            .stderr,
        "one key or two",
    );
}

#[test]
fn every_table_fits_the_terminal() {
    let sandbox = demo::history();
    sandbox.backfill();
    let pairs = [
        "repo,branch",
        "hour,model",
        "session,tool",
        "reminder,version",
        "project,miss",
        "source,tool",
    ];
    for columns in [40, 60, 72, 80, 120] {
        for by in KEYS.iter().chain(&pairs) {
            let text = sandbox.narrow(columns, &["report", "--no-sync", "--by", by]);
            assert!(
                text.lines().all(|line| measure_text_width(line) <= columns),
                "{columns}:\n{text}"
            );
        }
    }
}

#[test]
fn a_project_takes_in_its_subfolders_and_worktrees_and_says_so() {
    let sandbox = Sandbox::new();
    for (id, folder) in [
        ("a", "/w/app"),
        ("b", "/w/app/.claude/worktrees/fix"),
        ("c", "/w/app/api"),
        ("d", "/w/apple"),
    ] {
        add_session(&sandbox, id, folder);
    }
    assert_eq!(
        ["/w/app", "app", "api", "appl"].map(|name| xp(&sandbox, &["--project", name])),
        [300, 300, 100, 100]
    );
    assert_has(
        &sandbox.text(&["report", "--project", "app"]),
        "/w/app · 3 sessions in 3 folders",
    );
    assert_eq!(
        rows(&sandbox, &["--by", "repo"], "xp"),
        json!([["/w/app", 300], ["/w/apple", 100]])
    );
}

#[cfg(unix)]
#[test]
fn a_worktree_stays_with_its_repository_after_it_is_removed() {
    let sandbox = Sandbox::new();
    let (main, worktree) = (sandbox.path("shop"), sandbox.path("elsewhere/fix"));
    let own = main.join(".git/worktrees/fix");
    append(&main.join(".git/HEAD"), "ref: refs/heads/main\n");
    append(&own.join("HEAD"), "ref: refs/heads/fix\n");
    append(&own.join("commondir"), "../..\n");
    append(
        &own.join("gitdir"),
        format!("{}\n", worktree.join(".git").display()),
    );
    append(
        &worktree.join(".git"),
        format!("gitdir: {}\n", own.display()),
    );
    add_session(&sandbox, "a", main.to_str().unwrap());
    add_session(&sandbox, "b", worktree.to_str().unwrap());
    sandbox.backfill();
    for folder in [&worktree, &own] {
        fs::remove_dir_all(folder).unwrap();
    }
    assert_eq!(
        rows(&sandbox, &["--by", "repo"], "xp"),
        json!([[main, 200]])
    );
    assert_eq!(xp(&sandbox, &["--project", "./shop"]), 200);
}

#[test]
fn filters_pick_a_branch_a_model_and_an_agent() {
    let on = |id, output, branch| reply(id, output).with("gitBranch", branch);
    let sandbox = Sandbox::with(&[on("a", 890, "main"), on("b", 1890, "fix")]);
    let helper = on("c", 3890, "fix")
        .model("claude-haiku-4-5")
        .with("agentId", "x");
    sandbox.add(
        "s1/subagents/agent-x",
        &[helper.with("attributionAgent", "Explore")],
    );
    for (args, expected) in [
        (&["--branch", "fix"][..], 6000),
        (&["--model", "OPUS"], 3000),
        (&["--agent", "explore"], 4000),
        (&["--agent", "main", "--branch", "fix"], 2000),
        (&["--agent", "explore", "--branch", "main"], 0),
    ] {
        assert_eq!(xp(&sandbox, args), expected, "{args:?}");
    }
    assert_has(
        &sandbox.run(&["report", "--branch", "fi"]).exits(2).stderr,
        "--by branch",
    );
    assert_eq!(
        rows(&sandbox, &["--by", "agent", "--sort", "cost"], "xp"),
        json!([["(main)", 3000], ["Explore", 4000]])
    );
    assert_eq!(
        rows(
            &sandbox,
            &["--by", "agent", "--sort", "xp", "--top", "1"],
            "xp"
        ),
        json!([["Explore", 4000], ["(rest)", 3000]])
    );
}

#[test]
fn a_span_can_be_hours_a_month_or_a_time_of_day() {
    let times = [
        "2026-03-31T23:59:00Z",
        "2026-04-01T14:29:00Z",
        "2026-04-01T14:31:00Z",
        "2026-05-01T00:00:00Z",
    ];
    let sandbox = Sandbox::with(&times.map(|time| reply(time, 0).at(time)));
    sandbox.add(
        "s1",
        &[
            reply("lately", 0).ago(3 * 3600),
            reply("to come", 0).ago(-86_400),
        ],
    );
    for (args, replies) in [
        (&["2026-04"][..], 2),
        (&["2026-03-31"], 1),
        (&["--until", "2026-04"], 3),
        (&["--since", "2026-04-01T14:30", "--until", "2026-05"], 2),
        (
            &["--since", "2026-04-01T16:30+02:00", "--until", "2026-04-01"],
            1,
        ),
        (&["--since", "5h"], 1),
        (&["2h"], 0),
        (&["7d"], 1),
    ] {
        assert_eq!(xp(&sandbox, args), replies * 110, "{args:?}");
    }
    let now = Sandbox::with(&[reply("now", 0).ago(0), reply("old", 0).ago(40 * 86_400)]);
    assert_eq!(
        ["today", "week", "month", "00:00"].map(|when| xp(&now, &["--since", when])),
        [110; 4]
    );
}

#[test]
fn a_search_finds_sessions_by_date_repository_branch_and_title() {
    let sandbox = demo::history();
    let found = |words| {
        let rows = rows(&sandbox, &["--search", words, "--sort", "key"], "title");
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| row[1].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        found("refunds"),
        ["Add partial refunds", "Fix tax on refunds"]
    );
    assert_eq!(found("SITE rss"), ["Add an RSS feed"]);
    assert_eq!(found("2026-11-10"), ["Rewrite the pricing page"]);
    assert_snapshot!(sandbox.text(&["report", "--search", "blog", "--csv"]));

    fs::remove_dir_all(sandbox.client("projects")).unwrap();
    assert_eq!(found("refunds").len(), 2);
    assert_eq!(found("rss"), ["Add an RSS feed"]);
}

#[test]
fn a_hook_that_sends_much_stands_out_from_one_that_sends_little() {
    let sent = |id, hook: &str, bytes: usize| {
        let block = format!(
            "<system-reminder>{}</system-reminder>",
            "x".repeat(bytes - 35)
        );
        Record::new("attachment", id)
            .with(
                "attachment",
                json!({"type": "hook_additional_context", "hookName": hook}),
            )
            .with("rendered", json!([{"content": block}]))
    };
    let sandbox = Sandbox::with(&[
        sent("a", "SessionStart", 50),
        sent("b", "SessionStart", 50),
        sent("c", "UserPromptSubmit", 7600),
    ]);
    assert_eq!(
        rows(&sandbox, &["--by", "hook"], "bytes"),
        json!([["UserPromptSubmit", 7600], ["SessionStart", 100]])
    );
    assert_eq!(
        rows(&sandbox, &["--by", "reminder"], "estimated_tokens"),
        json!([["system-reminder/hook_additional_context", 3080]])
    );
}

#[test]
fn what_a_format_1_ledger_lacks_is_unknown_and_not_zero() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.own("")).unwrap();
    fs::copy(
        repository("tests/formats/v1/ledger.db"),
        sandbox.own("ledger.db"),
    )
    .unwrap();
    let whole = xp(&sandbox, &[]);
    for by in ["branch", "version", "skill", "miss"] {
        let mut with_xp = rows(&sandbox, &["--by", by], "xp");
        with_xp.as_array_mut().unwrap().retain(|row| row[1] != 0);
        assert_eq!(with_xp, json!([["(unknown)", whole]]), "{by}");
    }
    assert_snapshot!(
        ["miss", "reminder", "agent"]
            .map(|by| sandbox.narrow(80, &["report", "--by", by]))
            .join("\n")
    );
}

#[test]
fn a_slash_answer_fits_the_client_however_large_the_ledger() {
    let sandbox = Sandbox::new();
    for number in 0..400 {
        add_session(&sandbox, &format!("{number:08x}-0"), "/w/app");
    }
    sandbox.add("s1", &[reply("now", 7).ago(0)]);
    assert_has(
        &slash(&sandbox, "report", "today", "s1"),
        "XP           117\n",
    );
    assert_has(&slash(&sandbox, "report", "--by session", "s1"), "379 more");
    let all = slash(&sandbox, "report", "--by session --top 0", "s1");
    assert_has(&all, "more lines; `xptally report` in a terminal shows all");
    assert!(all.chars().count() < 10_000);
    assert!(
        all.lines().all(|line| measure_text_width(line) <= 72),
        "{all}"
    );
    assert_eq!(
        sandbox
            .text(&["report", "--by", "session", "--csv"])
            .lines()
            .count(),
        402
    );
    assert_has(
        &slash(&sandbox, "card", "--since 2026-11 --until 2026-11", "s1"),
        "November 2026 in review",
    );
}

#[test]
fn a_part_of_a_name_means_a_repository_before_a_worktree() {
    let sandbox = Sandbox::new();
    add_session(&sandbox, "a", "/w/Billing");
    add_session(&sandbox, "b", "/w/app/.claude/worktrees/fix-bill");
    assert_eq!(xp(&sandbox, &["--project", "bill"]), 100);
    assert_has(
        &sandbox.text(&["report", "--project", "fix-b"]),
        "part of /w/app",
    );
    for (project, said) in [
        ("/w/app/src", "which is part of /w/app"),
        ("", "a value is required"),
    ] {
        assert_has(
            &sandbox
                .run(&["report", "--project", project])
                .exits(2)
                .stderr,
            said,
        );
    }
}

#[test]
fn a_model_pays_for_reminders_and_counts_none() {
    let sandbox = Sandbox::with(&[prompt("u", BLOCK), reply("a", 5)]);
    assert_lacks(&sandbox.text(&["report", "--model", "opus"]), "Reminders");
    let table = sandbox.text(&["report", "--model", "opus", "--by", "reminder"]);
    assert_has(&table, "\nsystem-reminder  <$0.01");
    assert_lacks(&table, "bytes");
}

#[test]
fn a_short_table_keeps_the_latest_rows_of_a_series() {
    let on =
        |day: i64| reply(&format!("r{day}"), 100 - day).at(&format!("2026-04-0{day}T12:00:00Z"));
    let sandbox = Sandbox::with(&[1, 2, 3, 4, 5].map(on));
    let report = sandbox.json(&["report", "--by", "model,day", "--top", "2"]);
    let days = [0, 1].map(|row| report["rows"][row]["keys"][1].clone());
    assert_eq!(days, ["2026-04-04", "2026-04-05"]);
}

#[test]
fn a_table_json_and_csv_go_by_cost_unless_sorted_by_xp() {
    let cheap = reply("a", 900_000)
        .model("claude-haiku-4-5")
        .session("cheap");
    let dear = reply("b", 10)
        .usage("cache_read_input_tokens", 40_000_000)
        .session("dear");
    let sandbox = Sandbox::new();
    sandbox.add("cheap", &[cheap]);
    sandbox.add("dear", &[dear]);
    let first_row = |args: &[&str]| {
        let table = sandbox.text(&[&["report", "--by", "session"], args].concat());
        table.lines().nth(1).unwrap().to_owned()
    };
    let full_bar = "█".repeat(8);
    for (args, start, end) in [
        (&[][..], "dear", "$20.00"),
        (&["--sort", "xp"], "cheap", "900k"),
    ] {
        assert!(first_row(args).starts_with(start));
        assert_has(&first_row(args), &format!("{end}  {full_bar}"));
    }
    assert_eq!(
        rows(&sandbox, &["--by", "session"], "xp"),
        json!([["dear", 120], ["cheap", 900_110]])
    );
    assert_eq!(
        rows(&sandbox, &["--by", "session", "--sort", "xp"], "xp"),
        json!([["cheap", 900_110], ["dear", 120]])
    );
    let csv = sandbox.text(&["report", "--by", "session,branch", "--csv", "--top", "1"]);
    assert_has(&csv, ",project,repository,session_branch,title,");
    assert!(csv.lines().nth(1).unwrap().starts_with("dear,"), "{csv}");
}

#[test]
fn a_cut_table_of_a_time_and_a_second_key_keeps_the_largest_rows() {
    let on = |branch, output, day: &str| {
        reply(branch, output)
            .with("gitBranch", branch)
            .at(&format!("{day}T12:00:00Z"))
    };
    let sandbox = Sandbox::with(&[
        on("old", 800_000, "2026-01-05"),
        on("big", 900_000, "2026-04-05"),
        on("tiny", 10, "2026-04-06"),
        on("late", 20, "2026-05-06"),
    ]);
    assert_eq!(
        rows(&sandbox, &["--by", "month,branch", "--top", "2"], "replies"),
        json!([["2026-01,old", 1], ["2026-04,big", 1], ["(rest),(rest)", 2]])
    );
    assert_has(
        &sandbox.text(&["report", "--by", "month,branch", "--top", "2"]),
        "2 more",
    );
    assert_has(
        &sandbox.text(&["report", "--by", "month", "--top", "1"]),
        "2 earlier",
    );
}

#[test]
fn a_total_that_is_too_low_says_so_and_no_line_says_nothing() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    for nothing in [
        "Not counted",
        "Only quoted",
        "Reminders",
        "Subagents",
        "Cache misses",
    ] {
        assert_lacks(&sandbox.text(&["report"]), nothing);
    }
    let zeros = json!({"input_tokens": 0, "output_tokens": 0});
    let without_usage = |id| reply(id, 0).with("message.usage", zeros.clone());
    sandbox.add("s1", &[without_usage("b"), without_usage("c")]);
    assert_has(
        &sandbox.text(&["report"]),
        "Not counted  2 replies logged without any usage\n",
    );
    sandbox.add(
        "s1",
        &[reply("d", 1).with("message.stop_reason", Value::Null)],
    );
    assert_has(
        &sandbox.text(&["report"]),
        "some output of 1 reply, which the logs have only in part",
    );
}

#[test]
fn a_report_says_when_a_line_of_its_own_span_was_skipped() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    append(
        &sandbox.transcript("s1"),
        "{\"type\":\"assistant\",\"mess\n",
    );
    let later = reply("b", 5).session("s2").at("2026-11-05T10:00:00Z");
    sandbox.add("s2", &[later]);
    for (args, lines) in [
        (&[][..], 1),
        (&["2026-11-03"], 1),
        (&["2026-11-05"], 0),
        (&["--session", "s2"], 0),
    ] {
        let report = sandbox.json(&[&["report"], args].concat());
        assert_eq!(report["skipped_lines"], lines, "{args:?}");
    }
    assert_has(
        &sandbox.text(&["report", "--by", "day"]),
        "Not counted  1 unreadable line",
    );
}

#[test]
fn a_search_finds_a_name_after_its_log_is_gone_and_says_which_titles_are_not_left() {
    let sandbox = Sandbox::new();
    let name = json!({"type": "custom-title", "customTitle": "Refund work", "sessionId": "named"});
    sandbox.add("named", &[reply("a", 0).session("named"), Record(name)]);
    let asked = [prompt("u", "Refund the order"), reply("b", 0)];
    sandbox.add("asked", &asked.map(|record| record.session("asked")));
    assert_eq!(xp(&sandbox, &["--search", "refund"]), 220);
    for session in ["named", "asked"] {
        fs::remove_file(sandbox.transcript(session)).unwrap();
    }
    let text = sandbox.text(&["report", "--search", "refund"]);
    assert_has(&text, "Refund work");
    assert_has(&text, "no title is left to search for 1 other session");
}

#[test]
fn several_projects_add_up_and_each_must_exist() {
    let sandbox = Sandbox::new();
    for name in ["shop", "blog", "diary"] {
        add_session(&sandbox, name, &format!("/w/{name}"));
    }
    assert_eq!(
        xp(&sandbox, &["--project", "shop", "--project", "blog"]),
        200
    );
    assert_eq!(xp(&sandbox, &["--project", "shop", "--project", "/w"]), 300);
    let typo = sandbox.run(&["report", "--project", "shop", "--project", "blgo"]);
    assert_has(&typo.exits(2).stderr, "no project `blgo`");
}

#[test]
fn files_and_commands_have_their_calls_and_the_cost_of_their_results() {
    let mut records = Vec::new();
    for (number, (tool, input)) in (0..).zip([
        ("Read", json!({"file_path": "/work/app/src/big.rs"})),
        (
            "Read",
            json!({"file_path": "/work/app/.claude/worktrees/x/src/big.rs"}),
        ),
        ("Bash", json!({"command": "cd src && cargo test secret"})),
        ("WebFetch", json!({})),
    ]) {
        let (call, time) = (format!("t{number}"), format!("2026-11-03T10:0{number}:00Z"));
        let record = reply(&call, 0).usage("cache_read_input_tokens", 1000 * number);
        records.push(record.calling(&call, tool, input).at(&time));
        records.push(tool_result(&call, &"x".repeat(2450)).at(&time));
    }
    let sandbox = Sandbox::with(&records);
    let by = |key| rows(&sandbox, &["--by", key], "calls");
    assert_eq!(by("file"), json!([["src/big.rs", 2], ["(no file)", 2]]));
    assert_eq!(
        by("command"),
        json!([["cargo test", 1], ["(no command)", 3]])
    );
    assert_eq!(
        rows(&sandbox, &["--by", "command", "--top", "1"], "calls"),
        json!([["(no command)", 3], ["(rest)", 1]])
    );
    let cost = |key| rows(&sandbox, &["--by", key], "carried_cost_usd")[0][1].take();
    assert!(cost("file").as_f64().unwrap() > 0.0);
    assert_eq!(cost("file"), cost("tool"));
}

#[test]
fn a_table_has_at_most_three_lines_beneath_it() {
    let sandbox = demo::history();
    sandbox.backfill();
    for key in KEYS.iter().chain(&["source", "file", "command", "startup"]) {
        let text = sandbox.narrow(100, &["report", "--no-sync", "week", "--by", key]);
        let beneath = text
            .lines()
            .rev()
            .take_while(|line| !line.starts_with("total"));
        assert!(
            beneath.filter(|line| !line.is_empty()).count() <= 3,
            "{text}"
        );
    }
}

#[test]
fn repositories_with_one_name_or_one_branch_are_told_apart() {
    let sandbox = Sandbox::new();
    for (id, folder) in [
        ("a", "/w/shop/api"),
        ("b", "/w/site/api"),
        ("c", "/w/tools"),
    ] {
        sandbox.add(
            id,
            &[reply(id, 5)
                .session(id)
                .with("cwd", folder)
                .with("gitBranch", "main")],
        );
    }
    let sessions = sandbox.text(&["report", "--by", "session"]);
    for name in ["  shop/api ", "  site/api ", "  tools "] {
        assert_has(&sessions, name);
    }
    assert_has(
        &sandbox.text(&["report", "--branch", "main"]),
        "added up over 3 repositories",
    );
    assert_lacks(
        &sandbox.text(&["report", "--branch", "main", "--project", "shop"]),
        "added up",
    );
}

#[test]
fn a_meter_of_today_is_set_against_all_the_replies_of_its_session() {
    let start: jiff::Timestamp = "2026-11-10T09:00:00Z".parse().unwrap();
    let sandbox = Sandbox::with(&[
        reply("last week", 40_000),
        reply("today", 40_000).at("2026-11-10T09:30:00Z"),
        meter(
            "s1",
            start.as_millisecond(),
            [20, 90_000, 200, 2000],
            2.25235,
        ),
    ]);
    sandbox.set_clock("2026-11-10T12:00:00Z");
    for when in ["today", "month"] {
        let report = sandbox.json(&["report", when]);
        assert_eq!(report["unlogged"]["output_tokens"], 10_000);
        assert_eq!(report["unlogged_cost_usd"], 0.25);
    }
    assert_eq!(
        sandbox.json(&["report", "2026-11-03"])["unlogged_cost_usd"],
        0.0
    );
}

#[test]
fn json_and_csv_take_four_keys() {
    let headless = reply("a", 890)
        .with("entrypoint", "sdk-cli")
        .with("effort", "high")
        .with("attributionPlugin", "review");
    let sandbox = Sandbox::with(&[headless, reply("b", 90).with("entrypoint", "cli")]);
    let by = ["--by", "day,entrypoint,effort,plugin"];
    assert_eq!(
        rows(&sandbox, &by, "xp"),
        json!([
            ["2026-11-03,sdk-cli,high,review", 1000],
            ["2026-11-03,cli,(unknown),(none)", 200]
        ])
    );
    let csv = sandbox.text(&["report", by[0], by[1], "--csv"]);
    assert!(
        csv.starts_with("day,entrypoint,effort,plugin,replies,"),
        "{csv}"
    );
    let five = sandbox.run(&["report", "--json", "--by", "day,repo,branch,model,agent"]);
    assert_has(&five.exits(2).stderr, "up to four keys");
}

#[cfg(unix)]
#[test]
fn a_table_and_its_totals_fit_the_height_of_the_terminal() {
    let sandbox = Sandbox::new();
    for number in 0..60 {
        add_session(&sandbox, &format!("s{number}"), &format!("/w/app{number}"));
    }
    for (height, rest) in [(24, "44 more"), (50, "18 more")] {
        let shown = sandbox.on_terminal(height, &["report", "--by", "repo"]);
        assert_has(&shown, rest);
        assert!(shown.lines().count() < height.into(), "{shown}");
    }
}
