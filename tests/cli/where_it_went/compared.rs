//! A day, a week or a month against the usual, and a month against the plan.

use super::xp;
use crate::support::*;

/// A reply that costs this many dollars.
fn spend(sandbox: &Sandbox, time: &str, folder: &str, usd: i64) {
    let id = format!("{time}-{folder}").replace(':', "-");
    let only_output = json!({"input_tokens": 0, "output_tokens": usd * 40_000});
    let record = reply(&id, 0)
        .with("message.usage", only_output)
        .session(&id);
    let record = record
        .with("cwd", format!("/w/{folder}"))
        .at(&format!("{time}:00:00Z"));
    sandbox.add(&id, &[record]);
}

/// Three weeks whose Mondays cost $2, $4 and $30 and whose Fridays cost $10, and then a Monday.
fn weeks() -> Sandbox {
    let sandbox = Sandbox::new();
    for (monday, friday, usd) in [("02", "06", 2), ("09", "13", 4), ("16", "20", 30)] {
        spend(&sandbox, &format!("2026-03-{monday}T10"), "shop", usd);
        spend(&sandbox, &format!("2026-03-{friday}T10"), "shop", 10);
    }
    spend(&sandbox, "2026-03-23T09", "shop", 4);
    spend(&sandbox, "2026-03-23T10", "site", 8);
    sandbox.set_clock("2026-03-24T12:00:00Z");
    sandbox
}

#[test]
fn a_week_is_set_against_the_median_of_earlier_ones_up_to_the_same_point() {
    let sandbox = weeks();
    assert_eq!(
        sandbox.json(&["report", "week"])["usual"],
        json!({"period": "week", "periods": 3, "is_partial": true, "cost_usd": 4.0, "xp": 160_000, "ratio": 3.0,
               "change": {"by": "repo", "key": "/w/site", "usd": 8.0}})
    );
    let text = sandbox.text(&["report", "week"]);
    assert_has(&text, "3× your usual $4.00 by this point of a week");
    assert_has(&text, "median of 3 weeks");
    assert_has(&text, "repo site, with $8.00 more");
    assert_has(
        &sandbox.text(&["report", "week", "--project", "shop"]),
        "about your usual $4.00",
    );
    assert_has(
        &sandbox.text(&["report", "last-week"]),
        "3.1× your usual $13.00 for a week",
    );
}

#[test]
fn a_day_is_set_against_the_days_with_use_and_a_short_history_against_nothing() {
    let sandbox = weeks();
    let usual = sandbox.json(&["report", "yesterday"])["usual"].take();
    assert_eq!(
        (&usual["periods"], &usual["cost_usd"]),
        (&json!(6), &json!(10.0))
    );
    assert_has(&sandbox.text(&["report", "today"]), "0% of your usual");
    assert_lacks(&sandbox.text(&["report", "month"]), "usual");
    assert_lacks(&sandbox.text(&["report", "7d"]), "usual");
}

#[test]
fn the_last_week_and_month_are_whole_and_the_future_is_still_to_come() {
    let sandbox = weeks();
    assert_eq!(xp(&sandbox, &["last-week"]), 40 * 40_000);
    assert_eq!(xp(&sandbox, &["--since", "last-week"]), 52 * 40_000);
    assert_eq!(xp(&sandbox, &["last-month"]), 0);
    sandbox.set_clock("2026-04-30T12:00:00Z");
    assert_eq!(xp(&sandbox, &["last-month"]), 78 * 40_000);
    assert_eq!(
        sandbox.text(&["report", "--since", "2030"]),
        "That time is still to come.\n"
    );
}

#[test]
fn a_plan_is_set_against_the_subscriptions_replies_alone() {
    let sandbox = Sandbox::new();
    for (session, credential, output) in [("a", "login", 16_640_000), ("b", "key", 4_000_000)] {
        let route =
            json!({"type": "api-request-route", "credential": credential, "sessionId": session});
        sandbox.add(
            session,
            &[Record(route), reply(session, output).session(session)],
        );
    }
    assert_lacks(&sandbox.text(&["report", "2026-11"]), "plan");
    sandbox.configure("plan_usd = 200");
    assert_has(
        &sandbox.text(&["report", "2026-11"]),
        "$416 of use at list prices, on a $200 plan",
    );
    assert_lacks(&sandbox.text(&["report", "2026-11-03"]), "plan");
    assert_lacks(
        &sandbox.text(&["report", "2026-11", "--session", "a"]),
        "plan",
    );
}

#[test]
fn the_repository_that_changed_is_told_from_its_namesake() {
    let sandbox = weeks();
    spend(&sandbox, "2026-03-23T11", "old/site", 20);
    assert_has(
        &sandbox.text(&["report", "week"]),
        "repo old/site, with $20.00 more",
    );
}

#[test]
fn an_empty_day_is_a_sentence_and_a_stray_key_is_put_right() {
    let sandbox = weeks();
    let today = sandbox.text(&["report", "today"]);
    assert!(
        today.starts_with("There are no replies in that time.\n"),
        "{today}"
    );
    assert_lacks(&today, "Replies");
    for (args, right) in [
        (&["report", "source"][..], "`--by source`"),
        (&["report", "month", "source"], "`--by source`"),
        (&["report", "--by", "source", "tool"], "`--by source,tool`"),
    ] {
        assert_has(&sandbox.run(args).exits(2).stderr, right);
    }
}
