//! What a `config.toml` with a fault is told.

use crate::support::*;

/// The message after the file's name.
fn fault(sandbox: &Sandbox, config: &str) -> String {
    sandbox.configure(config);
    let stderr = sandbox.run(&["backfill"]).exits(1).stderr;
    stderr.split_once("config.toml: ").unwrap().1.trim().into()
}

#[test]
fn a_mistyped_line_gets_its_cause_and_the_right_line() {
    let sandbox = Sandbox::new();
    let (quotes, switch, number) = ("needs quotation marks", "true or false", "a plain number");
    for (wrong, cause, right) in [
        ("summary = never", quotes, r#"summary = "never""#),
        (
            "summary=level-up # quiet",
            quotes,
            r#"summary = "level-up""#,
        ),
        ("summary = 'Never'", "lower case", r#"summary = "never""#),
        ("summary = “never”", "straight", r#"summary = "never""#),
        ("summary: 'never'", "joined by =", "summary = 'never'"),
        ("summary: never", "joined by =", r#"summary = "never""#),
        ("summary = false", "says when", r#"summary = "never""#),
        ("greeting = on", "says when", r#"greeting = "always""#),
        ("plan_usd = 17,50", "no comma", "plan_usd = 17.50"),
        ("plan_usd = 1,000", "no comma", "plan_usd = 1000"),
        (
            r#"roots = ["~/a\backup"]"#,
            "backslash",
            r#"roots = ["~/a\\backup"]"#,
        ),
        ("keep_titles = yes", switch, "keep_titles = true"),
        ("keep_titles = False", switch, "keep_titles = false"),
        ("keep_titles = 'true'", switch, "keep_titles = true"),
        ("plan_usd = $200", number, "plan_usd = 200"),
        (
            "context_warning_percent = '1%'",
            number,
            "context_warning_percent = 1",
        ),
        (
            "segments = [level, xp]",
            "a list",
            r#"segments = ["level", "xp"]"#,
        ),
        (
            "segments = 'level,xp'",
            "a list",
            r#"segments = ["level", "xp"]"#,
        ),
        ("roots = ~/Old logs", "a list", r#"roots = ["~/Old logs"]"#),
        (
            r#"roots = ["~/a\Users\me"]"#,
            "backslash",
            r#"roots = ["~/a\\Users\\me"]"#,
        ),
        (
            "compaction_instructions = Keep names, and SQL",
            quotes,
            r#"compaction_instructions = "Keep names, and SQL""#,
        ),
    ] {
        for newline in ["\n", "\r\n"] {
            let said = fault(&sandbox, &format!("# Mine{newline}{wrong}{newline}"));
            assert!(said.starts_with("line 2: "), "{said}");
            assert_has(&said, cause);
            assert!(said.ends_with(&format!("; write: {right}")), "{said}");
        }
        sandbox.configure(right);
        sandbox.backfill();
    }
}

#[test]
fn a_fault_is_named_wherever_it_stands() {
    let sandbox = Sandbox::new();
    for (config, words) in [
        (
            r#"roots = ["C:\Users\me"]"#,
            r#"write: roots = ["C:\\Users\\me"]"#,
        ),
        (
            r#"roots = ["C:\temp\new"]"#,
            "each backslash must be doubled",
        ),
        ("roots = [\n  \"C:\\Users\",\n]", r#"write: "C:\\Users","#),
        (
            "segments = [\n  tokens,\n]",
            r#"line 2: text needs quotation marks; write: "tokens","#,
        ),
        (
            "[prices.x]\ninput = '3'",
            "line 2: this key is a plain number; write: input = 3",
        ),
        (
            "[prices.x]\nsummary = 'never'",
            "`summary` must stand above [prices.x]",
        ),
        ("roots = ~/a\nsummary = never", r#"write: roots = ["~/a"]"#),
        ("summary = nevr", "`nevr`, expected one of `always`"),
        ("segments = [lvl]", "`lvl`, expected one of `level`"),
        (
            "style = 'ascii'\nstyle = 'ascii'",
            "line 2: duplicate key `style`",
        ),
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
            "roots = [\n  \"D:\\backup\",\n]",
            r#"line 2: between double quotes, each backslash must be doubled; write: "D:\\backup","#,
        ),
        (
            "[prices.gpt-4.1]\ninput = 3",
            r#"write: [prices."gpt-4.1"]"#,
        ),
        ("plan_usd = lots", "expected a number, such as 17.5"),
        (
            "wrapped_timeout_ms = 100000",
            "expected a whole number up to 65535",
        ),
        ("roots = ['~/a' '~/b']", "missing comma"),
        ("é", "line 1: "),
    ] {
        assert_has(&fault(&sandbox, config), words);
    }
}
