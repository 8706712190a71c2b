//! The slash commands, as the hook answers them.

use std::fs;

use crate::support::*;

fn slash(sandbox: &Sandbox, name: &str, arguments: &str) -> String {
    let mut payload = sandbox.payload("stop", "s1");
    payload["hook_event_name"] = json!("UserPromptExpansion");
    payload["command_name"] = json!(format!("xptally:{name}"));
    payload["command_args"] = json!(arguments);
    let answer = run(sandbox.command(&["hook"]), payload.to_string()).exits(0);
    answer.json()["reason"].as_str().unwrap().into()
}

#[test]
fn arguments_are_taken_as_typed_and_quotation_marks_keep_words_together() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    for (typed, meant) in [
        (r"--session C:\Users\me\shop", r"C:\Users\me\shop"),
        (r#"--session "C:\My shop\""#, r"C:\My shop\"),
        ("--session #42", "#42"),
        ("--session don't", "don't"),
        ("--session 'tis", "'tis"),
        ("  --session\t'don't go'  --by day", "don't go"),
        ("--session=\"a  b\"", "a  b"),
        ("--session “café noir”", "café noir"),
        ("--session a=$HOME", "a=$HOME"),
    ] {
        assert_has(&slash(&sandbox, "report", typed), &format!("`{meant}`"));
    }
}

#[test]
fn a_list_of_keys_may_have_a_space_after_each_comma() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.backfill();
    let expected = slash(&sandbox, "report", "--by repo,branch,model --csv");
    assert_has(&expected, "\n/work/app,(unknown),claude-opus-4-6,1,");
    for typed in [
        "--by repo, branch, model --csv",
        "--by=repo, branch,model --csv",
    ] {
        assert_eq!(slash(&sandbox, "report", typed), expected);
    }
}

#[test]
fn every_command_of_the_plugin_is_installed_and_runs_its_verb() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.text(&["install"]);
    for entry in fs::read_dir(repository("plugin/commands")).unwrap() {
        let path = entry.unwrap().path();
        let verb = path.file_stem().unwrap().to_str().unwrap();
        let installed = sandbox.client(&format!("xptally-plugin/plugin/commands/{verb}.md"));
        let installed = fs::read_to_string(installed).unwrap();
        if verb == "ask" {
            assert_lacks(&installed, "launch.sh");
            continue;
        }
        assert_eq!(installed, fs::read_to_string(&path).unwrap());
        let expected = match verb {
            "xp" => "cannot draw the pane".into(),
            _ => format!("xptally {verb}"),
        };
        assert_has(&slash(&sandbox, verb, "--help"), &expected);
    }
}

#[test]
fn the_verb_that_the_model_may_run_only_reads() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    let report = sandbox.json(&["report", "--by", "model"]);
    for words in [
        &["read", "report", "--by", "model"][..],
        &["read", "report", "--json", "--by=model"],
    ] {
        assert_eq!(sandbox.run(words).exits(0).json(), report);
    }
    for words in [
        &["read", "advise", "--apply", "1", "--yes"][..],
        &["read", "advise", "--undo=1", "--yes"],
        &["read", "forget", "--session", "s1", "--yes"],
        &["read", "config", "summary", "never"],
        &["read", "page"],
    ] {
        assert_eq!(sandbox.run(words).exits(2).stdout, "");
    }
}

#[test]
fn a_hint_names_the_slash_command() {
    let answer = slash(&Sandbox::new(), "config", "");
    assert_has(&answer, "`/xptally:config");
    assert_lacks(&answer, "`xptally config");
}
