//! Hides what may be a secret, before any name is looked for in a text.
//!
//! A sentence, a command or a piece of code can put a secret anywhere after the word that announces it. So the whole
//! rest of that line is hidden, which also costs some harmless names.

use super::shape::{has_extension, is_address, is_among, masked, words};

/// Words that announce a secret. They also do so at the end of a longer one, as in `PGPASSWORD`.
const SECRETS: &str = "apikey authorization bearer cookie credential credentials login passphrase passwd password \
    passwords secret secrets token";
/// These do so only as whole words, and not as the title of a column.
const SHORT_SECRETS: &str = "auth identified key pass pin pw pwd";

/// The same lines, with what may be a secret masked.
pub fn hide(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    // Within a table, whether its first row announced secrets.
    let mut table = None;
    for line in text.lines() {
        table = table.filter(|_| line.contains('|'));
        if table == Some(true) {
            hidden.extend(masked(line));
        } else {
            let (shown, rest) = line.split_at(end_of_announcement(line));
            hidden.push_str(shown);
            let mut runs = rest.split_inclusive(char::is_whitespace).peekable();
            while let Some(run) = runs.next() {
                match is_location(run) || is_label(run, runs.peek().copied()) {
                    true => hidden.push_str(run),
                    false => hidden.extend(masked(run)),
                }
            }
        }
        if table.is_none() && line.contains('|') {
            let has_key = line.to_lowercase().contains("api key");
            table = Some(has_key || words(line).any(ends_in_secret));
        }
        hidden.push('\n');
    }
    hidden
}

/// Whether it is a file in a folder, or a host with a port. Neither is a secret, wherever it stands.
pub fn is_location(run: &str) -> bool {
    let word = without_punctuation(run);
    let is_file = word.contains(['/', '\\']) && word.chars().all(is_in_word) && has_extension(word);
    is_file || (is_address(word) && (word.contains('.') || word.starts_with("localhost:")))
}

/// Whether it is the name of another secret, before that one's value.
fn is_label(run: &str, next: Option<&str>) -> bool {
    let word = without_punctuation(run);
    let has_value = run.trim_end().ends_with(':') || next == Some("= ");
    has_value && word.chars().all(is_in_word) && announces_a_secret(word)
}

fn without_punctuation(run: &str) -> &str {
    run.trim_matches(|character: char| !character.is_alphanumeric())
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-./\\".contains(character)
}

/// Where the first word that announces a secret ends, or else the line.
fn end_of_announcement(line: &str) -> usize {
    line.split(|character| !is_in_word(character))
        .map(|word| {
            (
                word,
                word.as_ptr().addr() - line.as_ptr().addr() + word.len(),
            )
        })
        .find(|&(word, end)| announces_a_secret(word) && !line[end..].starts_with("::"))
        .map_or(line.len(), |(_, end)| end)
}

fn announces_a_secret(word: &str) -> bool {
    words(word).any(|part| ends_in_secret(part) || is_among(SHORT_SECRETS, part))
        && !word.contains(['/', '\\'])
        && !has_extension(word.trim_end_matches('.'))
}

fn ends_in_secret(word: &str) -> bool {
    SECRETS.split(' ').any(|secret| {
        let end = word.get(word.len().saturating_sub(secret.len())..);
        end.is_some_and(|end| end.eq_ignore_ascii_case(secret))
    })
}
