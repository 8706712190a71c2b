//! The first count of a large history, which builds a new ledger beside the one that hooks use.

use std::time::{Duration, Instant};

use crate::support::*;

/// Session `old` has enough bytes for that, a fork that copies it, a conflict, and a bad line.
fn large_history() -> Sandbox {
    let sandbox = Sandbox::new();
    append(&sandbox.own("machine.id"), "0123456789abcdef");
    let padding = Record::new("progress", "p")
        .session("old")
        .with("padding", "x".repeat(9 << 20));
    append(
        &sandbox.transcript("old"),
        turns("old", 0..300) + &padding.line() + "a bad line\n",
    );
    let copies = turns("old", 0..300).replace(
        r#""sessionId":"old""#,
        r#""requestSessionId":"old","sessionId":"fork""#,
    );
    let conflict = reply("old-7", 5).usage("input_tokens", 11).session("fork");
    append(&sandbox.transcript("fork"), copies + &conflict.line());
    sandbox
}

#[test]
fn it_gives_the_rows_and_gaps_of_counting_one_file_at_a_time() {
    let sandbox = large_history();
    let summary = sandbox.backfill();
    assert_eq!(
        (&summary["new_replies"], &summary["bad_lines"]),
        (&json!(301), &json!(1))
    );
    assert!(sandbox.own("locks/rebuild").exists());
    assert_eq!(sandbox.backfill()["bytes_read"], 0);
    assert_eq!(sandbox.finding("id_conflict")["count"], 1);
    assert_eq!(sandbox.finding("integrity")["status"], "ok");
    let at_once = sandbox.export();

    std::fs::remove_dir_all(sandbox.own("")).unwrap();
    append(&sandbox.own("machine.id"), "0123456789abcdef");
    let old = std::fs::read_to_string(sandbox.transcript("old")).unwrap();
    let small = old
        .lines()
        .filter(|line| line.len() < 10_000)
        .map(|line| format!("{line}\n"));
    std::fs::write(sandbox.transcript("old"), String::from_iter(small)).unwrap();
    assert_eq!(sandbox.export(), at_once);
    assert!(!sandbox.own("locks/rebuild").exists());
}

#[test]
fn hooks_that_run_meanwhile_and_kills_lose_nothing() {
    let sandbox = large_history();
    let (mut wait, mut turns_done) = (Duration::from_millis(5), 0);
    sandbox.hook("session-start");
    loop {
        let mut child = sandbox.spawn(&["backfill"], &Value::Null);
        // Its log goes at once, so only the hook can have counted it.
        let session = format!("live-{turns_done}");
        let path = sandbox.path(&format!("{session}.jsonl"));
        append(&path, turns(&session, 0..1));
        let mut payload = sandbox.payload("session-end", &session);
        payload["transcript_path"] = json!(path);
        while sandbox
            .run(&["report", "--no-sync", "--session", &session])
            .code
            != 0
        {
            sandbox.hook_for(&payload);
        }
        std::fs::remove_file(path).unwrap();
        turns_done += 1;
        std::thread::sleep(wait);
        if child.try_wait().unwrap().is_some() {
            break;
        }
        child.kill().unwrap();
        child.wait().unwrap();
        wait *= 2;
    }
    assert_eq!(sandbox.totals()["replies"], 301 + turns_done);
    assert_eq!(sandbox.finding("integrity")["status"], "ok");
}

#[test]
fn two_at_once_count_once_and_what_was_forgotten_stays_out() {
    let sandbox = large_history();
    let secret = |id: &str| reply(id, 5).session(id).with("cwd", "/work/acme");
    let (old, away) = (sandbox.transcript("old"), sandbox.path("away"));
    std::fs::rename(&old, &away).unwrap();
    sandbox.add("a", &[secret("a")]);
    sandbox.text(&["forget", "--project", "acme", "--yes"]);
    std::fs::rename(away, old).unwrap();
    sandbox.add("b", &[secret("b")]);
    for child in [(); 2].map(|()| sandbox.spawn(&["backfill"], &Value::Null)) {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(sandbox.totals()["replies"], 301);
    assert_lacks(&sandbox.export(), "acme");
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn until_it_ends_no_level_is_news_and_the_next_session_takes_up_a_killed_one() {
    let sandbox = large_history();
    sandbox.hook("session-start");
    // An open ledger keeps the count from ending.
    let open = std::fs::File::open(sandbox.own("ledger.lock")).unwrap();
    open.lock_shared().unwrap();
    let mut count = sandbox.spawn(&["background"], &Value::Null);
    wait_until(|| sandbox.own("rebuilding").exists());
    assert_has(&sandbox.hook("session-start"), "counting your history");
    count.kill().unwrap();
    count.wait().unwrap();
    drop(open);

    assert_has(&sandbox.badge(), "catching up");
    sandbox.add("s1", &[reply("live", 2000)]);
    let said = sandbox.hook("stop");
    assert_has(&said, "catching up");
    assert_lacks(&said, "Lv ");
    assert_eq!(said.lines().count(), 1, "{said}");

    assert_has(&sandbox.hook("session-start"), "counting your history");
    wait_until(|| !sandbox.badge().contains("catching up"));
    assert_eq!(sandbox.totals()["replies"], 302);
    assert_has(&sandbox.hook("stop"), "Level up!");
}

#[test]
fn a_report_counts_a_subagent_that_arrives_after_its_old_session() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    set_age(&sandbox.transcript("s1"), 120);
    sandbox.text(&["report"]);
    let folder = sandbox.transcript("s1").with_extension("");
    append(
        &folder.join("subagents/agent-a.jsonl"),
        reply("b", 5).line(),
    );
    assert_eq!(sandbox.json(&["report"])["totals"]["replies"], 2);
}

#[test]
fn a_large_count_is_backed_up_after_its_answer() {
    let sandbox = Sandbox::new();
    append(&sandbox.transcript("s1"), turns("s1", 0..2000));
    assert_eq!(sandbox.backfill()["new_replies"], 2000);
    wait_until(|| sandbox.own("ledger.backup-1.db").exists());
    std::fs::remove_file(sandbox.transcript("s1")).unwrap();
    std::fs::write(sandbox.own("ledger.db"), "").unwrap();
    sandbox.text(&["doctor", "--repair"]);
    assert_eq!(sandbox.totals(), totals_of_turns(2000));
}
