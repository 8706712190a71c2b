//! Cost by source, and what tools and reminders cost while they stay in the context.

use crate::advise::talk::Talk;
use crate::demo;
use crate::support::*;

fn report(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.json(&[&["report", "--no-sync"], args].concat())
}

/// Of the rows whose key begins so.
fn dollars(report: &Value, key: &str, field: &str) -> f64 {
    let rows = report["rows"].as_array().unwrap().iter();
    let named = rows.filter(|row| row["key"].as_str().unwrap().starts_with(key));
    named.map(|row| row[field].as_f64().unwrap()).sum()
}

#[track_caller]
fn assert_same(a: f64, b: f64) {
    assert!(a > 0.0 && (a - b).abs() < 1e-9, "{a} and {b}");
}

#[test]
fn sources_and_parts_add_up_to_the_cost_under_any_filter() {
    let sandbox = demo::history();
    sandbox.backfill();
    for (by, filter) in [
        ("source", &[][..]),
        ("day,source", &["--since", "2026-11-03T11:07"]),
        ("source,tool", &["--model", "haiku"]),
        ("source,hook", &["--branch", "refunds", "--top", "2"]),
        ("source,reminder,repo,agent", &["--project", "shop"]),
    ] {
        let report = report(&sandbox, &[&["--by", by], filter].concat());
        let cost = report["cost_usd"].as_f64().unwrap();
        assert_same(dollars(&report, "", "cost_usd"), cost);
        let parts = report["cost_parts_usd"].as_object().unwrap().values();
        assert_same(parts.map(|part| part.as_f64().unwrap()).sum(), cost);
    }
}

#[test]
fn a_tool_or_a_reminder_carries_its_part_of_its_source() {
    let sandbox = demo::history();
    sandbox.backfill();
    for (by, source, key) in [
        ("tool", "tool results", "Read"),
        ("hook", "reminders", "UserPromptSubmit"),
        ("reminder", "reminders", "system-reminder/task_reminder"),
    ] {
        let carried = report(&sandbox, &["--by", by]);
        let split = report(&sandbox, &["--by", &format!("source,{by}")]);
        assert_same(
            dollars(&carried, key, "carried_cost_usd"),
            dollars(&split, &format!("{source},{key}"), "cost_usd"),
        );
        assert_same(
            dollars(&carried, "", "carried_cost_usd"),
            dollars(&split, source, "cost_usd"),
        );
    }
}

#[test]
fn without_a_price_there_is_nothing_to_split() {
    let sandbox = Sandbox::with(&[reply("a", 5).model("local-llama")]);
    assert_has(
        &sandbox.text(&["report", "--by", "source"]),
        "No reply has a price",
    );
    assert_eq!(
        sandbox.text(&["report", "--by", "source", "--csv"]),
        "key,cost_usd\n"
    );
}

#[test]
fn only_cache_misses_are_split_by_their_cause() {
    let sandbox = Sandbox::new();
    Talk::new("s1", 3)
        .reply(80_000)
        .pause(30)
        .reply(2000)
        .save(&sandbox);
    let csv = sandbox.text(&["report", "--by", "source,miss", "--csv"]);
    assert_has(&csv, "cache misses,expired,");
    assert_eq!(csv.matches("expired").count(), 1, "{csv}");
    assert_lacks(
        &sandbox.text(&["report", "--by", "source,miss"]),
        "(no miss)",
    );
}

#[test]
fn a_list_of_tools_has_no_row_without_calls() {
    let sandbox = Sandbox::new();
    Talk::new("s1", 3).reply(20_000).reply(9000).save(&sandbox);
    let csv = |by| sandbox.text(&["report", "--by", by, "--csv"]);
    assert_has(&csv("source,tool"), "tool results,(unknown),");
    assert_lacks(&csv("tool"), "(unknown)");
}
