//! Kills, races and disks that take no more. Each test ends on the exact totals.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

#[track_caller]
fn assert_sound(sandbox: &Sandbox, turns: i64) {
    assert_eq!(sandbox.totals(), totals_of_turns(turns));
    assert_eq!(sandbox.finding("integrity")["status"], "ok");
}

#[test]
fn two_hundred_kills_lose_and_double_nothing() {
    let (sandbox, mut dice) = (Sandbox::new(), fastrand::Rng::with_seed(9));
    let mut killed = 0;
    for round in 0..200 {
        let session = format!("s{}", round % 7);
        append(
            &sandbox.transcript(&session),
            turns(&session, round * 40..(round + 1) * 40),
        );
        let args: &[&str] = [
            &["hook"][..],
            &["statusline"],
            &["backfill"],
            &["backfill", "--rescan"],
        ][dice.usize(..4)];
        let _ = fs::remove_file(sandbox.own("ledger.backup-1.db"));
        let mut child = sandbox.spawn(args, &sandbox.payload("stop", &session));
        std::thread::sleep(Duration::from_micros(1 << dice.u32(8..17)).mul_f64(dice.f64()));
        child.kill().unwrap();
        killed += i32::from(!child.wait().unwrap().success());
    }
    assert!(killed >= 20, "only {killed} processes were still running");
    sandbox.backfill();
    assert_sound(&sandbox, 8000);
}

#[test]
fn sixteen_processes_at_once_from_no_ledger() {
    for sessions in [1, 16, 1, 5] {
        let sandbox = Sandbox::new();
        let name = |n: i64| format!("s{}", n % sessions);
        (0..sessions).for_each(|n| append(&sandbox.transcript(&name(n)), turns(&name(n), 0..1500)));
        let start = |n: i64| {
            (
                n,
                sandbox.spawn(
                    &[["hook", "statusline", "backfill"][n as usize % 3]],
                    &sandbox.payload("stop", &name(n)),
                ),
            )
        };
        for (n, child) in (0..16).map(start).collect::<Vec<_>>() {
            let output = child.wait_with_output().unwrap();
            // On a slow machine a backfill says that it waits. A hook and the badge never do.
            let waiting = b"xptally: waiting for another process that holds the ledger\n";
            let is_quiet = output.stderr.is_empty() || (n % 3 == 2 && output.stderr == waiting);
            assert!(output.status.success() && is_quiet, "{output:?}");
            assert!(n % 3 != 1 || !output.stdout.is_empty());
        }
        assert_sound(&sandbox, 1500 * sessions);
        assert_eq!(sandbox.finding("swallowed_error"), Value::Null);
    }
}

/// The locks are held until the end, so a run that waited for one would never return.
#[test]
fn the_badge_and_hooks_answer_while_others_hold_the_locks() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.badge();
    sandbox.add("s1", &[reply("b", 5)]);
    let hold = |path| {
        let file = File::open(path).unwrap();
        fs2::FileExt::lock_exclusive(&file).unwrap();
        file
    };
    let answers = || {
        assert_eq!(
            sandbox.badge(),
            "⚔ Lv 1 ▰▱▱▱▱▱▱▱▱▱ 115 XP │ session +115 │ Opus 5.6 │ ctx 0% │ <$0.01 │ catching up"
        );
        assert_eq!(
            sandbox.hook("stop"),
            "+0 XP this turn │ session 115, <$0.01, reminders 0 │ catching up"
        );
    };
    let session_locks: Vec<File> = fs::read_dir(sandbox.own("locks"))
        .unwrap()
        .map(|entry| hold(entry.unwrap().path()))
        .collect();
    answers();
    drop(session_locks);

    let writer = sandbox.sql();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    answers();
    drop(writer);

    let repairing = hold(sandbox.own("ledger.lock"));
    assert_has(&sandbox.badge(), "xptally: catching up");
    drop(repairing);
    assert_eq!(sandbox.json(&["report"])["totals"]["xp"], 230);
}

/// A limit on file size fails a later write each time, as a filling disk would. CI also fills a real one.
#[cfg(unix)]
#[test]
fn whichever_write_fails_nothing_is_lost() {
    let mut failures = 0;
    for blocks in (0..400).step_by(8) {
        let sandbox = Sandbox::new();
        append(&sandbox.transcript("s1"), turns("s1", 0..10));
        if blocks % 16 == 0 {
            sandbox.backfill();
        }
        append(&sandbox.transcript("s1"), turns("s1", 10..300));
        let full = |args: &[&str]| {
            run(
                sandbox.limited(&format!("-f {blocks}"), args),
                sandbox.payload("stop", "s1").to_string(),
            )
        };
        let badge = full(&["statusline"]).exits(0).stdout;
        assert_has(&badge, if blocks % 16 == 0 { "Lv" } else { "⚔" });
        full(&["hook"]).exits(0);
        let backfill = full(&["backfill"]);
        if backfill.code != 0 {
            failures += 1;
            assert_has(&backfill.exits(1).stderr, "tally/ledger");
        }
        sandbox.backfill();
        assert_sound(&sandbox, 300);
    }
    assert!((5..50).contains(&failures), "{failures} backfills failed");
}

#[cfg(unix)]
#[test]
fn a_read_only_ledger_shows_what_it_holds_and_catches_up_later() {
    let sandbox = Sandbox::unprivileged();
    append(&sandbox.transcript("s1"), turns("s1", 0..2));
    sandbox.backfill();
    append(&sandbox.transcript("s1"), turns("s1", 2..5));
    let set_modes = |file_mode, folder_mode| {
        for entry in walkdir::WalkDir::new(sandbox.own("")).into_iter().flatten() {
            chmod(
                entry.path(),
                if entry.file_type().is_dir() {
                    folder_mode
                } else {
                    file_mode
                },
            );
        }
    };
    set_modes(0o400, 0o500);
    assert_has(
        &sandbox.badge(),
        "230 XP │ session +230 │ reminders 2 │ Opus 5.6 │ ctx 0% │ <$0.01 │ not counting",
    );
    assert_has(
        &sandbox.hook("stop"),
        "session 230, <$0.01, reminders 2 │ not counting",
    );
    assert_has(
        &sandbox.run(&["backfill"]).exits(1).stderr,
        "tally/ledger.db",
    );
    let report = sandbox.run(&["report", "--json"]).exits(0);
    assert_eq!(report.json()["totals"], totals_of_turns(2));
    assert_has(&report.stderr, "showing what was counted before");
    assert_eq!(sandbox.finding("writable")["status"], "action");
    set_modes(0o600, 0o700);
    sandbox.hook("session-end");
    assert_sound(&sandbox, 5);
}

#[cfg(unix)]
#[test]
fn a_read_only_home_without_a_ledger_claims_no_level() {
    let sandbox = Sandbox::unprivileged();
    sandbox.add("s1", &[reply("a", 5)]);
    chmod(&sandbox.home, 0o555);
    assert_eq!(
        sandbox.badge(),
        "⚔ xptally: not counting: run `xptally doctor` │ Opus 5.6 │ ctx 0%"
    );
    assert_has(&sandbox.hook("stop"), "not counting");
    assert_has(&sandbox.run(&["backfill"]).exits(1).stderr, "my home/tally");
    chmod(&sandbox.home, 0o777);
}

#[test]
fn a_payload_may_come_in_parts_through_a_pipe_that_stays_open() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    let mut command = sandbox.command(&["statusline"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let payload = sandbox.payload("statusline", "s1").to_string();
    // The first part ends in a brace, and is not whole.
    let (first, rest) = payload.split_at(payload.find('}').unwrap() + 1);
    stdin.write_all(first.as_bytes()).unwrap();
    std::thread::sleep(Duration::from_millis(30));
    stdin.write_all(rest.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_has(&String::from_utf8(output.stdout).unwrap(), "session +115");
}

#[cfg(unix)]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = std::time::Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(
            std::time::Instant::now() < deadline,
            "timed out waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(unix)]
#[test]
fn a_wrapped_command_and_its_children_end_with_a_cancelled_status_line() {
    use rustix::process::{Pid, Signal, kill_process};

    for signal in [Signal::TERM, Signal::KILL] {
        let sandbox = Sandbox::new();
        sandbox.configure("wrapped_timeout_ms = 60000");
        let mut mkfifo = sandbox.program("mkfifo");
        mkfifo.arg("held");
        run(mkfifo, "").exits(0);
        // The pipe opens when the command's child starts, and ends when that child does.
        let script = "sleep 200 >held & wait";
        let mut child = sandbox.spawn(&["statusline", "--wrap", script], &json!({}));
        let held = fs::File::open(sandbox.path("held")).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait().unwrap();
        let reader = std::thread::spawn(|| std::io::read_to_string(held));
        wait_until("its child to end", || reader.is_finished());
    }
}

#[cfg(unix)]
#[test]
fn what_a_wrapped_command_leaves_running_on_purpose_goes_on() {
    let sandbox = Sandbox::new();
    let script = "(until [ -e go ] || [ ! -d \"$HOME\" ]; do sleep 0.05; done; : >cache) >/dev/null & echo mine";
    assert_has(&sandbox.text(&["statusline", "--wrap", script]), "mine");
    append(&sandbox.path("go"), "");
    wait_until("the cache", || sandbox.path("cache").exists());
}
