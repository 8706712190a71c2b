//! A `config.toml` with a fault, and `xptally config`.

use std::fs;

use crate::support::*;

/// The warnings, after the file's name.
fn faults(sandbox: &Sandbox, config: &str) -> String {
    sandbox.configure(config);
    let stderr = sandbox.run(&["backfill"]).exits(0).stderr;
    let lines = stderr.lines();
    let faults = lines.map(|line| line.split_once("config.toml: ").unwrap().1);
    Vec::from_iter(faults).join("\n")
}

#[test]
fn a_mistyped_line_gets_the_right_line() {
    let sandbox = Sandbox::new();
    for (wrong, right) in [
        ("summary = never", r#"summary = "never""#),
        ("summary=level-up # quiet", r#"summary = "level-up""#),
        ("summary = 'Never'", r#"summary = "never""#),
        ("summary = “never”", r#"summary = "never""#),
        ("summary: 'never'", "summary = 'never'"),
        ("summary: never", r#"summary = "never""#),
        ("keep_titles = yes", "keep_titles = true"),
        ("keep_titles = False", "keep_titles = false"),
        ("keep_titles = 'true'", "keep_titles = true"),
        ("plan_usd = $200", "plan_usd = 200"),
        (
            "context_warning_percent = '1%'",
            "context_warning_percent = 1",
        ),
        ("segments = [level, xp]", r#"segments = ["level", "xp"]"#),
        (
            "segments = [\n  level,\n  xp,\n]",
            r#"segments = ["level", "xp"]"#,
        ),
        ("segments = 'level,xp'", r#"segments = ["level", "xp"]"#),
        ("roots = ~/Old logs", r#"roots = ["~/Old logs"]"#),
        (r#"roots = ["~/a\Users\me"]"#, r"roots = ['~/a\Users\me']"),
        (
            "compaction_instructions = Keep names, and SQL",
            r#"compaction_instructions = "Keep names, and SQL""#,
        ),
    ] {
        for newline in ["\n", "\r\n"] {
            let said = faults(
                &sandbox,
                &format!("# Mine\n{wrong}\n").replace('\n', newline),
            );
            assert!(said.starts_with("line 2: "), "{said}");
            assert!(said.ends_with(&format!("; write: {right}")), "{said}");
        }
        assert_eq!(faults(&sandbox, right), "");
    }
}

#[test]
fn a_fault_is_named_once_wherever_it_stands() {
    let sandbox = Sandbox::new();
    for (config, words) in [
        (
            r#"roots = ["~/a\backup"]"#,
            "each backslash must be doubled",
        ),
        (
            "roots = [\n  '~/a',\n  'b',\n]",
            "line 3: roots must be full paths",
        ),
        (
            "[prices.claude-opus-4-6]\ninput = '3'",
            "; write: input = 3",
        ),
        (
            "[budget]\nsummary = 'never'",
            "line 2: `summary` must stand above [budget]",
        ),
        ("summary = nevr", "`nevr`, expected one of `always`"),
        ("summary = false", "expected one of `always`"),
        ("segments = [lvl]", "unknown value `lvl`, expected one of"),
        ("style = 'ascii'\nstyle = 'ascii'", "line 2: duplicate key"),
        ("style = 'ascii'\nsummary", "line 2: "),
        (
            "keep-titles = true",
            "unknown key `keep-titles`; did you mean `keep_titles`?",
        ),
        (
            "summary = level_up",
            "unknown value `level_up`; did you mean `level-up`?",
        ),
        (
            "[prices.gpt-4.1]\ninput = 3",
            r#"write: [prices."gpt-4.1"]"#,
        ),
        ("\n[prices.x]\ninput = 3", "line 2: the price of x needs"),
        ("plan_usd = lots", "expected a number, such as 17.5"),
        ("plan_usd = 17,50", "expected a number, such as 17.5"),
        (
            "wrapped_timeout_ms = 100000",
            "expected a whole number up to 65535",
        ),
        ("é", "line 1: "),
    ] {
        let said = faults(&sandbox, config);
        assert_has(&said, words);
        assert_eq!(said.lines().count(), 1, "{said}");
    }
}

#[test]
fn a_fault_costs_only_itself() {
    let sandbox = Sandbox::with(&[reply("a", 5).model("local")]);
    let price = "[prices.local]\ninput = 0\noutput = 1e6\ncache_read = 0\n";
    let cost_with = |config: &str| {
        assert_has(&faults(&sandbox, config), "line ");
        sandbox.run(&["report", "--json"]).exits(0).json()["cost_usd"].as_f64()
    };
    for fault in [
        "colour = true",
        "summary = never",
        "summary = 'never",
        "segments = [",
        "segments = ['level',\n  'xp'\n  'bar']",
        "compaction_instructions = \"\"\"\nKeep names",
        "context_warning_percent = 101",
        "just words",
        "\u{1}",
        "[prices.other\noutput = 7",
        "[colours]\nlevel = 'red'",
        "[prices.other]\ninput = -1\noutput = 1",
    ] {
        assert_eq!(
            cost_with(&format!("{fault}\n{price}")),
            Some(5.0),
            "{fault}"
        );
        assert_eq!(cost_with(&format!("{price}{fault}")), Some(5.0), "{fault}");
    }
    let said = faults(&sandbox, &"a = b\n".repeat(5000));
    assert!(said.ends_with("line 21: too many faults to read any further"));
}

#[test]
fn a_budget_outlives_a_faulty_key_inside_it() {
    let sandbox = Sandbox::new();
    let said = faults(&sandbox, "[budget]\nday = { limit = 50, stpo = true }");
    assert_has(&said, "line 2: `stpo` is left out");
    assert_eq!(
        sandbox.json(&["config"])["values"]["budget"],
        json!(["day = 50"])
    );
}

#[test]
fn hooks_keep_the_keys_and_the_items_around_a_fault() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.configure("colour = true\nsegments = ['lvl', 'xp']\nsummary = never\nstyle = 'ascii'");
    let badge = sandbox.badge();
    sandbox.configure("segments = ['xp']\nstyle = 'ascii'");
    assert_eq!(badge, sandbox.badge());
}

#[test]
fn only_a_line_that_may_be_about_titles_stops_names_from_being_kept() {
    for (config, title) in [
        ("colour = true # not keep_titles", json!("Refunds")),
        ("colour = true\nkeep_titles = true", json!("Refunds")),
        ("keep_titles = no", Value::Null),
        ("keep_tiltes = false", Value::Null),
        ("[general]\nkeepTitles = false", Value::Null),
    ] {
        let sandbox = Sandbox::with(&[reply("a", 5)]);
        let line = json!({"type": "custom-title", "customTitle": "Refunds", "sessionId": "s1"});
        append(&sandbox.transcript("s1"), format!("{line}\n"));
        sandbox.configure(config);
        sandbox.hook("stop");
        fs::remove_file(sandbox.transcript("s1")).unwrap();
        sandbox.configure("keep_titles = true");
        let report = sandbox.json(&["report", "--by", "session"]);
        assert_eq!(report["rows"][0]["title"], title, "{config}");
    }
}

fn file(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.own("config.toml")).unwrap()
}

#[test]
fn setting_a_key_leaves_the_rest_of_the_file_as_it_was() {
    let sandbox = Sandbox::new();
    for (before, words, after) in [
        ("# Mine", "summary news", "# Mine\nsummary = \"news\"\n"),
        (
            "# Quiet\nsummary  = 'never' # for now\n\n[budget] # mine\nday = 5\n",
            "summary news",
            "# Quiet\nsummary  = \"news\" # for now\n\n[budget] # mine\nday = 5\n",
        ),
        (
            "style = 'ascii'\n\n# Cheap\n[budget]\nday = 5\n",
            "plan_usd $200",
            "style = 'ascii'\nplan_usd = 200\n\n# Cheap\n[budget]\nday = 5\n",
        ),
        ("", "budget.week 90%", "[budget]\nweek = \"90%\"\n"),
        ("", "segments lv, ctx", "segments = [\"lv\", \"ctx\"]\n"),
        ("", "machine_name 42", "machine_name = \"42\"\n"),
        (
            "# Mine\n# Quiet\nsummary = 'never'\nstyle = 'ascii'\n",
            "summary --unset",
            "# Mine\n# Quiet\nstyle = 'ascii'\n",
        ),
        ("# Mine\nsummary = 'never'\n", "summary --unset", "# Mine\n"),
        (
            "greeting = never\nkeep_titles = true\n",
            "keep_titles off",
            "greeting = never\nkeep_titles = false\n",
        ),
        (
            "summary = never\n",
            "summary never",
            "# summary = never\nsummary = \"never\"\n",
        ),
    ] {
        for newline in ["\n", "\r\n"] {
            if newline == "\n" || before.contains('\n') {
                sandbox.configure(&before.replace('\n', newline));
                let words = Vec::from_iter(["config"].into_iter().chain(words.split(' ')));
                sandbox.run(&words).exits(0);
                assert_eq!(file(&sandbox), after.replace('\n', newline));
            }
        }
    }
}

#[test]
fn a_wrong_key_or_value_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.configure("# Mine\n");
    for (key, value, words) in [
        ("sumary", "news", "there is no key `sumary`"),
        ("summary", "nevr", "expected one of `always`"),
        ("summary", "'never'\nstyle = 'ascii'", "stays as it was"),
        ("segments", "level,lvl", "unknown value `lvl`"),
        ("plan_usd", "-5", "above 0"),
        ("context_warning_percent", "101", "from 0 to 100"),
        ("keep_titles", "maybe", "true or false"),
        ("roots", "logs", "full paths"),
        ("budget.day", "50%", "only the week's"),
    ] {
        assert_has(&sandbox.run(&["config", key, value]).exits(2).stderr, words);
        assert_eq!(file(&sandbox), "# Mine\n");
    }
}

#[test]
fn it_shows_every_key_and_the_badge() {
    let sandbox = Sandbox::new();
    let saved = sandbox.text(&["config", "segments", "ctx,cost"]);
    assert!(saved.ends_with("\nctx 41% │ $2.25\n"), "{saved}");
    assert_has(
        &sandbox.text(&["config", "preset", "minimal"]),
        "`segments` wins",
    );
    let shown = sandbox.text(&["config"]);
    let values = &sandbox.json(&["config"])["values"];
    assert_eq!(values["segments"], json!(["context", "cost"]));
    for key in values.as_object().unwrap().keys() {
        assert_has(&shown, &format!("\n{key} "));
    }
}
