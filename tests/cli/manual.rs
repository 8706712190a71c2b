//! The manual's examples are real output. `INSTA_UPDATE=always` writes them anew.

use std::fs;

use crate::support::*;

#[cfg(unix)]
const PAGES: [&str; 4] = [
    "README.md",
    "docs/reports.md",
    "docs/audit.md",
    "docs/storage.md",
];
#[cfg(unix)]
const FENCE: &str = "```console\n$ xptally ";

/// The audit's closing rules have the time of the run in them, and are left out.
#[cfg(unix)]
fn output(sandbox: &Sandbox, command: &str) -> String {
    let words = shlex::split(command).unwrap();
    let text = sandbox.on_terminal(40, &words.iter().map(String::as_str).collect::<Vec<_>>());
    let text = text.replace(sandbox.client("").to_str().unwrap(), "~/.claude/");
    let lines = text
        .lines()
        .take_while(|line| *line != "How to read this")
        .map(str::trim_end);
    lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

/// A path in an example has the separator of the system that ran it.
#[cfg(unix)]
#[test]
fn every_example_shows_what_its_command_prints() {
    for page in PAGES {
        let (sandbox, written) = (
            crate::demo::history(),
            fs::read_to_string(repository(page)).unwrap(),
        );
        let mut parts = written.split(FENCE);
        let mut current = parts.next().unwrap().to_owned();
        assert!(written.contains(FENCE), "{page} has no example");
        for part in parts {
            let (command, _) = part.split_once('\n').unwrap();
            let (_, rest) = part.split_once("\n```\n").unwrap();
            current += &format!(
                "{FENCE}{command}\n{}\n```\n{rest}",
                output(&sandbox, command)
            );
        }
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(repository(page), current).unwrap();
        } else {
            assert!(current == written, "{page} should now read:\n{current}");
        }
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let docs = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(repository));
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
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
