//! `xptally forget`.

use std::fs;

use crate::support::*;

const SECRETS: [&str; 5] = [
    "acme",
    "secret-branch",
    "Secret title",
    "hidden-1",
    "hidden-2",
];

fn secret(record: Record, session: &str, cwd: &str) -> Record {
    record
        .session(session)
        .with("cwd", cwd)
        .with("gitBranch", "secret-branch")
}

/// Ten turns to keep, and three replies of a client: in its project, in a worktree, and in a subagent.
fn two_projects() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure("keep_titles = true");
    append(&sandbox.transcript("s1"), turns("s1", 0..10));
    let title = Record(
        json!({"type": "custom-title", "customTitle": "Secret title", "sessionId": "hidden-1"}),
    );
    let own = [
        prompt("p", BLOCK),
        reply("h1", 5).calling("t", "Read", json!({})),
    ];
    let main = sandbox.client("projects/-work-acme/hidden-1.jsonl");
    append(
        &main,
        lines(&own.map(|record| secret(record, "hidden-1", "/work/acme")))
            + &title.line()
            + "a bad line\n",
    );
    append(
        &main.with_extension("").join("subagents/agent-a.jsonl"),
        secret(reply("h2", 5), "hidden-1", "/work/acme").line(),
    );
    let summary = Record(json!({"type": "summary", "summary": "Secret title"}));
    append(&main.with_file_name("only-a-summary.jsonl"), summary.line());
    let worktree = secret(
        reply("h3", 5),
        "hidden-2",
        "/work/acme/.claude/worktrees/fix",
    );
    append(
        &sandbox.client("projects/-work-acme--claude-worktrees-fix/hidden-2.jsonl"),
        worktree.line(),
    );
    sandbox.backfill();
    sandbox
}

#[track_caller]
fn assert_no_trace(sandbox: &Sandbox) {
    for entry in walkdir::WalkDir::new(sandbox.own(""))
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        let bytes = fs::read(entry.path()).unwrap();
        for secret in SECRETS {
            assert!(
                memchr::memmem::find(&bytes, secret.as_bytes()).is_none(),
                "{secret} in {:?}",
                entry.path()
            );
        }
    }
    assert_eq!(sandbox.totals(), totals_of_turns(10));
}

#[test]
fn a_project_goes_from_every_file_and_nothing_brings_it_back() {
    let sandbox = two_projects();
    let export = sandbox.text(&["export"]);
    run(sandbox.command(&["import", "-"]), &export).exits(0);
    append(
        &sandbox.own("damaged-20261101-000000.000/ledger.db"),
        fs::read(sandbox.own("ledger.db")).unwrap(),
    );
    append(&sandbox.own("errors.log"), "cannot read /work/acme\n");
    insta::assert_snapshot!(
        sandbox
            .text(&["forget", "--project", "acme", "--yes"])
            .replace('\\', "/")
    );
    assert_no_trace(&sandbox);

    let later = sandbox.client("projects/-work-acme-api/later.jsonl");
    append(
        &later,
        secret(reply("h4", 5), "later", "/work/acme/api").line() + "a bad line\n",
    );
    let mut stop = sandbox.payload("stop", "later");
    stop["transcript_path"] = json!(later);
    assert_eq!(sandbox.hook_for(&stop), "");
    sandbox.text(&["backfill", "--rescan"]);
    assert_eq!(sandbox.backfill()["bytes_read"], 0);
    run(sandbox.command(&["import", "-"]), &export).exits(0);
    assert_no_trace(&sandbox);

    fs::write(sandbox.own("ledger.db"), "").unwrap();
    sandbox.text(&["doctor", "--repair"]);
    assert_no_trace(&sandbox);

    assert_has(
        &sandbox.text(&["forget", "--undo", "--project", "/work/acme"]),
        "4 replies",
    );
    sandbox.text(&["doctor", "--repair"]);
    assert_eq!(sandbox.totals()["replies"], 14);
}

#[test]
fn a_sessions_replies_do_not_come_back_as_a_copy_in_another() {
    let sandbox = Sandbox::with(&[prompt("u", BLOCK), reply("a", 5)]);
    sandbox.add(
        "s2",
        &[prompt("u", BLOCK), reply("a", 5), reply("b", 90)].map(|record| record.session("s2")),
    );
    sandbox.text(&["forget", "--session", "s1", "--yes"]);
    sandbox.text(&["backfill", "--rescan"]);
    let totals = sandbox.totals();
    assert_eq!(
        (&totals["xp"], &totals["reminders"]),
        (&json!(200), &json!({}))
    );
    sandbox.text(&["forget", "--undo"]);
    assert_eq!(sandbox.totals()["xp"], 315);
}

#[test]
fn it_asks_and_takes_no_doubtful_name() {
    let sandbox = two_projects();
    sandbox.add(
        "other",
        &[reply("o", 5).session("other").with("cwd", "/play/acme")],
    );
    for (args, said) in [
        (&["--project", "/work/acme"][..], "add --yes"),
        (&["--project", "acme", "--yes"], "/play/acme or /work/acme"),
        (&["--project", "acm", "--yes"], "no project `acm`"),
        (&["--project", "/", "--yes"], "no project `/`"),
        (&["--session", "hidden", "--yes"], "2 sessions begin with"),
        (&["--undo"], "nothing has been forgotten"),
        (&["--yes"], "required"),
    ] {
        assert_has(
            &sandbox.run(&[&["forget"], args].concat()).exits(2).stderr,
            said,
        );
    }
    assert_eq!(sandbox.totals()["replies"], 14);
}

#[test]
fn what_only_a_backup_holds_outlives_the_forgetting_of_something_else() {
    let sandbox = two_projects();
    let stale = fs::read(sandbox.own("ledger.db")).unwrap();
    append(&sandbox.transcript("s2"), turns("s2", 100..140));
    sandbox.backfill();
    fs::remove_file(sandbox.transcript("s2")).unwrap();
    fs::write(sandbox.own("ledger.db"), stale).unwrap();
    assert_has(
        sandbox.finding("backup")["message"].as_str().unwrap(),
        "that the ledger lacks (40)",
    );
    sandbox.text(&["forget", "--project", "acme", "--yes"]);
    assert_eq!(sandbox.totals()["replies"], 50);
    assert_eq!(sandbox.finding("backup")["status"], "ok");
    assert_eq!(sandbox.finding("forgotten")["status"], "ok");
    assert_eq!(sandbox.backfill()["bytes_read"], 0);
}

#[cfg(unix)]
#[test]
fn a_forgotten_transcript_that_cannot_be_read_is_not_named_in_the_error_log() {
    let sandbox = two_projects();
    sandbox.text(&["forget", "--project", "acme", "--yes"]);
    let (folder, looping) = (
        sandbox.client("projects/-work-acme/a-folder.jsonl"),
        sandbox.client("projects/-work-acme/a-loop.jsonl"),
    );
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(&looping, &looping).unwrap();
    for path in [folder, looping] {
        let mut stop = sandbox.payload("stop", "later");
        stop["transcript_path"] = json!(path);
        sandbox.hook_for(&stop);
    }
    assert_no_trace(&sandbox);
}
