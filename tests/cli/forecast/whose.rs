//! Which window a reading is of, which terminal shows it, and what used it.

use super::Account;
use crate::support::*;

const WEEK: (&str, f64, i64) = ("seven_day", 40.0, 3000);

impl Account {
    /// A reply of this many XP, and then the terminal's figures.
    fn spend(&self, session: &str, at: i64, xp: i64, windows: &[(&str, f64, i64)]) -> String {
        let reply = self.reply(session, at).usage("output_tokens", xp - 110);
        self.sandbox.add(session, &[reply]);
        self.badge_of(session, windows)
    }

    /// These fields of each current window.
    fn windows(&self, fields: &[&str]) -> Value {
        let limits = self.sandbox.json(&["limits"]);
        let windows = limits["windows"].as_array().unwrap().iter();
        let row = |window: &Value| Value::from_iter(fields.iter().map(|name| window[name].clone()));
        windows.map(row).collect()
    }

    fn import_from(&self, other: &Self) {
        let export = other.sandbox.run(&["export"]).exits(0).stdout;
        run(self.sandbox.command(&["import", "-"]), export).exits(0);
    }
}

#[test]
fn a_subagents_reply_dates_its_sessions_reading() {
    let account = Account::new("five_hour");
    account.play(&[(-50, 20.0)], 120);
    account.spend("idle", -48, 200, &[("five_hour", 21.0, 120)]);
    for (at, used) in [(-30, 50.0), (-15, 80.0), (-1, 95.0)] {
        let reply = account.reply("s1", at).with("isSidechain", true);
        account.sandbox.add("s1/subagents/agent-z", &[reply]);
        assert_has(&account.badge("s1", used, 120), &format!("5h {used}%"));
    }
    assert_has(&account.badge("idle", 21.0, 120), "5h 95%! full in");
}

#[test]
fn a_window_that_was_reset_early_begins_after_the_old_ones_last_reading() {
    let account = Account::new("seven_day");
    account.spend("s2", -1500, 9000, &[("seven_day", 60.0, 100)]);
    account.spend("s1", -60, 1000, &[("seven_day", 64.0, 100)]);
    // The new figures come before the reply does.
    account.badge("s2", 0.0, 7200);
    account.spend("s2", -1, 200, &[("seven_day", 0.0, 7200)]);
    assert_eq!(
        account.windows(&["used_percentage", "xp"]),
        json!([[0, 200]])
    );
    assert_eq!(
        account.sandbox.json(&["limits"])["past"][0]["peak_percentage"],
        64
    );
}

#[test]
fn a_hit_is_a_reading_of_its_window_whatever_that_is_called() {
    let account = Account::new("five_hour");
    let sonnet = account.reply("s1", -40).model("claude-sonnet-4-6");
    let hits = [
        account.hit(-3, "seven_day_opus", 3000),
        account.hit(-2, "five_hour", 40),
    ];
    account
        .sandbox
        .add("s1", &[account.reply("s1", -50), sonnet]);
    account.sandbox.add("s1", &hits);
    assert_eq!(
        account.windows(&["name", "forecast", "hits", "replies"]),
        json!([
            ["five_hour", "full", 1, 2],
            ["seven_day_opus", "full", 1, 1]
        ])
    );
    let limits = account.sandbox.json(&["limits"]);
    assert_eq!(
        (&limits["block"], &limits["past"]),
        (&Value::Null, &json!([]))
    );
    assert_has(&account.sandbox.text(&["limits"]), "7-day opus limit");
    assert_has(
        &account.badge_of("s1", &[("five_hour", 97.0, 40), WEEK]),
        "5h 100%! ↻ 41m │ 7d 40% ↻ 2d2h │ 7d opus 100%!",
    );
}

#[test]
fn a_hit_without_a_reset_has_only_its_time_and_a_busy_server_is_no_hit() {
    let account = Account::new("five_hour");
    let busy = account.refusal(-80).with("apiErrorIsTransient", true);
    account
        .sandbox
        .add("s1", &[busy, account.refusal(-30), account.refusal(-29)]);
    let past = account.sandbox.json(&["limits"])["past"].take();
    assert_eq!(past.as_array().unwrap().len(), 1);
    assert_eq!(
        [
            &past[0]["resets_at"],
            &past[0]["first_hit_at"],
            &past[0]["hits"]
        ],
        [&Value::Null, &json!(account.time(-30)), &json!(2)]
    );
    assert_has(
        &account.sandbox.text(&["limits"]),
        "unnamed  -      Thu 2026-11-05 14:15",
    );
}

#[test]
fn past_100_percent_is_full_and_a_number_far_beyond_is_no_reading() {
    let account = Account::new("five_hour");
    let badge = account.play(&[(-30, 80.0), (-20, 90.0), (-10, 97.0), (-1, 101.0)], 120);
    assert_has(&badge, "5h 100%! ↻");
    assert_eq!(
        account.windows(&["used_percentage", "forecast"]),
        json!([[100, "full"]])
    );
    let badge = Account::new("").badge_of("s1", &[("five_hour", 4_102_444_800.0, 120), WEEK]);
    assert!(badge.contains("7d 40%") && !badge.contains("5h"), "{badge}");
}

#[test]
fn a_gateways_limit_is_shown_where_it_is_stated_and_its_name_is_only_text() {
    let account = Account::new("spend_limit");
    account.spend("s2", -5, 9000, &[]);
    assert_has(&account.play(&[(-2, 93.0)], 3000), "spend 93%!");
    assert_lacks(&account.spend("s2", -1, 9000, &[]), "spend");
    assert_eq!(
        account.windows(&["name", "xp"]),
        json!([["spend_limit", 115]])
    );
    assert_has(
        &account.badge_of("s1", &[("a\x1b[2J", 5.0, 60)]),
        "a\\u{1b}[2J 5%",
    );
    assert_lacks(&account.sandbox.text(&["limits"]), "\x1b");
}

#[test]
fn a_session_that_is_billed_otherwise_neither_sees_the_limits_nor_uses_them() {
    let account = Account::new("five_hour");
    account.play(&super::STEADY, 120);
    for prefix in ["msg_bdrk_", "msg_vrtx_"] {
        let reply = account
            .reply(prefix, -2)
            .with("message.id", format!("{prefix}1"));
        account.sandbox.add(prefix, &[reply]);
        assert_lacks(&account.badge_of(prefix, &[]), "5h");
        assert_lacks(
            &account
                .sandbox
                .hook_for(&account.sandbox.payload("stop", prefix)),
            "limit",
        );
    }
    assert_eq!(account.windows(&["replies"]), json!([[4]]));
}

#[test]
fn another_config_folders_replies_are_not_what_used_a_window() {
    let account = Account::new("five_hour");
    let other = account.sandbox.path("work/projects/p/s2.jsonl");
    append(&other, account.reply("s2", -10).line());
    let limits = json!({"five_hour": {"used_percentage": 85, "resets_at": account.time(120)}});
    account
        .sandbox
        .badge_for(&json!({"transcript_path": other, "rate_limits": limits}));
    account.spend("s1", -5, 200, &[("five_hour", 3.0, 120)]);
    assert_eq!(
        account.windows(&["used_percentage", "xp"]),
        json!([[3, 200]])
    );
}

#[test]
fn two_logins_in_one_folder_each_keep_their_window() {
    let account = Account::new("five_hour");
    account.spend("s1", -10, 900, &[("five_hour", 94.0, 120)]);
    account.spend("s2", -5, 200, &[("five_hour", 3.0, 280)]);
    assert_has(&account.badge("s1", 94.0, 120), "5h 94%!");
    account.spend("s1", -2, 900, &[("five_hour", 95.0, 120)]);
    assert_has(&account.badge("s2", 3.0, 280), "5h 3%");
    assert_eq!(
        account.windows(&["used_percentage", "xp"]),
        json!([[95, 1800], [3, 200]])
    );
}

#[test]
fn another_machine_counts_only_if_it_read_the_same_windows() {
    let [here, same, stranger, on_a_key] = [(); 4].map(|()| Account::new("five_hour"));
    here.spend("here", -20, 200, &[("five_hour", 30.0, 120), WEEK]);
    same.spend("same", -5, 1000, &[("five_hour", 45.0, 120), WEEK]);
    // Its 5-hour window resets at the same time, by chance.
    stranger.spend(
        "stranger",
        -2,
        9000,
        &[("five_hour", 90.0, 120), ("seven_day", 7.0, 9000)],
    );
    on_a_key.spend("key", -1, 9000, &[]);
    same.sandbox.configure("machine_name = 'laptop'");
    same.sandbox.backfill();
    for other in [&same, &stranger, &on_a_key] {
        here.import_from(other);
    }
    assert_eq!(
        here.windows(&["used_percentage", "xp"]),
        json!([[45, 1200], [40, 1200]])
    );
    assert_has(
        &here.badge_of("here", &[("five_hour", 30.0, 120), WEEK]),
        "5h 45%",
    );
    assert_has(&here.sandbox.text(&["limits"]), "Machines     laptop ");
}

#[test]
fn a_window_that_only_the_logins_other_machine_has_read_is_shown() {
    let [here, laptop] = [(); 2].map(|()| Account::new("five_hour"));
    here.spend("here", -600, 200, &[("five_hour", 30.0, -400), WEEK]);
    laptop.spend("laptop", -5, 1000, &[("five_hour", 45.0, 120), WEEK]);
    here.import_from(&laptop);
    assert_eq!(
        here.windows(&["name", "xp"]),
        json!([["five_hour", 1000], ["seven_day", 1200]])
    );
    assert_has(&here.badge_of("new", &[]), "5h 45%");
}

#[test]
fn a_machine_without_a_reading_says_when_the_others_will_count() {
    let [here, laptop] = [(); 2].map(|()| Account::new("five_hour"));
    laptop.spend("laptop", -5, 1000, &[("five_hour", 45.0, 120)]);
    assert_has(&here.sandbox.text(&["limits"]), "No reading shows");
    here.import_from(&laptop);
    assert_has(
        &here.sandbox.text(&["limits"]),
        "Only another machine has read",
    );
}

#[test]
fn the_same_folder_on_another_machine_may_be_another_login() {
    let [here, other] = [(); 2].map(|()| Account::new("five_hour"));
    here.spend("here", -20, 200, &[("five_hour", 30.0, 120)]);
    other.spend("other", -5, 9000, &[("five_hour", 80.0, 200)]);
    let folder = |account: &Account| json!(account.sandbox.path("client")).to_string();
    let export = other.sandbox.run(&["export"]).exits(0).stdout;
    assert_has(&export, &folder(&other));
    let export = export.replace(&folder(&other), &folder(&here));
    let export = export.replace("\"checksum\":", "\"was\":");
    run(here.sandbox.command(&["import", "-"]), export).exits(0);
    assert_eq!(here.windows(&["used_percentage", "xp"]), json!([[30, 200]]));
    assert_has(&here.badge_of("new", &[]), "5h 30%");
}
