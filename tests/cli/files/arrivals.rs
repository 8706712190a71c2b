//! Transcripts that arrive from other apps, from worktrees that are gone, or in pieces.

use std::fs;

use crate::support::*;

fn xp_by(report: &Value) -> Vec<(&str, i64)> {
    let rows = report["rows"].as_array().unwrap().iter();
    let mut rows: Vec<_> = rows
        .map(|row| (row["key"].as_str().unwrap(), row["xp"].as_i64().unwrap()))
        .collect();
    rows.sort_unstable();
    rows
}

#[cfg(target_os = "linux")]
#[test]
fn the_desktop_apps_sessions_count_under_either_name_and_a_login_is_one_account() {
    let sandbox = Sandbox::new();
    for (id, folder) in [
        ("a", "Claude/local-agent-mode-sessions/me/work"),
        ("b", "Claude/local-agent-mode-sessions/me/work"),
        ("c", "Claude/local-agent-mode-sessions/me/club"),
        ("d", "Claude-3p/claude-code-sessions/me/work"),
    ] {
        let path = format!(".config/{folder}/local_{id}/.claude/projects/-p/{id}.jsonl");
        append(&sandbox.path(&path), reply(id, 5).session(id).line());
    }
    let mut command = sandbox.command(&["report", "--by", "account", "--json"]);
    command.env_remove("CLAUDE_CONFIG_DIR");
    let report = run(command, "").exits(0).json();
    let accounts = xp_by(&report)
        .into_iter()
        .map(|(key, xp)| (key.split_once(".config/").unwrap().1, xp));
    assert_eq!(
        Vec::from_iter(accounts),
        [
            ("Claude-3p/claude-code-sessions/me/work", 115),
            ("Claude/local-agent-mode-sessions/me/club", 115),
            ("Claude/local-agent-mode-sessions/me/work", 230),
        ]
    );
}

#[test]
fn a_worktree_that_is_gone_goes_to_the_one_repository_of_its_name() {
    let sandbox = Sandbox::new();
    for (number, cwd) in [
        "/code/shop",
        "/tool/worktrees/shop/one",
        "/tool/worktrees/shop/two/src",
        "/code/site",
        "/old/site",
        "/tool/worktrees/site/one",
    ]
    .into_iter()
    .enumerate()
    {
        let id = format!("s{number}");
        sandbox.add(&id, &[reply(&id, 5).session(&id).with("cwd", cwd)]);
    }
    assert_eq!(
        xp_by(&sandbox.json(&["report", "--by", "repo"])),
        [
            ("/code/shop", 345),
            ("/code/site", 115),
            ("/old/site", 115),
            ("/tool/worktrees/site/one", 115),
        ]
    );
}

#[test]
fn a_file_is_read_again_when_a_hole_in_it_is_filled_and_not_before() {
    let (sandbox, whole) = (Sandbox::new(), turns("s1", 0..100));
    let write_without = |holes: &[usize], tail: &str| {
        let mut bytes = format!("{whole}{tail}").into_bytes();
        holes
            .iter()
            .for_each(|page| bytes[page * 4096..][..4096].fill(0));
        append(&sandbox.transcript("s1"), "");
        fs::write(sandbox.transcript("s1"), bytes).unwrap();
        sandbox.backfill()
    };
    let tail = turns("s1", 100..101);
    assert_eq!(write_without(&[2, 8, 14], "")["bad_lines"], 3);
    assert_eq!(
        write_without(&[2, 8, 14], &tail)["bytes_read"],
        tail.len() + 2048
    );
    write_without(&[2, 8], &tail);
    assert_eq!(sandbox.json(&["report"])["bad_lines"], 2);
    write_without(&[], &tail);
    assert_eq!(sandbox.totals(), totals_of_turns(101));
    assert_eq!(sandbox.json(&["report"])["bad_lines"], 0);
}
