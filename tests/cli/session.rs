//! `xptally session`.

pub mod random;
mod splits;

use std::fs;

use console::measure_text_width;
use insta::assert_snapshot;

use crate::advise::talk::Talk;
use crate::demo;
use crate::support::*;
use crate::where_it_went::slash;

#[test]
fn it_agrees_with_the_report_and_outlives_the_transcript() {
    let sandbox = demo::history();
    let mut story = sandbox.json(&["session", "2f3afc56"]);
    let report = sandbox.json(&["report", "--session", "2f3afc56", "--by", "tool"]);
    assert_eq!(
        (&story["totals"], &story["title"]),
        (&report["totals"], &json!("Add partial refunds"))
    );
    let sum = |list: &Value, field: &str| -> i64 {
        list.as_array()
            .unwrap()
            .iter()
            .map(|item| item[field].as_i64().unwrap())
            .sum()
    };
    assert_eq!(sum(&story["turns"], "xp"), report["totals"]["xp"]);
    assert_eq!(sum(&story["subagents"], "xp"), report["subagent_xp"]);
    assert_eq!(
        sum(&story["tools"], "result_bytes"),
        sum(&report["rows"], "result_bytes")
    );
    assert_eq!(story["turns"].as_array().unwrap().len(), 16);

    fs::remove_dir_all(sandbox.client("projects")).unwrap();
    story["has_transcript"] = json!(false);
    for agent in story["subagents"].as_array_mut().unwrap() {
        assert!(agent["description"].take().is_string());
    }
    for turn in story["turns"].as_array_mut().unwrap() {
        assert!(turn["prompt"].take().is_string());
    }
    assert_eq!(sandbox.json(&["session", "2f3afc56"]), story);
    assert_has(
        &sandbox.text(&["session", "2f3afc56"]),
        "cannot be resumed here",
    );
}

#[test]
fn it_fits_the_terminal_and_can_be_ascii() {
    let sandbox = demo::history();
    for columns in [60, 68, 80, 200] {
        let text = sandbox.narrow(columns, &["session", "2f3afc56"]);
        assert!(
            text.lines().all(|line| measure_text_width(line) <= columns),
            "{columns}:\n{text}"
        );
    }
    sandbox.configure("style = \"ascii\"");
    let text = sandbox.narrow(60, &["session", "2f3afc56"]);
    assert!(text.is_ascii());
    assert_snapshot!(text);
}

#[test]
fn by_default_it_is_the_latest_in_this_repository_and_in_the_client_the_open_one() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(&["session"]).exits(2).stderr, "no sessions");
    fs::create_dir_all(sandbox.path("shop/.git")).unwrap();
    fs::write(sandbox.path("shop/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
    fs::create_dir_all(sandbox.path("shop/api")).unwrap();
    let shop = sandbox.path("shop");
    for (id, folder, ago) in [
        ("old", shop.to_str().unwrap(), 300),
        ("here", shop.to_str().unwrap(), 200),
        ("away", "/w/site", 100),
    ] {
        sandbox.add(id, &[reply(id, 5).session(id).with("cwd", folder).ago(ago)]);
    }
    let mut inside = sandbox.command(&["session", "--json"]);
    inside.current_dir(sandbox.path("shop/api"));
    assert_eq!(run(inside, "").json()["id"], "here");
    assert_has(&slash(&sandbox, "session", "", "old"), "Session      old\n");
    assert_has(
        &slash(&sandbox, "session", "away", "old"),
        "Session      away\n",
    );
    assert_has(
        &slash(&sandbox, "session", "", "fresh"),
        "Session      here\n",
    );
}

#[test]
fn text_from_a_transcript_stays_text_in_the_terminal_and_in_the_resume_line() {
    let title =
        Record(json!({"type": "custom-title", "customTitle": "a\u{1b}[2Jb", "sessionId": "s1"}));
    let sandbox = Sandbox::with(&[reply("a", 5).with("cwd", "/w/it's $(here)"), title]);
    sandbox.add("odd", &[reply("b", 5).session("x; rm y")]);
    assert_lacks(&sandbox.text(&["session", "s1"]), "\u{1b}");
    let resume = sandbox.json(&["session", "s1"])["resume"].take();
    assert_eq!(
        shlex::split(resume[0].as_str().unwrap()).unwrap(),
        ["cd", "/w/it's $(here)"]
    );
    assert_eq!(resume[1], "claude --resume s1");
    assert_eq!(sandbox.json(&["session", "x; rm y"])["resume"], json!([]));
}

/// What the output opens with, after the title.
fn why(sandbox: &Sandbox, id: &str) -> String {
    let text = sandbox.narrow(500, &["session", id]);
    let lines = text.lines().skip(1).take_while(|line| !line.is_empty());
    Vec::from_iter(lines).join(" ")
}

#[test]
fn it_opens_with_why_it_cost_what_it_did() {
    let sandbox = Sandbox::new();
    let mut long = Talk::new("long", 3);
    long.reply(40_000)
        .reply(400_000)
        .replies(98, 0)
        .save(&sandbox);
    assert_eq!(
        why(&sandbox, "long"),
        "$21.58 of $26.83 went on re-reading a context that grew to 440k and was never compacted."
    );

    let mut idle = Talk::new("idle", 3);
    idle.reply(80_000)
        .pause(30)
        .reply(0)
        .pause(30)
        .reply(0)
        .save(&sandbox);
    assert_eq!(
        why(&sandbox, "idle"),
        "$0.92 of $1.58 went on 2 cache misses after a break. \
         Another $0.58 went on loading 80k new tokens into the context."
    );

    Talk::new("team", 3).reply(4000).save(&sandbox);
    Talk::of_subagent("team", "a1", 3)
        .reply(76_000)
        .save(&sandbox);
    assert_eq!(why(&sandbox, "team"), "$0.50 of $0.55 went on 1 subagent.");
    assert_has(&sandbox.text(&["session", "idle"]), "· 2 after a break");

    Talk::new("slow", 3).reply(4000).save(&sandbox);
    let mut agent = Talk::of_subagent("slow", "a1", 3);
    agent.reply(76_000).pause(30).reply(0).save(&sandbox);
    assert_eq!(
        why(&sandbox, "slow"),
        "$1.00 of $1.05 went on 1 subagent. Partly the same money, $0.44 went on 1 cache miss after a break."
    );
    assert_has(
        &sandbox.text(&["session", "slow"]),
        "Cache misses 1 · $0.44",
    );

    let only_output = [prompt("ask", "Write it"), reply("short", 4400)];
    sandbox.add("short", &only_output.map(|record| record.session("short")));
    assert_has(&why(&sandbox, "short"), "All of the $0.11 went on writing");
}

#[test]
fn a_turn_shows_its_prompt_and_takes_in_the_answer_to_an_agents_notice() {
    let sandbox = Sandbox::new();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000)
        .prompt("Rename\nthe \u{1b}[2J table.")
        .reply(2000);
    talk.prompt("<task-notification>\n<task-id>a1</task-id>\n</task-notification>");
    talk.replies(2, 40_000)
        .prompt("Thanks.")
        .reply(2000)
        .save(&sandbox);
    let turns = sandbox.json(&["session", "s1"])["turns"].take();
    let told = |turn: &Value| json!([turn["number"], turn["prompt"], turn["replies"]]);
    assert_eq!(
        Value::from_iter(turns.as_array().unwrap().iter().map(told)),
        json!([
            [2, "Rename the \u{1b}[2J table.", 3],
            [1, "Begin.", 1],
            [3, "Thanks.", 1]
        ])
    );
    assert_has(
        &sandbox.text(&["session", "s1"]),
        "Rename the \\u{1b}[2J table.",
    );
}

#[test]
fn a_reply_from_the_future_does_not_make_its_session_the_latest() {
    let sandbox = Sandbox::with(&[reply("a", 5), reply("b", 5).at("2099-01-01T00:00:00Z")]);
    sandbox.add(
        "s2",
        &[reply("c", 5).session("s2").at("2026-11-04T10:00:00Z")],
    );
    sandbox.set_clock("2026-11-05T10:00:00Z");
    assert_eq!(sandbox.json(&["session"])["id"], "s2");
}

#[test]
fn a_session_that_moved_is_resumed_where_it_went() {
    let moved = Record::new("relocated", "move").with("relocatedCwd", "/w/api");
    let later = reply("b", 5)
        .with("cwd", "/w/api")
        .at("2026-11-03T11:00:00Z");
    let sandbox = Sandbox::with(&[reply("a", 5), moved.at("2026-11-03T10:30:00Z"), later]);
    assert_eq!(
        sandbox.json(&["session", "s1"])["resume"],
        json!(["cd /w/api", "claude --resume s1"])
    );
}

#[cfg(unix)]
#[test]
fn it_gives_its_share_of_the_week_as_limits_does() {
    let (sandbox, _) = demo::at_work();
    let story = sandbox.json(&["session", "8a47d3c5"]);
    let limits = sandbox.json(&["limits"]);
    let mut windows = limits["windows"].as_array().unwrap().iter();
    let week = windows.find(|one| one["name"] == "seven_day").unwrap();
    let mut sessions = week["sessions"].as_array().unwrap().iter();
    let row = sessions.find(|row| row["key"] == story["id"]).unwrap();
    let [ours, theirs] = [&story["week_percent"], &row["percent"]].map(|one| one.as_f64().unwrap());
    assert!(
        ours > 1.0 && (ours - theirs).abs() < 0.06,
        "{ours} and {theirs}"
    );
    assert_has(&sandbox.text(&["session", "8a47d3c5"]), "% of your week\n");
    assert_lacks(&demo::history().text(&["session"]), "of your week");
}

#[test]
fn a_folder_without_a_session_says_so_on_a_line_of_its_own() {
    let text = Sandbox::with(&[reply("a", 5)]).text(&["session"]);
    assert_has(&text, "so here is the latest of all.\n\n");
}

#[test]
fn it_says_what_was_charged_on_top_of_a_subscription() {
    let sandbox = Sandbox::with(&[
        reply("a", 40_000),
        reply("b", 40_000).usage("speed", "fast"),
    ]);
    assert_lacks(&sandbox.text(&["session", "s1"]), "Extra usage");
    sandbox.configure("billing = 'subscription'");
    assert_has(
        &sandbox.text(&["session", "s1"]),
        "Extra usage  $6.01 of that",
    );
    assert_eq!(
        sandbox.json(&["session", "s1"])["extra_usd"],
        sandbox.json(&["report"])["extra_usd"]
    );
}
