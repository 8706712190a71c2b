//! `xptally replay`, with a script in the client's place. `tests/system/test_context.py` runs the real one.

use std::fs;

use insta::assert_snapshot;

use crate::support::*;

/// Plays the Nth prepared session: logs how it was called, and answers each line of stdin with a prepared result.
const CLIENT: &str = r#"#!/bin/sh
echo "$SIDE ${PWD##*/} $*" >>"$HOME/calls"
session="$HOME/sessions/$(grep -c '' "$HOME/calls")"
[ -f "$session.first" ] && . "$session.first"
while read -r prompt; do
  printf '%s\n' "$prompt" >>"$HOME/prompts"
  echo 'not JSON'
  cat "$session.result"
done
"#;

const PLAN: &str = r#"
client = "./fake"
questions = ["Where is the tax worked out?", """Who calls it,
and why?"""]

[a]
folder = "with"
env = { SIDE = "A", TOKEN = "SECRET" }
settings = { model = "opus" }

[b]
env = { SIDE = "B" }
flags = ["--model", "opus"]
"#;

/// What a session costs: its output tokens, and the bytes that it reads.
type Cost = (i64, usize);

fn result(session: usize, output: i64) -> Value {
    let usage = json!({"inputTokens": 20, "outputTokens": output, "cacheCreationInputTokens": 200,
                       "cacheReadInputTokens": 2000});
    json!({"type": "result", "session_id": format!("r{session}"), "result": format!("Answer {session}."),
           "modelUsage": {"claude-opus-4-6": usage}})
}

fn prepare(sandbox: &Sandbox, name: &str, content: impl std::fmt::Display) {
    fs::write(
        sandbox.home.join("sessions").join(name),
        format!("{content}\n"),
    )
    .unwrap();
}

/// With a plan of as many pairs as are given, each as A's cost and B's.
fn sandbox(pairs: &[[Cost; 2]]) -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["sessions", "with"] {
        fs::create_dir(sandbox.home.join(folder)).unwrap();
    }
    // By another process: a file that this one holds open for writing cannot be run while any thread forks.
    let mut install = sandbox.program("/bin/sh");
    install.args(["-c", "cat >fake && chmod +x fake"]);
    run(install, CLIENT).exits(0);
    fs::write(
        sandbox.home.join("plan.toml"),
        format!("pairs = {}{PLAN}", pairs.len()),
    )
    .unwrap();
    let in_order = pairs
        .iter()
        .zip([true, false].into_iter().cycle())
        .flat_map(|(&[a, b], b_first)| if b_first { [b, a] } else { [a, b] });
    for ((output, bytes), number) in in_order.zip(1..) {
        let id = format!("r{number}");
        let records = [
            reply("call", 1).calling("t", "Read", json!({})),
            tool_result("t", &"~".repeat(bytes)),
            reply("answer", output - 1),
        ];
        sandbox.add(&id, &records.map(|record| record.session(&id)));
        prepare(
            &sandbox,
            &format!("{number}.result"),
            result(number, output),
        );
    }
    sandbox
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.home.join(name)).unwrap()
}

fn kept(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&read(sandbox, "plan-1.json")).unwrap()
}

fn replay(sandbox: &Sandbox) -> Ran {
    sandbox.run(&["replay", "plan.toml", "--yes"])
}

const SAVING: [[Cost; 2]; 3] = [
    [(100, 500), (900, 4000)],
    [(150, 700), (1000, 4100)],
    [(120, 600), (950, 4500)],
];

#[test]
fn pairs_alternate_and_their_results_are_kept_without_a_transcript() {
    let sandbox = sandbox(&SAVING);
    let ran = replay(&sandbox).exits(0);
    let shown = format!("{}\n{}", ran.stderr, ran.stdout);
    assert_snapshot!(shown.replace(sandbox.home.to_str().unwrap(), "~"));

    let ours = "-p --input-format stream-json --output-format stream-json --verbose";
    let a = format!("A with {ours} --settings {{\"model\":\"opus\"}}\n");
    let b = format!("B my home {ours} --model opus\n");
    assert_eq!(read(&sandbox, "calls"), [&*b, &a, &a, &b, &b, &a].concat());
    assert_eq!(read(&sandbox, "prompts").lines().count(), 12);

    let run = &kept(&sandbox)["pairs"][0]["a"];
    assert_eq!(run["answers"], json!(["Answer 2.", "Answer 2."]));
    assert_eq!(run["tokens"]["output_tokens"], 100);
    assert_eq!(run["tools"]["read"]["result_bytes"], 500);
    assert_eq!(
        run["sha256"],
        json!([sandbox.json(&["audit", "r2"])["source"]["sha256"]])
    );
    for absent in ["~~~", "SECRET"] {
        assert_lacks(&read(&sandbox, "plan-1.json"), absent);
    }
    assert_eq!(mode(&sandbox.home.join("plan-1.json")), 0o600);
}

#[test]
fn a_difference_must_be_larger_than_the_spread_to_count() {
    let cases: [(&[[Cost; 2]], &str); 6] = [
        (
            &[[(100, 10), (300, 90)], [(400, 10), (500, 90)]],
            "no clear difference",
        ),
        (
            &[[(100, 10), (900, 50)], [(100, 60), (900, 70)]],
            "no clear difference",
        ),
        (&[[(100, 10), (900, 90)]], "no clear difference"),
        (
            &[[(900, 10), (100, 90)], [(950, 10), (110, 90)]],
            "no saving",
        ),
        (
            &[[(100, 90), (900, 10)], [(110, 90), (950, 10)]],
            "no saving",
        ),
        (&[[(100, 10), (900, 90)], [(110, 10), (950, 90)]], "A saves"),
    ];
    for (pairs, verdict) in cases {
        let results = sandbox(pairs).json(&["replay", "plan.toml", "--yes"]);
        assert_eq!(results["verdict"], verdict, "{pairs:?}");
    }
}

#[test]
fn each_run_is_checked_against_the_clients_own_totals_and_compares_rules() {
    for (clients_output, verdict, words) in [
        (99, "not comparable", "pair 1, A: the transcripts hold more"),
        (
            110,
            "A saves",
            "In pair 1, A, the client counted 10 tokens more",
        ),
        (
            5000,
            "no clear difference",
            "The totals of 5 of 6 runs equal",
        ),
    ] {
        let sandbox = sandbox(&SAVING);
        prepare(&sandbox, "2.result", result(2, clients_output));
        assert_has(&replay(&sandbox).exits(0).stdout, words);
        assert_eq!(kept(&sandbox)["verdict"], verdict);
    }
    let sandbox = sandbox(&SAVING);
    let plan = format!("absent_in_b = ['Done']\n{}", read(&sandbox, "plan.toml"));
    fs::write(sandbox.home.join("plan.toml"), plan).unwrap();
    assert_has(
        &replay(&sandbox).stdout,
        "not comparable\npair 1: \"Done\" occurs in B",
    );
}

#[test]
fn nothing_runs_without_a_yes() {
    let sandbox = sandbox(&SAVING);
    let answer = |text| run(sandbox.command(&["replay", "plan.toml"]), text);
    for text in ["", "\n", "no\n"] {
        assert_has(&answer(text).exits(2).stderr, "nothing was run");
    }
    assert!(!sandbox.home.join("calls").exists());
    answer("Y\r\n").exits(0);
}

#[test]
fn finished_pairs_are_kept_when_a_run_fails() {
    let error = r#"echo '{"type": "result", "is_error": true, "result": "Usage limit reached"}'"#;
    for (fault, words) in [
        (
            "echo 'no login' >&2; exit 1",
            "the client ended before it answered question 1; it printed: no login",
        ),
        (error, "question 1 failed: Usage limit reached"),
        (
            r#"echo '{"type": "result", "session_id": "earlier", "result": ""}'"#,
            "question 2 failed: it began a new session",
        ),
        (
            "rm -r \"$CLAUDE_CONFIG_DIR\"",
            "the client left no transcript of session r5",
        ),
    ] {
        let sandbox = sandbox(&SAVING);
        prepare(&sandbox, "5.first", fault);
        let ran = replay(&sandbox).exits(1);
        assert_has(
            &ran.stderr,
            &format!("stopped after 2 of 3 pairs: pair 3, B: {words}"),
        );
        assert_has(&ran.stdout, "medians of 2 pairs");
        assert_eq!(kept(&sandbox)["pairs"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn finished_pairs_are_kept_when_replay_is_killed() {
    let sandbox = sandbox(&SAVING);
    prepare(&sandbox, "3.first", "kill -KILL $PPID; exit");
    let output = sandbox
        .command(&["replay", "plan.toml", "--yes"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), None);
    assert_eq!(kept(&sandbox)["pairs"].as_array().unwrap().len(), 1);
}

#[test]
fn ctrl_c_is_no_fault_of_the_clients_and_the_finished_pairs_are_shown() {
    for client in ["echo aborted >&2; exit 1", "exec sleep 600"] {
        let sandbox = sandbox(&SAVING);
        prepare(&sandbox, "3.first", format!("kill -INT $PPID; {client}"));
        let ran = replay(&sandbox).exits(130);
        assert!(
            ran.stderr
                .ends_with("xptally: stopped after 1 of 3 pairs: pair 2, A: interrupted\n"),
            "{}",
            ran.stderr
        );
        assert_has(&ran.stdout, "medians of 1 pair");
        assert_eq!(kept(&sandbox)["pairs"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_tilde_in_a_plan_is_the_home_folder() {
    let sandbox = sandbox(&SAVING[..1]);
    append(&sandbox.path("s.json"), "{}");
    append(
        &sandbox.path("plans/plan.toml"),
        "pairs = 1\nclient = '~/fake'\nquestions = ['Why?']\n[a]\nfolder = '~/with'\nsettings = '~/s.json'\n\
         env = { SIDE = '~/a' }\n[b]\nenv = { SIDE = '~b' }\nflags = ['--add-dir', '~/with']\n",
    );
    sandbox.text(&["replay", "plans/plan.toml", "--yes"]);
    let calls = read(&sandbox, "calls").replace(sandbox.home.to_str().unwrap(), "HOME");
    for part in [
        "~b plans ",
        "--add-dir HOME/with\nHOME/a with ",
        "--settings HOME/s.json\n",
    ] {
        assert_has(&calls, part);
    }
}

#[test]
fn a_client_that_hangs_is_ended() {
    let sandbox = sandbox(&SAVING);
    let plan = format!("timeout_seconds = 1\n{}", read(&sandbox, "plan.toml"));
    fs::write(sandbox.home.join("plan.toml"), plan).unwrap();
    prepare(&sandbox, "1.first", "exec sleep 600");
    assert_has(
        &replay(&sandbox).exits(1).stderr,
        "question 1 took longer than timeout_seconds",
    );
}

#[test]
fn a_plan_saved_on_windows_asks_the_same_and_earlier_results_stay() {
    let sandbox = sandbox(&SAVING[..1]);
    let plan = format!(
        "\u{feff}{}",
        read(&sandbox, "plan.toml").replace('\n', "\r\n")
    );
    fs::write(sandbox.home.join("plan.toml"), plan).unwrap();
    fs::write(sandbox.home.join("plan-1.json"), "earlier").unwrap();
    replay(&sandbox).exits(0);
    assert_has(&read(&sandbox, "prompts"), r"Who calls it,\nand why?");
    assert_eq!(read(&sandbox, "plan-1.json"), "earlier");
    assert_has(&read(&sandbox, "plan-2.json"), "Answer 1.");
}

#[test]
fn a_wrong_plan_is_refused_before_anything_runs() {
    let sandbox = sandbox(&SAVING);
    let good = read(&sandbox, "plan.toml");
    append(&sandbox.path("broken.json"), "{\"model\": }");
    for (from, to, words) in [
        (
            "{ model = \"opus\" }",
            "'broken.json'",
            "broken.json: it is not valid JSON",
        ),
        (
            "\"--model\"",
            "'--settings=broken.json'",
            "broken.json: it is not valid JSON",
        ),
        (
            "\"--model\"",
            "'--settings', '{a}'",
            "in [b]: the settings are not valid JSON",
        ),
        ("pairs = 3", "pairs = 0", "pairs must be from 1 to 100"),
        ("pairs = 3", "pears = 3", "line 1: unknown key `pears`"),
        ("./fake", "", "client must name a program"),
        ("Where is the tax worked out?", " ", "an empty text"),
        (
            "Where is the tax worked out?",
            " /clear now",
            "/clear cannot be a question",
        ),
        ("\"with\"", "with", "line 7: string values must be quoted"),
        ("\"with\"", "\"without\"", "in [a]: there is no folder"),
        (
            "{ model = \"opus\" }",
            "\"gone.json\"",
            "there is no settings file",
        ),
        (
            "\"--model\"",
            "\"--resume\"",
            "in [b]: --resume cannot be used",
        ),
    ] {
        fs::write(sandbox.home.join("wrong.toml"), good.replace(from, to)).unwrap();
        assert_has(
            &sandbox
                .run(&["replay", "wrong.toml", "--yes"])
                .exits(2)
                .stderr,
            words,
        );
    }
    for (out, words) in [
        ("plan.toml", "exists already"),
        ("gone/out.json", "cannot write"),
    ] {
        let ran = sandbox.run(&["replay", "plan.toml", "--yes", "--out", out]);
        assert_has(&ran.exits(2).stderr, words);
    }
    let ran = sandbox.run(&["replay", "plan.toml", "--yes", "--client", "./absent"]);
    assert_has(&ran.exits(1).stderr, "cannot start");
    assert!(!sandbox.home.join("calls").exists());
}
