//! Each session's share of a limit, in points.

use super::Account;
use crate::support::*;

const DAY: i64 = 24 * 60;

impl Account {
    /// A reply of $1.00 that reads nothing from the cache, and the reading that came with it.
    fn dollar(&self, session: &str, at: i64, used: f64, reset: i64) {
        self.sandbox.add(session, &[self.costing(session, at, 1.0)]);
        self.badge(session, used, reset);
    }

    fn costing(&self, session: &str, at: i64, usd: f64) -> Record {
        let usage = json!({"input_tokens": 0, "output_tokens": (usd * 40_000.0) as i64});
        let reply = self.reply(session, at).with("message.usage", usage);
        reply.with("cwd", format!("/work/{session}"))
    }
}

fn shares(window: &Value, list: &str) -> Value {
    let rows = window[list].as_array().unwrap().iter();
    rows.map(|row| json!([row["key"], row["percent"]]))
        .collect()
}

/// The shop takes 6 points, a phone 10 in the night, and the shop and the site then share 4.
fn two_days() -> Account {
    let account = Account::new("seven_day");
    let reset = 4 * DAY;
    for (step, used) in [0.0, 2.0, 4.0, 6.0].into_iter().enumerate() {
        account.dollar("shop", step as i64 - DAY, used, reset);
    }
    account.dollar("shop", -3, 16.0, reset);
    account
        .sandbox
        .add("site", &[account.costing("site", -2, 6.0)]);
    account.dollar("shop", -1, 20.0, reset);
    account
}

#[test]
fn each_rise_goes_to_the_replies_that_made_it_and_the_shares_add_up() {
    let account = two_days();
    let week = account.current();
    assert_eq!(
        shares(&week, "sessions"),
        json!([["shop", 7.0], ["site", 3.0]])
    );
    assert_eq!(
        shares(&week, "repos"),
        json!([["/work/shop", 7.0], ["/work/site", 3.0]])
    );
    assert_eq!(shares(&week, "models"), json!([["claude-opus-4-6", 10.0]]));
    let figures = [
        "used_percentage",
        "elsewhere_percent",
        "usd_per_percent",
        "percent_per_day_left",
    ];
    assert_eq!(
        json!(figures.map(|name| &week[name])),
        json!([20, 10.0, 1.2, 20.0])
    );
    insta::assert_snapshot!(account.sandbox.narrow(80, &["limits"]));
}

#[test]
fn cache_reads_weigh_little() {
    let account = Account::new("seven_day");
    account.dollar("a", -DAY, 0.0, DAY);
    account.dollar("a", 1 - DAY, 1.0, DAY);
    // $5.00 of cache reads weigh as $1.00 of anything else.
    let reader = account
        .costing("b", 2 - DAY, 0.0)
        .usage("cache_read_input_tokens", 10_000_000);
    account.sandbox.add("b", &[reader]);
    account.dollar("a", 3 - DAY, 5.0, DAY);
    assert_eq!(
        shares(&account.current(), "sessions"),
        json!([["a", 3.0], ["b", 2.0]])
    );
}

#[test]
fn a_model_without_a_price_takes_its_share_and_an_idle_week_has_no_pace() {
    let account = Account::new("seven_day");
    account.dollar("a", -3 * DAY, 0.0, 2 * DAY);
    account.dollar("a", 1 - 3 * DAY, 4.0, 2 * DAY);
    let unpriced = account
        .costing("b", 2 - 3 * DAY, 1.0)
        .model("claude-aria-1");
    account.sandbox.add("b", &[unpriced]);
    account.badge("b", 10.0, 2 * DAY);
    account.dollar("a", 70 - 3 * DAY, 10.0, 2 * DAY);
    account.dollar("a", -DAY - 60, 10.0, 2 * DAY);
    let week = account.current();
    assert_eq!(shares(&week, "sessions"), json!([["b", 6.0], ["a", 4.0]]));
    assert_eq!(
        [&week["elsewhere_percent"], &week["usd_per_percent"]],
        [0.0, 0.5]
    );
    assert_has(
        &account.sandbox.text(&["limits"]),
        "45% a day until the reset\n",
    );
}

#[test]
fn a_small_unattended_reply_does_not_take_what_was_used_elsewhere() {
    let account = Account::new("seven_day");
    for step in 0..5 {
        account.dollar("day", step - DAY, step as f64, DAY);
    }
    account
        .sandbox
        .add("cron", &[account.costing("cron", -600, 1.25)]);
    account.dollar("day", 0, 34.0, DAY);
    let week = account.current();
    assert_eq!(
        shares(&week, "sessions"),
        json!([["day", 4.8], ["cron", 1.0]])
    );
    assert_eq!(week["elsewhere_percent"], 28.2);
}

#[test]
fn after_a_limit_is_raised_the_shares_still_add_up_to_the_reading() {
    let account = Account::new("seven_day");
    account.dollar("a", -9, 0.0, DAY);
    account.dollar("a", -8, 40.0, DAY);
    account.dollar("b", -7, 20.0, DAY);
    account.dollar("b", -6, 25.0, DAY);
    assert_eq!(
        shares(&account.current(), "sessions"),
        json!([["a", 20.0], ["b", 5.0]])
    );
}

/// A week in which each of this many points costs `usd`.
fn week_of(account: &Account, reset: i64, points: i64, usd: f64) {
    for step in 0..=points / 10 {
        let at = reset - 6 * DAY + step;
        account.sandbox.add(
            "s1",
            &[account.costing("s1", at, usd * 10.0 * step.min(1) as f64 + 0.001)],
        );
        account.sandbox.set_clock(account.time(at));
        account.badge("s1", step as f64 * 10.0, reset);
    }
    account.sandbox.set_clock(account.time(0));
}

#[test]
fn past_weeks_show_what_a_percent_bought_and_only_a_clear_fall_is_told() {
    for (points, usd, is_less) in [(30, 1.0, true), (30, 1.6, false), (20, 1.0, false)] {
        let account = Account::new("seven_day");
        week_of(&account, -3 * DAY, 60, 2.0);
        week_of(&account, 4 * DAY, points, usd);
        assert_eq!(account.current()["percent_buys_less"], is_less);
        let text = account.sandbox.narrow(120, &["limits"]);
        assert_eq!(text.contains("a percent buys ≈50% less"), is_less, "{text}");
        assert_has(
            text.split_once("Past weeks").unwrap().1,
            "60%     0     ≈$2.00",
        );
    }
}

#[test]
fn a_plan_without_a_five_hour_limit_is_shown_no_block() {
    let account = two_days();
    assert_eq!(account.sandbox.json(&["limits"])["block"], Value::Null);
    assert_lacks(&account.sandbox.text(&["limits"]), "5-hour");
}
