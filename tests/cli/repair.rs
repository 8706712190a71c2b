//! A damaged ledger, and one from the future.

use std::fs;
use std::path::Path;

use crate::support::*;

/// 300 turns that only the ledger and its backup still know, and 20 that only the ledger and the logs do.
fn with_history() -> Sandbox {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("old"), turns("old", 0..300));
    sandbox.backfill();
    fs::remove_file(sandbox.transcript("old")).unwrap();
    append(&sandbox.transcript("s1"), turns("s1", 0..20));
    sandbox.hook("session-end");
    sandbox.checkpoint();
    sandbox
}

fn scribble(path: &Path, range: impl std::slice::SliceIndex<[u8], Output = [u8]>) {
    let mut bytes = fs::read(path).unwrap();
    bytes[range].fill(0x5a);
    fs::write(path, bytes).unwrap();
}

#[test]
fn damage_is_never_overwritten_and_repair_brings_everything_back() {
    let damages: [fn(&Path); 6] = [
        |path| fs::write(path, "").unwrap(),
        |path| fs::remove_file(path).unwrap(),
        |path| scribble(path, ..),
        |path| scribble(path, 4096..),
        |path| scribble(path, 100..4096),
        |path| fs::write(path, &fs::read(path).unwrap()[..20_000]).unwrap(),
    ];
    // Only the loss of the first page leaves the newest rows to be found in the file.
    for (damage, from_logs) in damages.into_iter().zip([20, 20, 20, 20, 0, 20]) {
        let sandbox = with_history();
        let ledger = sandbox.own("ledger.db");
        damage(&ledger);
        let damaged = fs::read(&ledger).ok();
        for said in [
            sandbox.badge(),
            sandbox.hook("session-start"),
            sandbox.hook("stop"),
        ] {
            assert_has(&said, "xptally doctor --repair");
            assert_lacks(&said, "Lv");
        }
        for verb in ["backfill", "report", "export"] {
            assert_has(
                &sandbox.run(&[verb]).exits(1).stderr,
                "xptally doctor --repair",
            );
        }
        assert_eq!(sandbox.finding("integrity")["status"], "action");
        assert_eq!(fs::read(&ledger).ok(), damaged);

        let repair = sandbox.json(&["doctor", "--repair"])["repair"].take();
        assert_eq!(
            (&repair["totals"]["replies"], &repair["replies_from_logs"]),
            (&json!(320), &json!(from_logs))
        );
        assert_eq!(
            fs::read(Path::new(repair["set_aside"].as_str().unwrap()).join("ledger.db")).ok(),
            damaged
        );
        assert_eq!(sandbox.totals(), totals_of_turns(320));
        assert_eq!(
            sandbox
                .sql()
                .query_row("PRAGMA journal_mode", [], |row| row.get(0)),
            Ok("wal".to_string())
        );
        assert_has(&sandbox.badge(), "36.8k XP");
    }
}

#[test]
fn a_log_that_holds_the_first_page_does_not_hide_damage() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..200));
    sandbox.hook("session-end");
    assert!(fs::metadata(sandbox.own("ledger.db-wal")).unwrap().len() > 0);
    scribble(&sandbox.own("ledger.db"), ..100);
    assert_has(&sandbox.badge(), "xptally doctor --repair");
    sandbox.text(&["doctor", "--repair"]);
    assert_eq!(sandbox.totals(), totals_of_turns(200));
}

#[test]
fn damage_that_only_the_backup_meets_reaches_the_badge_and_spares_the_backups() {
    let sandbox = with_history();
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'hits'";
    let page = sandbox
        .sql()
        .query_row(sql, [], |row| row.get::<_, u32>(0))
        .unwrap() as usize;
    let (sound, backup) = (
        fs::read(sandbox.own("ledger.db")).unwrap(),
        sandbox.own("ledger.backup-1.db"),
    );
    scribble(&sandbox.own("ledger.db"), page..page + 64);
    set_age(&backup, 25);
    let backed_up = fs::read(&backup).unwrap();
    sandbox.run(&["background"]).exits(0);
    assert_has(&sandbox.badge(), "xptally doctor --repair");
    assert_eq!(fs::read(&backup).unwrap(), backed_up);

    // A sound copy put back by hand is accepted too.
    fs::write(sandbox.own("ledger.db"), sound).unwrap();
    assert_has(&sandbox.badge(), "36.8k XP");
}

#[test]
fn backups_are_daily_and_repair_passes_over_a_damaged_one() {
    let sandbox = with_history();
    sandbox.backfill();
    assert!(!sandbox.own("ledger.backup-2.db").exists());
    set_age(&sandbox.own("ledger.backup-1.db"), 25);
    sandbox.backfill();
    scribble(&sandbox.own("ledger.backup-1.db"), 8192..);
    scribble(&sandbox.own("ledger.db"), ..);
    assert_has(
        &sandbox.text(&["doctor", "--repair"]),
        "Restored 300 replies from ~/tally/ledger.backup-2.db",
    );
    assert_eq!(sandbox.totals(), totals_of_turns(320));
}

#[test]
fn without_a_backup_repair_says_what_is_not_recovered() {
    let sandbox = with_history();
    fs::remove_file(sandbox.own("ledger.backup-1.db")).unwrap();
    scribble(&sandbox.own("ledger.db"), ..);
    assert_has(
        &sandbox.text(&["doctor", "--repair"]),
        "replies whose logs are deleted are not recovered",
    );
    assert_eq!(sandbox.totals(), totals_of_turns(20));
}

#[test]
fn wrong_running_totals_are_found_and_rebuilt_from_their_rows() {
    for change in [
        "UPDATE reply_totals SET output = 1",
        "UPDATE session_totals SET input = 7 WHERE session = 0",
        "DELETE FROM session_tags",
        "DELETE FROM tag_totals",
    ] {
        let sandbox = with_history();
        sandbox.sql().execute_batch(change).unwrap();
        assert_has(
            sandbox.finding("integrity")["message"].as_str().unwrap(),
            "running totals differ",
        );
        let repair = sandbox.json(&["doctor", "--repair"])["repair"].take();
        assert_has(repair["damage"].as_str().unwrap(), "running totals differ");
        assert_eq!(sandbox.totals(), totals_of_turns(320));
        assert_has(&sandbox.badge(), "36.8k XP │ session +2.3k │ reminders 20");
    }
}

#[test]
fn repairing_a_sound_ledger_changes_nothing() {
    let sandbox = with_history();
    assert_has(
        &sandbox.text(&["doctor", "--repair"]),
        "The ledger was sound.",
    );
    assert_eq!(sandbox.totals(), totals_of_turns(320));
}

#[test]
fn a_newer_ledger_is_refused_untouched() {
    let sandbox = with_history();
    sandbox
        .sql()
        .execute_batch("PRAGMA user_version = 99")
        .unwrap();
    sandbox.add("s1", &[reply("new", 5)]);
    let before = fs::read(sandbox.own("ledger.db")).unwrap();
    assert_has(&sandbox.badge(), "newer version");
    assert_has(&sandbox.hook("stop"), "newer version");
    for args in [&["backfill"][..], &["report"], &["doctor", "--repair"]] {
        assert_has(&sandbox.run(args).exits(1).stderr, "format version 99");
    }
    assert_eq!(fs::read(sandbox.own("ledger.db")).unwrap(), before);
    assert_eq!(
        fs::read(sandbox.own("ledger.db-wal"))
            .unwrap_or_default()
            .len(),
        0
    );
}

#[cfg(unix)]
#[test]
fn a_backup_that_cannot_be_read_is_set_aside_and_the_other_is_used() {
    let sandbox = Sandbox::unprivileged();
    append(&sandbox.transcript("s1"), turns("s1", 0..30));
    sandbox.backfill();
    set_age(&sandbox.own("ledger.backup-1.db"), 25);
    sandbox.backfill();
    fs::remove_file(sandbox.transcript("s1")).unwrap();
    chmod(&sandbox.own("ledger.backup-1.db"), 0);
    scribble(&sandbox.own("ledger.db"), ..);
    let repair = sandbox.json(&["doctor", "--repair"])["repair"].take();
    assert_has(
        repair["sources"][1]["problem"].as_str().unwrap(),
        "Permission denied",
    );
    assert!(
        Path::new(repair["set_aside"].as_str().unwrap())
            .join("ledger.backup-1.db")
            .exists()
    );
    assert_eq!(sandbox.totals(), totals_of_turns(30));
}

#[test]
fn a_stopped_writer_is_named_at_once_and_the_doctor_calls_it_busy() {
    let sandbox = with_history();
    sandbox.add("s1", &[reply("new", 5)]);
    let writer = sandbox.sql();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_has(sandbox.finding("busy")["message"].as_str().unwrap(), "busy");
    let mut backfill = sandbox.spawn(&["backfill"], &Value::Null);
    let mut said = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(backfill.stderr.as_mut().unwrap()),
        &mut said,
    )
    .unwrap();
    assert_has(&said, "waiting for another process");
    drop(writer);
    assert!(backfill.wait().unwrap().success());
    assert_eq!(sandbox.totals()["replies"], 321);
}

#[test]
fn a_backup_with_replies_that_went_missing_outlasts_newer_backups() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..10));
    sandbox.backfill();
    let stale = fs::read(sandbox.own("ledger.db")).unwrap();
    append(&sandbox.transcript("s2"), turns("s2", 100..140));
    sandbox.backfill();
    fs::remove_file(sandbox.transcript("s2")).unwrap();
    fs::write(sandbox.own("ledger.db"), stale).unwrap();
    for _ in 0..2 {
        set_age(&sandbox.own("ledger.backup-1.db"), 25);
        sandbox.backfill();
    }
    sandbox.run(&["doctor", "--repair"]);
    assert_eq!(sandbox.totals()["replies"], 50);
}
