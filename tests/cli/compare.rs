//! `xptally compare`.

use std::fs;

use crate::support::*;

fn side(output: i64, bytes_read: usize) -> Vec<Record> {
    let result = tool_result("t", &"x".repeat(bytes_read)).at("2026-11-03T10:01:30Z");
    vec![
        prompt("u", "SECRET"),
        reply("a", output).calling("t", "Read", json!({})),
        result,
    ]
}

fn pair(a: &[Record], b: &[Record]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add("a", a);
    sandbox.add("b", b);
    sandbox
}

#[test]
fn the_table_includes_subagents_and_out_keeps_no_transcript() {
    let sandbox = pair(
        &[side(300, 1000), vec![prompt("h", "Search first")]].concat(),
        &side(500, 8000),
    );
    sandbox.add(
        "b/subagents/agent-x",
        &[
            reply("sub", 400).calling("g", "Grep", json!({})),
            tool_result("g", BLOCK),
        ],
    );
    insta::assert_snapshot!(sandbox.text(&[
        "compare",
        "a",
        "b",
        "--absent-in-b",
        "Search first",
        "--out",
        "kept"
    ]));
    for (name, part) in [
        ("a.json", "result_bytes"),
        ("b.json", "sha256"),
        ("comparison.json", "A saves"),
    ] {
        let path = sandbox.home.join("kept").join(name);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(part) && !text.contains("SECRET"), "{text}");
        #[cfg(unix)]
        assert_eq!(mode(&path), 0o600);
    }
}

#[test]
fn a_saves_only_when_both_measures_are_lower() {
    for (output, bytes, verdict) in [
        (4, 4, "A saves"),
        (4, 5, "no saving"),
        (5, 4, "no saving"),
        (6, 6, "no saving"),
    ] {
        assert_eq!(
            pair(&side(output, bytes), &side(5, 5)).json(&["compare", "a", "b"])["verdict"],
            verdict
        );
    }
}

#[test]
fn what_is_not_comparable_says_why() {
    for (extra, args, reason) in [
        (
            reply("m", 5).model("other").line(),
            &[][..],
            "the models differ: A has claude-opus-4-6; B has claude-opus-4-6, other",
        ),
        ("bad\n".into(), &[], "B has bad lines (1)"),
        (
            tool_result("task", "done")
                .with("toolUseResult.agentId", "gone")
                .line(),
            &[],
            "B has subagents whose transcripts are missing (1)",
        ),
        (
            reply("m", 5)
                .with("message.stop_reason", Value::Null)
                .line(),
            &[],
            "B has unfinished replies (1)",
        ),
        (
            String::new(),
            &["--absent-in-b", "SECRET"],
            "\"SECRET\" occurs in B",
        ),
        (
            String::new(),
            &["--a-from", "2026-11-04"],
            "A is empty: it has no replies",
        ),
    ] {
        let sandbox = pair(&side(1, 1), &side(5, 5));
        append(&sandbox.transcript("b"), extra);
        let comparison = sandbox.json(&[&["compare", "a", "b"], args].concat());
        assert_eq!(
            (&comparison["verdict"], &comparison["reasons"]),
            (&json!("not comparable"), &json!([reason]))
        );
    }
}
