//! `xptally session`.

use std::fs;

use console::measure_text_width;
use insta::assert_snapshot;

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
    (story["title"], story["has_transcript"]) = (Value::Null, json!(false));
    for agent in story["subagents"].as_array_mut().unwrap() {
        assert!(agent["description"].take().is_string());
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
