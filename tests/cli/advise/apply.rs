//! `advise --apply` and `--undo`.

use super::*;

const APPLY: [&str; 4] = ["advise", "--apply", "window_200k", "--yes"];
const UNDO: [&str; 4] = ["advise", "--undo", "window_200k", "--yes"];

fn with_settings(text: &str) -> Sandbox {
    let sandbox = november();
    long_session("s1", 3).save(&sandbox);
    fs::write(sandbox.client("settings.json"), text).unwrap();
    sandbox
}

fn settings(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.client("settings.json")).unwrap()
}

#[test]
fn it_shows_the_edit_and_makes_it_only_after_a_yes() {
    let before = r#"{"autoCompactWindow": 500000}"#;
    let sandbox = with_settings(before);
    let answer = |text: &str| run(sandbox.command(&["advise", "--apply", "1"]), text);
    assert_has(
        &answer("n\n").exits(1).stdout,
        "+ autoCompactWindow: 200000",
    );
    assert_has(&answer("").exits(1).stderr, "add --yes");
    assert_eq!(settings(&sandbox), before);
    assert_snapshot!(sandbox.portable(&answer("y\n").exits(0).stdout));
    assert_eq!(settings(&sandbox), r#"{"autoCompactWindow": 200000}"#);
    assert_has(&sandbox.text(&APPLY), "That is set already");

    run(sandbox.command(&UNDO[..3]), "n\n").exits(1);
    assert_has(&settings(&sandbox), "200000");
    assert_has(&sandbox.text(&UNDO), "+ autoCompactWindow: 500000");
    assert_eq!(settings(&sandbox), before);
    assert_eq!(sandbox.json(&["advise"])["changes"], json!([]));
}

#[test]
fn every_other_byte_stays_and_undoing_gives_the_file_back() {
    let added = r#""env": {"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}"#;
    let cases = [
        ("{}", format!("{{{added}}}")),
        (r#"{"a":1.0,"é":[ ]}"#, format!(r#"{{"a":1.0,"é":[ ], {added}}}"#)),
        (
            "\u{feff}{\r\n\t\"a\": 1\r\n}",
            format!("\u{feff}{{\r\n\t\"a\": 1,\r\n\t{added}\r\n}}"),
        ),
        (r#"{"env": {}}"#, format!("{{{added}}}")),
        (
            "{\"env\": {\n  \"CLAUDE_CODE_SUBAGENT_MODEL\" : \"opus\"\n}}",
            "{\"env\": {\n  \"CLAUDE_CODE_SUBAGENT_MODEL\" : \"sonnet\",\n  \"CLAUDE_CODE_SUBAGENT_MODEL_FORCE\": \"1\"\n}}".into(),
        ),
    ];
    for (before, after) in cases {
        let sandbox = with_settings(before);
        Talk::of_subagent("s1", "a1", 3)
            .reply(20_000)
            .save(&sandbox);
        sandbox.text(&["advise", "--apply", "subagent_model", "--yes"]);
        assert_eq!(settings(&sandbox), after);
        sandbox.text(&["advise", "--undo", "subagent_model", "--yes"]);
        assert_eq!(settings(&sandbox), before);
    }
}

#[test]
fn a_models_own_window_is_changed_too_and_a_key_that_the_user_changed_is_not_undone() {
    let windows = |all: i64, opus: Value| json!({"autoCompactWindow": all, "modelSettings": {"claude-opus-5": {"autoCompactWindow": opus}}});
    let now = |sandbox| serde_json::from_str::<Value>(&settings(sandbox)).unwrap();
    let sandbox = with_settings(&windows(500_000, "auto".into()).to_string());
    sandbox.text(&APPLY);
    assert_eq!(now(&sandbox), windows(200_000, 200_000.into()));

    set(&sandbox, &windows(300_000, 300_000.into()));
    assert_has(&sandbox.run(&UNDO).exits(1).stderr, "nothing was undone");
    set(&sandbox, &windows(200_000, 300_000.into()));
    assert_has(&sandbox.text(&UNDO), "since, so it stays as it is");
    assert_eq!(now(&sandbox), windows(500_000, 300_000.into()));
}

#[test]
fn it_edits_the_projects_file_where_that_is_in_force() {
    let sandbox = with_settings("{}");
    let local = sandbox.path("app/.claude/settings.local.json");
    append(&local, r#"{"autoCompactWindow": 400000}"#);
    let mut command = sandbox.command(&APPLY);
    command.current_dir(sandbox.path("app"));
    assert_has(
        &run(command, "").exits(0).stdout,
        "holds only for this project.",
    );
    assert_has(&fs::read_to_string(&local).unwrap(), "200000");
    sandbox.text(&UNDO);
    assert_has(&fs::read_to_string(&local).unwrap(), "400000");
    assert_eq!(settings(&sandbox), "{}");
}

#[test]
fn where_something_else_would_win_it_changes_nothing_and_says_what() {
    let refusal = |text: &str, prepare: &dyn Fn(&Sandbox, &mut std::process::Command)| {
        let sandbox = with_settings(text);
        let mut command = sandbox.command(&APPLY);
        prepare(&sandbox, &mut command);
        let said = run(command, "").exits(1).stderr;
        assert_eq!(settings(&sandbox), text);
        said
    };
    let variable = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
    let said = refusal("{}", &|_, command| {
        command.env(variable, "500000");
    });
    assert_has(
        &said,
        &format!("{variable}=500000 in your environment wins"),
    );
    let said = refusal("{}", &|sandbox, command| {
        let file = sandbox.path("policy/managed-settings.json");
        append(&file, r#"{"autoCompactWindow": 900000}"#);
        command.env("XPTALLY_MANAGED_SETTINGS_DIR", sandbox.path("policy"));
    });
    assert_has(&said, "Your organisation sets this in");
    assert_has(&refusal("{ not JSON", &|_, _| {}), "not valid JSON");

    let sandbox = with_settings(
        &json!({"autoCompactWindow": 200_000, "env": {variable: "500000"}}).to_string(),
    );
    assert_eq!(reason(&sandbox, "window_200k"), "advised");
    assert_has(&sandbox.text(&["advise"]), "=500000 in ");
}

#[test]
fn a_wrong_id_names_the_right_ones() {
    let sandbox = with_settings("{}");
    let error = |args: &[&str]| sandbox.run(&[&["advise"], args].concat()).exits(2).stderr;
    for id in ["window", "0", "9"] {
        assert_has(
            &error(&["--apply", id]),
            "these can be applied: window_200k",
        );
    }
    assert_has(&error(&["--apply", "fresh_start"]), "has no setting");
    assert_has(&error(&UNDO[1..]), "there is no change to undo");
    sandbox.text(&APPLY);
    assert_has(&error(&["--undo", "1"]), "these can be undone: window_200k");
}
