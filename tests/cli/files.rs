//! What happens to transcripts, and what stands in their place.

mod arrivals;

use std::fs;
#[cfg(unix)]
use std::{os::unix::fs::symlink, process::Command};

use crate::support::*;

fn counted(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), text);
    sandbox.backfill();
    sandbox
}

#[test]
fn a_rewritten_transcript_loses_nothing_and_leaves_one_gap() {
    let same_size = turns("s1", 10..19) + &turns("s1", 20..21);
    for (replacement, by_rename, expected) in [
        (String::new(), false, 10),
        (turns("s1", 10..13), false, 10),
        (turns("s1", 19..22), true, 12),
        (turns("s1", 15..40), true, 30),
        (same_size, false, 11),
    ] {
        let sandbox = counted(&turns("s1", 10..20));
        let (path, staging) = (sandbox.transcript("s1"), sandbox.home.join("new"));
        fs::write(if by_rename { &staging } else { &path }, replacement).unwrap();
        if by_rename {
            fs::rename(&staging, &path).unwrap();
        }
        sandbox.hook("session-end");
        assert_eq!(sandbox.totals(), totals_of_turns(expected));
        sandbox.json(&["backfill", "--rescan"]);
        assert_eq!(
            (sandbox.totals(), &sandbox.finding("rewritten")["count"]),
            (totals_of_turns(expected), &json!(1))
        );
    }
}

#[test]
fn moving_copying_and_deleting_change_nothing_and_are_no_gap() {
    let sandbox = counted(&turns("s1", 0..10));
    fs::copy(sandbox.transcript("s1"), sandbox.transcript("copy")).unwrap();
    fs::rename(
        sandbox.transcript("s1"),
        sandbox.client("projects/moved.jsonl"),
    )
    .unwrap();
    assert_eq!(sandbox.backfill()["new_replies"], 0);
    fs::remove_dir_all(sandbox.client("projects/-work-app")).unwrap();
    fs::remove_file(sandbox.client("projects/moved.jsonl")).unwrap();
    sandbox.backfill();
    assert_eq!(
        (sandbox.totals(), &sandbox.finding("gaps")["message"]),
        (totals_of_turns(10), &json!("no gaps"))
    );
    assert_eq!(
        sandbox
            .sql()
            .query_row("SELECT count(*) FROM cursors", [], |row| row.get(0)),
        Ok(0)
    );
}

#[test]
fn a_tail_is_a_gap_after_a_day_until_it_is_finished_or_its_file_vanishes() {
    let line = reply("late", 5).line();
    let sandbox = counted(&(turns("s1", 0..1) + &line[..50]));
    append(&sandbox.transcript("s2"), &line[..50]);
    assert!(sandbox.finding("unfinished_tail").is_null());
    ["s1", "s2"]
        .iter()
        .for_each(|session| set_age(&sandbox.transcript(session), 25));
    sandbox.backfill();
    assert_eq!(sandbox.finding("unfinished_tail")["count"], 2);
    append(&sandbox.transcript("s1"), &line[50..]);
    fs::remove_file(sandbox.transcript("s2")).unwrap();
    assert_eq!(sandbox.backfill()["new_replies"], 1);
    assert_eq!(
        (
            sandbox.finding("unfinished_tail"),
            &sandbox.finding("vanished")["count"]
        ),
        (Value::Null, &json!(1))
    );
}

#[test]
fn an_append_costs_its_own_bytes_and_two_edges() {
    let sandbox = counted(&turns("s1", 0..2000));
    assert_eq!(sandbox.backfill()["bytes_read"], 0);
    let more = turns("s1", 2000..2001);
    append(&sandbox.transcript("s1"), &more);
    assert_eq!(sandbox.backfill()["bytes_read"], more.len() + 2048);

    // A restored backup: the same content under a new inode.
    append(
        &sandbox.home.join("copy"),
        fs::read(sandbox.transcript("s1")).unwrap(),
    );
    fs::rename(sandbox.home.join("copy"), sandbox.transcript("s1")).unwrap();
    assert_eq!(sandbox.backfill()["bytes_read"], 2048);
    assert_eq!(sandbox.totals(), totals_of_turns(2001));
}

/// The kernel adds what a child read to its parent's count, so this sees the ledger's pages too.
#[cfg(target_os = "linux")]
#[test]
fn a_live_run_reads_the_same_few_bytes_whatever_the_transcript_holds() {
    for (verb, payload) in [("statusline", "statusline"), ("hook", "stop")] {
        let sandbox = counted(&turns("s1", 0..8000));
        sandbox.checkpoint();
        append(&sandbox.transcript("s1"), turns("s1", 8000..8001));
        let mut shell = sandbox.program("/bin/sh");
        shell.args([
            "-c",
            "\"$0\" $1 >/dev/null; grep rchar /proc/$$/io",
            BINARY,
            verb,
        ]);
        let ran = run(shell, sandbox.payload(payload, "s1").to_string()).exits(0);
        let bytes: u64 = ran
            .stdout
            .trim_start_matches("rchar:")
            .trim()
            .parse()
            .unwrap();
        assert!(bytes < 200_000, "{verb} read {bytes} bytes");
        assert_eq!(sandbox.totals(), totals_of_turns(8001));
    }
}

#[test]
fn a_clock_set_back_stops_neither_counting_nor_backups() {
    let sandbox = counted(&turns("s1", 0..10));
    set_age(&sandbox.own("ledger.backup-1.db"), -24 * 365);
    append(
        &sandbox.transcript("s1"),
        turns("s1", 10..12).replace("2026-11-03", "2019-01-01"),
    );
    set_age(&sandbox.transcript("s1"), 24 * 365);
    sandbox.hook("session-end");
    assert_eq!(sandbox.totals(), totals_of_turns(12));
    sandbox.backfill();
    assert!(sandbox.own("ledger.backup-2.db").exists());
}

#[test]
fn a_session_is_found_in_another_project_folder() {
    let sandbox = Sandbox::new();
    append(
        &sandbox.client("projects/-elsewhere/s1.jsonl"),
        turns("s1", 0..2),
    );
    append(
        &sandbox.client("projects/-elsewhere/s1/subagents/agent-a.jsonl"),
        turns("s1", 2..3),
    );
    assert_has(&sandbox.badge(), "session +345");
    assert_eq!(sandbox.totals(), totals_of_turns(3));
}

#[test]
fn hooks_read_their_own_sessions_agent_files_beside_it() {
    let sandbox = Sandbox::new();
    for (file, text) in [
        ("s1", turns("s1", 0..1)),
        ("agent-a", turns("s1", 1..3)),
        ("agent-b", turns("other", 0..5)),
    ] {
        append(&sandbox.transcript(file), text);
    }
    assert_has(&sandbox.hook("stop"), "+345 XP this turn");
    assert_eq!(sandbox.totals(), totals_of_turns(3));
}

#[cfg(unix)]
#[test]
fn special_files_and_links_are_skipped_without_a_hang() {
    let sandbox = counted(&turns("s1", 0..3));
    assert!(
        Command::new("mkfifo")
            .arg(sandbox.transcript("fifo"))
            .status()
            .unwrap()
            .success()
    );
    symlink("/dev/zero", sandbox.transcript("device")).unwrap();
    symlink(sandbox.transcript("loop"), sandbox.transcript("loop")).unwrap();
    symlink("..", sandbox.client("projects/-work-app/up")).unwrap();
    fs::create_dir(sandbox.transcript("folder")).unwrap();
    for session in ["fifo", "device", "loop", "folder"] {
        assert_has(
            &sandbox.badge_for(&sandbox.payload("statusline", session)),
            "345 XP",
        );
        assert_has(
            &sandbox.hook_for(&sandbox.payload("stop", session)),
            "not counting",
        );
        assert_has(
            &sandbox
                .run(&["audit", sandbox.transcript(session).to_str().unwrap()])
                .exits(2)
                .stderr,
            session,
        );
    }
    assert_has(
        &sandbox.run(&["backfill"]).exits(0).stderr,
        "fifo.jsonl: skipped (not a regular file)",
    );
    assert_eq!(
        (sandbox.totals(), &sandbox.finding("skipped")["count"]),
        (totals_of_turns(3), &json!(5))
    );
    assert!(sandbox.finding("unreadable").is_null());
}

#[cfg(unix)]
#[test]
fn backfill_goes_on_past_an_unreadable_file_and_a_missing_path() {
    let sandbox = Sandbox::unprivileged();
    append(&sandbox.transcript("s1"), turns("s1", 0..2));
    append(&sandbox.transcript("s2"), turns("s2", 0..3));
    chmod(&sandbox.transcript("s1"), 0);
    let stderr = sandbox
        .run(&["backfill", "nowhere", "client"])
        .exits(2)
        .stderr;
    assert_has(&stderr, "s1.jsonl: unreadable (Permission denied");
    assert_has(&stderr, "cannot read nowhere");
    assert_has(&sandbox.badge(), "345 XP");
    assert_eq!(
        (sandbox.totals(), &sandbox.finding("unreadable")["status"]),
        (totals_of_turns(3), &json!("action"))
    );
    chmod(&sandbox.transcript("s1"), 0o644);
    sandbox.backfill();
    assert_eq!(
        (sandbox.totals(), sandbox.finding("unreadable")),
        (totals_of_turns(5), Value::Null)
    );
}

#[test]
fn roots_are_the_listed_folders_or_else_both_defaults() {
    let sandbox = Sandbox::new();
    for (n, folder) in [".claude", ".config/claude", "a", "b"].iter().enumerate() {
        append(
            &sandbox.home.join(folder).join("projects/p/s.jsonl"),
            reply(folder, 10_i64.pow(n as u32)).line(),
        );
    }
    #[cfg(unix)]
    symlink(sandbox.home.join("b"), sandbox.home.join("link")).unwrap();
    // A link needs a privilege on Windows.
    #[cfg(windows)]
    fs::rename(sandbox.home.join("b"), sandbox.home.join("link")).unwrap();
    let output_with = |config: &str| {
        let mut command = sandbox.command(&["backfill", "--json"]);
        command.env("CLAUDE_CONFIG_DIR", config);
        run(command, "").exits(0).json()["added"]["output_tokens"].take()
    };
    assert_eq!(
        [output_with("a, ~/link,missing,a"), output_with("")],
        [1100, 11]
    );
}

#[test]
fn another_encoding_or_layout_is_named() {
    let utf16: Vec<u8> = format!("\u{feff}{}", reply("a", 5).line())
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (bytes, cause) in [
        (utf16, "UTF-16"),
        (format!("{:#}\n", reply("a", 5).0).into(), "pretty-printed"),
    ] {
        let sandbox = Sandbox::new();
        append(&sandbox.transcript("s1"), bytes);
        assert_has(&sandbox.run(&["backfill"]).exits(0).stderr, cause);
        assert_has(&sandbox.run(&["audit", "s1"]).exits(2).stderr, cause);
    }
}
