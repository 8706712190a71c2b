//! Forks, and the cache of each session's split.

use std::fs;
use std::path::Path;

use super::random::random_talk;
use crate::advise::november;
use crate::advise::talk::Talk;
use crate::support::*;

fn records(path: &Path) -> Vec<Record> {
    let text = fs::read_to_string(path).unwrap();
    let record = |line| Record(serde_json::from_str(line).unwrap());
    text.lines().map(record).collect()
}

/// What `--fork-session` writes first: its parent's records, with no usage.
fn copies(records: &[Record], fork: &str) -> Vec<Record> {
    let copy = |record: &Record| {
        let Record(json) = record;
        let copy = record.clone().session(fork);
        if json["type"] != "assistant" {
            return copy;
        }
        let origin = json.get("requestSessionId").unwrap_or(&json["sessionId"]);
        copy.with("requestSessionId", origin.clone()).with(
            "message.usage",
            json!({"input_tokens": 0, "output_tokens": 0}),
        )
    };
    records.iter().map(copy).collect()
}

#[test]
fn a_fork_begins_with_what_its_parent_held_when_it_was_forked() {
    let sandbox = november();
    let mut parent = Talk::new("parent", 3);
    parent.reply(20_000).call("Read", 149_000).reply(150_000);
    parent.call("Grep", 4000).save(&sandbox);
    let inherited = copies(&records(&sandbox.transcript("parent")), "fork");
    fs::remove_file(sandbox.transcript("parent")).unwrap();
    parent.reply(5000).call("Bash", 9000).reply(10_000);
    parent.save(&sandbox);
    sandbox.add("fork", &inherited);
    Talk::new("fork", 4).reply(177_000).save(&sandbox);

    let story = sandbox.json(&["session", "fork"]);
    assert_eq!(story["forked_from"], "parent");
    assert_eq!(story["totals"]["replies"], 1);
    assert_eq!(
        story["context"][0]["sources"],
        json!({"tool results": 153_000.0, "start-up": 20_000.0, "earlier output": 2000.0, "prompts": 2000.0})
    );
    let sources = story["sources"].as_object().unwrap().values();
    let sum: f64 = sources.map(|usd| usd.as_f64().unwrap()).sum();
    assert!((sum - story["cost_usd"].as_f64().unwrap()).abs() < 1e-9);
    assert_has(&sandbox.text(&["session", "fork"]), "Forked from  parent\n");
}

fn cached_sessions(sandbox: &Sandbox) -> i64 {
    let count = "SELECT count(*) FROM splits";
    (sandbox.sql().query_row(count, [], |row| row.get(0))).unwrap()
}

fn splits(sandbox: &Sandbox) -> Vec<Value> {
    let questions: [&[&str]; 3] = [
        &["--by", "session,command"],
        &["--by", "session,source,tool,day"],
        &["--by", "source,hook", "--since", "2026-11-03T13:07"],
    ];
    let ask = |args: &[&str]| {
        sandbox.json(&[&["report", "--no-sync", "--top", "1000"], args].concat())["rows"].take()
    };
    questions.map(ask).into()
}

/// A session with a subagent, a fork of it, and a fork of that. Each file comes with its name.
fn family(random: &mut fastrand::Rng) -> Vec<(String, Vec<Record>)> {
    let (scratch, mut files) = (november(), Vec::new());
    let mut parent: Vec<Record> = Vec::new();
    for (session, day) in [("s1", 3), ("s2", 12), ("s3", 21)] {
        parent.truncate(random.usize(parent.len() / 2..=parent.len()));
        scratch.add(session, &copies(&parent, session));
        random_talk(random, Talk::new(session, day)).save(&scratch);
        parent = records(&scratch.transcript(session));
        files.push((session.to_owned(), parent.clone()));
    }
    let agent = random_talk(random, Talk::of_subagent("s1", "a1", 3));
    agent.save(&scratch);
    let name = agent.file_name();
    files.push((name.clone(), records(&scratch.transcript(&name))));
    files
}

#[test]
fn the_cached_split_equals_the_replayed_one_whatever_has_happened() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (sandbox, elsewhere) = (november(), november());
        let mut files = family(&mut random);
        // One of them was written on another machine, and only comes by import.
        let away = seed as usize;
        Talk::new("other", 2).reply(9000).save(&sandbox);
        let mut steps = Vec::from_iter((0..files.len() * 3).map(|step| step % files.len()));
        steps.extend([10, 11, 12]);
        random.shuffle(&mut steps);
        for step in steps {
            match step {
                10 => sandbox.configure("[prices.claude-opus-5]\ninput = 7\noutput = 31"),
                11 => {
                    sandbox.backfill();
                    let damage = "UPDATE replies SET read = read + 1 WHERE rowid % 5 = 1";
                    sandbox.sql().execute(damage, []).unwrap();
                    let repair = sandbox.run(&["doctor", "--repair"]).stdout;
                    assert_has(&repair, "is sound");
                    assert_lacks(&repair, "was sound");
                }
                12 => drop(sandbox.run(&["forget", "--session", ["s2", "s1"][away], "--yes"])),
                file => {
                    let (name, records) = &mut files[file];
                    let more = random.usize(records.len() / 3..=records.len());
                    let more = Vec::from_iter(records.drain(..more));
                    if file == away {
                        elsewhere.add(name, &more);
                        run(sandbox.command(&["import", "-"]), elsewhere.export()).exits(0);
                    } else {
                        sandbox.add(name, &more);
                    }
                }
            }
            sandbox.backfill();
            let cached = splits(&sandbox);
            assert!(cached_sessions(&sandbox) > 0);
            sandbox.sql().execute("DELETE FROM splits", []).unwrap();
            // A writer that holds the ledger keeps the cache empty, so the answer is replayed.
            let writer = sandbox.sql();
            writer.execute_batch("BEGIN IMMEDIATE").unwrap();
            let replayed = splits(&sandbox);
            drop(writer);
            assert_eq!(cached_sessions(&sandbox), 0);
            assert_eq!(cached, replayed, "seed {seed}, step {step}");
            assert_eq!(splits(&sandbox), replayed, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn a_reply_drops_the_splits_of_its_session_and_its_forks_and_hooks_refill_none() {
    let sandbox = november();
    for (name, records) in family(&mut fastrand::Rng::with_seed(1)) {
        sandbox.add(&name, &records);
    }
    Talk::new("other", 2).reply(9000).save(&sandbox);
    sandbox.backfill();
    splits(&sandbox);
    assert_eq!(cached_sessions(&sandbox), 4);
    sandbox.add("s1", &[reply("later", 5)]);
    sandbox.badge();
    sandbox.hook("stop");
    assert_eq!(cached_sessions(&sandbox), 1);
}

#[cfg(unix)]
#[test]
fn a_ledger_that_cannot_be_written_still_splits_a_cost() {
    let sandbox = Sandbox::unprivileged();
    let mut talk = Talk::new("s1", 3);
    talk.reply(20_000).call("Read", 6000).reply(7000);
    talk.save(&sandbox);
    sandbox.backfill();
    let set_modes = |file, folder| {
        for entry in walkdir::WalkDir::new(sandbox.own("")).into_iter().flatten() {
            chmod(
                entry.path(),
                if entry.path().is_dir() { folder } else { file },
            );
        }
    };
    set_modes(0o400, 0o500);
    let read_only = sandbox
        .run(&["report", "--by", "tool", "--json"])
        .exits(0)
        .json();
    set_modes(0o600, 0o700);
    assert_eq!(read_only["rows"][0]["carried_cost_usd"], 0.0375);
}
