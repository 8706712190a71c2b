//! `xptally export` and `import`.

use crate::reports::history;
use crate::support::*;

fn import(sandbox: &Sandbox, export: &str) -> Ran {
    run(sandbox.command(&["import", "-"]), export)
}

#[test]
fn an_export_carries_all_that_the_ledger_knows() {
    let (from, to) = (history(), Sandbox::new());
    from.configure("machine_name = 'laptop'");
    append(&from.own("machine.id"), "0123456789abcdef");
    let export = from.run(&["export"]).exits(0).stdout;
    // The checksum covers the sandbox's own path.
    let (rows, _) = export.rsplit_once(r#","checksum":"#).unwrap();
    insta::assert_snapshot!(from.portable(rows));
    assert_has(
        &import(&to, &export).exits(0).stdout,
        "5 new replies, +2,175,250 XP",
    );
    assert_eq!(to.run(&["export"]).stdout, export);
    assert_eq!(
        to.json(&["report", "--by", "session"]),
        from.json(&["report", "--by", "session"])
    );
    assert!(to.own("ledger.backup-1.db").exists());
}

#[test]
fn merging_both_ways_again_and_again_inflates_nothing() {
    let (a, b) = (Sandbox::with(&[reply("s1-7", 2)]), Sandbox::new());
    append(&a.transcript("s1"), turns("s1", 0..6));
    append(&b.transcript("s1"), turns("s1", 4..10));
    for _ in 0..2 {
        import(&b, &a.export()).exits(0);
        import(
            &a,
            &format!("\u{feff}{}", b.export().repeat(2).replace('\n', "\r\n")),
        )
        .exits(0);
    }
    assert_eq!((a.totals(), a.export()), (totals_of_turns(10), b.export()));
}

#[test]
fn a_cut_foreign_or_newer_file_is_refused_before_anything_is_merged() {
    let export = history().export();
    let without = |line: usize| {
        export
            .lines()
            .enumerate()
            .filter(|(n, _)| *n != line)
            .map(|(_, text)| format!("{text}\n"))
            .collect::<String>()
    };
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (String::new(), "line 1: it is empty"),
        (reply("a", 5).line(), "line 1: not an xptally export"),
        (
            export.replace("\"version\":4", "\"version\":5"),
            "line 1: format version 5 is newer",
        ),
        (
            export.replace("\"output_tokens\":700", "\"output_tokens\":900"),
            "line 14: the rows do not match their checksum",
        ),
        (without(13), "line 13: the export is cut short"),
        (
            export[..export.len() - 60].into(),
            "line 13: the row is cut short",
        ),
        (without(4), "line 13: the closing count is 12, but 11 rows"),
        (without(13) + &export, "line 14: the export is cut short"),
        (export.clone() + "more\n", "line 15: not an xptally export"),
        (
            export.replace("\"output_tokens\":700", "\"output_tokens\":-700"),
            "line 8: a count is out of range",
        ),
        (
            export.replace("\"output_tokens\":700,", ""),
            "line 8: not a row of an export: missing field `output_tokens`",
        ),
        (
            export.replace("claude-opus-4-6", &"x".repeat(129)),
            "a name is longer than 128 bytes",
        ),
        (
            export.replace("\"count\":1,", "\"count\":9999999999,"),
            "a count is out of range",
        ),
    ] {
        assert_has(&import(&sandbox, &text).exits(1).stderr, cause);
        assert_eq!(sandbox.totals(), totals_of_turns(0));
    }
    assert_has(
        &sandbox.run(&["import", "nowhere.jsonl"]).exits(2).stderr,
        "nowhere.jsonl",
    );
}

#[test]
fn every_import_ends_in_a_backup_even_the_second_try_of_one_whose_backup_failed() {
    let (export, sandbox) = (history().export(), Sandbox::new());
    std::fs::create_dir_all(sandbox.own("ledger.backup.new/in the way")).unwrap();
    assert_has(&import(&sandbox, &export).exits(1).stderr, "cannot back up");
    std::fs::remove_dir_all(sandbox.own("ledger.backup.new")).unwrap();
    assert_has(&import(&sandbox, &export).exits(0).stdout, "0 new replies");
    assert!(sandbox.own("ledger.backup-1.db").exists());
}

#[test]
fn a_backfill_of_an_export_points_to_import() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    append(&sandbox.path("export.jsonl"), sandbox.text(&["export"]));
    let refused = sandbox.run(&["backfill", "export.jsonl"]).exits(2);
    assert_has(&refused.stderr, "`xptally import`");
}

#[test]
fn a_part_by_time_or_project_imports_like_any_export() {
    let from = history();
    for part in [
        ["--since", "2026-11-05"],
        ["--until", "2026-11-05"],
        ["--project", "site"],
    ] {
        let (export, to) = (
            from.run(&[&["export"], &part[..]].concat()).exits(0).stdout,
            Sandbox::new(),
        );
        import(&to, &export).exits(0);
        let expected = from.json(&[&["report"], &part[..]].concat());
        assert_eq!(to.totals(), expected["totals"]);
        // The meter of a session that is cut would pass for usage that was never logged.
        assert_eq!(to.json(&["report"])["unlogged"]["output_tokens"], 0);
    }
    assert_lacks(&from.text(&["export", "--project", "site"]), "/work/app");
    assert_lacks(&from.text(&["export", "--until", "2026-11-05"]), "site");
    assert_has(
        &from.run(&["export", "--project", "nosuch"]).exits(2).stderr,
        "no project",
    );
}

#[test]
fn a_folder_that_an_older_release_took_for_a_remote_is_not_taken_in() {
    let session = |id, remote| json!({"type": "session", "session": id, "fork": false, "project": "/w", "remote": remote});
    let rows = [
        json!({"type": "header", "format": "xptally-export", "version": 3}),
        session("s1", "nas.example/home/me/diary"),
        session("s2", "git.example/home/shop"),
        json!({"type": "end", "rows": 2}),
    ];
    let sandbox = Sandbox::new();
    import(&sandbox, &lines(&rows.map(Record))).exits(0);
    assert_lacks(&sandbox.export(), "diary");
    assert_has(&sandbox.export(), "git.example/home/shop");
}
