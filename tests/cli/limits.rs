//! Input far larger than usual.

use std::io::Write;

use crate::support::*;

fn write_long_line(file: &mut impl Write, record: &Record, megabytes: usize) {
    write!(
        file,
        "{},\"padding\":\"",
        record.0.to_string().strip_suffix('}').unwrap()
    )
    .unwrap();
    let filler = vec![b'x'; 1_000_000];
    (0..megabytes).for_each(|_| file.write_all(&filler).unwrap());
    file.write_all(b"\"}\n").unwrap();
}

/// Only Linux enforces a cap on address space.
#[cfg(target_os = "linux")]
#[test]
fn a_200_mb_line_in_an_800_mb_transcript_fits_256_mib() {
    use std::fs::File;
    use std::io::BufWriter;

    let sandbox = Sandbox::with(&[]);
    let mut file = BufWriter::new(File::create(sandbox.transcript("s1")).unwrap());
    for (n, megabytes) in (0..).zip([200, 60, 60].into_iter().chain([1; 480])) {
        file.write_all(turns("s1", n..n + 1).as_bytes()).unwrap();
        write_long_line(&mut file, &Record::new("progress", "p"), megabytes);
    }
    drop(file);
    let capped = |args: &[&str], stdin: Value| {
        run(sandbox.limited("-v 262144", args), stdin.to_string()).exits(0)
    };
    assert_has(
        &capped(&["statusline"], sandbox.payload("statusline", "s1")).stdout,
        "catching up",
    );
    capped(&["hook"], sandbox.payload("session-end", "s1"));
    capped(&["backfill", "--rescan"], Value::Null);
    assert_eq!(
        (sandbox.totals(), &sandbox.finding("long_line")["count"]),
        (totals_of_turns(483), &json!(1))
    );
    assert_eq!(
        capped(&["audit", "s1", "--json"], Value::Null).json()["totals"],
        totals_of_turns(483)
    );
    assert!(sandbox.finding("swallowed_error").is_null());
}

#[test]
fn the_status_line_leaves_a_huge_line_to_the_hooks() {
    let (sandbox, mut line) = (Sandbox::with(&[reply("a", 5)]), Vec::new());
    write_long_line(&mut line, &reply("b", 5), 6);
    append(&sandbox.transcript("s1"), &line[..5_000_000]);
    sandbox.backfill();
    append(&sandbox.transcript("s1"), &line[5_000_000..]);
    let badge = sandbox.badge();
    assert!(
        badge.contains("session +115") && badge.ends_with("catching up"),
        "{badge}"
    );
    assert_eq!(sandbox.backfill()["bad_lines"], 0);
    assert_has(&sandbox.badge(), "session +230");
    assert_lacks(&sandbox.badge(), "catching up");
}

/// In quadratic time each of these would outlast the sandbox's time-out many times over.
#[test]
fn a_million_tags_or_record_starts_take_linear_time() {
    let unclosed = "<system-reminder>\n".repeat(1_000_000);
    let printed =
        tool_result("t", BLOCK).with("toolUseResult.out", unclosed.clone() + "</system-reminder>");
    let sandbox = Sandbox::with(&[
        prompt("a", &unclosed),
        prompt("b", &"<a-reminder ".repeat(1_000_000)),
        printed,
    ]);
    append(
        &sandbox.transcript("s1"),
        "{\"parentUuid\":".repeat(1_000_000) + "1}\n",
    );
    assert_eq!(sandbox.backfill()["bad_lines"], 1);
    sandbox.json(&["backfill", "--rescan"]);
    let totals = sandbox.totals();
    assert_eq!(
        (
            &totals["mentions"]["system-reminder"],
            &totals["reminders"]["system-reminder"]
        ),
        (&json!(1_000_000), &json!(1))
    );
}

#[test]
fn a_payload_over_16_mib_is_ignored() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.backfill();
    sandbox.add("s1", &[reply("b", 5)]);
    let mut payload = sandbox.payload("stop", "s1");
    payload["last_assistant_message"] = json!("x".repeat(17 << 20));
    assert_eq!(sandbox.hook_for(&payload), "");
    assert_eq!(sandbox.badge_for(&payload), "⚔ Lv 1 ▰▱▱▱▱▱▱▱▱▱ 115 XP");
}

#[test]
fn a_file_of_bad_lines_is_counted_exactly_and_does_not_flood_the_ledger() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.backfill();
    let size = || sandbox.own("ledger.db").metadata().unwrap().len();
    let before = size();
    for (args, total) in [
        (&["backfill"][..], 30_000),
        (&["backfill"], 60_000),
        (&["backfill", "--rescan"], 90_000),
    ] {
        append(&sandbox.transcript("s1"), "bad\n".repeat(30_000));
        sandbox.text(args);
        assert_eq!(sandbox.json(&["report"])["bad_lines"], total);
    }
    assert!(size() - before < 68_000);
    let source = sandbox.json(&["audit", "s1"])["source"].take();
    assert_eq!(
        (
            &source["bad_lines"],
            source["gaps"].as_array().unwrap().len()
        ),
        (&json!(90_000), 10_000)
    );
}
