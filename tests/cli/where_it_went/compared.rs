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
    let mut usual = sandbox.json(&["report", "week"])["usual"].take();
    usual.as_object_mut().unwrap().remove("why_usd");
    assert_eq!(
        usual,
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

/// The usual day has ten replies of $0.10: 100,000 tokens read, and 2,000 of output.
#[test]
fn a_difference_is_put_down_to_what_changed() {
    let usual = reply("", 0).with(
        "message.usage",
        json!({"output_tokens": 2000, "cache_read_input_tokens": 100_000}),
    );
    let larger = usual.clone().usage("cache_read_input_tokens", 300_000);
    let longer = usual.clone().usage("output_tokens", 6000);
    let dearer = usual.clone().model("claude-fable-5");
    for (record, count, reason, words, by) in [
        (
            &usual,
            20,
            "replies",
            "more replies: 20 against about 10",
            "session",
        ),
        (
            &larger,
            10,
            "context",
            "larger contexts: 300k tokens a reply against 100k",
            "source",
        ),
        (
            &longer,
            10,
            "output",
            "more output: 6k tokens a reply against 2k",
            "session",
        ),
        (&dearer, 10, "prices", "dearer models", "model"),
    ] {
        let sandbox = Sandbox::new();
        for (day, record, count) in [
            (1, &usual, 10),
            (2, &usual, 10),
            (3, &usual, 10),
            (4, record, count),
        ] {
            let on_day = record.clone().at(&format!("2026-11-0{day}T10:00:00Z"));
            let replies =
                (0..count).map(|n| on_day.clone().with("message.id", format!("{day}-{n}")));
            sandbox.add("s1", &Vec::from_iter(replies));
        }
        sandbox.set_clock("2026-11-04T12:00:00Z");
        let mut expected =
            json!({"replies": 0.0, "context": 0.0, "output": 0.0, "misses": 0.0, "prices": 0.0});
        expected[reason] = json!(1.0);
        assert_eq!(
            sandbox.json(&["report", "today"])["usual"]["why_usd"],
            expected
        );
        let text = sandbox.text(&["report", "today", "--project", "app"]);
        assert_has(
            &text.replace('\n', " "),
            &format!("Today has cost $1.00 more than usual, above all because of {words}. "),
        );
        assert!(
            text.ends_with(&format!("`xptally report today --project app --by {by}`\n")),
            "{text}"
        );
    }
}

#[test]
fn the_usual_number_of_replies_is_that_of_the_median_day() {
    let sandbox = Sandbox::new();
    for (day, count, output) in [(1, 1, 1000), (2, 4, 1000), (3, 2, 900_000), (4, 12, 1000)] {
        let time = format!("2026-11-0{day}T10:00:00Z");
        let replies = (0..count).map(|n| reply(&format!("{day}-{n}"), output).at(&time));
        sandbox.add("s1", &Vec::from_iter(replies));
    }
    sandbox.set_clock("2026-11-04T12:00:00Z");
    let text = sandbox.text(&["report", "today"]).replace('\n', " ");
    assert_has(&text, "more replies: 12 against about 4.");
}

#[cfg(unix)]
#[test]
fn the_reasons_add_up_to_the_difference_and_name_cache_misses() {
    let (sandbox, _) = crate::demo::at_work();
    let report = sandbox.json(&["report", "week"]);
    let dollars = |value: &Value| value.as_f64().unwrap();
    let why = report["usual"]["why_usd"].as_object().unwrap();
    let difference = dollars(&report["cost_usd"]) - dollars(&report["usual"]["cost_usd"]);
    assert!((why.values().map(dollars).sum::<f64>() - difference).abs() < 1e-6);
    assert!(dollars(&why["misses"]) > 0.0, "{why:?}");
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
fn the_present_month_says_where_it_will_end_and_how_much_of_its_budget_is_used() {
    let sandbox = weeks();
    sandbox.set_clock("2026-03-25T00:00:00Z");
    sandbox.configure("[budget]\nmonth = 100");
    assert_eq!(sandbox.json(&["report", "month"])["projected_usd"], 100.75);
    let text = sandbox.text(&["report", "month"]);
    assert_has(&text, "at this pace it ends at ≈$100.75");
    assert_has(&text, "78% of your $100 budget is used");
    assert_has(&sandbox.text(&["budget"]), "≈$100.75");
    assert_lacks(
        &sandbox.text(&["report", "month", "--project", "site"]),
        "budget",
    );
    sandbox.set_clock("2026-04-02T00:00:00Z");
    assert_lacks(&sandbox.text(&["report", "last-month"]), "This month");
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
