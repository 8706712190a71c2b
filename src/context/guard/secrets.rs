//! Hides what a text itself calls a secret, before any name is looked for in it.

use super::shape::{is_among, is_path, words};

/// Words that call the next word a secret. They also do so at the end of a longer one, as in `PGPASSWORD`.
const SECRETS: &str = "apikey authorization bearer credential credentials passphrase passwd password passwords \
    secret secrets token";
/// These do so only as whole words, and not as the title of a column.
const SHORT_SECRETS: &str = "auth key pass pin pw pwd";
/// Words that can stand between a secret's name and its value.
const LINKS: &str = "basic bearer is now str string to token was";
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The text with a `*` for each letter and digit of a secret. All else stays, so quotes and brackets still pair up.
pub fn hide(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    // Within a table, whether its first row announced secrets.
    let mut table = None;
    for line in text.lines() {
        table = table.filter(|_| line.contains('|'));
        if table == Some(true) {
            hidden.extend(starred(line));
        } else {
            hide_values(line, &mut hidden);
        }
        if table.is_none() && line.contains('|') {
            let has_key = line.to_lowercase().contains("api key");
            table = Some(has_key || words(line).any(ends_in_secret));
        }
        hidden.push('\n');
    }
    hidden
}

fn starred(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .map(|character| match character.is_alphanumeric() {
            true => '*',
            false => character,
        })
}

fn hide_values(mut line: &str, hidden: &mut String) {
    let in_word = |character: char| character.is_alphanumeric() || "_-./\\".contains(character);
    while let Some(start) = line.find(in_word) {
        let length = line[start..].find(|character| !in_word(character));
        let (shown, rest) = line.split_at(length.map_or(line.len(), |length| start + length));
        hidden.push_str(shown);
        line = rest;
        if names_a_secret(&shown[start..]) && !rest.starts_with("::") {
            line = after_value(rest);
            hidden.extend(starred(&rest[..rest.len() - line.len()]));
        }
    }
    hidden.push_str(line);
}

fn names_a_secret(word: &str) -> bool {
    words(word).any(|part| ends_in_secret(part) || is_among(SHORT_SECRETS, part))
        && !word.ends_with('.')
        && !word.contains('/')
        && !is_path(word)
}

fn ends_in_secret(word: &str) -> bool {
    SECRETS.split(' ').any(|secret| {
        let end = word.get(word.len().saturating_sub(secret.len())..);
        end.is_some_and(|end| end.eq_ignore_ascii_case(secret))
    })
}

/// What is left of the text that follows a secret's name once its value, a word or a quotation, is over.
fn after_value(text: &str) -> &str {
    let mut rest = text.strip_prefix(QUOTES).unwrap_or(text);
    // As in "the password for staging is".
    if let Some(owner) = rest.strip_prefix(" for ") {
        rest = owner.split_once(' ').map_or("", |(_, after)| after);
    }
    loop {
        rest = rest.trim_start_matches([' ', '\t', '=', ':', '>', '|', '*', ']', '(']);
        let split = match rest.chars().next() {
            Some(quote) if QUOTES.contains(&quote) => rest[1..].split_once(quote),
            _ => rest.split_once(char::is_whitespace),
        };
        let (value, after) = split.unwrap_or_default();
        if !is_among(LINKS, value.trim_end_matches(':')) {
            return after;
        }
        rest = after;
    }
}
