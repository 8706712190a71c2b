//! Seeded damage to a ledger of 2,000 replies. `XPTALLY_FUZZ=50` makes the long run: 1,000 bit flips.

use std::fs;
use std::path::Path;

use crate::support::*;

const REPLIES: i64 = 2000;
const PAGE: usize = 4096;
const COPIES: [&str; 3] = ["ledger.db", "ledger.backup-1.db", "ledger.backup-2.db"];

fn rounds(quick: usize) -> usize {
    quick * std::env::var("XPTALLY_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

/// A ledger and its backup, and what they export.
fn counted() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    for number in 0..4 {
        let session = format!("s{number}");
        append(
            &sandbox.transcript(&session),
            turns(&session, 0..REPLIES / 4),
        );
    }
    append(&sandbox.transcript("s1"), "a bad line\n");
    sandbox.backfill();
    let export = sandbox.text(&["export"]);
    (sandbox, export)
}

fn copy_folder(from: &Path, to: &Path) {
    let _ = fs::remove_dir_all(to);
    fs::create_dir(to).unwrap();
    for file in fs::read_dir(from)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        // With that file, the copy would be taken for another machine.
        .filter(|path| path.is_file() && !path.ends_with("machine.id.born"))
    {
        fs::copy(&file, to.join(file.file_name().unwrap())).unwrap();
    }
}

fn change(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn any_flipped_bit_ends_in_the_same_rows_after_one_repair() {
    let ((sandbox, export), mut dice) = (counted(), fastrand::Rng::with_seed(11));
    let sound = sandbox.home.join("sound");
    copy_folder(&sandbox.own(""), &sound);
    let size = sandbox.own("ledger.db").metadata().unwrap().len() as usize;
    for round in 0..rounds(20) {
        copy_folder(&sound, &sandbox.own(""));
        // The header and the schema are a hundredth of the file, and where a flip does the most harm.
        let at = dice.usize(..[size, size, size, 2 * PAGE, 100][round % 5]);
        let bit = dice.u8(..8);
        // That flip makes the number of the next format, which is rightly refused.
        if (at, bit) != (63, 0) {
            change(&sandbox.own("ledger.db"), |bytes| bytes[at] ^= 1 << bit);
        }
        let repair = sandbox.run(&["doctor", "--repair"]);
        assert_eq!(
            repair.code, 0,
            "byte {at}, bit {bit}: {}{}",
            repair.stdout, repair.stderr
        );
        assert!(
            sandbox.text(&["export", "--no-sync"]) == export,
            "byte {at}, bit {bit}: {}",
            repair.stdout
        );
        assert_eq!(
            sandbox.totals(),
            totals_of_turns(REPLIES),
            "byte {at}, bit {bit}"
        );
    }
}

#[test]
fn without_logs_and_with_a_page_lost_from_each_copy_every_reply_comes_back() {
    let ((sandbox, _), mut dice) = (counted(), fastrand::Rng::with_seed(12));
    fs::remove_dir_all(sandbox.client("projects")).unwrap();
    fs::copy(sandbox.own(COPIES[1]), sandbox.own(COPIES[2])).unwrap();
    let sound = sandbox.home.join("sound");
    copy_folder(&sandbox.own(""), &sound);
    let pages = sandbox.own("ledger.db").metadata().unwrap().len() as usize / PAGE;
    for round in 0..rounds(6) {
        copy_folder(&sound, &sandbox.own(""));
        // The first pages hold the schema, the names and the roots of all tables.
        let mut lost: Vec<usize> = (0..[pages, 8][round % 2]).collect();
        dice.shuffle(&mut lost);
        for (name, page) in COPIES.iter().zip(&lost) {
            change(&sandbox.own(name), |bytes| {
                bytes[page * PAGE..][..PAGE].fill(0)
            });
        }
        if round % 3 == 0 {
            fs::remove_file(sandbox.own(COPIES[2])).unwrap();
        }
        sandbox.text(&["doctor", "--repair"]);
        assert_eq!(
            sandbox.totals(),
            totals_of_turns(REPLIES),
            "pages {:?}",
            &lost[..3]
        );
        assert_eq!(
            sandbox.json(&["report", "--project", "/work/app"])["totals"]["replies"],
            REPLIES
        );
    }
}

#[test]
fn replies_whose_names_are_lost_from_every_copy_keep_their_totals() {
    let (sandbox, _) = counted();
    fs::remove_dir_all(sandbox.client("projects")).unwrap();
    fs::remove_file(sandbox.own(COPIES[1])).unwrap();
    let sql = "SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'facts'";
    let page = sandbox
        .sql()
        .query_row(sql, [], |row| row.get::<_, u32>(0))
        .unwrap() as usize;
    change(&sandbox.own("ledger.db"), |bytes| {
        bytes[page * PAGE..][..PAGE].fill(0)
    });
    sandbox.text(&["doctor", "--repair"]);
    assert_eq!(sandbox.totals(), totals_of_turns(REPLIES));
    assert_eq!(
        sandbox.json(&["report"])["unpriced_models"],
        json!(["unknown"])
    );
}

#[test]
fn commits_that_the_write_ahead_log_drops_come_back_or_leave_a_gap() {
    for keeps_the_rest in [true, false] {
        let sandbox = Sandbox::new();
        for turn in 0..3 {
            append(&sandbox.transcript("s1"), turns("s1", turn..turn + 1));
            sandbox.hook("session-end");
        }
        fs::remove_file(sandbox.transcript("s1")).unwrap();
        change(&sandbox.own("ledger.db-wal"), |bytes| {
            bytes[1000] ^= 4;
            bytes.truncate(if keeps_the_rest { bytes.len() } else { 2000 });
        });
        assert_eq!(
            sandbox.totals(),
            totals_of_turns(if keeps_the_rest { 3 } else { 0 })
        );
        let gap = sandbox.finding("lost");
        assert_eq!(gap.is_null(), keeps_the_rest);
        assert_eq!(
            gap["examples"][0]["detail"]
                .as_str()
                .is_some_and(|detail| detail.ends_with(": 3")),
            !keeps_the_rest
        );
    }
}

#[test]
fn a_malformed_ledger_is_called_so_once_with_its_remedy() {
    let sandbox = Sandbox::with(&[reply("a", 10)]);
    sandbox.backfill();
    sandbox.checkpoint();
    change(&sandbox.own("ledger.db"), |bytes| {
        bytes[100..PAGE].fill(0xff)
    });
    let folder = sandbox.path("cloud");
    fs::create_dir(&folder).unwrap();
    for args in [&["report"][..], &["sync", folder.to_str().unwrap()]] {
        let said = sandbox.run(args).exits(1).stderr;
        assert_has(&said, "xptally doctor --repair");
        assert_eq!(
            said.matches("database disk image is malformed").count(),
            1,
            "{said}"
        );
    }
}
