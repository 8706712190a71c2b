//! Limits: readings, the forecast, and `xptally limits`.

mod manual;
mod shares;
mod whose;

use std::fs;

use jiff::Timestamp;

use crate::support::*;

const NOW: &str = "2026-11-05T14:45:00Z";

/// A subscription whose times are all minutes from one moment.
struct Account {
    sandbox: Sandbox,
    now: i64,
    window: &'static str,
}

impl Account {
    fn new(window: &'static str) -> Self {
        let (sandbox, now) = (Sandbox::new(), NOW.parse::<Timestamp>().unwrap());
        sandbox.set_clock(now);
        Self {
            sandbox,
            now: now.as_second(),
            window,
        }
    }

    fn time(&self, minutes: i64) -> String {
        Timestamp::from_second(self.now + minutes * 60)
            .unwrap()
            .to_string()
    }

    /// What a terminal shows whose last reply came with these figures.
    fn badge(&self, session: &str, used: f64, reset: i64) -> String {
        self.badge_of(session, &[(self.window, used, reset)])
    }

    fn badge_of(&self, session: &str, windows: &[(&str, f64, i64)]) -> String {
        let mut payload = self.sandbox.payload("statusline", session);
        for &(name, used, reset) in windows {
            payload["rate_limits"][name] =
                json!({"used_percentage": used, "resets_at": self.now + reset * 60});
        }
        self.sandbox.badge_for(&payload)
    }

    /// A request that was refused, without a word of which window did so.
    fn refusal(&self, at: i64) -> Record {
        let record = Record::new("assistant", &format!("hit{at}")).model("<synthetic>");
        record.at(&self.time(at)).with("error", "rate_limit")
    }

    fn hit(&self, at: i64, window: &str, reset: i64) -> Record {
        let quota = json!({"rateLimitType": window, "resetsAt": self.now + reset * 60 + 3});
        self.refusal(at).with("quotaLimits", quota)
    }

    fn reply(&self, session: &str, at: i64) -> Record {
        reply(&format!("{session}{at}"), 5)
            .session(session)
            .at(&self.time(at))
    }

    /// A reply and a reading at each time. Returns the last badge.
    fn play(&self, series: &[(i64, f64)], reset: i64) -> String {
        let mut badge = String::new();
        for &(at, used) in series {
            self.sandbox.add("s1", &[self.reply("s1", at)]);
            badge = self.badge("s1", used, reset);
        }
        badge
    }

    fn current(&self) -> Value {
        self.sandbox.json(&["limits"])["windows"][0].take()
    }
}

const STEADY: [(i64, f64); 4] = [(-30, 30.0), (-20, 40.0), (-10, 50.0), (0, 60.0)];

#[test]
fn a_steady_pace_gives_one_forecast_everywhere_and_stop_says_it_once() {
    let account = Account::new("five_hour");
    assert_has(&account.play(&STEADY, 120), "5h 60% full in ≈40m ↻ 2h00m");
    let window = account.current();
    assert_eq!(window["full_at"], account.time(40));
    assert_eq!(window["resets_at"], account.time(120));
    assert_eq!(window["read_at"], account.time(0));
    assert_eq!(
        (&window["used_percentage"], &window["xp"]),
        (&json!(60), &json!(460))
    );
    assert_has(
        &account.sandbox.text(&["limits"]),
        "60% an hour · full at about ",
    );
    assert_has(
        &account.sandbox.hook("stop"),
        "\n5-hour limit: full at about ",
    );
    account.play(&[(1, 62.0)], 120);
    assert_lacks(&account.sandbox.hook("stop"), "limit");
}

#[test]
fn a_forecast_whose_time_has_passed_stays_just_ahead() {
    let account = Account::new("five_hour");
    let badge = account.play(&[(-33, 65.0), (-18, 81.0), (-3, 97.0)], 120);
    assert_has(&badge, "5h 97%! full in ≈1m");
    assert_eq!(account.current()["forecast"], "fills");
    assert_has(
        &account.sandbox.hook("stop"),
        "5-hour limit: full at about ",
    );
}

#[test]
fn a_pause_moves_the_forecast_back() {
    let account = Account::new("five_hour");
    let paused = STEADY.map(|(at, used)| (at - 25, used + 20.0));
    // The last 20% take 20 minutes, of which a reply under way may have used five.
    assert_has(&account.play(&paused, 120), "5h 80%! full in ≈15m");
}

#[test]
fn a_windows_first_minutes_give_no_forecast_and_the_warning_waits_for_half() {
    let account = Account::new("five_hour");
    assert_lacks(
        &account.play(&[(-21, 0.0), (-15, 2.0), (-10, 4.0)], 279),
        "full",
    );
    assert_eq!(account.current()["forecast"], "too_early");
    assert_lacks(&account.sandbox.hook("stop"), "limit");
    assert_has(&account.play(&[(-5, 25.0)], 279), "5h 25% full in");
    assert_lacks(&account.sandbox.hook("stop"), "limit");
    account.play(&[(0, 50.0)], 279);
    assert_has(
        &account.sandbox.hook("stop"),
        "5-hour limit: full at about ",
    );
}

#[test]
fn a_week_that_fills_fast_has_a_forecast_on_its_first_day() {
    let (hour, day) = (60, 24 * 60);
    // At 10% an hour the first fills today. The second has used 25% today, so it has three more such days.
    for (used, full_at) in [([10.0, 40.0, 70.0], 3 * hour), ([0.0, 10.0, 25.0], 3 * day)] {
        let account = Account::new("seven_day");
        account.play(
            &[(-6 * hour, used[0]), (-3 * hour, used[1]), (0, used[2])],
            6 * day,
        );
        assert_eq!(account.current()["full_at"], account.time(full_at));
    }
}

#[test]
fn a_window_that_resets_first_adds_nothing_to_the_badge() {
    let account = Account::new("five_hour");
    assert!(account.play(&STEADY, 35).ends_with("5h 60% ↻ 35m"));
    assert_eq!(account.current()["full_at"], Value::Null);
    assert_has(
        &account.sandbox.text(&["limits"]),
        "60% an hour · lasts until the reset",
    );
    assert_lacks(&account.sandbox.hook("stop"), "limit");
}

#[test]
fn a_burst_is_no_pace_and_is_spread_over_the_hour() {
    let account = Account::new("five_hour");
    account.play(&[(-2, 10.0), (-1, 25.0), (0, 40.0)], 120);
    assert_eq!(account.current()["forecast"], "too_few_readings");

    let account = Account::new("five_hour");
    account.play(&[(-90, 10.0), (-3, 10.0), (-2, 20.0), (0, 30.0)], 120);
    let window = account.current();
    assert_eq!(
        (&window["percent_per_hour"], &window["forecast"]),
        (&json!(20.0), &json!("lasts"))
    );
}

#[test]
fn two_readings_are_too_few() {
    let account = Account::new("five_hour");
    assert_lacks(&account.play(&[(-30, 10.0), (0, 70.0)], 120), "full");
    assert_has(&account.sandbox.text(&["limits"]), "too few readings");
}

#[test]
fn an_idle_account_has_no_forecast() {
    let long_ago = STEADY.map(|(at, used)| (at - 35, used));
    let flat = STEADY.map(|(at, _)| (at, 60.0));
    for series in [long_ago, flat] {
        let account = Account::new("five_hour");
        assert_lacks(&account.play(&series, 120), "full");
        assert_eq!(account.current()["forecast"], "idle");
    }
}

#[test]
fn a_reset_begins_afresh_and_the_old_window_keeps_its_peak_and_hits() {
    let account = Account::new("five_hour");
    account.play(&[(-90, 70.0), (-80, 85.0), (-70, 97.0)], -40);
    account
        .sandbox
        .add("s1", &[account.hit(-65, "five_hour", -40)]);
    assert_has(&account.play(&[(-20, 2.0), (0, 4.0)], 280), "5h 4% ↻");
    let limits = account.sandbox.json(&["limits"]);
    assert_eq!(limits["windows"][0]["forecast"], "too_few_readings");
    assert_eq!(limits["windows"][0]["replies"], 2);
    let [past] = &limits["past"].as_array().unwrap()[..] else {
        panic!("{limits}");
    };
    assert_eq!(
        (&past["peak_percentage"], &past["hits"]),
        (&json!(100), &json!(1))
    );
}

#[test]
fn an_ordinary_week_needs_a_day_of_readings() {
    let (day, account) = (24 * 60, Account::new("seven_day"));
    let morning = [
        (-2 * day, 10.0),
        (-2 * day + 60, 15.0),
        (-2 * day + 120, 20.0),
    ];
    account.play(&morning, 4 * day);
    assert_eq!(account.current()["forecast"], "too_few_readings");
    account.play(&[(-day, 40.0), (0, 70.0)], 4 * day);
    assert_eq!(account.current()["full_at"], account.time(day));
}

#[test]
fn every_terminal_shows_the_latest_reading_and_an_idle_one_writes_nothing() {
    let account = Account::new("five_hour");
    account.sandbox.add("idle", &[account.reply("idle", -50)]);
    account.badge("idle", 70.0, 120);
    account.play(&[(0, 20.0)], 120);
    let files =
        || ["ledger.db", "ledger.db-wal"].map(|name| fs::read(account.sandbox.own(name)).unwrap());
    let before = files();
    assert_has(&account.badge("idle", 70.0, 120), "5h 20%");
    assert_has(&account.badge("s1", 20.0, 120), "5h 20%");
    let fresh = account.sandbox.payload("statusline-first", "new");
    assert_has(&account.sandbox.badge_for(&fresh), "5h 20%");
    assert!(files() == before);
}

#[test]
fn another_account_keeps_its_readings_to_itself() {
    let account = Account::new("five_hour");
    account.play(&STEADY, 120);
    let other = account.sandbox.path("other/projects/p/s2.jsonl");
    append(&other, account.reply("s2", 0).line());
    assert_lacks(
        &account
            .sandbox
            .badge_for(&json!({"transcript_path": other})),
        "5h",
    );
    let mut command = account.sandbox.command(&["limits", "--json"]);
    command.env("CLAUDE_CONFIG_DIR", account.sandbox.path("other"));
    assert_eq!(run(command, "").json()["windows"], json!([]));
}

#[test]
fn what_used_a_window_is_listed_by_cost() {
    let account = Account::new("five_hour");
    let cheap = account
        .reply("s2", -5)
        .model("claude-haiku-4-5")
        .usage("output_tokens", 20_000);
    account.sandbox.add(
        "s2/subagents/agent-a",
        &[cheap.with("attributionAgent", "Explore")],
    );
    let dear = account.reply("s1", -9).usage("output_tokens", 10_000);
    account
        .sandbox
        .add("s1", &[account.reply("s1", -400), dear]);
    account.play(&[(0, 20.0)], 120);
    let text = account.sandbox.text(&["limits"]);
    insta::assert_snapshot!(text[text.find("Counted").unwrap()..]);
}

#[test]
fn without_readings_it_shows_the_block_and_says_why() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.text(&["limits"]), "No 5-hour block is open");
    sandbox.add("s1", &[reply("old", 5).ago(86_400), reply("a", 5).ago(60)]);
    let text = sandbox.text(&["limits"]);
    for part in [
        "inferred from your replies",
        "XP an hour",
        "115 XP · 1 reply",
        "no forecast",
    ] {
        assert_has(&text, part);
    }
    let limits = sandbox.json(&["limits"]);
    assert_eq!(
        (&limits["windows"], &limits["block"]["xp"]),
        (&json!([]), &json!(115))
    );
}
