//! `xptally sync`.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::support::*;

mod forgetting;

fn machine(name: &str, folder: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!("machine_name = '{name}'\nkeep_titles = true"));
    sandbox.text(&["sync", folder.to_str().unwrap()]);
    sandbox
}

/// Two machines and the sandbox that holds their folder.
fn pair() -> (Sandbox, Sandbox, Sandbox) {
    let cloud = Sandbox::new();
    (
        machine("laptop", &cloud.home),
        machine("desktop", &cloud.home),
        cloud,
    )
}

fn work(machine: &Sandbox, session: &str, numbers: std::ops::Range<i64>) {
    append(&machine.transcript(session), turns(session, numbers));
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .map(|entry| entry.into_path())
        .filter(|path| path.is_file())
        .collect()
}

fn unpacked(path: &Path) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(fs::File::open(path).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    text
}

fn packed(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

/// Syncs, and gives the one file that this adds.
fn send(machine: &Sandbox, folder: &Path) -> PathBuf {
    let before = files_in(folder);
    machine.text(&["sync"]);
    let mut added = files_in(folder);
    added.retain(|path| !before.contains(path));
    assert_eq!(added.len(), 1);
    added.remove(0)
}

fn copy_of(machine: &Sandbox) -> Sandbox {
    let copy = Sandbox::new();
    for path in files_in(&machine.own("")) {
        let name = path.strip_prefix(machine.own("")).unwrap();
        append(&copy.own(name.to_str().unwrap()), fs::read(&path).unwrap());
    }
    copy
}

fn subfolder(machine: &Sandbox, folder: &Path) -> PathBuf {
    let id = fs::read_to_string(machine.own("machine.id")).unwrap();
    folder.join(format!("xptally-{}", id.trim()))
}

fn all_text_in(folder: &Path) -> String {
    files_in(folder).iter().map(|path| unpacked(path)).collect()
}

fn machines(sandbox: &Sandbox) -> Vec<Value> {
    let mut findings = sandbox.run(&["doctor", "--json"]).json()["findings"]
        .as_array()
        .unwrap()
        .clone();
    findings.retain(|finding| finding["area"] == "machines");
    findings
}

#[track_caller]
fn wait_for_replies(sandbox: &Sandbox, replies: i64) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while sandbox.totals()["replies"] != replies {
        assert!(Instant::now() < deadline, "{}", sandbox.totals());
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn two_machines_get_one_history_and_a_new_one_gets_all_of_it() {
    let (laptop, desktop, cloud) = pair();
    work(&laptop, "s1", 0..3);
    work(&desktop, "s2", 0..2);
    laptop.text(&["sync"]);
    assert_has(
        &desktop.text(&["sync"]),
        "Sent 2 replies. Received 3 new replies, +345 XP, from laptop.",
    );
    laptop.text(&["sync"]);
    let new = Sandbox::new();
    let said = new.text(&["sync", cloud.home.to_str().unwrap()]);
    insta::assert_snapshot!(cloud.portable(&said));
    for sandbox in [&laptop, &desktop, &new] {
        assert_eq!(sandbox.totals(), totals_of_turns(5));
        assert_eq!(sandbox.export(), laptop.export());
    }
    let rows = new.json(&["report", "--by", "machine"])["rows"].take();
    assert_eq!(
        [&rows[0]["key"], &rows[0]["replies"]],
        [&json!("laptop"), &json!(3)]
    );
    assert_has(
        machines(&desktop)[2]["message"].as_str().unwrap(),
        "laptop was last heard from at 20",
    );
}

#[test]
fn only_a_machine_that_sent_something_is_named_and_a_silent_one_is_noted() {
    let (laptop, desktop, cloud) = pair();
    let server = machine("server", &cloud.home);
    work(&laptop, "s1", 0..3);
    work(&server, "s2", 0..2);
    laptop.text(&["sync"]);
    fs::write(send(&server, &cloud.home), "noise").unwrap();
    assert_has(&desktop.text(&["sync"]), "+345 XP, from laptop.");

    for (days, status) in [(29, "ok"), (31, "note")] {
        desktop.set_clock(jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days));
        let found = machines(&desktop);
        assert_eq!([&found[1]["status"], &found[2]["status"]], ["ok", status]);
    }
}

#[test]
fn a_file_holds_only_what_is_new_and_no_title() {
    let (laptop, desktop, cloud) = pair();
    work(&laptop, "s1", 0..50);
    let title = json!({"type": "custom-title", "customTitle": "Secret title", "sessionId": "s1"});
    laptop.add("s1", &[Record(title)]);
    assert_lacks(&unpacked(&send(&laptop, &cloud.home)), "Secret");
    work(&laptop, "s1", 50..51);
    let text = unpacked(&send(&laptop, &cloud.home));
    assert_eq!(
        text.lines().count(),
        ["header", "session", "reply", "reminder", "end"].len()
    );
    assert_lacks(&text, "Secret");

    let before = files_in(&cloud.home);
    assert_has(&desktop.text(&["sync"]), "Sent 0 replies. Received 51");
    for sandbox in [&laptop, &desktop] {
        assert_has(&sandbox.text(&["sync"]), "Nothing is new");
    }
    assert_eq!(files_in(&cloud.home), before);
    assert_eq!(desktop.totals(), totals_of_turns(51));
}

#[test]
fn an_exports_titles_are_stored_only_by_an_import_with_keep_titles() {
    let (laptop, desktop, cloud) = pair();
    let title = json!({"type": "custom-title", "customTitle": "Secret title", "sessionId": "s1"});
    laptop.add("s1", &[reply("a", 5), Record(title)]);
    let export = laptop.export();
    let by_hand = send(&laptop, &cloud.home).with_file_name("by-hand.gz");
    fs::write(by_hand, packed(&export)).unwrap();
    desktop.text(&["sync"]);
    assert_lacks(&desktop.export(), "Secret");

    let other = Sandbox::new();
    let import = || run(other.command(&["import", "-"]), &export);
    let stored = || other.text(&["export", "--no-sync"]);
    assert_has(&import().exits(0).stdout, "Left out 1 session title.");
    assert_lacks(&stored(), "Secret");
    other.configure("keep_titles = yes");
    assert_has(&import().exits(0).stderr, "keep_titles");
    assert_lacks(&stored(), "Secret");
    other.configure("keep_titles = true");
    assert_lacks(&import().exits(0).stdout, "Left out");
    assert_has(&stored(), "Secret");
    other.configure("keep_titles = false");
    assert_lacks(&stored(), "Secret");
}

#[test]
fn a_sessions_end_and_start_exchange_without_a_command() {
    let (laptop, desktop, cloud) = pair();
    let before = files_in(&cloud.home).len();
    work(&laptop, "s1", 0..3);
    laptop.hook("session-end");
    let is_whole = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "gz");
    let deadline = Instant::now() + Duration::from_secs(60);
    while files_in(&cloud.home)
        .iter()
        .filter(|path| is_whole(path))
        .count()
        == before
    {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
    desktop.hook("session-start");
    wait_for_replies(&desktop, 3);

    assert_has(&laptop.text(&["sync", "--off"]), "Sync is off.");
    assert_has(&laptop.run(&["sync"]).exits(2).stderr, "xptally sync DIR");
    assert_eq!(machines(&laptop), Vec::<Value>::new());
}

#[test]
fn a_file_that_is_not_whole_waits_and_a_conflicted_copy_adds_nothing() {
    let (laptop, desktop, cloud) = pair();
    work(&laptop, "s1", 0..40);
    let path = send(&laptop, &cloud.home);
    let (whole, text) = (fs::read(&path).unwrap(), unpacked(&path));
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    for (bytes, cause) in [
        (Vec::new(), "it is empty"),
        (whole[..whole.len() / 2].to_vec(), "it is cut short"),
        (flipped, "it is damaged"),
        (
            packed(&text.replace("\"version\":3", "\"version\":5")),
            "format version 5 is newer",
        ),
        (
            packed(&text.replace("claude-opus-4-6", &"x".repeat(129))),
            "longer than 128 bytes",
        ),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_has(&desktop.run(&["sync"]).exits(0).stderr, cause);
        assert_has(machines(&desktop)[2]["details"][0].as_str().unwrap(), cause);
        assert_eq!(desktop.totals(), totals_of_turns(0));
    }
    let name = path.file_name().unwrap().to_str().unwrap();
    fs::rename(&path, path.with_file_name(format!(".{name}.icloud"))).unwrap();
    assert_has(
        &desktop.run(&["sync"]).exits(0).stderr,
        "not been downloaded yet",
    );
    assert_has(&laptop.text(&["sync"]), "Nothing is new");

    fs::remove_file(path.with_file_name(format!(".{name}.icloud"))).unwrap();
    fs::write(&path, &whole).unwrap();
    fs::write(
        path.with_file_name("20261103 (conflicted copy).jsonl.gz"),
        &whole,
    )
    .unwrap();
    assert_eq!(desktop.run(&["sync"]).exits(0).stderr, "");
    assert_eq!(desktop.totals(), totals_of_turns(40));
    assert_eq!(machines(&desktop)[2]["status"], "ok");
}

#[test]
fn a_machine_sends_again_what_was_damaged_or_deleted_there() {
    for damage in [
        |path: &Path| fs::write(path, "noise"),
        |path: &Path| fs::remove_file(path),
    ] {
        let (laptop, desktop, cloud) = pair();
        work(&laptop, "s1", 0..4);
        let earlier = send(&laptop, &cloud.home);
        let name = earlier.file_name().unwrap().to_str().unwrap();
        fs::rename(&earlier, earlier.with_file_name(format!(".{name}.icloud"))).unwrap();
        work(&laptop, "s1", 4..6);
        damage(&send(&laptop, &cloud.home)).unwrap();
        assert_eq!(laptop.run(&["sync"]).exits(0).stderr, "");
        assert_eq!(files_in(earlier.parent().unwrap()).len(), 1);
        assert_eq!(desktop.run(&["sync"]).exits(0).stderr, "");
        assert_eq!(desktop.totals(), totals_of_turns(6));
    }
}

#[test]
fn a_missing_folder_is_named_and_not_made_and_nothing_is_lost_meanwhile() {
    let cloud = Sandbox::new();
    let folder = cloud.path("shared");
    let (laptop, desktop) = (machine("laptop", &folder), machine("desktop", &folder));
    fs::rename(&folder, cloud.path("away")).unwrap();
    work(&laptop, "s1", 0..3);
    assert_has(&laptop.run(&["sync"]).exits(1).stderr, "cannot read");
    assert_eq!(machines(&laptop)[0]["status"], "action");
    assert!(!folder.exists());
    fs::rename(cloud.path("away"), &folder).unwrap();
    assert_has(&laptop.text(&["sync"]), "Sent 3 replies");
    assert_eq!(machines(&laptop)[0]["status"], "ok");
    assert_has(&desktop.text(&["sync"]), "3 new replies");
}

#[test]
fn what_is_no_shared_folder_is_refused_and_sync_goes_on_as_it_was() {
    let (laptop, _desktop, cloud) = pair();
    append(&laptop.path("notes"), "x");
    let too_deep = files_in(&cloud.home)[0].parent().unwrap().to_owned();
    for (args, said) in [
        (["sync", "off"], "`xptally sync --off` stops"),
        (["sync", "status"], "`xptally sync ./status` makes it"),
        (["sync", "notes"], "it is not a folder"),
        (["sync", "no/such"], "the folder above it does not exist"),
        (
            ["sync", too_deep.to_str().unwrap()],
            "name the folder above it",
        ),
        (["sync", "."], "the ledger lies in"),
        (["import", cloud.home.to_str().unwrap()], "`xptally sync`"),
    ] {
        assert_has(&laptop.run(&args).exits(2).stderr, said);
    }
    assert!(!laptop.path("off").exists());
    work(&laptop, "s1", 0..1);
    send(&laptop, &cloud.home);
}

#[test]
fn leaving_a_folder_says_where_this_machines_files_stay() {
    let laptop = Sandbox::new();
    assert_lacks(&laptop.text(&["sync", "./first"]), "no longer");
    assert_lacks(&laptop.text(&["sync", "first"]), "no longer");
    let id = fs::read_to_string(laptop.own("machine.id")).unwrap();
    let delete = |folder| format!("delete:\n  ~/{folder}/xptally-{}\n", id.trim());
    let said = laptop.text(&["sync", "./second"]);
    assert_has(&said, "Sync no longer uses");
    assert_has(&said, &delete("first"));
    assert_has(&laptop.text(&["sync", "--off"]), &delete("second"));
}

#[cfg(unix)]
#[test]
fn a_machine_that_cannot_write_there_still_receives() {
    let (cloud, laptop) = (Sandbox::unprivileged(), Sandbox::unprivileged());
    let folder = cloud.path("shared");
    let desktop = machine("desktop", &folder);
    work(&desktop, "s2", 0..2);
    desktop.text(&["sync"]);
    work(&laptop, "s1", 0..3);
    chmod(&folder, 0o555);
    let refused = laptop.run(&["sync", folder.to_str().unwrap()]).exits(1);
    assert_has(&refused.stderr, "cannot write in");
    assert_eq!(laptop.totals(), totals_of_turns(5));
    chmod(&folder, 0o777);
    laptop.text(&["sync"]);
    desktop.text(&["sync"]);
    assert_eq!(desktop.totals(), totals_of_turns(5));
}

#[test]
fn two_machines_with_one_id_lose_nothing_and_come_to_rest() {
    let (laptop, desktop, cloud) = pair();
    work(&laptop, "s1", 0..2);
    laptop.text(&["sync"]);
    let twin = copy_of(&laptop);
    // As on a cloned disk, where nothing shows that the files are copies.
    fs::remove_file(twin.own("machine.id.born")).unwrap();
    twin.configure("machine_name = 'twin'");
    work(&laptop, "s1", 2..5);
    work(&twin, "s3", 0..4);
    twin.text(&["sync"]);
    // A repair makes the laptop replace every file under its id, the twin's too.
    fs::write(laptop.own("ledger.db"), "").unwrap();
    laptop.text(&["doctor", "--repair"]);
    laptop.text(&["sync"]);
    // A lost file makes the twin replace those that it sent.
    work(&twin, "s3", 4..5);
    fs::remove_file(send(&twin, &cloud.home)).unwrap();
    let all = [&laptop, &twin, &desktop];
    twin.text(&["sync"]);
    all.repeat(2)
        .iter()
        .for_each(|sandbox| drop(sandbox.text(&["sync"])));
    let at_rest = files_in(&cloud.home);
    for sandbox in all {
        sandbox.text(&["sync"]);
        assert_eq!(sandbox.totals(), totals_of_turns(10));
    }
    assert_eq!(files_in(&cloud.home), at_rest);
}

#[test]
fn a_copied_home_becomes_a_machine_of_its_own_and_sends_only_what_is_new() {
    let (laptop, _desktop, cloud) = pair();
    work(&laptop, "s1", 0..2);
    laptop.text(&["sync"]);
    let (copy, own) = (copy_of(&laptop), subfolder(&laptop, &cloud.home));
    copy.configure("machine_name = 'copy'");
    work(&copy, "s2", 0..3);
    assert_has(&copy.text(&["sync"]), "Sent 3 replies.");
    let copys_own = subfolder(&copy, &cloud.home);
    assert_ne!(copys_own, own);
    assert_has(&laptop.text(&["sync"]), "+345 XP, from copy.");
    assert_has(&copy.text(&["sync"]), "Nothing is new");
    assert_eq!(subfolder(&laptop, &cloud.home), own);
    assert_eq!(subfolder(&copy, &cloud.home), copys_own);
}

#[test]
fn files_that_vanish_and_return_leave_one_copy_of_the_history() {
    let (laptop, _desktop, cloud) = pair();
    work(&laptop, "s1", 0..1);
    laptop.text(&["sync"]);
    let (own, away) = (subfolder(&laptop, &cloud.home), laptop.path("away"));
    for _ in 0..3 {
        fs::rename(&own, &away).unwrap();
        laptop.text(&["sync"]);
        for path in files_in(&away) {
            fs::rename(&path, own.join(path.file_name().unwrap())).unwrap();
        }
        fs::remove_dir(&away).unwrap();
        laptop.text(&["sync"]);
        assert_eq!(all_text_in(&own).matches(r#""type":"reply""#).count(), 1);
    }
}

#[test]
fn a_sessions_end_has_sent_its_replies_although_another_run_is_still_receiving() {
    let (laptop, _desktop, cloud) = pair();
    let receiving = fs::File::open(laptop.own("locks/receive")).unwrap();
    receiving.lock().unwrap();
    work(&laptop, "s1", 0..3);
    laptop.hook("session-end");
    let reader = Sandbox::new();
    let deadline = Instant::now() + Duration::from_secs(30);
    while reader.totals()["replies"] != 3 {
        assert!(Instant::now() < deadline);
        reader.text(&["sync", cloud.home.to_str().unwrap()]);
    }
}

#[test]
fn the_folder_never_has_the_name_of_a_session_a_file_or_a_command() {
    let (laptop, desktop, cloud) = pair();
    let title = json!({"type": "ai-title", "aiTitle": "Secret title", "sessionId": "s1"});
    let records = [
        reply("a", 5).calling("t1", "Read", json!({"file_path": "/work/app/secret.rs"})),
        reply("b", 5).calling("t2", "Bash", json!({"command": "secret-tool run"})),
        Record(title),
    ];
    laptop.add("s1", &records);
    let assert_none_is_there = || {
        let text = all_text_in(&cloud.home);
        assert_has(&text, r#""Bash""#);
        assert_lacks(&text.to_lowercase(), "secret");
    };
    let sent = send(&laptop, &cloud.home);
    assert_none_is_there();
    // The whole history is sent by another path than what is new.
    fs::remove_file(sent).unwrap();
    laptop.text(&["sync"]);
    assert_none_is_there();
    desktop.text(&["sync"]);
    assert_eq!(desktop.totals(), laptop.totals());
}

#[test]
fn a_folder_with_files_of_any_released_format_gives_all_that_they_hold() {
    for version in 1..=3 {
        let export = repository(&format!("tests/formats/v{version}/export.jsonl"));
        let (cloud, imported) = (Sandbox::new(), Sandbox::new());
        append(
            &cloud.path("xptally-0123456789abcdef/20260101-000000-00000000.jsonl.gz"),
            packed(&fs::read_to_string(&export).unwrap()),
        );
        imported.text(&["import", export.to_str().unwrap()]);
        assert_ne!(imported.totals()["replies"], 0);
        let synced = Sandbox::new();
        synced.text(&["sync", cloud.home.to_str().unwrap()]);
        assert_eq!(synced.export(), imported.export());
    }
}

#[test]
fn an_export_of_some_remotes_or_projects_has_nothing_of_the_others() {
    let sandbox = Sandbox::new();
    let folder = |name: &str| sandbox.path(name).to_str().unwrap().to_owned();
    for (name, owner) in [("shop", "acme"), ("site", "acme"), ("diary", "me")] {
        let origin = format!("[remote \"origin\"]\nurl = git@git.example:{owner}/{name}\n");
        append(&sandbox.path(&format!("{name}/.git/config")), origin);
        let record = reply(name, 5).session(name).with("cwd", folder(name));
        sandbox.add(name, &[record]);
    }
    let moved = json!({"type": "relocated", "sessionId": "shop", "relocatedCwd": folder("diary")});
    let later = reply("later", 5).at("2026-11-03T11:00:00Z").session("shop");
    sandbox.add("shop", &[Record(moved), later.with("cwd", folder("diary"))]);
    for filters in [
        &["--remote", "git.example/acme"][..],
        &["--remote", "acme/shop", "--remote", "site"],
        &["--project", "shop", "--project", "site"],
    ] {
        let export = sandbox.text(&[&["export"], filters].concat());
        assert_eq!(export.matches(r#""type":"reply""#).count(), 2);
        assert_lacks(&export, "diary");
    }
    let refused = sandbox.run(&["export", "--remote", "nosuch"]).exits(2);
    assert_eq!(refused.stdout, "");
}

/// Each machine has a copy of the folder of its own, which a slow and careless service keeps in step.
#[test]
fn three_machines_end_equal_through_delays_damage_kills_and_wrong_clocks() {
    let rounds: u64 = std::env::var("XPTALLY_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    (0..rounds).for_each(|seed| three_machines(&mut fastrand::Rng::with_seed(22 + seed)));
}

fn three_machines(dice: &mut fastrand::Rng) {
    let clouds = [(); 3].map(|()| Sandbox::new());
    let all: Vec<Sandbox> = (0..3)
        .map(|n| machine(&format!("m{n}"), &clouds[n].home))
        .collect();
    all[1].set_clock("2031-01-01T00:00:00Z");
    all[2].set_clock("2020-01-01T00:00:00Z");
    let own_folder = |n: usize| {
        format!(
            "xptally-{}",
            fs::read_to_string(all[n].own("machine.id")).unwrap().trim()
        )
    };
    let carry = |from: usize, to: usize, dice: &mut fastrand::Rng, careless: bool| {
        let (source, target) = (
            clouds[from].path(&own_folder(from)),
            clouds[to].path(&own_folder(from)),
        );
        let _ = fs::remove_dir_all(&target);
        for path in files_in(&source) {
            let mut bytes = fs::read(&path).unwrap();
            match dice.u8(..6) {
                0 if careless => continue,
                1 if careless => bytes.truncate(dice.usize(..=bytes.len())),
                2 if careless => append(&target.join(format!("copy {}.gz", dice.u32(..))), &bytes),
                _ => {}
            }
            append(&target.join(path.file_name().unwrap()), bytes);
        }
    };

    let mut done = [0; 3];
    for _ in 0..70 {
        let n = dice.usize(..3);
        match dice.u8(..10) {
            0..=2 => {
                // Sessions are copied between machines too, so two may count one reply.
                let session = dice.usize(..3);
                let (from, to) = (dice.i64(0..=done[session]), done[session] + dice.i64(1..6));
                work(&all[n], &format!("s{session}"), from..to);
                done[session] = to;
            }
            3..=4 => drop(all[n].text(&["sync"])),
            5..=6 => {
                let mut child = all[n].spawn(&["sync"], &Value::Null);
                std::thread::sleep(Duration::from_micros(dice.u64(..60_000)));
                child.kill().unwrap();
                child.wait().unwrap();
            }
            7 => {
                let own = files_in(&clouds[n].path(&own_folder(n)));
                fs::write(dice.choice(own).unwrap(), "noise").unwrap();
            }
            _ => carry(n, (n + dice.usize(1..3)) % 3, dice, true),
        }
    }

    for _ in 0..2 {
        for (from, sandbox) in all.iter().enumerate() {
            sandbox.text(&["sync"]);
            (1..3).for_each(|step| carry(from, (from + step) % 3, dice, false));
        }
    }
    for sandbox in &all {
        assert_eq!(sandbox.totals(), totals_of_turns(done.iter().sum()));
        assert_eq!(sandbox.export(), all[0].export());
        assert_eq!(sandbox.finding("integrity")["status"], "ok");
    }
}
