//! Cost by source.

use std::fs;

use super::talk::Talk;
use super::{assert_close, november};
use crate::session::random::random_talk;
use crate::support::*;

/// The example of `docs/sources.md`.
pub fn example() -> Sandbox {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.reply(21_000).call("Read", 6000).call("Bash", 2000);
    talk.pause(1).reply(9000);
    talk.pause(20).prompt("Go on.").reply(2000).save(&sandbox);
    sandbox
}

fn assert_sources(advice: &Value, expected: &[(&str, f64)]) {
    assert_eq!(
        advice["sources"].as_object().unwrap().len(),
        expected.len(),
        "{advice}"
    );
    for (source, usd) in expected {
        assert_close(&advice["sources"][source], *usd);
    }
}

#[test]
fn the_manuals_example_is_exact_also_once_the_logs_are_gone() {
    let sandbox = example();
    let advice = sandbox.json(&["advise"]);
    assert_close(&advice["cost_usd"], 0.473);
    assert_sources(
        &advice,
        &[
            ("cache misses", 0.1725),
            ("start-up", 0.15225),
            ("output", 0.075),
            ("tool results", 0.054),
            ("earlier output", 0.013),
            ("prompts", 0.00625),
        ],
    );
    assert_close(&super::item(&advice, "cache_1h")["saved_usd"]["low"], 0.024);
    let tools = sandbox.json(&["report", "--by", "tool"])["rows"].take();
    assert_eq!([&tools[0]["key"], &tools[1]["key"]], ["Read", "Bash"]);
    assert_close(&tools[0]["carried_cost_usd"], 0.0405);
    assert_close(&tools[1]["carried_cost_usd"], 0.0135);

    fs::remove_dir_all(sandbox.client("projects")).unwrap();
    assert_eq!(sandbox.json(&["advise"]), advice);
}

#[test]
fn a_span_that_begins_inside_a_thread_still_knows_its_context() {
    let advice = example().json(&["advise", "--since", "2026-11-03T10:10"]);
    assert_sources(
        &advice,
        &[
            ("cache misses", 0.1725),
            ("start-up", 0.0105),
            ("output", 0.025),
            ("tool results", 0.004),
            ("earlier output", 0.00675),
            ("prompts", 0.00625),
        ],
    );
}

#[test]
fn a_compaction_keeps_the_start_up_and_a_smaller_context_shrinks_the_rest() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000).call("Read", 9000).reply(10_000);
    talk.reply(-5000)
        .compact()
        .hook("SessionStart:compact", 1000);
    talk.reply(26_000).save(&sandbox);
    let context = sandbox.json(&["session", "s1"])["context"].take();
    assert_eq!(
        [&context[2]["sources"], &context[3]["sources"]],
        [
            &json!({"start-up": 20_000.0, "tool results": 4500.0, "earlier output": 500.0}),
            &json!({"start-up": 20_000.0, "summaries": 5000.0, "reminders": 1000.0}),
        ]
    );
}

#[test]
fn a_thread_whose_start_is_missing_is_unexplained() {
    let sandbox = november();
    Talk::new("s1", 3).reply(160_000).save(&sandbox);
    assert_sources(
        &sandbox.json(&["advise"]),
        &[("unexplained", 1.0), ("output", 0.025)],
    );
}

#[test]
fn sources_add_up_to_the_cost_under_any_filter_and_in_any_order_of_files() {
    let filters: [&[&str]; 6] = [
        &[],
        &["--since", "2026-11-03T13:07", "--until", "2026-11-04T11:11"],
        &["--model", "sonnet"],
        &["--branch", "main"],
        &["--agent", "main"],
        &["--session", "s2"],
    ];
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let talks = [
            Talk::new("s1", 3),
            Talk::of_subagent("s1", "a1", 3),
            Talk::of_subagent("s1", "a2", 3),
            Talk::new("s2", 4),
        ];
        let mut talks = talks.map(|talk| random_talk(&mut random, talk));
        let (at_once, one_by_one) = (november(), november());
        talks.iter().for_each(|talk| talk.save(&at_once));
        random.shuffle(&mut talks);
        for talk in &talks {
            talk.save(&one_by_one);
            one_by_one.backfill();
        }
        for filter in filters {
            let args = [&["report", "--by", "source"], filter].concat();
            let report = at_once.json(&args);
            let rows = report["rows"].as_array().unwrap().iter();
            let sum: f64 = rows.map(|row| row["cost_usd"].as_f64().unwrap()).sum();
            assert!(sum > 0.0, "seed {seed}, {filter:?}");
            assert_close(
                &at_once.json(&[&["report"], filter].concat())["cost_usd"],
                sum,
            );
            assert_eq!(
                one_by_one.json(&args)["rows"],
                report["rows"],
                "seed {seed}, {filter:?}"
            );
        }
    }
}

/// Every figure under a key that names dollars.
fn dollars(json: &Value, is_dollars: bool) -> Vec<f64> {
    match json {
        Value::Object(fields) => (fields.iter())
            .flat_map(|(key, value)| {
                dollars(
                    value,
                    is_dollars || key.ends_with("usd") || key == "sources",
                )
            })
            .collect(),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| dollars(item, is_dollars))
            .collect(),
        _ => json.as_f64().filter(|_| is_dollars).into_iter().collect(),
    }
}

#[test]
fn no_json_shows_the_noise_in_the_last_digits_of_a_cost() {
    let sandbox = november();
    random_talk(&mut fastrand::Rng::with_seed(1), Talk::new("s1", 3)).save(&sandbox);
    let commands: [&[&str]; 6] = [
        &["advise"],
        &["card"],
        &["session", "s1"],
        &["report", "--by", "source"],
        &["report", "--by", "tool"],
        &["report", "--by", "hook"],
    ];
    for command in commands {
        let figures = dollars(&sandbox.json(command), false);
        assert!(!figures.is_empty(), "{command:?}");
        for usd in figures {
            assert_eq!(
                usd,
                format!("{usd:.10}").parse::<f64>().unwrap(),
                "{command:?}"
            );
        }
    }
}
