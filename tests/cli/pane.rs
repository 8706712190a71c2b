//! The pane's screens, as the module asks for them.

#![cfg(unix)]

use std::fs;

use crate::demo;
use crate::support::*;

const COLUMNS: usize = 71;

struct Pane<'a> {
    sandbox: &'a Sandbox,
    screen: Value,
}

impl<'a> Pane<'a> {
    fn at(sandbox: &'a Sandbox, place: &Value) -> Self {
        let request =
            json!({"session": "s1", "place": place, "columns": COLUMNS, "is_terminal": true});
        let screen = run(sandbox.command(&["pane"]), request.to_string())
            .exits(0)
            .json();
        Self { sandbox, screen }
    }

    fn open(sandbox: &'a Sandbox) -> Self {
        Self::at(sandbox, &json!({}))
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<Value>> {
        let lines = self.screen["lines"].as_array().unwrap();
        lines.iter().map(|line| line.as_array().unwrap())
    }

    /// The first button that has these words.
    fn press(&self, words: &str) -> Self {
        let has_words = |piece: &&Value| piece["text"].as_str().unwrap().contains(words);
        let mut buttons = self
            .lines()
            .flatten()
            .filter(|piece| piece["button"].is_object());
        let piece = buttons
            .find(has_words)
            .unwrap_or_else(|| panic!("{}", self.text()));
        Self::at(self.sandbox, &piece["button"]["place"])
    }

    /// As a terminal draws it.
    fn text(&self) -> String {
        let piece = |piece: &Value| {
            let text = console::strip_ansi_codes(piece["text"].as_str().unwrap());
            match (
                piece["button"]["hotkey"].as_str(),
                &piece["button"]["is_plain"],
            ) {
                (Some(hotkey), _) => format!("{hotkey}: {text}"),
                (None, Value::Bool(false)) => format!("[ {text} ]"),
                _ => text.into(),
            }
        };
        let line = |pieces: &Vec<Value>| String::from_iter(pieces.iter().map(piece));
        let text = Vec::from_iter(
            self.lines()
                .map(|pieces| line(pieces).trim_end().to_owned()),
        );
        text.join("\n")
    }
}

#[test]
fn a_row_opens_within_the_rows_that_led_to_it() {
    let (sandbox, _) = demo::at_work();
    let days = Pane::open(&sandbox).press("Where it went");
    let branches = days.press("repository").press("/home/me/shop");
    let sessions = branches.press("refunds");
    let screens = [
        &days.press("7 days"),
        &days.press("2026-11-03"),
        &branches,
        &sessions,
    ];
    insta::assert_snapshot!(screens.map(Pane::text).join("\n\n========\n"));
    assert_has(&sessions.press("2f3afc56").text(), "Add partial refunds");
    let back = sessions.press("Back");
    assert_eq!(back.text(), branches.text());
    let mut pieces = back.lines().flatten();
    let focused = pieces.find(|piece| piece["button"]["key"] == back.screen["focus"]);
    assert_has(focused.unwrap()["text"].as_str().unwrap(), "refunds");
}

#[test]
fn every_tab_fits_and_says_something_whatever_the_ledger_holds() {
    let unpriced = Sandbox::with(&[reply("a", 5).model("local\u{1b}[2J")]);
    let damaged = Sandbox::new();
    damaged.configure("colour = true");
    fs::write(damaged.own("ledger.db"), [7; 8192]).unwrap();
    for (sandbox, words) in [
        (&demo::at_work().0, "This session has no reply yet."),
        (&Sandbox::new(), "This session has no reply yet."),
        (&unpriced, r"local\u{1b}[2J"),
        (&damaged, "unknown key `colour`"),
    ] {
        let pane = Pane::open(sandbox);
        assert_has(&pane.text(), words);
        for tab in ["This session", "Limits", "Where it went", "Advice"] {
            let text = pane.press(tab).text();
            assert!(text.split("\n\n").count() >= 3, "{text}");
            // A line to paste is wrapped by the client, so that it stays one line.
            let is_wide = |line: &&str| line.chars().count() > COLUMNS && !line.starts_with("  ");
            assert_eq!(text.lines().find(is_wide), None, "{text}");
        }
    }
}

#[test]
fn advice_is_applied_and_undone_only_after_a_yes() {
    let (sandbox, _) = demo::at_work();
    let settings = || fs::read_to_string(sandbox.client("settings.json")).unwrap_or_default();
    let before = settings();
    let advice = Pane::open(&sandbox).press("Advice");
    let asked = advice.press("Apply");
    assert_eq!(
        (&asked.screen["focus"], settings()),
        (&json!("no"), before.clone())
    );
    assert_eq!(asked.press("No").text(), advice.text());

    let applied = asked.press("Yes");
    let changed = settings();
    assert_has(&changed, "autoCompactWindow");
    // Drawn again, as after a resize, it is the list once more.
    let redrawn = Pane::at(&sandbox, &applied.screen["place"]);
    assert_eq!(redrawn.text(), applied.press("Back").text());
    let asked_again = redrawn.press("Undo");
    assert_eq!(settings(), changed);
    asked_again.press("Yes");
    assert_lacks(&settings(), "autoCompactWindow");
}
