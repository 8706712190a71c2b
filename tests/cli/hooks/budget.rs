//! Budgets: the command, the badge, the warnings and the stop.

use std::fs;

use insta::assert_snapshot;

use crate::support::*;

/// A reply that costs this many dollars.
fn costing(id: &str, usd: f64) -> Record {
    let usage = json!({"input_tokens": 0, "output_tokens": (usd * 40_000.0).round() as i64});
    reply(id, 0).with("message.usage", usage)
}

fn at_noon(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set_clock("2026-11-03T12:00:00Z");
    sandbox.configure(config);
    sandbox
}

/// What the hook prints before a request, or null.
fn step(sandbox: &Sandbox, more: Value) -> Value {
    let mut payload = json!({"hook_event_name": "PostToolBatch", "session_id": "s1",
                             "transcript_path": sandbox.transcript("s1")});
    let fields = payload.as_object_mut().unwrap();
    fields.extend(more.as_object().unwrap().clone());
    let said = run(sandbox.command(&["hook"]), payload.to_string()).exits(0);
    serde_json::from_str(&said.stdout).unwrap_or_default()
}

fn stops(sandbox: &Sandbox) -> bool {
    step(sandbox, json!({}))["continue"] == false
}

#[test]
fn the_command_sets_shows_and_lifts_budgets() {
    let sandbox = at_noon("# mine\nstyle = 'unicode'\n");
    sandbox.add(
        "s1",
        &[
            costing("a", 17.0),
            costing("b", 3.0).at("2026-11-01T10:00:00Z"),
        ],
    );
    let mut shown = vec![sandbox.text(&["budget"])];
    sandbox.text(&["budget", "day", "$20", "--stop"]);
    sandbox.text(&["budget", "session", "20.50"]);
    sandbox.text(&["budget", "week", "90%"]);
    shown.push(sandbox.text(&["budget", "month", "500"]));
    shown.push(fs::read_to_string(sandbox.own("config.toml")).unwrap());
    assert_snapshot!(shown.join("\n"));

    let json = sandbox.json(&["budget"]);
    assert_eq!(json["month_projected_usd"], 240.0);
    assert_eq!(
        json["budgets"][1],
        json!({"span": "day", "unit": "usd", "limit": 20.0, "used": 17.0, "stop": true, "reached": false,
               "unpriced_replies": 0, "resets_at": "2026-11-04T00:00:00Z"})
    );
    assert_eq!(
        sandbox.json(&["budget", "month", "--stop"])["budgets"][3]["stop"],
        true
    );
    assert_eq!(
        sandbox.json(&["budget", "session", "off"])["budgets"][0]["span"],
        "day"
    );
    assert_eq!(sandbox.json(&["budget", "off"])["budgets"], json!([]));
}

#[test]
fn it_says_when_a_budget_cannot_stop_or_no_longer_does() {
    let sandbox = at_noon("[budget]\nday = { limit = 5, stop = true }");
    assert_has(
        &sandbox.text(&["budget"]),
        "until you run `xptally install`",
    );
    append(
        &sandbox.client("settings.json"),
        r#"{"disableAllHooks": true}"#,
    );
    assert_has(&sandbox.text(&["budget"]), "`disableAllHooks`");
    assert_has(
        &sandbox.text(&["budget", "day", "9"]),
        "It no longer stops Claude",
    );
    fs::write(sandbox.own("ledger.db"), "damaged ".repeat(1000)).unwrap();
    assert_has(
        &sandbox.run(&["budget", "off"]).exits(1).stderr,
        "your change was saved",
    );
}

#[test]
fn a_wrong_amount_is_refused_and_changes_nothing() {
    let config = "[budget]\nday = 5\n";
    let sandbox = at_noon(config);
    for (words, cause) in [
        (&["day", "-5"][..], "above 0"),
        (&["day", "abc"], "cannot use `abc`"),
        (&["day", "0"], "above 0"),
        (&["day", "NaN"], "above 0"),
        (&["week", "150%"], "1% to 100%"),
        (&["day", "50%"], "only the week's"),
        (&["20"], "not session, day, week or month"),
        (&["month", "--stop"], "say how much"),
    ] {
        assert_has(
            &sandbox.run(&[&["budget"], words].concat()).exits(2).stderr,
            cause,
        );
    }
    assert_eq!(
        fs::read_to_string(sandbox.own("config.toml")).unwrap(),
        config
    );
}

#[test]
fn the_badge_shows_the_nearest_and_the_summary_warns_once_at_each_mark() {
    let sandbox =
        at_noon("summary = 'news'\nsegments = ['budget']\n[budget]\nday = 10\nmonth = 100");
    let turn = |record: Record| {
        sandbox.add("s1", &[record]);
        let said = sandbox.hook("stop");
        let mut of_budgets = said.lines().filter(|line| line.contains("budget"));
        (
            sandbox.badge(),
            of_budgets.next().unwrap_or_default().to_owned(),
        )
    };
    for (record, badge, warning) in [
        (costing("a", 7.0), "day $7.00/$10", ""),
        (
            costing("b", 1.0),
            "day $8.00/$10!",
            "You have used 80% of today's budget: $8.00 of $10",
        ),
        (costing("c", 1.0), "day $9.00/$10!", ""),
        (
            costing("d", 1.0),
            "day $10.00/$10!",
            "You have reached today's budget: $10.00 of $10",
        ),
        (costing("e", 1.0), "day $11.00/$10!", ""),
    ] {
        assert_eq!(turn(record), (badge.into(), warning.into()));
    }
    assert!(!stops(&sandbox));
    let (badge, warning) = turn(reply("f", 5).model("mystery"));
    assert_eq!(badge, "day $11.00+/$10!");
    assert_has(&warning, "1 reply of a model with no price");
    assert_has(
        &sandbox.text(&["budget"]),
        "1 reply of a model with no price",
    );

    sandbox.set_clock("2026-11-04T00:01:00Z");
    assert_eq!(sandbox.badge(), "month $11.00+/$100");
    assert_has(
        &turn(costing("g", 8.0).at("2026-11-04T00:00:30Z")).1,
        "80% of today's",
    );
}

#[test]
fn a_day_counts_all_sessions_whenever_their_replies_arrive_and_ends_at_midnight() {
    let sandbox = at_noon("[budget]\nday = { limit = 10, stop = true }");
    sandbox.add(
        "s1",
        &[
            costing("a", 4.0),
            costing("old", 50.0).at("2026-11-02T23:59:59Z"),
        ],
    );
    sandbox.add("s1/subagents/agent-a", &[costing("b", 2.0)]);
    assert!(!stops(&sandbox));
    let elsewhere = Sandbox::with(&[costing("c", 4.0).session("s2").at("2026-11-03T01:00:00Z")]);
    run(sandbox.command(&["import", "-"]), elsewhere.export()).exits(0);
    assert_eq!(
        step(&sandbox, json!({}))["stopReason"],
        "xptally stopped Claude at today's budget: $10.00 of $10.\n\
         To raise it: /xptally:budget day 15 --stop\nTo lift it: /xptally:budget day off"
    );
    let typed = |prompt| {
        step(
            &sandbox,
            json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}),
        )
    };
    assert_eq!(typed("go on")["continue"], false);
    assert!(typed("/xptally:budget day off").is_null());

    sandbox.set_clock("2026-11-03T23:59:59Z");
    assert!(stops(&sandbox));
    sandbox.set_clock("2026-11-04T00:00:00Z");
    assert!(!stops(&sandbox));
}

#[test]
fn each_agent_is_told_once_to_wrap_up() {
    let sandbox = at_noon("[budget]\nsession = { limit = 10, stop = true }");
    let told = |more| step(&sandbox, more)["hookSpecificOutput"]["additionalContext"].clone();
    sandbox.add("s1", &[costing("a", 8.99)]);
    assert!(told(json!({})).is_null());
    sandbox.add("s1", &[costing("b", 0.01)]);
    for agent in [json!({}), json!({"agent_id": "a1"})] {
        assert_has(told(agent.clone()).as_str().unwrap(), "$1.00 is left");
        assert!(told(agent).is_null());
    }
}

#[test]
fn the_settings_have_our_hooks_only_while_a_budget_stops() {
    let sandbox = Sandbox::new();
    let path = sandbox.client("settings.json");
    let theirs =
        r#"{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "mine"}]}]}}"#;
    append(&path, theirs);
    let hooks =
        || serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap()["hooks"].take();
    let before = hooks();
    assert_has(
        &sandbox.text(&["budget", "day", "5", "--stop"]),
        "xptally install",
    );
    sandbox.text(&["install"]);
    for undo in [&["budget", "day", "5"][..], &["uninstall"]] {
        for amount in ["5", "6"] {
            sandbox.text(&["budget", "day", amount, "--stop"]);
        }
        let count = |event: &str| hooks()[event].as_array().unwrap().len();
        assert_eq!([count("UserPromptSubmit"), count("PostToolBatch")], [2, 1]);
        assert_eq!(sandbox.finding("hooks")["status"], "ok");
        sandbox.text(undo);
        assert_eq!(hooks(), before);
    }
}
