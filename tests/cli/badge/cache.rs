//! The file that spares an idle status line the ledger, and odd files in our folder.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

const ALL: &str = "segments = ['level', 'xp', 'session', 'reminders', 'context', 'limits', 'today', 'streak', 'burn']";

fn answers(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.own("cache")).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.to_str().unwrap().contains("badge-"))
        .collect()
}

/// Leaves an answer in the cache, as a terminal does once the ledger has been still for a moment.
fn idle(sandbox: &Sandbox, payload: &Value) -> String {
    sleep(Duration::from_millis(60));
    sandbox.badge_for(payload)
}

/// What a run shows that cannot open the ledger.
fn while_locked(sandbox: &Sandbox, payload: &Value) -> String {
    let lock = File::open(sandbox.own("ledger.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.badge_for(payload)
}

#[test]
fn an_idle_terminal_needs_no_ledger_and_its_file_names_nothing() {
    let sandbox = Sandbox::with(&[reply("a", 5).with("gitBranch", "secret-branch")]);
    sandbox.set_clock("2026-11-03T10:00:00Z");
    let payload = sandbox.payload("statusline", "s1");
    let badge = sandbox.badge();
    assert_has(&while_locked(&sandbox, &payload), "catching up");
    idle(&sandbox, &payload);
    assert_eq!(while_locked(&sandbox, &payload), badge);
    let kept = fs::read_to_string(&answers(&sandbox)[0]).unwrap();
    for name in ["/", "\\", "app", "secret", "Mock", "s1"] {
        assert_lacks(&kept, name);
    }
    sandbox
        .run(&["forget", "--session", "s1", "--yes"])
        .exits(0);
    assert_eq!(answers(&sandbox), [] as [PathBuf; 0]);
}

#[test]
fn the_badge_with_the_cache_always_equals_the_badge_without_it() {
    const CHANGES: u64 = 14;
    for seed in [1_u64, 2] {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut changes = Vec::from_iter((0..CHANGES).chain(0..CHANGES));
        random.shuffle(&mut changes);
        let mut below = |limit: u64| random.u64(..limit);
        let sandbox = Sandbox::with(&[reply("first", 5)]);
        sandbox.configure(ALL);
        let mut now: Timestamp = "2026-11-03T23:10:00Z".parse().unwrap();
        let reset = (now + SignedDuration::from_hours(3)).to_string();
        let limits =
            |used: u64| json!({"five_hour": {"used_percentage": used, "resets_at": reset}});
        let mut payload = sandbox.payload("statusline", "s1");
        let mut other = sandbox.payload("statusline", "s2");
        sandbox.backfill();
        let mut was_cached = 0;
        for (step, change) in changes.into_iter().enumerate() {
            let (id, used) = (format!("r{step}"), 20 + 2 * step as u64);
            let new = reply(&id, below(9000) as i64).at(&now.to_string());
            match change {
                0 => sandbox.add("s1", &[prompt(&id, BLOCK).at(&now.to_string())]),
                1 => sandbox.add("s1", &[new]),
                2 => sandbox.add(&format!("s1/subagents/agent-{}", below(2)), &[new]),
                3 => {
                    sandbox.add("s2", &[new.session("s2")]);
                    other["rate_limits"] = limits(used);
                    sandbox.badge_for(&other);
                }
                4 => payload["rate_limits"] = limits(used),
                5 => now += SignedDuration::from_secs(below(50) as i64),
                6 => now += SignedDuration::from_mins(30 + below(60) as i64),
                7 => sandbox.configure(
                    ["context_warning_percent = 1", ALL, "segments = ['today']"][below(3) as usize],
                ),
                8 => payload["context_window"]["context_window_size"] = json!(2000 + below(9000)),
                9 => {
                    for path in answers(&sandbox) {
                        let mut bytes = fs::read(&path).unwrap();
                        let at = below(bytes.len() as u64) as usize;
                        bytes[at] ^= 1 << below(8);
                        fs::write(path, bytes).unwrap();
                    }
                }
                10 => {
                    let gone = format!("gone{step}");
                    sandbox.add(&gone, &[new.session(&gone)]);
                    sandbox.backfill();
                    idle(&sandbox, &payload);
                    sandbox
                        .run(&["forget", "--session", &gone, "--yes"])
                        .exits(0);
                }
                11 => sandbox.add("s1", &[compaction(&id, 9000, 500)]),
                12 => {
                    sandbox.add("s3", &[new.session("s3")]);
                    sandbox.backfill();
                }
                _ => {
                    let sound = fs::read(sandbox.own("ledger.db")).unwrap();
                    fs::write(sandbox.own("ledger.db"), vec![b'x'; sound.len()]).unwrap();
                    assert_has(&idle(&sandbox, &payload), "damaged");
                    fs::write(sandbox.own("ledger.db"), sound).unwrap();
                }
            }
            sandbox.set_clock(now);
            let with_cache = if below(2) == 0 {
                idle(&sandbox, &payload)
            } else {
                sandbox.badge_for(&payload)
            };
            answers(&sandbox)
                .iter()
                .for_each(|path| fs::remove_file(path).unwrap());
            let without = idle(&sandbox, &payload);
            assert_eq!(
                with_cache, without,
                "seed {seed}, step {step}, change {change}"
            );
            was_cached += u64::from(while_locked(&sandbox, &payload) == without);
        }
        assert!(
            was_cached >= 2 * CHANGES - 4,
            "only {was_cached} were cached"
        );
    }
}

#[cfg(unix)]
#[test]
fn no_special_file_among_ours_holds_up_the_status_line_or_a_hook() {
    let used = || {
        let sandbox = Sandbox::with(&[reply("a", 5)]);
        sandbox.hook("session-start");
        idle(&sandbox, &sandbox.payload("statusline", "s1"));
        sandbox
    };
    let sandbox = used();
    let mut names = Vec::from_iter(
        [
            "config.toml",
            "errors.log",
            "ledger.damaged",
            "ledger.db-journal",
            "catch-up.stamp",
        ]
        .map(PathBuf::from),
    );
    idle(&sandbox, &sandbox.payload("statusline", "s1"));
    for folder in ["", "locks", "cache"] {
        let paths = fs::read_dir(sandbox.own(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let files = paths.filter(|path| path.is_file());
        names.extend(files.map(|path| path.strip_prefix(sandbox.own("")).unwrap().to_owned()));
    }
    for name in names {
        let sandbox = used();
        let path = sandbox.own("").join(&name);
        let _ = fs::remove_file(&path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(
            sandbox
                .program("mkfifo")
                .arg(path)
                .status()
                .unwrap()
                .success()
        );
        sandbox.add("s1", &[reply("b", 5)]);
        for (verb, payload) in [
            ("statusline", "statusline"),
            ("hook", "stop"),
            ("statusline", "statusline"),
        ] {
            let mut child = sandbox.spawn(&[verb], &sandbox.payload(payload, "s1"));
            let ended = (0..2000).any(|_| {
                sleep(Duration::from_millis(10));
                child.try_wait().unwrap().is_some()
            });
            let _ = child.kill();
            assert!(
                ended && child.wait().unwrap().success(),
                "{verb} with a FIFO at {name:?}"
            );
        }
    }
}
