//! `xptally uninstall --purge`.

use std::fs;
use std::path::Path;

use crate::support::*;

/// With every kind of file that use leaves behind.
fn used() -> Sandbox {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.text(&["install"]);
    sandbox.hook("session-start");
    sandbox.text(&["brief"]);
    run(sandbox.command(&["hook"]), "{").exits(0);
    fs::write(sandbox.own("ledger.db"), "damaged").unwrap();
    sandbox.text(&["doctor", "--repair"]);
    // A count that was killed leaves the first, and release 0.3 left the others.
    for stamp in ["first-count", "upgrade", "walk"] {
        append(&sandbox.own(&format!("{stamp}.stamp")), "");
    }
    sandbox
}

#[test]
fn it_asks_and_without_a_yes_changes_nothing() {
    let sandbox = used();
    for answer in ["", "\n", "no\n", "yesterday\n"] {
        let asked = run(sandbox.command(&["uninstall", "--purge"]), answer).exits(1);
        assert_has(&sandbox.portable(&asked.stderr), "  ~/tally/ledger.db\n");
        assert_has(&asked.stderr, "nothing was removed");
    }
    assert_eq!(sandbox.finding("plugin")["status"], "ok");
    assert_eq!(sandbox.totals()["xp"], 115);

    run(sandbox.command(&["uninstall", "--purge"]), " Y\r\n").exits(0);
    assert!(!sandbox.own("").exists() && !sandbox.client("xptally-plugin").exists());
    assert!(sandbox.transcript("s1").exists());
}

#[test]
fn it_removes_the_binary_that_runs_it_and_no_file_of_anyone_elses() {
    let sandbox = used();
    let theirs = ["config.toml", "ledger.xlsx", "bin/tool", "cache/notes"];
    for name in theirs {
        append(&sandbox.own(name), "");
    }
    let binary = sandbox.path(&format!(
        ".local/bin/xptally{}",
        std::env::consts::EXE_SUFFIX
    ));
    copy_program(Path::new(BINARY), &binary, b"");
    let mut command = sandbox.program(&binary);
    command.args(["uninstall", "--purge", "--yes"]);
    assert_has(&run(command, "").exits(0).stdout, "ledger.xlsx stays");
    assert!(!binary.exists());
    let left = walkdir::WalkDir::new(sandbox.own("")).into_iter().flatten();
    assert_eq!(
        left.filter(|entry| entry.file_type().is_file()).count(),
        theirs.len()
    );
    assert!(theirs.iter().all(|name| sandbox.own(name).exists()));
}

#[test]
fn the_plugins_own_binary_purges_to_the_end() {
    let sandbox = used();
    let name = format!(
        "plugins/cache/xptally/0.2.0/xptally{}",
        std::env::consts::EXE_SUFFIX
    );
    let binary = sandbox.client(&name);
    copy_program(Path::new(BINARY), &binary, b"");
    let mut command = sandbox.program(&binary);
    command.args(["uninstall", "--purge", "-y"]);
    run(command, "").exits(0);
    assert!(!sandbox.own("").exists() && !sandbox.client("plugins/cache/xptally").exists());
}
