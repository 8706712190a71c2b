//! Cost by source, and what tools and reminders cost while they stay in the context.

use crate::advise::talk::Talk;
use crate::demo;
use crate::session::random::random_talk;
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
        "source,cost_usd\n"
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
fn tools_add_up_to_tool_results_also_on_days_without_a_call() {
    let sandbox = Sandbox::new();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000).reply(9000).call("Read", 5000);
    talk.reply(6000).pause(24 * 60).reply(1000).save(&sandbox);
    sandbox.backfill();
    let results = dollars(
        &report(&sandbox, &["--by", "source"]),
        "tool results",
        "cost_usd",
    );
    let carried = |by, key| dollars(&report(&sandbox, &["--by", by]), key, "carried_cost_usd");
    assert_same(carried("tool", ""), results);
    assert_same(carried("day,tool", ""), results);
    assert_same(
        carried("tool", "(unknown)"),
        8000.0 * (6.25 + 2.0 * 0.5) / 1e6,
    );
    assert_same(carried("day,tool", "2026-11-04"), 13_000.0 * 0.5 / 1e6);
}

#[test]
fn cache_misses_and_output_have_one_figure_everywhere() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(2);
    for talk in [Talk::new("s1", 3), Talk::of_subagent("s1", "a1", 3)] {
        random_talk(&mut random, talk).save(&sandbox);
    }
    let story = sandbox.json(&["session", "s1"]);
    let report = report(&sandbox, &["--by", "source"]);
    for (source, figure) in [
        ("cache misses", &report["cache_misses"]["cost_usd"]),
        ("output", &report["cost_parts_usd"]["output"]),
    ] {
        let figure = figure.as_f64().unwrap();
        assert_same(dollars(&report, source, "cost_usd"), figure);
        assert_same(story["sources"][source].as_f64().unwrap(), figure);
    }
}
