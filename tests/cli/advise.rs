//! Cost by source, and advice. Figures are worked out from opus-5's prices: $0.50 to read a million tokens, $6.25 to
//! write them for five minutes, $10 for an hour, and $25 for output.

mod sources;
pub mod talk;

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
fn verdict(sandbox: &Sandbox, id: &str) -> String {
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
    fs::write(sandbox.client("settings.json"), settings.to_string()).unwrap();
}

/// 20k, 120k, and then 100 replies at 220k.
fn long_session(session: &str, day: i64) -> Talk {
    let mut talk = Talk::new(session, day);
    talk.reply(20_000).replies(2, 100_000).replies(99, 0);
    talk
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
    assert_eq!(verdict(&sandbox, "window_200k"), "already_taken");
    set(&sandbox, &json!({}));
    let mut later = Talk::new("s2", 4);
    later
        .reply(20_000)
        .reply(150_000)
        .compact()
        .reply(40_000)
        .save(&sandbox);
    assert_eq!(verdict(&sandbox, "window_200k"), "already_taken");
}

#[test]
fn where_a_variable_overrides_a_setting_the_variable_is_changed() {
    let sandbox = november();
    long_session("s1", 3).save(&sandbox);
    let window = |tokens| json!({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": tokens}});
    let mut settings = window("500000");
    settings["autoCompactWindow"] = 200_000.into();
    set(&sandbox, &settings);
    assert_eq!(
        sandbox.json(&["advise"])["advice"][0]["setting"],
        window("200000")
    );

    fs::write(sandbox.client("settings.json"), "{ not JSON").unwrap();
    assert_eq!(verdict(&sandbox, "window_200k"), "advised");
}

#[test]
fn a_fresh_start_is_advised_until_it_is_a_habit() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000).reply(140_000).pause(120).prompt("Back.");
    talk.replies(20, 0).save(&sandbox);
    let saved = |rework: f64| (160.0 - 38.0 - rework) * (20.0 * 0.5 + 5.75) / 1000.0;
    assert_saves(&sandbox, "fresh_start", [saved(30.0), saved(10.0)]);
    for day in 4..14 {
        Talk::new(&format!("d{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(verdict(&sandbox, "fresh_start"), "already_taken");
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
        assert_eq!(verdict(&sandbox, id), "too_little_history");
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

    let mut later = Talk::new("s2", 5);
    later.for_an_hour = true;
    later.reply(20_000).save(&sandbox);
    assert_eq!(verdict(&sandbox, "cache_1h"), "already_taken");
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
    talk.add(Record::new("api-request-route", "").with("credential", "login"));
    with_pauses(talk).replies(100, 5000).save(&sandbox);
    assert_eq!(verdict(&sandbox, "cache_1h"), "absent");
    assert_snapshot!(sandbox.narrow(80, &["advise"]));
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
    assert_eq!(verdict(&sandbox, "subagent_model"), "already_taken");
    for day in 4..7 {
        Talk::new(&format!("d{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(verdict(&sandbox, "fast_mode"), "already_taken");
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
        "your Start\\u{1b}[2J hook's output: saves up to $1.13",
    );
    for day in 4..7 {
        Talk::new(&format!("d{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(verdict(&sandbox, "heavy_reminder"), "already_taken");
}

/// Each skill takes 5,000 tokens of the listing.
fn listing(session: &str, day: i64, skills: &[&str]) -> Talk {
    let entry = |name: &&str| format!("- {:x<99}\n- more\n", format!("{name}: "));
    let content: String = skills.iter().map(entry).collect();
    let attachment = json!({"type": "skill_listing", "names": skills, "content": content});
    let mut talk = Talk::new(session, day);
    talk.remind(attachment, 5000 * skills.len());
    talk.reply(50_000).replies(10, 0);
    talk
}

#[test]
fn only_skills_that_were_long_listed_never_used_and_can_be_switched_off_are_named() {
    let (sandbox, skills) = (november(), ["idle", "used", "kit:tidy", "new"]);
    for day in 2..20 {
        listing(&format!("d{day}"), day, &skills[..3]).save(&sandbox);
    }
    let mut user = listing("user", 20, &skills[..3]);
    user.each_reply = |reply| reply.with("attributionSkill", "used");
    user.reply(0).save(&sandbox);
    assert_eq!(verdict(&sandbox, "unused_skills"), "absent");

    listing("latest", 21, &skills).save(&sandbox);
    let saved = 0.005 * (20.0 * (6.25 + 10.0 * 0.5) + 0.5);
    let item = assert_saves(&sandbox, "unused_skills", [saved; 2]);
    assert_eq!(item["setting"], json!({"skillOverrides": {"idle": "off"}}));
    set(&sandbox, &item["setting"]);
    assert_eq!(verdict(&sandbox, "unused_skills"), "already_taken");
}

#[test]
fn with_little_or_no_history_it_says_so() {
    assert_has(
        &november().text(&["advise"]),
        "no replies in your whole history",
    );
    assert_has(&sources::example().text(&["advise"]), "too little history");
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

#[test]
fn without_advice_start_up_and_a_costly_list_of_skills_are_explained() {
    let sandbox = november();
    listing("s1", 3, &["one", "two", "three"])
        .replies(200, 0)
        .save(&sandbox);
    Talk::new("s2", 4)
        .reply(90_000)
        .replies(50, 0)
        .save(&sandbox);
    let text = sandbox.text(&["advise"]);
    assert_has(&text, "Start-up is the system prompt and tools");
    assert_has(
        &text,
        "that you do not need.\nNo other change would have saved $1.00.",
    );
}
