//! Finds the names in a text: paths, identifiers, URLs, and numbers that have a name.
//!
//! It goes by shape alone, so a plain word is a name only between backticks. A word is taken whole or not at all,
//! since a part of a name would be an invention.

use super::shape::{
    is_address, is_among, is_commonplace, is_fit, is_identifier, is_number, is_path, is_unspaced,
};
use super::{secrets, spaced};

/// What follows is not searched, so that one huge paste cannot hold up a hook.
const LONGEST_TEXT: usize = 512 << 10;
/// Plain words that name the number after them.
const NUMBER_WORDS: &str = "budget bug build id issue limit max maximum min minimum port pr retries seed size status \
    threshold ticket timeout ttl";
/// Plain words that name the number before them.
const UNITS: &str = "bytes connections days gb gib hours kb kib mb mib minutes ms px replicas retries rows seconds \
    threads tokens workers";
/// What gives a name its value.
pub const JOINTS: [&str; 3] = [" = ", "=", ": "];

/// The names in the text, in order and with repeats.
pub fn find(text: &str) -> Vec<String> {
    let end = text.floor_char_boundary(LONGEST_TEXT);
    let text = match end < text.len() {
        true => text[..end].trim_end_matches(|character: char| !character.is_whitespace()),
        false => text,
    };
    let mut names = Vec::new();
    for line in secrets::hide(text).lines().filter(|line| !is_pasted(line)) {
        let line = &spaced::hide(line);
        let mut previous = (0, "");
        for (start, word) in words(line) {
            let (label_start, label) = previous;
            let (joint, after) = (
                &line[label_start + label.len()..start],
                &line[start + word.len()..],
            );
            let in_backticks = joint.ends_with('`') && after.starts_with('`');
            previous = (start, word);
            let word = if in_backticks {
                word
            } else {
                without_sentence(word)
            };
            let name = if word.contains("://") {
                url(word)
            } else if is_named_number(label, joint, word) && !label.contains(is_unspaced) {
                Some(format!("{label}{joint}{word}"))
            } else if is_value(label, joint) && !secrets::is_location(word) {
                None
            } else {
                name(word, in_backticks).map(String::from)
            };
            names.extend(name.filter(|name| is_fit(name) && has_paired_brackets(name)));
        }
    }
    names
}

/// Whether it is a frame of a stack trace, or other output or code. Those are indented, as only a list is otherwise.
fn is_pasted(line: &str) -> bool {
    let text = line.trim_start();
    let first = text.split(' ').next().unwrap_or_default();
    let is_item = is_among("- * +", first) || (is_number(first) && first.ends_with('.'));
    let is_indented = line.starts_with("  ") || line.starts_with('\t');
    (is_indented && !is_item) || (first == "at" && text.contains(':'))
}

/// Each word without the punctuation around it, and where it starts.
fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let ends_word = |character: char| {
        character.is_whitespace()
            || matches!(character, '"' | '`' | '\u{2013}'..='\u{2026}' | '\u{3001}'..='\u{3011}' | '\u{ff01}'..='\u{ff1f}')
    };
    line.split(ends_word)
        .flat_map(|run| run.split("]("))
        .flat_map(|run| {
            // A URL stays whole until its credentials are cut off, whatever characters they have.
            let is_url = run.contains("://");
            run.split(move |character| character == '=' && !is_url)
        })
        .map(|run| {
            let run = run.trim_start_matches(['(', '[', '{', '\'', '|']);
            // Stars before a slash or a dot belong to a pattern.
            let bare =
                Some(run.trim_start_matches('*')).filter(|bare| !bare.starts_with(['/', '.']));
            let word = bare.unwrap_or(run);
            let word = word.trim_end_matches(|character| ".,:;!?*$'|\\)]}".contains(character));
            word.strip_suffix("'s").unwrap_or(word)
        })
        .filter(|word| !word.is_empty())
        .map(move |word| (word.as_ptr().addr() - line.as_ptr().addr(), word))
}

/// Chinese and Japanese put no space between a sentence and a name in it. Empty unless it is clear where the name is.
fn without_sentence(word: &str) -> &str {
    let name = word.trim_matches(is_unspaced);
    let is_edge = |character: char| character.is_ascii_alphanumeric();
    let is_clear = (word.starts_with(name) || name.starts_with(is_edge))
        && (word.ends_with(name) || name.ends_with(is_edge))
        && !name.contains(is_unspaced);
    if is_clear { name } else { "" }
}

/// `port 8443`, `MAX_RETRIES=5` or `30 seconds`.
fn is_named_number(first: &str, joint: &str, second: &str) -> bool {
    let is_set = JOINTS.contains(&joint);
    if is_number(second.trim_start_matches('#')) {
        let is_number_word = is_among(NUMBER_WORDS, first.trim_start_matches('-'));
        return (is_number_word && (is_set || joint == " ")) || (is_set && is_identifier(first));
    }
    joint == " " && is_number(first) && is_among(UNITS, second)
}

/// Whether the next word is given to a variable or to a short flag. Such names say too little to tell a secret by.
fn is_value(label: &str, joint: &str) -> bool {
    joint.contains('=') || matches!(label.as_bytes(), [b'-', flag] if flag.is_ascii_alphabetic())
}

fn name(word: &str, in_backticks: bool) -> Option<&str> {
    if !in_backticks && word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let without_line =
        word.trim_end_matches(|character: char| character.is_ascii_digit() || character == ':');
    let word = if word[without_line.len()..].starts_with(':') && is_path(without_line) {
        without_line
    } else if is_path(word) {
        word
    } else {
        // Of a call, the function.
        word.split('(')
            .next()
            .filter(|head| *head == word || !head.contains('/'))?
    };
    let is_quoted = in_backticks && word.len() >= 3 && word.contains(char::is_alphabetic);
    let is_name = is_path(word) || is_identifier(word) || is_address(word) || is_quoted;
    let is_cut_short = word.starts_with("...") || word.ends_with('-');
    let has_password = word
        .rsplit_once('@')
        .is_some_and(|(user, _)| user.contains(':'));
    // As in `-pSecret`.
    let has_value = word.starts_with('-') && !word.starts_with("--");
    (is_name && !is_cut_short && !has_password && !has_value && !is_commonplace(word))
        .then_some(word)
}

fn has_paired_brackets(name: &str) -> bool {
    [('(', ')'), ('[', ']')].into_iter().all(|(open, close)| {
        name.matches(open).count() == name.matches(close).count()
            && name.find(open) <= name.find(close)
    })
}

/// The URL without its credentials, query and fragment. None if it is not clear where the credentials end.
fn url(word: &str) -> Option<String> {
    let (before, rest) = word.split_once("://")?;
    let scheme = before
        .rsplit(|character: char| !character.is_ascii_alphanumeric() && !"+:".contains(character))
        .next()?;
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next()?;
    let path = rest.split(['?', '#', '>']).next()?.trim_end_matches('/');
    let is_clear = !(authority.contains(':') && rest.contains('@'))
        && (!host.contains(':') || is_address(host));
    let is_whole = !scheme.is_empty() && host.len() + path.len() > 0;
    (is_clear && is_whole).then(|| format!("{scheme}://{host}{path}"))
}

/// Whether the text still has the name. A number may have lost the plain word beside it, and a path its first folders.
pub fn occurs_in(name: &str, text: &str) -> bool {
    // The client's way to name a file in a prompt is `@src/a.rs`.
    let name = name.trim_start_matches('@');
    if is_path(name) && !name.contains("://") {
        // The shortest end to count is a folder and its file. One that goes on to the left is of another path.
        let mut ends = name
            .rmatch_indices(['/', '\\'])
            .skip(1)
            .map(|(at, _)| &name[at + 1..]);
        return has_whole(text, name, "_") || ends.any(|end| has_whole(text, end, "_-/\\"));
    }
    let parts = name.split([' ', '=']).filter(|part| !part.is_empty());
    parts.map(|part| part.trim_end_matches(':')).all(|part| {
        let is_plain_word =
            is_among(NUMBER_WORDS, part.trim_start_matches('-')) || is_among(UNITS, part);
        (is_plain_word && part != name) || has_whole(text, part.trim_start_matches('#'), "_")
    })
}

/// Whether `part` stands in the text with no letter, digit or one of `joiners` next to it.
fn has_whole(text: &str, part: &str, joiners: &str) -> bool {
    let joins = |character: char| {
        (character.is_alphanumeric() && !is_unspaced(character)) || joiners.contains(character)
    };
    !part.is_empty()
        && memchr::memmem::find_iter(text.as_bytes(), part).any(|start| {
            !text[..start].ends_with(joins) && !text[start + part.len()..].starts_with(joins)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_by_their_shape() {
        let cases: [(&str, &[&str]); 9] = [
            (
                "Fix src/pay/refund.rs:42, and/or README.md.",
                &["src/pay/refund.rs", "README.md"],
            ),
            (
                "call retryCharge() or `settle`, e.g. for PAY-142",
                &["retryCharge", "settle", "PAY-142"],
            ),
            (
                "Use port 8443 (not localhost:9000) for 30 seconds",
                &["port 8443", "localhost:9000", "30 seconds"],
            ),
            (
                "MAX_RETRIES = 7 in step 2 at 10:30",
                &["MAX_RETRIES", "MAX_RETRIES = 7"],
            ),
            (
                "[docs](https://example.org/a/b?token=x#top).",
                &["https://example.org/a/b"],
            ),
            (
                "DB=postgres://bob:p(a)ss_w@rd@db.internal:5432/shop",
                &["postgres://db.internal:5432/shop"],
            ),
            (
                "DB_PASSWORD=hunter_two, my password is big_secret",
                &["DB_PASSWORD"],
            ),
            ("ghp_16C7e42F292c6912E7710c838347Ae178B4a", &[]),
            ("改 src/größe.py，谢谢", &["src/größe.py"]),
        ];
        for (text, expected) in cases {
            assert_eq!(find(text), expected, "{text}");
        }
    }

    #[test]
    fn a_name_occurs_only_as_a_whole() {
        assert!(occurs_in("src/a.rs", "Edited /work/app/src/a.rs."));
        assert!(occurs_in("core/src/a.rs", "Edited `src/a.rs`."));
        assert!(!occurs_in("core/src/a.rs", "Edited web/src/a.rs and a.rs."));
        assert!(occurs_in("src/a.rs", "修改了src/a.rs文件"));
        assert!(occurs_in("port 8443", "It listens on 8443."));
        assert!(!occurs_in("port 844", "It listens on port 8443."));
        assert!(!occurs_in("MAX_RETRIES=7", "MAX_RETRIES was raised."));
        assert!(!occurs_in("user_id", "the old_user_id"));
    }
}
