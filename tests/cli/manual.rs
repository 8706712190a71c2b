//! The manual's examples are real output. `INSTA_UPDATE=always` writes them anew.

use std::fs;
use std::path::PathBuf;

use crate::support::*;

#[cfg(unix)]
const FENCE: &str = "```console\n$ xptally ";
/// Their examples need a project's files or a client, which the demo history lacks.
#[cfg(unix)]
const NOT_RUN: [&str; 2] = ["brief", "replay"];

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let all = docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(repository));
    all.filter(|page| page.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

/// `statusline` is given the payload of the open session. The audit's closing rules are left out.
#[cfg(unix)]
fn output((sandbox, payload): &(Sandbox, Value), command: &str) -> String {
    let words = shlex::split(command).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let text = match words[0] {
        "statusline" => sandbox.badge_for(payload),
        _ => sandbox.on_terminal(40, &words),
    };
    let text = text
        .replace(sandbox.client("").to_str().unwrap(), "~/.claude/")
        .replace("~/client/", "~/.claude/");
    let lines = text
        .lines()
        .take_while(|line| *line != "How to read this")
        .map(str::trim_end);
    lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

/// The page with what its examples print today. Each page has a history of its own, since a command may change it.
#[cfg(unix)]
fn brought_up_to_date(written: &str) -> String {
    let demo = std::cell::LazyCell::new(crate::demo::at_work);
    let mut parts = written.split(FENCE);
    let mut current = parts.next().unwrap().to_owned();
    for part in parts {
        let (command, _) = part.split_once('\n').unwrap();
        let (_, rest) = part.split_once("\n```\n").unwrap();
        current += FENCE;
        if NOT_RUN.iter().any(|verb| command.starts_with(verb)) {
            current += part;
        } else {
            current += &format!("{command}\n{}\n```\n{rest}", output(&demo, command));
        }
    }
    current
}

/// A path in an example has the separator of the system that ran it. `MANUAL_PAGE=card.md` picks one page.
#[cfg(unix)]
#[test]
fn every_example_shows_what_its_command_prints() {
    let only = std::env::var("MANUAL_PAGE").ok();
    let mut stale = String::new();
    for page in pages() {
        if only.as_ref().is_some_and(|name| !page.ends_with(name)) {
            continue;
        }
        let written = fs::read_to_string(&page).unwrap();
        let current = brought_up_to_date(&written);
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(page, current).unwrap();
        } else if current != written {
            stale += &format!("{} should now read:\n{current}\n", page.display());
        }
    }
    assert!(stale.is_empty(), "{stale}");
    assert_has(&fs::read_to_string(repository("README.md")).unwrap(), FENCE);
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{page:?} links to {link}");
            assert!(
                anchor.is_empty()
                    || anchors(&fs::read_to_string(target).unwrap()).contains(&anchor.into()),
                "{page:?} links to {link}"
            );
        }
    }
}

fn anchors(page: &str) -> Vec<String> {
    let headings = page
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|line| line.trim_start_matches('#').trim());
    let anchor = |heading: &str| {
        heading
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}
