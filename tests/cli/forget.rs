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
    assert_no_file_names_it(sandbox);
    assert_eq!(sandbox.totals(), totals_of_turns(10));
}

#[track_caller]
fn assert_no_file_names_it(sandbox: &Sandbox) {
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
}

#[test]
fn a_project_goes_from_every_file_and_nothing_brings_it_back() {
    let sandbox = two_projects();
    let export = sandbox.export();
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

#[test]
fn a_project_whose_log_folder_has_the_same_name_keeps_its_titles_and_gaps() {
    let sandbox = Sandbox::new();
    for (session, cwd) in [("a", "/w/my_app"), ("b", "/w/my-app")] {
        let title = json!({"type": "custom-title", "customTitle": "Kept", "sessionId": session});
        let records = [
            reply(session, 5).session(session).with("cwd", cwd),
            Record(title),
        ];
        let path = sandbox.client(&format!("projects/-w-my-app/{session}.jsonl"));
        append(&path, lines(&records) + "a bad line\n");
    }
    sandbox.text(&["forget", "--project", "/w/my_app", "--yes"]);
    let report = sandbox.json(&["report", "--by", "session"]);
    assert_eq!(report["rows"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&report["rows"][0]["title"], &report["bad_lines"]),
        (&json!("Kept"), &json!(1))
    );
}

#[test]
fn what_a_session_did_there_after_a_cd_goes_and_the_rest_of_it_stays() {
    let sandbox = Sandbox::new();
    let moved =
        |to: &str| Record(json!({"type": "relocated", "sessionId": "s1", "relocatedCwd": to}));
    let at = |id: &str, minute: u8| reply(id, 5).at(&format!("2026-11-03T10:{minute:02}:00Z"));
    let visit = |first: u8| {
        let there = at(&format!("there-{first}"), first + 1).with("gitBranch", "secret-branch");
        [
            at(&format!("here-{first}"), first),
            moved("/work/acme"),
            there,
            moved("/work/app"),
        ]
    };
    sandbox.add("s1", &visit(0));
    let said = sandbox.text(&["forget", "--project", "acme", "--yes"]);
    assert_has(&said, "This removes /work/acme for good: 1 reply, 115 XP.");
    assert_has(
        &said,
        "That includes 1 reply from sessions that began elsewhere",
    );
    sandbox.add("s1", &visit(10));
    sandbox.add("s1", &[at("last", 20)]);
    sandbox.hook("session-end");
    assert_eq!(sandbox.totals()["replies"], 3);
    assert_no_file_names_it(&sandbox);
    sandbox.text(&["forget", "--undo"]);
    assert_eq!(sandbox.totals()["replies"], 5);
}

#[test]
fn the_project_that_a_session_went_on_to_is_named_before_the_question() {
    let sandbox = Sandbox::with(&[
        reply("a", 5),
        Record(json!({"type": "relocated", "sessionId": "s1", "relocatedCwd": "/work/other"})),
        reply("b", 5).at("2026-11-03T10:01:00Z"),
        reply("c", 5).at("2026-11-03T10:02:00Z"),
    ]);
    let said = sandbox.run(&["forget", "--project", "app"]).exits(2).stdout;
    assert_has(&said, "for good: 1 session, 3 replies, 345 XP.");
    assert_has(&said, "That includes 2 replies made in /work/other");
}

/// Each step is something that a user or the client may do next, about a new session in the forgotten project.
#[test]
fn after_any_hooks_and_commands_no_file_holds_the_name() {
    let mut dice = fastrand::Rng::with_seed(24);
    for round in 0..3 {
        let sandbox = two_projects();
        sandbox.configure("keep_titles = true\nbrief_agents = true\nguide_compaction = true");
        let export = sandbox.export();
        let project = sandbox.path("acme");
        append(&project.join("README.md"), "# acme\n");
        let spelled = project
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = sandbox.client(&format!("projects/{spelled}"));
        append(
            &folder.join("first.jsonl"),
            secret(reply("f", 5), "first", project.to_str().unwrap()).line(),
        );
        for name in ["/work/acme", project.to_str().unwrap()] {
            sandbox.text(&["forget", "--project", name, "--yes"]);
        }
        let mut steps: Vec<usize> = (0..14).collect();
        dice.shuffle(&mut steps);
        for step in steps {
            let session = format!("later-{round}-{step}");
            let main = folder.join(format!("{session}.jsonl"));
            let own = secret(reply(&session, 5), &session, project.to_str().unwrap()).line();
            let send = |name: &str, event: Option<&str>| {
                let mut payload = sandbox.payload(name, &session);
                (payload["transcript_path"], payload["cwd"]) = (json!(main), json!(project));
                if let Some(event) = event {
                    payload["hook_event_name"] = json!(event);
                }
                let verb = if name == "statusline" { name } else { "hook" };
                run(sandbox.command(&[verb]), payload.to_string()).exits(0);
            };
            match step {
                0 => send("stop", None),
                1 => send("statusline", None),
                2 => send("stop", Some("SubagentStart")),
                3 => send("stop", Some("PreCompact")),
                4..=6 => {
                    append(&main, own + "a bad line\n");
                    send(["stop", "statusline", "session-end"][step - 4], None);
                }
                7 => {
                    let without_cwd = json!({"type": "summary", "summary": "Secret title"});
                    append(
                        &sandbox.client(&format!("projects/{spelled}-sub/{session}.jsonl")),
                        Record(without_cwd).line(),
                    );
                    sandbox.backfill();
                }
                8 => {
                    let elsewhere = reply("early", 5)
                        .session(&session)
                        .with("cwd", "/tmp/scratch");
                    append(
                        &main.with_extension("").join("subagents/agent-a.jsonl"),
                        elsewhere.line(),
                    );
                    sandbox.text(&["report"]);
                    append(&main, own);
                    sandbox.backfill();
                }
                9 => drop(run(sandbox.command(&["import", "-"]), &export).exits(0)),
                10 => drop(sandbox.text(&["backfill", "--rescan"])),
                11 => drop(sandbox.text(&["doctor", "--repair"])),
                12 => drop(sandbox.text(&["brief", project.to_str().unwrap()])),
                _ => drop(sandbox.run(&["doctor"])),
            }
            assert_no_trace(&sandbox);
        }
    }
}

#[test]
fn a_name_that_is_not_there_is_refused_without_the_exclusive_lock() {
    let sandbox = two_projects();
    let lock = fs::File::open(sandbox.own("ledger.lock")).unwrap();
    lock.lock_shared().unwrap();
    let refused = sandbox.run(&["forget", "--project", "nosuch"]).exits(2);
    assert_has(&refused.stderr, "no project `nosuch`");
}

#[test]
fn what_a_visitor_did_there_goes_with_its_branch_its_pull_request_and_its_files() {
    let sandbox = Sandbox::new();
    let link = |number: u8| {
        let url = format!("https://git.example/acme/app/pull/{number}");
        Record(
            json!({"type": "pr-link", "sessionId": "s1", "prNumber": number, "prUrl": url,
                      "prRepository": "acme/app", "timestamp": "2026-11-03T10:00:00Z"}),
        )
    };
    let there = |id: &str| secret(reply(id, 5), "s1", "/work/acme/api");
    let reading = json!({"file_path": "/work/acme/plan.md"});
    sandbox.add(
        "s1",
        &[
            reply("here", 5).calling("t", "Read", reading),
            there("a"),
            link(1),
        ],
    );
    let said = sandbox.text(&["forget", "--project", "/work/acme", "--yes"]);
    assert_has(&said, "This removes /work/acme for good: 1 reply, 115 XP.");
    assert_no_file_names_it(&sandbox);

    // A link that comes by itself is still of the folder that the session was last in.
    for record in [link(2), there("b"), link(3), reply("back", 5)] {
        sandbox.add("s1", &[record]);
        sandbox.hook("session-end");
        assert_no_file_names_it(&sandbox);
    }
    assert_eq!(sandbox.totals()["replies"], 2);
    sandbox.text(&["forget", "--undo"]);
    assert_eq!(sandbox.totals()["replies"], 4);
}

#[test]
fn a_remote_goes_with_every_clone_and_its_folder_stays_open_to_other_work() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..10));
    let work_in = |folder: &str, remote: &str, session: &str| {
        let config = sandbox.path(&format!("{folder}/.git/config"));
        append(&config, "");
        fs::write(
            config,
            format!("[remote \"origin\"]\nurl = git@git.example:{remote}\n"),
        )
        .unwrap();
        let cwd = sandbox.path(folder);
        sandbox.add(
            session,
            &[reply(session, 5).session(session).with("cwd", cwd.to_str())],
        );
        sandbox.backfill();
    };
    work_in("one", "acme/app", "hidden-1");
    work_in("two", "acme/site", "hidden-2");
    let asked = sandbox.run(&["forget", "--remote", "app"]).exits(2);
    assert_has(&asked.stdout, "git.example/acme/app for good: 1 session");
    let said = sandbox.text(&["forget", "--remote", "git.example/acme", "--yes"]);
    assert_has(&said, "git.example/acme for good: 2 sessions, 2 replies");
    work_in("three", "acme/new", "later");
    assert_no_trace(&sandbox);

    work_in("one", "me/hobby", "other");
    assert_eq!(sandbox.totals()["replies"], 11);
}

#[test]
fn a_project_can_be_forgotten_before_it_is_counted() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..10));
    let said = sandbox.text(&["forget", "--project", "/work/acme", "--yes"]);
    assert_has(&said, "No reply of /work/acme has been counted.");
    sandbox.add(
        "hidden-1",
        &[secret(reply("h", 5), "hidden-1", "/work/acme")],
    );
    sandbox.backfill();
    assert_no_trace(&sandbox);
}

#[test]
fn a_parent_folder_that_no_report_shows_makes_no_name_doubtful() {
    let sandbox = Sandbox::with(&[reply("a", 5).with("cwd", "/work/acme/acme")]);
    let said = sandbox.text(&["forget", "--project", "acme", "--yes"]);
    assert_has(&said, "This removes /work/acme/acme for good");
}
