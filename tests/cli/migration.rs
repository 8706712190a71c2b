//! A ledger of an older format becomes one of the newest format, whatever happens meanwhile.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::support::*;

const FIXTURE_REPLIES: i64 = 6;

/// The released ledger, with more replies of 100 XP in its session `s1`. Returns its XP.
fn old_ledger(sandbox: &Sandbox, more: i64) -> i64 {
    append(
        &sandbox.own("ledger.db"),
        fs::read(repository("tests/formats/v1/ledger.db")).unwrap(),
    );
    let mut db = sandbox.sql();
    let transaction = db.transaction().unwrap();
    for n in 0..more {
        let key = format!("old-{n}");
        let digest = Sha256::new()
            .chain_update(&key)
            .chain_update([0; 4])
            .finalize();
        let slot = i32::from_be_bytes(digest[..4].try_into().unwrap());
        let insert = "INSERT INTO replies SELECT ?, ?, 0, 1793700013000, 0, id, 0, 0, 60, 40, 0, 0, 0, 0, 0, 6, 7, 0, 0, 0, 0
            FROM sessions WHERE name = 's1'";
        transaction.execute(insert, (slot, key)).unwrap();
    }
    let add = "UPDATE sessions SET replies = replies + ?1, input = input + 60 * ?1, output = output + 40 * ?1
        WHERE name IN ('', 's1')";
    transaction.execute(add, [more]).unwrap();
    transaction.commit().unwrap();
    db.query_row(
        "SELECT input + output + write FROM sessions WHERE id = 0",
        [],
        |row| row.get(0),
    )
    .unwrap()
}

fn version(sandbox: &Sandbox) -> i64 {
    sandbox
        .sql()
        .query_row("PRAGMA user_version", [], |row| row.get(0))
        .unwrap()
}

#[track_caller]
fn assert_whole(sandbox: &Sandbox, more: i64, xp: i64) {
    let totals = sandbox.totals();
    assert_eq!(
        (&totals["replies"], &totals["xp"]),
        (&json!(FIXTURE_REPLIES + more), &json!(xp))
    );
    assert_eq!(sandbox.finding("integrity")["status"], "ok");
}

/// `cases.db` is what the release of each format made of `tests/cases`. They share their ids, so it is full of conflicts.
#[test]
fn upgraded_with_its_logs_it_equals_a_fresh_one() {
    let export = |sandbox: &Sandbox| {
        append(&sandbox.own("machine.id"), "0123456789abcdef");
        sandbox.configure("machine_name = 'laptop'");
        sandbox.text(&[
            "backfill",
            "--quiet",
            repository("tests/cases").to_str().unwrap(),
        ]);
        sandbox.export()
    };
    let fresh = export(&Sandbox::new());
    for format in [1, 2, 3] {
        let upgraded = released(&format!("v{format}/cases.db"));
        assert_eq!(export(&upgraded), fresh);
        let before =
            rusqlite::Connection::open(upgraded.own("ledger.before-migration.db")).unwrap();
        assert_eq!(
            before.query_row("PRAGMA user_version", [], |row| row.get(0)),
            Ok(format)
        );
    }
}

fn released(file: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let bytes = fs::read(repository(&format!("tests/formats/{file}"))).unwrap();
    append(&sandbox.own("ledger.db"), bytes);
    sandbox
}

/// The fixture has a cursor for `s1` and has imported `s2`, and both logs are gone.
#[test]
fn a_migrated_reply_is_this_machines_only_if_it_was_counted_here() {
    let sandbox = released("v2/imported.db");
    sandbox.configure("machine_name = 'here'");
    let rows = sandbox.json(&["report", "--by", "session,machine"])["rows"].take();
    let mut keys: Vec<&str> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["key"].as_str().unwrap())
        .collect();
    keys.sort_unstable();
    assert_eq!(keys, ["s1,here", "s2,(unknown)"]);
}

#[test]
fn a_damaged_ledger_does_not_replace_the_copy_that_was_kept() {
    let sandbox = released("v2/imported.db");
    let kept = fs::read(repository("tests/formats/v1/ledger.db")).unwrap();
    append(&sandbox.own("ledger.before-migration.db"), &kept);
    sandbox
        .sql()
        .execute_batch("UPDATE replies SET output = output + 1")
        .unwrap();
    assert_has(&sandbox.run(&["report"]).exits(1).stderr, "doctor --repair");
    assert_eq!(
        fs::read(sandbox.own("ledger.before-migration.db")).unwrap(),
        kept
    );
}

#[test]
fn repair_takes_the_rows_of_a_damaged_ledger_of_format_2() {
    let sandbox = released("v2/imported.db");
    let mut bytes = fs::read(sandbox.own("ledger.db")).unwrap();
    bytes[100..4096].fill(0);
    fs::write(sandbox.own("ledger.db"), bytes).unwrap();
    sandbox.text(&["doctor", "--repair"]);
    assert_eq!(sandbox.totals()["xp"], 315);
    assert_has(&sandbox.export(), r#""agent_id":"a1""#);
}

#[test]
fn a_command_says_what_to_update_while_the_client_runs_an_older_plugin() {
    let sandbox = released("v2/imported.db");
    sandbox.text(&["install"]);
    assert_eq!(sandbox.run(&["report"]).exits(0).stderr, "");
    let manifest = sandbox.client("xptally-plugin/.claude-plugin/plugin.json");
    fs::write(manifest, r#"{"version":"0.1.9"}"#).unwrap();
    append(
        &sandbox.own(&format!("bin/xptally{}", std::env::consts::EXE_SUFFIX)),
        "x",
    );
    let said = sandbox.run(&["report"]).exits(0).stderr;
    assert_has(&said, "still runs xptally 0.1.9");
    assert_has(&said, "xptally install");
}

#[test]
fn logs_outside_the_roots_are_read_again_and_the_rest_stays_unknown() {
    let sandbox = Sandbox::new();
    let xp = old_ledger(&sandbox, 2);
    let elsewhere = sandbox.home.join("elsewhere.jsonl");
    let usage = json!({"input_tokens": 60, "output_tokens": 40});
    append(
        &elsewhere,
        reply("old-0", 0)
            .with("message.usage", usage)
            .with("gitBranch", "fix")
            .line(),
    );
    let path = elsewhere.as_os_str().as_encoded_bytes();
    sandbox
        .sql()
        .execute("INSERT INTO cursors (path) VALUES (?)", [path])
        .unwrap();
    let export = sandbox.text(&["export"]);
    let row = |key: &str| {
        serde_json::from_str::<Value>(export.lines().find(|line| line.contains(key)).unwrap())
            .unwrap()
    };
    assert_eq!(
        (&row("old-0")["branch"], &row("old-0")["cache_miss_tokens"]),
        (&json!("fix"), &json!(0))
    );
    assert_eq!(
        (&row("old-1")["branch"], &row("old-1")["cache_miss_tokens"]),
        (&Value::Null, &Value::Null)
    );
    assert_whole(&sandbox, 2, xp);
}

#[test]
fn the_badge_is_catching_up_while_a_detached_run_migrates() {
    let sandbox = Sandbox::new();
    let xp = old_ledger(&sandbox, 1000);
    let writer = sandbox.sql();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    for _ in 0..2 {
        assert_has(&sandbox.badge(), "catching up");
    }
    drop(writer);
    let deadline = Instant::now() + Duration::from_secs(60);
    while !sandbox.own("ledger.backup-1.db").exists() && Instant::now() < deadline {
        sleep(Duration::from_millis(20));
    }
    assert_eq!(version(&sandbox), 4);
    assert_lacks(&sandbox.badge(), "catching up");
    assert_whole(&sandbox, 1000, xp);
}

#[test]
fn killed_at_any_moment_it_loses_nothing() {
    let (mut dice, mut cut_short) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..4 {
        let sandbox = Sandbox::new();
        let xp = old_ledger(&sandbox, 2000);
        let mut wait = Duration::from_millis(2);
        while version(&sandbox) == 1 {
            let mut child = sandbox.spawn(&["backfill"], &Value::Null);
            sleep(wait);
            child.kill().unwrap();
            child.wait().unwrap();
            cut_short += i32::from(version(&sandbox) == 1);
            wait = wait.mul_f64(1.1 + dice.f64() / 2.0);
        }
        assert_whole(&sandbox, 2000, xp);
    }
    assert!(cut_short >= 8, "only {cut_short} migrations were cut short");
}

#[test]
fn sixteen_processes_at_once_migrate_it_once() {
    let sandbox = Sandbox::new();
    let xp = old_ledger(&sandbox, 2000);
    let verbs: [&[&str]; 4] = [
        &["hook"],
        &["statusline"],
        &["backfill"],
        &["report", "--json"],
    ];
    let start = |n: usize| {
        (
            n % 4,
            sandbox.spawn(verbs[n % 4], &sandbox.payload("stop", "s1")),
        )
    };
    for (verb, child) in (0..16).map(start).collect::<Vec<_>>() {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert_lacks(&stdout, "doctor");
        if verb == 3 {
            assert_eq!(
                serde_json::from_str::<Value>(&stdout).unwrap()["totals"]["xp"],
                xp
            );
        }
    }
    assert_whole(&sandbox, 2000, xp);
}

/// A limit on file size fails a later write each time, as a filling disk would.
#[cfg(unix)]
#[test]
fn without_room_it_stays_as_it_was() {
    let mut failed = 0;
    for blocks in (100..1700).step_by(200) {
        let sandbox = Sandbox::new();
        let xp = old_ledger(&sandbox, 2000);
        let report = run(
            sandbox.limited(&format!("-f {blocks}"), &["report", "--json"]),
            "",
        );
        if version(&sandbox) == 1 {
            assert_has(&report.exits(1).stderr, "cannot upgrade it");
            failed += 1;
        }
        assert_whole(&sandbox, 2000, xp);
    }
    assert!(failed >= 3, "only {failed} migrations failed");
}

#[test]
fn a_damaged_one_of_format_1_is_set_aside_and_not_migrated() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    let mut bytes = fs::read(repository("tests/formats/v1/ledger.db")).unwrap();
    bytes[100..4096].fill(0);
    append(&sandbox.own("ledger.db"), &bytes);
    assert_has(&sandbox.run(&["report"]).exits(1).stderr, "doctor --repair");
    let repair = sandbox.json(&["doctor", "--repair"])["repair"].take();
    let set_aside = Path::new(repair["set_aside"].as_str().unwrap());
    assert_eq!(fs::read(set_aside.join("ledger.db")).unwrap(), bytes);
    assert_eq!(sandbox.totals()["xp"], 115);
}

#[test]
fn a_wrong_counter_gives_way_to_a_backup_of_format_1() {
    let sandbox = Sandbox::new();
    let xp = old_ledger(&sandbox, 50);
    fs::copy(sandbox.own("ledger.db"), sandbox.own("ledger.backup-1.db")).unwrap();
    sandbox
        .sql()
        .execute_batch("UPDATE replies SET output = output + 4194304 WHERE key = 'old-7'")
        .unwrap();
    assert_has(&sandbox.run(&["report"]).exits(1).stderr, "doctor --repair");
    sandbox.text(&["doctor", "--repair"]);
    assert_whole(&sandbox, 50, xp);
}
