//! Advice that names a file, a command, a script, a skill or a server.

use super::*;

fn reading_session(session: &str, day: i64) -> Talk {
    let mut talk = Talk::new(session, day);
    talk.reply(20_000);
    talk.call_with(
        "Read",
        json!({"file_path": "/work/app/src/huge.rs"}),
        20_000,
    )
    .reply(21_000);
    talk.call_with(
        "Bash",
        json!({"command": "cd x && cargo test --secret"}),
        10_000,
    )
    .reply(11_000);
    talk.replies(100, 0);
    talk
}

#[test]
fn the_costliest_file_and_command_are_named_at_what_the_report_says() {
    let sandbox = november();
    reading_session("s1", 3).save(&sandbox);
    reading_session("s2", 4).save(&sandbox);
    let file = 2.0 * 0.02 * (6.25 + 101.0 * 0.5);
    let item = assert_saves(&sandbox, "heavy_file", [file; 2]);
    assert_eq!(item["title"], "Read less of src/huge.rs");
    assert_eq!(
        item["evidence"],
        "It came into the context 2 times in 2 sessions, with ≈20k tokens on average."
    );
    let item = assert_saves(
        &sandbox,
        "heavy_command",
        [2.0 * 0.01 * (6.25 + 100.0 * 0.5); 2],
    );
    assert_eq!(item["title"], "Get less output from `cargo test`");

    for day in 5..9 {
        reading_session(&format!("d{day}"), day).save(&sandbox);
    }
    sandbox.configure("billing = \"subscription\"");
    assert_has(
        &sandbox.text(&["advise"]),
        "huge.rs: saves at most 9.5% of your usage",
    );
}

#[test]
fn it_takes_the_filters_of_a_report() {
    let sandbox = november();
    reading_session("s1", 3).save(&sandbox);
    Talk::of_subagent("s1", "a1", 3)
        .replies(2, 9000)
        .save(&sandbox);
    long_session("s2", 4).save(&sandbox);
    for filter in [
        ["--session", "s1"],
        ["--agent", "main"],
        ["--model", "opus"],
        ["--since", "2026-11-04"],
    ] {
        let [advice, report] =
            ["advise", "report"].map(|verb| sandbox.json(&[verb, filter[0], filter[1]]));
        assert_eq!(advice["cost_usd"], report["cost_usd"]);
        assert_eq!(advice["replies"], report["totals"]["replies"]);
    }
    let advice = sandbox.json(&["advise", "--session", "s1"]);
    assert_eq!(item(&advice, "window_200k")["saved_usd"]["high"], 0.0);
    assert_has(
        &sandbox.run(&["advise", "--model", "opsu"]).exits(2).stderr,
        "no model `opsu`",
    );
}

#[test]
fn without_advice_the_largest_things_in_the_largest_source_are_named() {
    let sandbox = november();
    let mut talk = Talk::new("s1", 3);
    talk.reply(1000);
    for file in 0..40 {
        let path = json!({"file_path": format!("/work/app/{file}.rs")});
        talk.call_with("Read", path, 3000).reply(4000).replies(4, 0);
    }
    talk.save(&sandbox);
    assert_snapshot!(sandbox.narrow(80, &["advise"]));
}

#[test]
fn a_scripts_sessions_are_named_by_entry_point_and_title() {
    let sandbox = november();
    Talk::new("mine", 3).reply(80_000).save(&sandbox);
    for day in 4..9 {
        let mut script = Talk::new(&format!("d{day}"), day);
        script.each_reply = |reply| reply.with("entrypoint", "sdk-py");
        let title = format!("Review this change for commit {day}");
        script.add(Record::new("ai-title", "").with("aiTitle", title));
        script.reply(80_000).save(&sandbox);
    }
    let item = assert_saves(&sandbox, "automated_sessions", [5.0 * 0.525; 2]);
    assert_eq!(
        item["evidence"],
        "5 sessions began through the Python SDK. The titles of 5 begin \"Review this change for commit\"."
    );
}

/// Each description takes 5,000 tokens. A name in brackets has none.
fn listing(session: &str, day: i64, skills: &[&str]) -> Talk {
    let name = |skill: &&'_ str| skill.trim_matches(['(', ')']).to_owned();
    let entry = |skill: &&str| match skill.starts_with('(') {
        true => format!("- {}\n", name(skill)),
        false => format!("- {skill}: {}\n- more\n", "x".repeat(12_500 - 9)),
    };
    let content: String = skills.iter().map(entry).collect();
    let names = Vec::from_iter(skills.iter().map(name));
    let rendered = json!([{"content": format!("<system-reminder>{content}</system-reminder>")}]);
    let attachment = json!({"type": "skill_listing", "names": names, "content": content});
    let record = Record::new("attachment", "").with("attachment", attachment);
    let mut talk = Talk::new(session, day);
    talk.add(record.with("rendered", rendered));
    talk.reply(50_000).replies(10, 0);
    talk
}

#[track_caller]
fn assert_about(figure: &Value, expected: f64) {
    let error = figure.as_f64().unwrap() / expected - 1.0;
    assert!(error.abs() < 0.005, "{figure} is not about {expected}");
}

#[test]
fn only_the_users_own_skills_that_were_long_listed_and_never_used_are_named() {
    let sandbox = november();
    let skills = [
        "idle",
        "attributed",
        "called",
        "typed",
        "preloaded",
        "kit:tidy",
        "init",
        "new",
    ];
    append(
        &sandbox.client(".claude.json"),
        json!({"skillUsage": {"typed": {"usageCount": 1}}}).to_string(),
    );
    append(
        &sandbox.client("agents/a.md"),
        "---\nname: a\nskills: [x, preloaded]\n---\nDo not be idle.",
    );
    for day in 2..20 {
        listing(&format!("d{day}"), day, &skills[..7]).save(&sandbox);
    }
    let mut user = listing("user", 20, &skills[..7]);
    user.call_with("Skill", json!({"skill": "called"}), 100);
    user.each_reply = |reply| reply.with("attributionSkill", "attributed");
    user.reply(0).save(&sandbox);
    assert_eq!(reason(&sandbox, "unused_skills"), "absent");

    listing("latest", 21, &skills).save(&sandbox);
    let a_session = 0.005 * (6.25 + 10.0 * 0.5);
    let advice = sandbox.json(&["advise"]);
    let item = item(&advice, "unused_skills");
    assert_about(&item["saved_usd"]["low"], 20.0 * a_session + 0.0025);
    assert_eq!(
        item["setting"],
        json!({"skillOverrides": {"idle": "name-only"}})
    );

    sandbox.set_clock("2026-11-22T00:00:00Z");
    sandbox.text(&["advise", "--apply", "unused_skills", "--yes"]);
    sandbox.set_clock("2026-11-30T00:00:00Z");
    for day in 22..25 {
        listing(&format!("d{day}"), day, &["(idle)", "called", "typed"]).save(&sandbox);
    }
    assert_eq!(reason(&sandbox, "unused_skills"), "already_taken");
    assert_about(
        &sandbox.json(&["advise"])["changes"][0]["saved_usd"]["low"],
        3.0 * a_session,
    );
}

#[test]
fn a_listing_over_its_budget_loses_only_what_others_do_not_grow_into() {
    let sandbox = november();
    append(
        &sandbox.client(".claude.json"),
        json!({"skillUsage": {"squeezed": {}}}).to_string(),
    );
    for day in 2..22 {
        listing(&format!("d{day}"), day, &["one", "two", "(squeezed)"]).save(&sandbox);
    }
    let advice = sandbox.json(&["advise"]);
    let one_skill = 20.0 * 0.005 * (6.25 + 10.0 * 0.5);
    assert_about(
        &item(&advice, "unused_skills")["saved_usd"]["low"],
        one_skill,
    );
}

#[test]
fn only_a_server_that_was_long_loaded_and_never_called_is_named() {
    let sandbox = november();
    let session = |day: i64| {
        let tool = |name: &str| json!({"name": name, "description": "x".repeat(25_000)});
        let tools = ["Read", "mcp__idle__a", "mcp__used__a", "mcp__ide__a"].map(tool);
        let shape = json!({"system": [], "tools": tools});
        let mut talk = Talk::new(&format!("d{day}"), day);
        talk.add(Record::new("api-request-shape", "").with("shape", shape));
        talk.reply(41_000).replies(10, 0);
        talk
    };
    (2..21).for_each(|day| session(day).save(&sandbox));
    assert_eq!(reason(&sandbox, "unused_mcp"), "absent");

    session(21).call("mcp__used__a", 100).save(&sandbox);
    let advice = sandbox.json(&["advise"]);
    let item = item(&advice, "unused_mcp");
    assert_eq!(
        item["setting"],
        json!({"permissions": {"deny": ["mcp__idle"]}})
    );
    let rows = sandbox.json(&["report", "--by", "startup"])["rows"].clone();
    let row = rows
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["key"] == "mcp:idle");
    assert_about(
        &item["saved_usd"]["low"],
        row.unwrap()["carried_cost_usd"].as_f64().unwrap(),
    );
}
