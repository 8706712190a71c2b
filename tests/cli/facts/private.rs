//! The names of sessions, files and commands: what is kept of them, and that they stay on the machine.

use std::fs;
use std::io::Read;

use super::rows;
use crate::support::*;

fn column(sandbox: &Sandbox, sql: &str) -> Vec<String> {
    sandbox.backfill();
    let db = sandbox.sql();
    let mut select = db.prepare(sql).unwrap();
    let values = select.query_map([], |row| row.get(0)).unwrap();
    values.map(Result::unwrap).collect()
}

fn titles(sandbox: &Sandbox) -> Vec<String> {
    column(
        sandbox,
        "SELECT title FROM sessions WHERE title NOT NULL ORDER BY 1",
    )
}

fn targets(sandbox: &Sandbox) -> Vec<String> {
    column(
        sandbox,
        "SELECT names.name FROM tool_calls JOIN names ON id = target ORDER BY 1",
    )
}

fn titled() -> Sandbox {
    let name = Record(json!({"type": "ai-title", "aiTitle": "Mend the till", "sessionId": "s1"}));
    let sandbox = Sandbox::with(&[prompt("u", "the till is broken"), reply("a", 5), name]);
    sandbox.add(
        "s2",
        &[prompt("v", "secret plan"), reply("b", 5)].map(|record| record.session("s2")),
    );
    sandbox
}

#[test]
fn a_name_is_kept_by_default_a_prompt_only_when_asked_and_false_keeps_none() {
    let sandbox = titled();
    assert_eq!(titles(&sandbox), ["Mend the till"]);
    assert_lacks(&sandbox.export(), "till");
    sandbox.configure("keep_titles = true");
    assert_eq!(titles(&sandbox), ["Mend the till", "secret plan"]);
    assert_eq!(rows(&sandbox, "session")[0]["title"], "Mend the till");
    sandbox.configure("keep_titles = flase");
    assert_eq!(titles(&sandbox).len(), 2);
    assert_lacks(&sandbox.export(), "till");
    sandbox.configure("");
    assert_eq!(titles(&sandbox), ["Mend the till"]);
    sandbox.configure("keep_titles = false");
    assert!(titles(&sandbox).is_empty());
}

#[test]
fn a_search_finds_a_named_session_whose_log_is_gone() {
    let sandbox = titled();
    sandbox.hook("stop");
    fs::remove_file(sandbox.transcript("s1")).unwrap();
    assert_eq!(
        sandbox.json(&["report", "--search", "till"])["totals"]["replies"],
        1
    );
}

#[test]
fn a_file_has_one_name_in_every_worktree() {
    let sandbox = Sandbox::new();
    let (repository, cwd) = (sandbox.path("shop"), sandbox.path("shop/src"));
    append(&repository.join(".git/HEAD"), "ref: refs/heads/main\n");
    fs::create_dir_all(&cwd).unwrap();
    let read = |id, path: &str| {
        let call = reply(id, 5).calling(id, "Read", json!({"file_path": path}));
        call.with("cwd", cwd.to_str().unwrap())
    };
    sandbox.add(
        "s1",
        &[
            read("a", cwd.join("till.rs").to_str().unwrap()),
            read("b", "/gone/shop/.claude/worktrees/fix/src/till.rs"),
            read("c", "/etc/hosts"),
            read("d", "./../src/till.rs"),
        ],
    );
    let expected = ["/etc/hosts", "src/till.rs", "src/till.rs", "src/till.rs"];
    assert_eq!(targets(&sandbox), expected);
    fs::remove_dir_all(repository).unwrap();
    sandbox.text(&["backfill", "--rescan"]);
    assert_eq!(targets(&sandbox), expected);
}

#[test]
fn no_name_of_a_session_file_or_command_leaves_the_machine() {
    let (sandbox, cloud) = (titled(), Sandbox::new());
    sandbox.configure("keep_titles = true");
    sandbox.add(
        "s1",
        &[
            reply("c", 5).calling("c", "Edit", json!({"file_path": "/work/payroll.rs"})),
            reply("d", 5).calling(
                "d",
                "Bash",
                json!({"command": "cd x && terraform apply -var key=hunter2"}),
            ),
            reply("e", 5).calling("e", "Skill", json!({"skill": "tidy"})),
            reply("f", 5).calling(
                "f",
                "Agent",
                json!({"subagent_type": "Explore", "model": "haiku"}),
            ),
        ],
    );
    assert_eq!(
        targets(&sandbox),
        ["/work/payroll.rs", "haiku", "terraform apply", "tidy"]
    );

    let folder = cloud.path("shared");
    fs::create_dir(&folder).unwrap();
    sandbox.text(&["sync", folder.to_str().unwrap()]);
    let mut shared = String::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "gz")
        {
            let mut unpacked = flate2::read::GzDecoder::new(fs::File::open(entry.path()).unwrap());
            unpacked.read_to_string(&mut shared).unwrap();
        }
    }
    // Release 0.3 refuses any later version.
    assert_has(&shared, r#""version":3}"#);
    assert_lacks(&shared, "the till");
    assert_lacks(&shared, "secret");
    for text in [shared, sandbox.export()] {
        assert_has(&text, r#""target":"tidy""#);
        assert_has(&text, r#""target":"haiku""#);
        assert_lacks(&text, "payroll");
        assert_lacks(&text, "terraform");
    }
}
