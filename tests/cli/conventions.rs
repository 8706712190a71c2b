//! What holds for every command: help, pipes, privacy, and text from outside.

use std::fs;

use crate::support::*;

#[test]
fn every_verb_has_help_with_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.text(&["--help"]);
    insta::assert_snapshot!(help);
    assert_eq!(sandbox.text(&["help"]), help);
    insta::assert_snapshot!("short_help", sandbox.text(&["-h"]));
    // Completions know every verb, also one that the groups in the help might lack.
    let script = sandbox.text(&["completions", "fish"]);
    let verbs = script.lines().filter(|line| line.contains("needs_command"));
    let verbs: Vec<&str> = verbs
        .filter_map(|line| line.split_once("-a \"")?.1.split('"').next())
        .collect();
    assert!(verbs.contains(&"report"));
    for verb in verbs.into_iter().filter(|&verb| verb != "help") {
        assert_has(&help, &format!("\n  {verb} "));
        let help = sandbox.text(&[verb, "--help"]);
        assert_has(
            help.split_once("\nExample").unwrap().1,
            &format!("xptally {verb}"),
        );
    }
    assert_eq!(
        sandbox.text(&["--version"]),
        format!("xptally {}\n", env!("CARGO_PKG_VERSION"))
    );
    ["bash", "zsh", "fish"]
        .iter()
        .for_each(|shell| assert_has(&sandbox.text(&["completions", shell]), "rescan"));
    sandbox.run(&["frobnicate"]).exits(2);
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_pipe_gets_no_colour() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..200));
    for args in [
        &[][..],
        &["backfill"],
        &["report", "--csv"],
        &["export"],
        &["audit", "s1", "--json"],
        &["completions", "zsh"],
        &["statusline"],
        &["--help"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(args).stdout(writer).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{args:?}: {output:?}"
        );
        let mut piped = sandbox.command(args);
        piped.env_remove("NO_COLOR").env("TERM", "xterm");
        let ran = run(piped, "");
        assert_eq!(
            (ran.stdout + &ran.stderr).contains('\x1b'),
            args == ["statusline"]
        );
    }
}

#[test]
fn our_files_are_private_and_hold_no_conversation() {
    let sandbox = Sandbox::with(&[
        prompt("u", "SECRET\n<a-reminder SECRET>SECRET</a-reminder>"),
        reply("a", 5).saying("SECRET"),
    ]);
    append(&sandbox.transcript("s1"), "SECRET\n");
    sandbox.hook("stop");
    sandbox.backfill();
    run(sandbox.command(&["hook"]), "SECRET").exits(0);
    let entries: Vec<_> = walkdir::WalkDir::new(sandbox.own(""))
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .collect();
    assert!(entries.len() > 8);
    for path in entries {
        #[cfg(unix)]
        assert_eq!(
            mode(&path),
            if path.is_dir() { 0o700 } else { 0o600 },
            "{path:?}"
        );
        assert_lacks(
            &String::from_utf8_lossy(&fs::read(path).unwrap_or_default()),
            "SECRET",
        );
    }
}

#[cfg(unix)]
#[test]
fn text_from_outside_never_steers_the_terminal_or_runs() {
    let evil = "e\x1b]0;x\x07\u{9b}2J\r\u{202e}'); DROP TABLE replies;-- $(touch ran)";
    let sandbox = Sandbox::new();
    let records = [
        prompt(evil, &format!("{evil}<a-reminder>{evil}"))
            .with(evil, json!({"usage": {}, "x": BLOCK})),
        Record::new("attachment", "t").with("attachment.type", format!("{evil}_reminder")),
        Record::new(evil, "k"),
        compaction("c", 9, 3).with("compactMetadata.trigger", evil),
        reply(evil, 5)
            .model(evil)
            .calling(evil, &format!("mcp__{evil}"), json!({})),
        reply("last", 5),
    ];
    sandbox.add(
        evil,
        &records.map(|record| {
            let facts = ["cwd", "version", "gitBranch", "attributionAgent"];
            facts
                .iter()
                .fold(record.session(evil), |record, fact| record.with(fact, evil))
        }),
    );
    append(&sandbox.transcript(evil), "bad\n");
    let mut payload = sandbox.payload("stop", evil);
    payload["model"] = json!({"display_name": evil});
    sandbox.configure("segments = ['model', 'reminders']");
    let mut said = vec![sandbox.hook_for(&payload), sandbox.badge_for(&payload)];
    let mut calls = vec![
        vec![],
        vec!["backfill", "--rescan"],
        vec!["export"],
        vec!["report", "--session", "\x1b"],
        vec!["audit", "\x1b.jsonl"],
        vec!["report", "--by", evil],
    ];
    for format in [&[][..], &["--json"]] {
        calls.extend(
            [
                &["doctor"][..],
                &["session"],
                &["card"],
                &["report", "--project", evil, "--model", evil],
                &["audit", evil, "--count", evil],
                &["compare", evil, evil, "--absent-in-b", evil],
            ]
            .map(|args| [args, format].concat()),
        );
    }
    for format in ["--no-sync", "--json", "--csv"] {
        calls.extend(
            [
                "project",
                "model",
                "session",
                "reminder",
                "repo,branch",
                "version,tool",
                "agent,hook",
            ]
            .map(|key| vec!["report", "--by", key, format]),
        );
    }
    said.extend(
        calls
            .iter()
            .map(|args| sandbox.run(args))
            .map(|ran| ran.stdout + &ran.stderr),
    );
    for text in said {
        assert!(
            !text.is_empty() && !text.contains(['\x1b', '\x07', '\u{9b}', '\r', '\u{202e}']),
            "{text:?}"
        );
    }
    assert_eq!(
        sandbox.json(&["report", "--session", evil, "--by", "project"])["rows"][0]["key"],
        evil
    );
    assert!(!sandbox.home.join("ran").exists());
}
