//! Hides paths that have a space in them. Where such a path ends is a guess, and a part of it would be an invention.

use super::shape::{has_extension, masked};

const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('`', '`')];
const SLASHES: [char; 2] = ['/', '\\'];

pub fn hide(line: &str) -> String {
    if !line.contains(SLASHES) {
        return line.into();
    }
    QUOTES.iter().fold(hide_unquoted(line), |line, &quotes| {
        hide_quoted(&line, quotes)
    })
}

/// A path goes on after an escaped space. A full path without an extension may also go on after a plain one.
fn hide_unquoted(line: &str) -> String {
    let mut hidden = String::with_capacity(line.len());
    let mut runs = line.split_inclusive(' ').peekable();
    let mut is_continued = false;
    while let Some(run) = runs.next() {
        let word = run.trim_end();
        let is_open = (is_continued || is_full_path(word))
            && word.ends_with(char::is_alphanumeric)
            && !has_extension(word);
        let could_follow = |next: &&str| {
            !is_full_path(next) && (next.starts_with(char::is_uppercase) || next.contains(SLASHES))
        };
        let goes_on = run.ends_with("\\ ") || (is_open && runs.peek().is_some_and(could_follow));
        match is_continued || goes_on {
            true => hidden.extend(masked(run)),
            false => hidden.push_str(run),
        }
        is_continued = goes_on;
    }
    hidden
}

fn is_full_path(word: &str) -> bool {
    matches!(
        word.trim_start_matches(['(', '[']).as_bytes(),
        [b'/', ..] | [b'~', b'/', ..] | [_, b':', b'\\' | b'/', ..]
    )
}

fn hide_quoted(mut line: &str, (opening, closing): (char, char)) -> String {
    let mut hidden = String::with_capacity(line.len());
    while let Some(at) = line.find(opening) {
        let is_apostrophe = line[..at].ends_with(|before: char| before.is_ascii_alphanumeric());
        let (before, rest) = line.split_at(at + opening.len_utf8());
        hidden.push_str(before);
        line = rest;
        if is_apostrophe {
            continue;
        }
        let Some((quoted, after)) = rest.split_once(closing) else {
            break;
        };
        let is_spaced_path = quoted.split_once(' ').is_some_and(|(first, _)| {
            let is_command =
                opening == '`' && first.starts_with(char::is_lowercase) && !first.contains(SLASHES);
            !is_command && quoted.contains(SLASHES)
        });
        match is_spaced_path {
            true => hidden.extend(masked(quoted)),
            false => hidden.push_str(quoted),
        }
        hidden.push(closing);
        line = after;
    }
    hidden + line
}
