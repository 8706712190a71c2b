//! The card, achievements, and what the client remembers from before the logs.

use std::fs;

use insta::assert_snapshot;

use crate::support::*;

/// A reply of 1,000 XP on a day of March 2025, whose 3rd is a Monday.
fn on(day: i64, number: i64) -> Record {
    reply(&format!("{day}-{number}"), 890).at(&format!("2025-03-{day:02}T23:{number:02}:00Z"))
}

fn earned(sandbox: &Sandbox) -> Vec<String> {
    let card = sandbox.json(&["card"]);
    let all = card["achievements"].as_array().unwrap().iter();
    all.map(|one| format!("{} {}", one["id"], one["earned_on"]).replace('"', ""))
        .collect()
}

/// Five days of twenty replies, two days off, and one more.
fn a_working_week() -> Sandbox {
    let week = (3..8).flat_map(|day| (0..20).map(move |number| on(day, number)));
    Sandbox::with(&week.chain([on(10, 0)]).collect::<Vec<_>>())
}

#[test]
fn the_card_works_out_streaks_and_a_near_level() {
    let days = [1, 2, 5, 6, 7, 40];
    let with_xp = |xp: i64| {
        Sandbox::with(&days.map(|days| reply(&days.to_string(), xp - 110).ago(days * 86_400)))
    };
    // 24,000 XP of 27,000, and 20,000 in the last 14 days.
    let card = with_xp(4000).text(&[]);
    assert_has(&card, "3k XP to Lv 4 · about 3 days at your recent pace");
    assert_has(&card, "current 2 days · longest 3 days");
    assert_has(&card, "today 0");
    assert_has(&with_xp(1400).text(&[]), "18.6k XP to Lv 4\n");
    assert_snapshot!(Sandbox::new().text(&[]));
}

#[test]
fn a_reply_from_the_future_is_no_best_day() {
    let sandbox = Sandbox::with(&[on(3, 0), reply("future", 90_000).ago(-9 * 86_400)]);
    assert_has(&sandbox.text(&[]), "Best day     1k XP on 2025-03-03");
    assert_eq!(sandbox.json(&["card"])["active_days"], 1);
}

#[test]
fn a_month_in_review() {
    let sandbox = a_working_week();
    sandbox.add("s1", &[reply("later", 500_000).at("2025-04-01T00:00:00Z")]);
    let args = ["card", "--since", "2025-03-01", "--until", "2025-03-31"];
    assert_snapshot!(sandbox.text(&args));
    let card = sandbox.json(&args);
    assert_eq!(
        (&card["totals"]["xp"], &card["level"]["level"]),
        (&json!(101_000), &json!(5))
    );
    let backwards = sandbox.run(&["card", "--since", "today", "--until", "yesterday"]);
    assert_has(&backwards.exits(2).stderr, "--since is after --until");
}

#[test]
fn habits_earn_the_same_achievements_in_any_time_zone() {
    let sandbox = a_working_week();
    assert_eq!(
        earned(&sandbox),
        [
            "rested 2025-03-10",
            "warm-week 2025-03-09",
            "streak-3 2025-03-05",
            "warm-day 2025-03-03"
        ]
    );
    let mut elsewhere = sandbox.command(&["card", "--json"]);
    elsewhere.env("TZ", "JST-9");
    assert_eq!(
        run(elsewhere, "").json()["achievements"],
        sandbox.json(&["card"])["achievements"]
    );
    assert_has(
        &sandbox.text(&[]),
        "Next         Full Week: 7 days in a row · 5 of 7",
    );
}

#[test]
fn cache_misses_show_on_the_card_and_spoil_a_warm_week() {
    let cold = |day, number| {
        on(day, number)
            .usage("cache_creation_input_tokens", 9000)
            .usage("cache_read_input_tokens", 0)
    };
    let week = (3..6).flat_map(|day| (0..20).map(move |number| cold(day, number)));
    let sandbox = Sandbox::with(&week.collect::<Vec<_>>());
    assert_eq!(earned(&sandbox), ["streak-3 2025-03-05"]);
    // 59 misses of $0.05175 in 60 replies of $0.07855.
    assert_has(&sandbox.text(&[]), "cache misses 64.8% of cost");
}

#[test]
fn only_a_compaction_before_the_automatic_one_counts() {
    let manual = |uuid| {
        compaction(uuid, 9, 3)
            .with("compactMetadata.trigger", "manual")
            .at("2025-03-04T10:00:00Z")
    };
    let sandbox = Sandbox::with(&[
        compaction("auto", 9, 3).at("2025-03-03T10:00:00Z"),
        manual("late"),
    ]);
    assert!(earned(&sandbox).is_empty());
    sandbox.add("s2", &[manual("early").session("s2")]);
    assert_eq!(earned(&sandbox), ["compaction 2025-03-04"]);
}

#[test]
fn a_backfills_achievements_arrive_once_as_one_line() {
    let sandbox = a_working_week();
    sandbox.backfill();
    let greeting = sandbox.hook("session-start");
    assert_eq!(
        greeting.lines().nth(1),
        Some("★ 4 achievements: Hat Trick, Well Rested and 2 more (/xptally:card)")
    );
    sandbox.backfill();
    sandbox.text(&[]);
    assert_lacks(
        &(sandbox.hook("session-start") + &sandbox.hook("stop")),
        "chievement",
    );
}

#[test]
fn what_is_shared_has_no_path_project_or_dollar_and_names_stay_text() {
    let sandbox = a_working_week();
    let odd = [
        on(11, 0).model("<b>&\u{1b}x"),
        on(12, 0).model("/srv/app/model.gguf"),
    ];
    sandbox.add("s1", &odd);
    assert_has(&sandbox.text(&["card"]), "Repos        /work/app");
    assert_eq!(
        sandbox.text(&["card", "--svg", "card.svg"]),
        "Wrote card.svg.\n"
    );
    let svg = fs::read_to_string(sandbox.path("card.svg")).unwrap();
    for part in [
        ">&lt;b&gt;&amp;\\u{1b}x<",
        ">Apprentice<",
        ">Slow Burn<",
        ">Opus 4.6<",
    ] {
        assert_has(&svg, part);
    }
    for shared in [
        svg,
        sandbox.text(&["card", "--private"]),
        sandbox.text(&["card", "--private", "--json"]),
    ] {
        for secret in ["/work", "/app", "$", "usd", "href"] {
            assert_lacks(&shared, secret);
        }
    }
    assert_has(
        &sandbox
            .run(&["card", "--svg", "no/card.svg"])
            .exits(1)
            .stderr,
        "cannot write no/card.svg",
    );
}

#[test]
fn the_clients_memory_extends_the_streak_but_is_never_xp() {
    let sandbox = Sandbox::with(&[on(3, 0), on(20, 0)]);
    let typed = |time: &str| {
        let at = time.parse::<jiff::Timestamp>().unwrap().as_millisecond();
        format!(
            "{}\n",
            json!({"display": "a secret prompt", "timestamp": at})
        )
    };
    let times = [
        "2025-03-01T10:00:00Z",
        "2025-03-02T10:00:00Z",
        "2025-03-04T10:00:00Z",
    ];
    append(
        &sandbox.client("history.jsonl"),
        times.map(typed).concat() + "{odd\n{\"timestamp\": 1}\n",
    );
    let stats = json!({"firstSessionDate": "2025-01-15T09:00:00.000Z", "lastComputedDate": "2025-03-10",
        "dailyActivity": [{"date": "2025-02-28"}, {"date": 5}],
        "modelUsage": {"m": {"inputTokens": 2000, "cacheReadInputTokens": 7_000_000}}});
    append(&sandbox.client("stats-cache.json"), stats.to_string());
    sandbox.backfill();
    let card = sandbox.json(&["card", "--no-sync"]);
    assert_eq!(
        card["before_logs"],
        json!({"since": "2025-01-15", "tokens": null})
    );
    assert_eq!(
        (&card["totals"]["xp"], &card["streak"]["longest"]),
        (&json!(2000), &json!(4))
    );
    assert_has(&sandbox.text(&[]), "\nsince January 2025\n");
    assert_lacks(&sandbox.text(&["export"]), "secret");
}

#[test]
fn an_old_transcript_that_survived_hides_nothing_that_the_client_remembers() {
    // Before the client's first day, on it, and among its days.
    for (old, since, active_days) in [
        (1, "2025-03-01", 9),
        (3, "2025-03-03", 8),
        (5, "2025-03-03", 8),
    ] {
        let sandbox = Sandbox::with(&[on(old, 0), on(20, 0)]);
        let days: Vec<Value> = (3..10)
            .map(|day| json!({"date": format!("2025-03-{day:02}")}))
            .collect();
        let stats = json!({"firstSessionDate": "2025-03-03", "lastComputedDate": "2025-03-10",
            "dailyActivity": days, "modelUsage": {"m": {"inputTokens": 7_002_000}}});
        append(&sandbox.client("stats-cache.json"), stats.to_string());
        let card = sandbox.json(&["card"]);
        assert_eq!(card["before_logs"]["since"], since);
        assert_eq!(card["active_days"], active_days);
        assert_eq!(card["streak"]["longest"], 7);
    }
}

#[test]
fn an_evening_in_the_clients_utc_dates_is_one_day() {
    let sandbox = Sandbox::with(&[on(20, 0)]);
    let evenings = ["2025-03-02", "2025-03-04", "2025-03-06"];
    for day in evenings {
        let at: jiff::Timestamp = format!("{day}T03:00:00Z").parse().unwrap();
        let prompt = json!({"timestamp": at.as_millisecond()});
        append(&sandbox.client("history.jsonl"), format!("{prompt}\n"));
    }
    let stats = json!({"dailyActivity": evenings.map(|day| json!({"date": day}))});
    append(&sandbox.client("stats-cache.json"), stats.to_string());
    let mut in_the_west = sandbox.command(&["card", "--json"]);
    in_the_west.env("TZ", "PST8");
    assert_eq!(
        run(in_the_west, "").json()["days"],
        json!({"2025-03-01": 0, "2025-03-03": 0, "2025-03-05": 0, "2025-03-20": 1000})
    );
}

#[test]
fn the_picture_fits_the_history() {
    let sandbox = a_working_week();
    sandbox.add("s1", &[on(9, 0).model("us.anthropic.claude-opus-4-6-v1")]);
    sandbox.set_clock("2025-03-30T12:00:00Z");
    let picture = || sandbox.text(&["card", "--svg", "-"]);
    let month = picture();
    for part in [">CLAUDE CODE<", ">Mar 3<", ">Opus 4.6<", ">100%<"] {
        assert_has(&month, part);
    }
    assert_lacks(&month, "Feb");
    sandbox.set_clock("2025-09-30T12:00:00Z");
    assert_lacks(&picture(), "Sep");
    sandbox.add("s1", &[reply("back", 5).at("2025-09-29T12:00:00Z")]);
    let half_year = picture();
    assert_has(&half_year, ">Mar<");
    assert_lacks(&half_year, ">Feb<");
}

#[test]
fn a_plan_is_set_against_a_month_of_the_subscriptions_replies() {
    let sandbox = Sandbox::with(&[
        reply("last month", 80_000).at("2026-10-05T10:00:00Z"),
        reply("this month", 40_000),
        reply("msg_bdrk_1", 400_000),
    ]);
    sandbox.set_clock("2026-11-03T11:00:00Z");
    let mut payload = sandbox.payload("statusline", "s1");
    payload["rate_limits"] =
        json!({"five_hour": {"used_percentage": 5, "resets_at": 1_793_714_400}});
    sandbox.badge_for(&payload);
    sandbox.configure("plan_usd = 20");
    let said = "of use at list prices, on a $20 plan";
    assert_has(&sandbox.text(&[]), &format!("this month: $1.00 {said}"));
    assert_has(
        &sandbox.text(&["card", "2026-10"]),
        &format!("  $2.00 {said}"),
    );
    for words in [["card", "2026"], ["card", "--private"]] {
        assert_lacks(&sandbox.text(&words), "plan");
    }
}

#[test]
fn a_picture_replaces_only_a_picture() {
    let sandbox = a_working_week();
    append(&sandbox.path("notes.svg"), "my notes");
    for (file, words) in [
        ("notes.svg", "is not an SVG"),
        ("card.png", "must end in .svg"),
    ] {
        assert_has(
            &sandbox.run(&["card", "--svg", file]).exits(2).stderr,
            words,
        );
    }
    assert_eq!(fs::read(sandbox.path("notes.svg")).unwrap(), b"my notes");
    assert!(!sandbox.path("card.png").exists());
    append(&sandbox.path("old.SVG"), "<?xml version=\"1.0\"?>\n<svg/>");
    sandbox.text(&["card", "--svg", "old.SVG"]);
    assert_has(
        &fs::read_to_string(sandbox.path("old.SVG")).unwrap(),
        ">Slow Burn<",
    );
}

#[test]
fn one_word_names_a_month_or_a_year() {
    let sandbox = a_working_week();
    sandbox.add("s1", &[reply("earlier", 5).at("2024-12-31T23:59:00Z")]);
    for (words, since, until, xp) in [
        (
            &["card", "2025-03"][..],
            json!("2025-03-01"),
            json!("2025-03-31"),
            101_000,
        ),
        (
            &["card", "2024"],
            json!("2024-01-01"),
            json!("2024-12-31"),
            115,
        ),
        (
            &["card", "--since", "2025"],
            json!("2025-01-01"),
            Value::Null,
            101_000,
        ),
    ] {
        let card = sandbox.json(words);
        assert_eq!((&card["since"], &card["until"]), (&since, &until));
        assert_eq!(card["totals"]["xp"], xp);
    }
    assert_eq!(
        sandbox.json(&["report", "--until", "2024"])["totals"]["xp"],
        115
    );
    assert_has(
        &sandbox.run(&["card", "1430"]).exits(2).stderr,
        "a year (2026)",
    );
}

#[test]
fn the_cards_options_without_its_verb_point_to_it() {
    let sandbox = Sandbox::new();
    for option in ["--private", "--json", "--svg", "--since"] {
        let ran = sandbox.run(&["--no-sync", option, "x"]).exits(2);
        assert_has(&ran.stderr, &format!("use `xptally card {option}`"));
    }
    for words in [&["--nonsense"][..], &["limits", "--private"]] {
        assert_lacks(&sandbox.run(words).exits(2).stderr, "xptally card");
    }
}

#[test]
fn odd_files_of_the_clients_are_no_error() {
    for odd in [
        "",
        "[]",
        "\u{0}\u{1}",
        r#"{"firstSessionDate": 1, "modelUsage": [], "timestamp": 1e99}"#,
    ] {
        let sandbox = Sandbox::with(&[on(3, 0)]);
        append(&sandbox.client("history.jsonl"), odd);
        append(&sandbox.client("stats-cache.json"), odd);
        assert_eq!(sandbox.run(&["backfill"]).exits(0).stderr, "");
        assert_eq!(sandbox.json(&["card"])["before_logs"], Value::Null);
    }
}

#[test]
fn the_card_of_a_single_day_names_its_month_and_claude_code() {
    let sandbox = Sandbox::with(&[reply("a", 5).at("2026-04-09T10:00:00Z")]);
    sandbox.set_clock("2026-04-20T22:00:00Z");
    let card = sandbox.text(&["card"]);
    assert_has(&card, "\n    Apr\nMon");
    assert_has(&card, "Claude Code usage");
}
