//! `xptally page`: its file, and what is in it. `tests/system/test_page.py` drives it in a browser.

use std::fs;

use crate::support::*;

fn page(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.text(&[&["page", "--out", "-"], flags].concat())
}

/// Without the style and the script, which are the same on every page.
fn content(page: &str) -> &str {
    let (_, body) = page.split_once("<body>").unwrap();
    body.split("<script type=\"module\">").next().unwrap()
}

/// The rows that the script adds up.
fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("type=\"application/json\">").unwrap();
    let mut data: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    data["measures"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(unpack);
    data["charges"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(unpack);
    data
}

/// None of these tests has a negative number.
fn unpack(packed: &mut Value) {
    let digit = |letter| base64::alphabet::STANDARD.as_str().find(letter).unwrap();
    let numbers = packed
        .as_str()
        .unwrap()
        .split_inclusive(|letter| digit(letter) < 32);
    let value = |letters: &str| {
        letters
            .chars()
            .rfold(0, |value, letter| value * 32 + digit(letter) % 32)
            / 2
    };
    *packed = numbers.map(value).collect();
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
fn a_single_session_has_its_cost_its_title_and_its_resume_line() {
    let sandbox = one_session();
    let page = page(&sandbox, &[]);
    let (data, usd) = (data(&page), sandbox.json(&["report"])["cost_usd"].as_f64());
    assert_eq!(
        data["measures"]["cost"][0],
        (usd.unwrap() * 1e7).round() as i64
    );
    assert_eq!(data["rows"]["day"]["names"], json!(["2026-11-03"]));
    assert_eq!(data["rows"]["model"]["short"], json!(["Opus 4.6"]));
    assert_eq!(data["sessions"][0][0], "Count the sheep");
    assert_eq!(
        data["sessions"][0][3],
        json!(["cd /work/app", "claude --resume \n"])
    );
    assert_has(&page, "<template data-session=\"s1\">");
    assert_lacks(content(&page), "NaN");
}

#[test]
fn without_any_price_the_page_is_of_xp() {
    let sandbox = Sandbox::with(&[reply("a", 890).model("homemade-1")]);
    let page = page(&sandbox, &[]);
    assert_eq!(data(&page)["unit"], "xp");
    assert_eq!(data(&page)["measures"]["unpriced"], json!([1]));
    assert_lacks(content(&page), "$");
}

#[test]
fn the_cheapest_of_very_many_files_are_added_up() {
    const FILES: i64 = 31_000;
    let sandbox = Sandbox::new();
    let calls = (0..FILES).map(|number| {
        let input = json!({"file_path": format!("/work/app/{number}.rs")});
        json!({"type": "tool_use", "id": format!("c{number}"), "name": "Read", "input": input})
    });
    let mut records = vec![reply("a", 5).with("message.content", Value::from_iter(calls))];
    records.extend((0..FILES).map(|number| tool_result(&format!("c{number}"), "text")));
    records.push(
        reply("b", 5)
            .at("2026-11-03T10:05:00Z")
            .usage("input_tokens", 900_000),
    );
    sandbox.add("s1", &records);
    let data = data(&page(&sandbox, &[]));
    let files = data["parts"]["file"]["names"].as_array().unwrap();
    assert!(files.contains(&json!("(others)")) && files.len() < 30_010);
    let rows = data["charges"].as_array().unwrap().iter();
    let charges = Vec::from_iter(rows.flat_map(|row| row.as_array().unwrap().chunks(3)));
    let sum = |place: usize| {
        charges
            .iter()
            .map(|charge| charge[place].as_i64().unwrap())
            .sum::<i64>()
    };
    let usd = sandbox.json(&["report"])["cost_usd"].as_f64().unwrap();
    assert!((sum(1) as f64 / 1e7 - usd).abs() < FILES as f64 * 0.5e-7);
    assert_eq!(sum(2), FILES);
}

#[test]
fn the_filters_of_a_report_keep_all_else_out_of_it() {
    let sandbox = one_session();
    let elsewhere = reply("b", 40_000).session("s2").with("cwd", "/work/site");
    sandbox.add(
        "s2",
        &[elsewhere
            .model("claude-haiku-4-5")
            .at("2026-10-01T10:00:00Z")],
    );
    assert_has(&page(&sandbox, &[]), "/work/site");
    for (flags, scope) in [
        (["--since", "2026-11"], "since 2026-11-01<"),
        (["--since", "5h"], "on 2026-11-03, from 07:00<"),
        (["--project", "app"], "history, project app<"),
        (["--model", "opus"], "history, model opus<"),
        (["--search", "sheep"], "that match “sheep”<"),
    ] {
        let page = page(&sandbox, &flags);
        assert_has(&page, scope);
        assert_has(&page, "/work/app");
        assert_lacks(&page, "/work/site");
    }
    assert_has(&page(&sandbox, &["--until", "2025"]), "No replies match.");
    let no_such = sandbox
        .run(&["page", "--out", "-", "--model", "x"])
        .exits(2);
    assert_has(&no_such.stderr, "has no model `x`");
}

#[test]
fn a_span_offers_only_the_ranges_within_it() {
    let sandbox = one_session();
    sandbox.add("s1", &[reply("b", 5).at("2025-06-01T10:00:00Z")]);
    sandbox.set_clock("2026-12-31T12:00:00Z");
    sandbox.add("s1", &[reply("c", 5).at("2026-12-31T10:00:00Z")]);
    let ranges = |span| {
        let data = data(&page(&sandbox, &[span]));
        let presets = data["presets"].as_array().unwrap().iter();
        Vec::from_iter(
            presets
                .map(|one| format!("{} {} {}", one["id"], one["from"], one["to"]).replace('"', "")),
        )
    };
    assert_eq!(ranges("2025"), ["all 2025-01-01 2025-12-31"]);
    assert_eq!(
        ranges("last-month").last().unwrap(),
        "all 2026-11-01 2026-11-30"
    );
    assert_eq!(ranges("month").last().unwrap(), "all 2026-12-01 2026-12-31");
    assert_eq!(
        ranges("week"),
        [
            "today 2026-12-31 2026-12-31",
            "week 2026-12-28 2026-12-31",
            "all 2026-12-28 2026-12-31"
        ]
    );
}

#[test]
fn no_prompt_shows_a_secret() {
    let turn = |id: &str, text: &str, at: &str| {
        [
            prompt(id, text).at(at),
            reply(&format!("to-{id}"), 5).at(at),
        ]
    };
    let turns = [
        turn(
            "p",
            "use password=Fake1234Fake5678 to log in",
            "2026-11-03T10:00:00Z",
        ),
        turn("q", "now try sk-ant-Fake1234", "2026-11-03T10:05:00Z"),
    ];
    let page = page(&Sandbox::with(turns.as_flattened()), &[]);
    assert_eq!(data(&page)["sessions"][0][0], "use password=••• to log in");
    assert_has(&page, "<small>now try •••</small>");
    assert_lacks(&page, "Fake1234");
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
    let page = page(&sandbox, &["--private", "--project", "/work/app"]);
    let (data, page) = (data(&page), page.to_lowercase());
    assert_has(content(&page), "opus 4.6");
    assert_has(content(&page), "<code>xptally page --private</code>");
    let mut models = data["rows"]["model"]["names"].as_array().unwrap().clone();
    models.sort_by_key(Value::to_string);
    assert_eq!(models, ["Opus 4.6", "other"]);
    assert_eq!(
        Vec::from_iter(data["measures"].as_object().unwrap().keys()),
        ["replies", "xp"]
    );
    // The sources' costs are ten-millionths of the whole.
    let costs = data["charges"].as_array().unwrap().iter();
    let costs = costs.flat_map(|row| row.as_array().unwrap().iter().skip(1).step_by(3));
    assert!((costs.map(|cost| cost.as_i64().unwrap()).sum::<i64>() - 10_000_000).abs() < 5);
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
        let files =
            ["xptally-page.html", "xptally-page-private.html"].map(|name| sandbox.path(name));
        let said = sandbox.run(&["page"]).exits(0).stdout;
        assert_has(&said, "No browser could be opened");
        assert_has(&said, files[0].to_str().unwrap());
        sandbox.text(&["page", "--private"]);
        assert!(files.iter().all(|file| mode(file) == 0o600));
        sandbox.run(ending).exits(0);
        assert!(!files.iter().any(|file| file.exists()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn our_own_page_goes_after_an_hour_or_with_a_transcript() {
    let sandbox = one_session();
    let file = sandbox.path("xptally-page.html");
    let is_kept = || {
        sandbox.backfill();
        file.exists()
    };
    sandbox.text(&["page"]);
    assert!(is_kept());
    set_age(&file, 2);
    assert!(!is_kept());
    sandbox.text(&["page"]);
    fs::remove_file(sandbox.transcript("s1")).unwrap();
    assert!(!is_kept());
    sandbox.text(&["page"]);
    assert!(is_kept());
    assert_lacks(&fs::read_to_string(&file).unwrap(), "Count the sheep");
}

#[test]
fn a_title_that_was_cut_ends_after_a_whole_word() {
    let sandbox = Sandbox::with(&[prompt("p", &"longer ".repeat(30)), reply("a", 5)]);
    assert_has(&page(&sandbox, &[]), "longer longer…\"");
}
