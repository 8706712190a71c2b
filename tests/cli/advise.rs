//! Cost by source, and advice. Figures are worked out from opus-5's prices: $0.50 to read a million tokens, $6.25 to
//! write them for five minutes, $10 for an hour, and $25 for output.

mod apply;
mod named;
mod sources;
pub mod talk;
mod verdicts;

use std::fs;

use console::measure_text_width;
use insta::assert_snapshot;

use crate::support::*;
use talk::Talk;

pub fn november() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set_clock("2026-11-30T12:00:00Z");
    sandbox
}

#[track_caller]
fn assert_close(figure: &Value, expected: f64) {
    let is_close = figure
        .as_f64()
        .is_some_and(|figure| (figure - expected).abs() < 1e-9);
    assert!(is_close, "{figure} is not {expected}");
}

fn find<'a>(advice: &'a Value, id: &str) -> Option<&'a Value> {
    let lists = [&advice["advice"], &advice["rejected"]];
    let mut items = lists.into_iter().flat_map(|list| list.as_array().unwrap());
    items.find(|item| item["id"] == id)
}

#[track_caller]
fn item<'a>(advice: &'a Value, id: &str) -> &'a Value {
    find(advice, id).unwrap_or_else(|| panic!("no {id} in {advice}"))
}

/// Why a change is rejected, or "advised", or "absent".
fn reason(sandbox: &Sandbox, id: &str) -> String {
    let advice = sandbox.json(&["advise"]);
    let reason = find(&advice, id).map(|item| item["reason"].as_str().unwrap_or("advised"));
    reason.unwrap_or("absent").into()
}

#[track_caller]
fn assert_saves(sandbox: &Sandbox, id: &str, [low, high]: [f64; 2]) -> Value {
    let item = item(&sandbox.json(&["advise"]), id).clone();
    assert_close(&item["saved_usd"]["low"], low);
    assert_close(&item["saved_usd"]["high"], high);
    assert_eq!(item["reason"], Value::Null, "{item}");
    item
}

fn set(sandbox: &Sandbox, settings: &Value) {
    fs::create_dir_all(sandbox.client("")).unwrap();
    fs::write(sandbox.client("settings.json"), settings.to_string()).unwrap();
}

/// 20k, 120k, and then 100 replies at 220k.
fn long_session(session: &str, day: i64) -> Talk {
    let mut talk = Talk::new(session, day);
    talk.reply(20_000).replies(2, 100_000).replies(99, 0);
    talk
}

/// It is compacted at 170k, and then has 100 replies at 70k.
fn compacted_session(day: i64) -> Talk {
    let mut talk = Talk::new(&format!("d{day}"), day);
    talk.reply(20_000).reply(150_000).compact();
    talk.reply(70_000).replies(99, 0);
    talk
}

fn subscribe(talk: &mut Talk) {
    talk.add(Record::new("api-request-route", "").with("credential", "login"));
}

#[test]
fn a_smaller_window_pays_for_its_compaction_and_is_not_advised_twice() {
    let sandbox = november();
    long_session("s1", 3).save(&sandbox);
    let saved = |rework: f64| {
        let compaction = 220.0 * 0.5 + 5.0 * 25.0 + (24.0 + rework) * 5.75;
        (100.0 * (220.0 - 38.0 - rework) * 0.5 - compaction) / 1000.0
    };
    let item = assert_saves(&sandbox, "window_200k", [saved(30.0), saved(10.0)]);
    assert_eq!(item["setting"], json!({"autoCompactWindow": 200_000}));

    set(&sandbox, &item["setting"]);
    assert_eq!(reason(&sandbox, "window_200k"), "already_taken");
    set(&sandbox, &json!({}));
    for (day, expected) in [(4, "advised"), (5, "advised"), (6, "already_taken")] {
        compacted_session(day).save(&sandbox);
        assert_eq!(reason(&sandbox, "window_200k"), expected);
    }
}

#[test]
fn compacting_while_idle_is_no_sign_of_a_smaller_window() {
    let sandbox = november();
    long_session("s1", 3).save(&sandbox);
    for day in 4..8 {
        let mut talk = Talk::new(&format!("d{day}"), day);
        talk.reply(20_000).reply(110_000).pause(4).compact();
        talk.reply(40_000).save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "window_200k"), "advised");
}

#[test]
fn a_fresh_start_is_advised_until_it_is_a_habit() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000).reply(140_000).pause(120).prompt("Back.");
    talk.replies(20, 0).save(&sandbox);
    let saved = |rework: f64| (160.0 - 38.0 - rework) * (20.0 * 0.5 + 5.75) / 1000.0;
    let item = assert_saves(&sandbox, "fresh_start", [saved(30.0), saved(10.0)]);
    assert_eq!(
        item["evidence"],
        "1 break reloaded 160k tokens, but most of the saving is in later reads."
    );

    for day in 4..16 {
        let mut script = Talk::new(&format!("script{day}"), day);
        script.each_reply = |reply| reply.with("entrypoint", "sdk-cli");
        script.reply(101_000).save(&sandbox);
        Talk::new(&format!("small{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "fresh_start"), "advised");
    for day in [5, 6, 12] {
        Talk::new(&format!("d{day}"), day)
            .reply(101_000)
            .save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "fresh_start"), "already_taken");
}

/// They make a history longer, and cost next to nothing.
fn add_free_replies(sandbox: &Sandbox, count: usize) {
    let session = format!("free{count}");
    let free = |number| {
        let usage = json!({"input_tokens": 0, "output_tokens": 1});
        let record = reply(&format!("{session}-{number}"), 0).with("message.usage", usage);
        record.model("claude-haiku-4-5").session(&session)
    };
    sandbox.add(&session, &Vec::from_iter((0..count).map(free)));
}

/// Ten pauses of ten minutes, at 80k.
fn with_pauses(mut talk: Talk) -> Talk {
    talk.reply(80_000);
    for _ in 0..10 {
        talk.pause(10).reply(0);
    }
    talk
}

#[test]
fn the_longer_cache_is_advised_for_pauses_and_the_shorter_without() {
    let sandbox = november();
    with_pauses(Talk::new("s1", 3)).save(&sandbox);
    let mut agent = Talk::of_subagent("s1", "a1", 4);
    agent.for_an_hour = true;
    agent.replies(5, 80_000).save(&sandbox);
    add_free_replies(&sandbox, 199 - 16);
    for id in ["cache_1h", "subagent_cache_5m"] {
        assert_eq!(reason(&sandbox, id), "too_little_history");
    }
    assert_has(
        &sandbox.text(&["advise"]),
        "With 199 replies there is too little history to say more; it takes 200.",
    );

    add_free_replies(&sandbox, 1);
    let saved = 0.08 * (10.0 * 0.9 * 9.5 - 11.0 * 3.75);
    let item = assert_saves(&sandbox, "cache_1h", [saved; 2]);
    assert_eq!(item["setting"], json!({"promptCacheTtl": "1h"}));
    let item = assert_saves(&sandbox, "subagent_cache_5m", [0.4 * 3.75; 2]);
    assert_eq!(item["setting"], json!({"subagentPromptCacheTtl": "5m"}));

    for day in 5..8 {
        let mut later = Talk::new(&format!("d{day}"), day);
        later.for_an_hour = true;
        later.reply(20_000).save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "cache_1h"), "already_taken");
}

#[test]
fn a_change_that_loses_is_reported_with_its_figure() {
    let sandbox = november();
    Talk::new("s1", 3)
        .reply(20_000)
        .replies(250, 100)
        .save(&sandbox);
    let advice = sandbox.json(&["advise"]);
    assert_close(
        &item(&advice, "cache_1h")["saved_usd"]["high"],
        -0.045 * 3.75,
    );
    assert_snapshot!(sandbox.narrow(80, &["advise"]));
}

#[test]
fn a_subscriber_gets_shares_and_no_advice_on_the_cache() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    subscribe(&mut talk);
    talk.reply(20_000).reply(380_000);
    with_pauses(talk).replies(200, 100).save(&sandbox);
    assert_eq!(reason(&sandbox, "cache_1h"), "absent");
    assert_snapshot!(sandbox.narrow(80, &["advise"]));
}

#[test]
fn a_saving_of_cache_reads_is_little_to_a_subscriber() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    subscribe(&mut talk);
    talk.reply(20_000)
        .replies(2, 100_000)
        .replies(99, 0)
        .save(&sandbox);
    // In thousands of tokens, with a read at this price.
    let share = |read: f64, rework: f64| {
        let compaction = 220.0 * read + 5.0 * 25.0 + (24.0 + rework) * (6.25 - read);
        let all = 220.0 * 6.25 + 102.0 * 25.0 + (20.0 + 120.0 + 99.0 * 220.0) * read;
        (100.0 * (220.0 - 38.0 - rework) * read - compaction) / all
    };
    let advice = sandbox.json(&["advise"]);
    let window = item(&advice, "window_200k");
    assert_close(&window["saved_usage"]["low"], share(0.0, 30.0));
    assert_close(&window["saved_usage"]["high"], share(0.1, 10.0));
    assert!(window["saved_usd"]["low"].as_f64() > Some(7.0));
    assert_eq!(window["reason"], "too_small");
}

#[test]
fn fast_mode_and_opus_for_subagents_are_priced_again() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.each_reply = |reply| reply.usage("speed", "fast");
    talk.reply(80_000).replies(9, 0).save(&sandbox);
    Talk::of_subagent("s1", "a1", 3)
        .replies(4, 80_000)
        .save(&sandbox);
    assert_saves(&sandbox, "fast_mode", [0.5 + 0.36 + 0.25; 2]);
    let item = assert_saves(&sandbox, "subagent_model", [0.6 * (2.0 + 0.24 + 0.1); 2]);
    assert_eq!(
        sandbox.json(&["advise"])["advice"][1],
        item,
        "it saves more, and is not ranked"
    );

    set(&sandbox, &item["setting"]);
    assert_eq!(reason(&sandbox, "subagent_model"), "already_taken");
    for day in 4..7 {
        Talk::new(&format!("d{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "fast_mode"), "already_taken");
}

#[test]
fn a_heavy_hook_is_named_as_text_until_it_is_gone() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.hook("Start\u{1b}[2J", 20_000).reply(40_000);
    talk.replies(100, 0).save(&sandbox);
    let item = assert_saves(&sandbox, "heavy_reminder", [0.02 * (6.25 + 100.0 * 0.5); 2]);
    assert_eq!(item["basis"], "ceiling");
    assert_has(
        &sandbox.text(&["advise"]),
        "the output of your Start\\u{1b}[2J hook: saves at most $1.13",
    );
    for day in 4..7 {
        Talk::new(&format!("d{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "heavy_reminder"), "already_taken");
}

#[test]
fn with_little_or_no_history_it_says_so() {
    assert_has(
        &november().text(&["advise"]),
        "no replies in your whole history",
    );
    let little = november();
    Talk::new("s1", 3).reply(20_000).save(&little);
    let little = little.text(&["advise"]).replace('\n', " ");
    assert_has(&little, "too little history");
    assert_has(&little, "start-up. Costliest in it: session s1 ($0.13)");
    assert_has(&little, "--by source,session");
    let sandbox = november();
    sandbox.add("s1", &[reply("a", 5).model("a-model-without-a-price")]);
    assert_has(&sandbox.text(&["advise"]), "has a price");
}

#[test]
fn four_or_five_changes_fit_one_screen_and_no_setting_is_changed() {
    let sandbox = november();
    let mut talk = long_session("s1", 3);
    talk.pause(90)
        .prompt("Back.")
        .call("Read", 9000)
        .replies(30, 10_000)
        .save(&sandbox);
    with_pauses(Talk::of_subagent("s1", "a1", 3)).save(&sandbox);
    add_free_replies(&sandbox, 100);
    set(&sandbox, &json!({"theme": "dark"}));
    let text = sandbox.portable(&sandbox.narrow(80, &["advise"]));
    assert!(
        text.lines().all(|line| measure_text_width(line) <= 80),
        "{text}"
    );
    assert!(text.lines().count() <= 24, "{text}");
    assert_snapshot!(text);
    let settings = fs::read_to_string(sandbox.client("settings.json"));
    assert_eq!(settings.unwrap(), r#"{"theme":"dark"}"#);

    let mut fast = Talk::new("s2", 4);
    fast.each_reply = |reply| reply.usage("speed", "fast");
    fast.reply(80_000).replies(19, 0).save(&sandbox);
    assert_eq!(
        sandbox.json(&["advise"])["advice"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    let text = sandbox.narrow(80, &["advise"]);
    assert!(text.lines().count() <= 22, "{text}");
}

#[test]
fn after_30_idle_days_it_covers_the_whole_history_unless_a_time_is_named() {
    let sandbox = november();
    long_session("s1", 3).save(&sandbox);
    sandbox.set_clock("2026-12-20T12:00:00Z");
    assert_has(&sandbox.text(&["advise"]), "in your whole history");
    assert_eq!(sandbox.json(&["advise"])["replies"], 102);
    assert_eq!(sandbox.json(&["advise", "last-month"])["replies"], 102);
    assert_has(
        &sandbox.text(&["advise", "month"]),
        "no replies from 2026-12-01 to 2026-12-20",
    );
    for verb in [&["export"][..], &["page", "--out", "-"]] {
        let of = |when| sandbox.text(&[verb, &[when]].concat());
        assert_has(&of("last-month"), "/work/app");
        assert_lacks(&of("month"), "/work/app");
    }
    assert_has(
        &sandbox.run(&["report", "last", "week"]).exits(2).stderr,
        "write `last-week`",
    );
    sandbox.run(&["export", "today", "week"]).exits(2);
}
