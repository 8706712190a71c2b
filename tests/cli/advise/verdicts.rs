//! What came of a change.

use super::*;

/// On 10 November.
fn apply(sandbox: &Sandbox, id: &str) {
    sandbox.set_clock("2026-11-10T12:00:00Z");
    sandbox.text(&["advise", "--apply", id, "--yes"]);
    sandbox.set_clock("2026-11-30T12:00:00Z");
}

fn change(sandbox: &Sandbox) -> Value {
    let changes = sandbox.json(&["advise"])["changes"].clone();
    assert_eq!(changes.as_array().unwrap().len(), 1, "{changes}");
    changes[0].clone()
}

fn opening(sandbox: &Sandbox) -> String {
    let text = sandbox.portable(&sandbox.narrow(200, &["advise"]));
    text.split("\n\n").next().unwrap().into()
}

#[test]
fn a_window_is_judged_by_three_sessions_that_reached_it_and_told_once() {
    let sandbox = november();
    long_session("s1", 3).save(&sandbox);
    apply(&sandbox, "window_200k");
    for day in 11..13 {
        compacted_session(day).save(&sandbox);
        Talk::new(&format!("short{day}"), day)
            .reply(20_000)
            .save(&sandbox);
    }
    assert_eq!(change(&sandbox)["verdict"], "too_early");

    compacted_session(13).save(&sandbox);
    // Without the compaction, each context would have held 100k more, less what was read again.
    let saved = |rework: f64| {
        let compaction = 170.0 * 0.5 + 5.0 * 25.0 + (24.0 + rework) * 5.75;
        3.0 * (100.0 * (100.0 - rework) * 0.5 - compaction) / 1000.0
    };
    let change = change(&sandbox);
    assert_eq!(change["applied_at"], "2026-11-10T12:00:00Z");
    assert_close(&change["saved_usd"]["low"], saved(30.0));
    assert_close(&change["saved_usd"]["high"], saved(10.0));
    let sentence =
        "Compacting at 200k since 10 Nov: in effect in 3 sessions, and saved ≈$8.94 to $12.28.";
    assert_eq!(opening(&sandbox), sentence);
    assert_has(
        &sandbox.text(&["advise", "--since", "2026-11-12"]),
        "2 of 3 sessions to judge by, counting from\n12 Nov.",
    );

    let earlier = sandbox.json(&["advise", "--until", "2026-11-05"]);
    assert_eq!(earlier["changes"], json!([]));

    let greetings = ["2026-11-30", "2026-11-30", "2026-12-02"].map(|day| {
        sandbox.set_clock(format!("{day}T12:00:00Z"));
        sandbox.run(&["background"]).exits(0);
        sandbox.hook("session-start").contains(sentence)
    });
    assert_eq!(greetings, [true, false, false]);

    sandbox.configure("billing = \"subscription\"");
    assert_snapshot!(opening(&sandbox));
}

#[test]
fn a_pasted_setting_that_is_defeated_has_no_effect_and_says_why() {
    let sandbox = november();
    let by_model = json!({"claude-opus-5": {"autoCompactWindow": 900_000}});
    set(
        &sandbox,
        &json!({"autoCompactWindow": 200_000, "modelSettings": by_model}),
    );
    long_session("s1", 3).save(&sandbox);
    sandbox.set_clock("2026-11-10T12:00:00Z");
    assert_eq!(change(&sandbox)["by_hand"], true);

    sandbox.set_clock("2026-11-30T12:00:00Z");
    for day in 11..14 {
        long_session(&format!("d{day}"), day).save(&sandbox);
    }
    assert_eq!(
        opening(&sandbox),
        "Compacting at 200k since 10 Nov: no effect in 3 sessions.\n\
         It also needs modelSettings.claude-opus-5.autoCompactWindow: see `--apply window_200k`."
    );
    assert_eq!(reason(&sandbox, "window_200k"), "advised");

    set(&sandbox, &json!({}));
    assert_eq!(sandbox.json(&["advise"])["changes"], json!([]));
}

#[test]
fn a_change_that_cost_more_says_how_to_undo_it() {
    let sandbox = november();
    with_pauses(Talk::new("s1", 3)).save(&sandbox);
    apply(&sandbox, "cache_1h");
    for day in 11..14 {
        let mut talk = Talk::new(&format!("d{day}"), day);
        talk.for_an_hour = true;
        talk.reply(80_000).replies(5, 0).save(&sandbox);
    }
    assert_close(&change(&sandbox)["saved_usd"]["high"], -3.0 * 0.08 * 3.75);
    assert_eq!(
        opening(&sandbox),
        "A 1-hour cache since 10 Nov: in effect in 3 sessions, but cost ≈$0.90 on top.\n\
         To take it back: `xptally advise --undo cache_1h`"
    );
}

#[test]
fn subagents_on_sonnet_are_priced_as_they_were_and_the_change_outlives_a_rebuild() {
    let sandbox = november();
    Talk::of_subagent("s1", "a1", 3)
        .reply(80_000)
        .save(&sandbox);
    apply(&sandbox, "subagent_model");
    for day in 11..14 {
        let mut agent = Talk::of_subagent(&format!("d{day}"), &format!("a{day}"), day);
        agent.each_reply = |reply| reply.model("claude-sonnet-5");
        agent.reply(80_000).save(&sandbox);
    }
    let before = change(&sandbox);
    assert_close(&before["saved_usd"]["low"], 3.0 * 0.6 * (0.5 + 0.025));

    Talk::new("other", 1).reply(100).save(&sandbox);
    sandbox.text(&["forget", "--session", "other", "--yes"]);
    assert_eq!(change(&sandbox), before);
    assert_lacks(&sandbox.export(), "SUBAGENT_MODEL");
}

#[test]
fn another_machines_sessions_say_nothing_of_this_ones_settings() {
    let (sandbox, other) = (november(), november());
    long_session("s1", 3).save(&sandbox);
    apply(&sandbox, "window_200k");
    for day in 11..14 {
        long_session(&format!("d{day}"), day).save(&other);
    }
    run(
        sandbox.command(&["import", "-"]),
        other.run(&["export"]).stdout,
    )
    .exits(0);
    assert_eq!(sandbox.json(&["advise"])["sessions"], 4);
    assert_eq!(change(&sandbox)["verdict"], "too_early");
}
