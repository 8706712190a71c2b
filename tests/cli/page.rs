//! `xptally page`: its file, and what is in it. `tests/system/test_page.py` drives it in a browser.

use std::fs;

use crate::support::*;

fn page(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.text(&[&["page", "--out", "-"], flags].concat())
}

/// Without the style and the script, which are the same on every page.
fn content(page: &str) -> &str {
    let (_, body) = page.split_once("<body>").unwrap();
    body.split_once("<script>").unwrap().0
}

/// Of $0.05, on the day that the clock is set to.
fn one_session() -> Sandbox {
    let sandbox = Sandbox::with(&[prompt("p", "Count the sheep"), reply("a", 2000)]);
    sandbox.set_clock("2026-11-03T12:00:00Z");
    sandbox
}

#[test]
fn an_empty_ledger_says_how_to_begin() {
    let page = page(&Sandbox::new(), &[]);
    assert_has(content(&page), "No history yet");
    assert_has(content(&page), "xptally install");
    assert_lacks(content(&page), "$");
}

#[test]
fn a_single_session_has_its_cost_its_chart_and_its_story() {
    let page = page(&one_session(), &[]);
    for part in [
        "November so far</h2><p class=\"figure\">$0.05",
        "Nov 3\t$0.05\t",
        "data-opens=\"session-0\"",
        "<code>claude --resume s1</code>",
    ] {
        assert_has(content(&page), part);
    }
    assert_lacks(content(&page), "NaN");
}

#[test]
fn without_any_price_the_page_is_of_xp() {
    let sandbox = Sandbox::with(&[reply("a", 890).model("homemade-1")]);
    sandbox.set_clock("2026-11-03T12:00:00Z");
    let page = page(&sandbox, &[]);
    for part in [">1k XP<", "XP over time", "homemade-1 is unpriced"] {
        assert_has(content(&page), part);
    }
    assert_lacks(content(&page), "$");
}

#[test]
fn a_chart_of_cost_names_what_it_leaves_out() {
    let sandbox = one_session();
    sandbox.add("s1", &[reply("b", 890).model("homemade-1")]);
    let page = page(&sandbox, &[]);
    assert_has(content(&page), ">$0.05+ <");
    assert_has(content(&page), "for want of a price: homemade-1.");
}

#[test]
fn a_large_history_keeps_to_the_stated_limits() {
    let sandbox = Sandbox::new();
    sandbox.set_clock("2026-11-03T12:00:00Z");
    let session = |number: i64| {
        let id = format!("s{number}");
        let record = reply(&id, number).session(&id).with("gitBranch", &*id);
        let day = jiff::civil::date(2026, 11, 3) - jiff::Span::new().days(number);
        record
            .at(&format!("{day}T10:00:00Z"))
            .with("cwd", format!("/work/{id}"))
    };
    sandbox.add("all", &Vec::from_iter((1..=1010).map(session)));
    let page = page(&sandbox, &[]);
    for part in [
        "Show all 1000<",
        "Show all 200<",
        ">810 more<",
        ">10 more<",
        "\"1004 more\"",
        "Each bar is a month.",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("<dialog").count(), 50);
}

#[test]
fn a_span_and_a_project_narrow_it() {
    let sandbox = one_session();
    let elsewhere = reply("b", 40_000).session("s2").with("cwd", "/work/site");
    sandbox.add("s2", &[elsewhere.at("2026-10-01T10:00:00Z")]);
    assert_has(&page(&sandbox, &[]), "/work/site");
    for flags in [["--since", "2026-11"], ["--project", "app"]] {
        let page = page(&sandbox, &flags);
        assert_has(&page, "/work/app");
        assert_lacks(&page, "/work/site");
    }
    assert_has(
        &page(&sandbox, &["--until", "2025"]),
        "no replies on these days",
    );
}

#[test]
fn a_private_page_holds_no_name_and_no_dollar() {
    let sandbox = one_session();
    let reply = reply("b", 90_000)
        .model("sheep-1")
        .with("gitBranch", "sheep");
    let title = json!({"type": "ai-title", "aiTitle": "Sheep", "sessionId": "s1"});
    sandbox.add(
        "s1",
        &[
            reply.calling("c", "mcp__sheep__count", json!({})),
            Record(title),
        ],
    );
    let page = page(&sandbox, &["--private", "--project", "/work/app"]).to_lowercase();
    assert_has(content(&page), "opus 4.6");
    for secret in ["sheep", "/work", "s1", "$"] {
        assert_lacks(content(&page), secret);
    }
}

#[test]
fn a_page_replaces_only_a_page() {
    let sandbox = one_session();
    append(&sandbox.path("notes.txt"), "my notes");
    let refused = sandbox.run(&["page", "--out", "notes.txt"]).exits(2);
    assert_has(&refused.stderr, "is not an HTML page");
    assert_eq!(fs::read(sandbox.path("notes.txt")).unwrap(), b"my notes");
    for _ in 0..2 {
        assert_eq!(
            sandbox.text(&["page", "--out", "a.html"]),
            "Wrote a.html.\n"
        );
    }
    let no_folder = sandbox.run(&["page", "--out", "no/a.html"]).exits(1);
    assert_has(&no_folder.stderr, "cannot write no/a.html");
}

/// Other systems always have a browser, which a test must not open.
#[cfg(target_os = "linux")]
#[test]
fn our_own_page_is_ours_alone_and_goes_with_the_history() {
    for ending in [
        &["forget", "--session", "s1", "--yes"][..],
        &["uninstall", "--purge", "--yes"],
    ] {
        let sandbox = one_session();
        let files = ["cache/page.html", "cache/page-private.html"].map(|name| sandbox.own(name));
        let said = sandbox.run(&["page"]).exits(0).stdout;
        assert_has(&said, "No browser could be opened");
        assert_has(&said, files[0].to_str().unwrap());
        sandbox.text(&["page", "--private"]);
        assert!(files.iter().all(|file| mode(file) == 0o600));
        sandbox.run(ending).exits(0);
        assert!(!files.iter().any(|file| file.exists()));
    }
}

#[test]
fn titles_weeks_models_and_commands_read_as_what_they_are() {
    let spring = reply("a", 5)
        .at("2026-03-03T10:00:00Z")
        .with("gitBranch", "main");
    let sandbox = Sandbox::with(&[prompt("p", &"longer ".repeat(30)), spring, reply("b", 5)]);
    append(&sandbox.transcript("s1"), "a bad line\n");
    sandbox.set_clock("2026-11-04T12:00:00Z");
    let page = sandbox.text(&["page", "--out", "-"]);
    for part in [
        "longer longer…<",
        "Week of Mar 2, 2026\t",
        "Opus 4.6</span> <small>claude-opus-4-6</small>",
        "main</span> <small>/work/app</small>",
        "<code>xptally doctor</code>",
    ] {
        assert_has(&page, part);
    }
}
