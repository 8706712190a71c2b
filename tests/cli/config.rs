//! A `config.toml` with a fault, and `xptally config`.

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
        ("summary = false", "expected"),
        ("segments = [lvl]", "`lvl`, expected one of `level`"),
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
fn hooks_keep_the_keys_and_the_items_around_a_fault() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    sandbox.configure("colour = true\nsegments = ['lvl', 'xp']\nsummary = never\nstyle = 'ascii'");
    let badge = sandbox.badge();
    sandbox.configure("segments = ['xp']\nstyle = 'ascii'");
    assert_eq!(badge, sandbox.badge());
}
