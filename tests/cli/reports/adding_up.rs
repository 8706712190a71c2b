//! For any keys and any filter, rows add up to their total, and a name has one figure.

#![cfg(unix)]

use crate::demo;
use crate::support::*;
use crate::where_it_went::KEYS;

const FILTERS: [&[&str]; 10] = [
    &[],
    &["--since", "2026-11-03T10:07", "--until", "2026-11-04T09:41"],
    &["--since", "2026-11-04", "--timezone", "+05:50"],
    &["--project", "shop", "--project", "site"],
    &["--branch", "refunds"],
    &["--pr", "1280"],
    &["--model", "opus"],
    &["--agent", "main"],
    &["--search", "refund"],
    &["--billing", "subscription", "--project", "shop"],
];

fn sum(report: &Value, pointer: &str) -> f64 {
    let rows = report["rows"].as_array().unwrap().iter();
    rows.filter_map(|row| row.pointer(pointer)?.as_f64()).sum()
}

#[test]
fn rows_add_up_to_their_total_for_any_keys_and_filter() {
    let (sandbox, _) = demo::at_work();
    sandbox.backfill();
    let mut random = fastrand::Rng::with_seed(1);
    let mut checked = 0;
    for filter in FILTERS {
        let run = |by: &str, top: &str| {
            let args = ["report", "--no-sync", "--json", "--by", by, "--top", top];
            sandbox.run(&[&args, filter].concat())
        };
        let sources = run("source", "0").exits(0).json();
        let source = |name: &str| {
            let mut rows = sources["rows"].as_array().unwrap().iter();
            let row = rows.find(|row| row["key"] == name);
            row.map_or(0.0, |row| row["cost_usd"].as_f64().unwrap())
        };
        let total = |pointer: &str| sources.pointer(pointer).unwrap().as_f64().unwrap();
        let assert_same = |a: f64, b: f64, what: &str| {
            assert!((a - b).abs() < 1e-6, "{what} with {filter:?}: {a} and {b}");
        };
        assert_same(source("output"), total("/cost_parts_usd/output"), "output");
        assert_same(
            source("cache misses"),
            total("/cache_misses/cost_usd"),
            "misses",
        );

        let carriers = [
            ("tool", "tool results"),
            ("file", "tool results"),
            ("command", "tool results"),
            ("reminder", "reminders"),
            ("hook", "reminders"),
            ("startup", "start-up"),
        ];
        let firsts = carriers.map(|(key, _)| key).into_iter();
        for first in firsts.chain(["source", "source", "miss", "model", "day", "session"]) {
            let others = (0..random.usize(0..4)).map(|_| KEYS[random.usize(..KEYS.len())]);
            let keys = Vec::from_iter([first].into_iter().chain(others));
            let by = keys.join(",");
            let ran = run(&by, ["0", "3"][random.usize(..2)]);
            if ran.stderr.contains("make no pair") {
                continue;
            }
            let report = ran.exits(0).json();
            checked += 1;
            if keys.contains(&"source") {
                assert_same(sum(&report, "/cost_usd"), total("/cost_usd"), &by);
                continue;
            }
            if let Some((_, name)) = carriers.iter().find(|(key, _)| keys.contains(key)) {
                assert_same(sum(&report, "/carried_cost_usd"), source(name), &by);
            }
            if !keys.contains(&"startup") {
                for field in ["/cost_usd", "/cache_misses/cost_usd", "/subagent_xp"] {
                    assert_same(sum(&report, field), total(field), &by);
                }
            }
        }
    }
    assert!(checked > 60, "only {checked} sets of keys were accepted");
}

#[test]
fn a_tool_has_the_same_calls_with_and_without_their_targets() {
    let (sandbox, _) = demo::at_work();
    sandbox.backfill();
    for filter in FILTERS {
        let calls = |by: &str| {
            let args = ["report", "--no-sync", "--by", by, "--top", "0"];
            let report = sandbox.json(&[&args, filter].concat());
            ["/calls", "/errors", "/result_bytes"].map(|field| sum(&report, field))
        };
        let by_tool = calls("tool");
        assert!(by_tool[0] > 0.0 || filter[0] == "--model", "{filter:?}");
        assert_eq!(calls("tool,file"), by_tool, "{filter:?}");
        assert_eq!(calls("day,command"), by_tool, "{filter:?}");
    }
}
