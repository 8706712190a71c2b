//! Finds the names in a text: paths, identifiers, URLs, and numbers that have a name.
//!
//! It goes by shape alone, so a plain word is a name only between backticks. What looks like a secret is never one.

/// What follows is not searched, so that one huge paste cannot hold up a hook.
const LONGEST_TEXT: usize = 512 << 10;
const LONGEST_NAME: usize = 160;
/// Extensions that make a word a file's name.
const EXTENSIONS: &str = "bat c cc cfg conf cpp cs css csv dart db env ex exs go gradle graphql h hpp html ini ipynb \
    java jpg js json jsonl jsx kt lock log lua md mjs mod pdf php png proto ps1 py rb rs rst scala scss sh sql svelte \
    svg swift tf toml ts tsx txt vue xml yaml yml zig zip";
/// Plain words that name the number after them.
const NUMBER_WORDS: &str = "budget bug build id issue limit max maximum min minimum port pr retries seed size status \
    threshold ticket timeout ttl version";
/// Plain words that name the number before them.
const UNITS: &str = "bytes connections days gb gib hours kb kib mb mib minutes ms px replicas retries rows seconds \
    threads tokens workers";
/// Words that have a name's shape, and that no model needs to be told.
const WELL_KNOWN: &str = "github gitlab graphql ipados javascript macos mysql next.js node.js oauth openapi postgresql \
    powershell typescript w/ youtube";
/// The last word of a name whose value is a secret.
const SECRET_WORDS: &str =
    "apikey bearer credentials key pass passphrase passwd password pin pwd secret token";

pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each.eq_ignore_ascii_case(word))
}

/// A run of characters between spaces, quotes and brackets.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    in_backticks: bool,
    /// Whether `=` or `:` stands between it and the word before.
    is_value: bool,
}

/// The names in the text, in order and with repeats.
pub fn find(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in text[..text.floor_char_boundary(LONGEST_TEXT)].lines() {
        let mut previous: Option<Word> = None;
        let mut secret_follows = false;
        for word in words(line) {
            let label = previous.map_or("", |previous| previous.text);
            let is_secret = secret_follows && (word.is_value || !label.contains(['_', '-']));
            secret_follows = names_a_secret(word.text) || (secret_follows && word.text == "is");
            if !is_secret {
                names.extend(name(word, label).filter(|name| is_fit(name)));
            }
            previous = Some(word);
        }
    }
    names
}

/// Whether the name is short, prints as it is, and holds nothing like a key.
pub fn is_fit(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && !name.contains(crate::text::steers_terminal)
        && !looks_random(name)
}

fn words(line: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut is_value = false;
    for (index, span) in line.split('`').enumerate() {
        let in_backticks = index % 2 == 1 && !span.contains(' ');
        for run in
            span.split(|character: char| character.is_whitespace() || "\"<>".contains(character))
        {
            // A URL stays whole until its credentials are cut off, whatever characters they have.
            let is_url = run.contains("://");
            for piece in run.split_inclusive(|character| !is_url && ends_word(character)) {
                let text = piece.trim_end_matches(|character| {
                    ends_word(character) || ".:\\".contains(character)
                });
                if !text.is_empty() {
                    words.push(Word {
                        text,
                        in_backticks,
                        is_value,
                    });
                    is_value = false;
                }
                is_value |= piece[text.len()..].contains(['=', ':']);
            }
        }
    }
    words
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && !"_-./\\:@~+#".contains(character)
}

/// `label` is the word before.
fn name(word: Word, label: &str) -> Option<String> {
    let is_plain = !word.in_backticks && word.text.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_plain && !is_number(label) {
        return None;
    }
    if word.text.contains("://") {
        return url(word.text);
    }
    // What stands before an `@` may be a user and a password.
    let text = word.text.rsplit('@').next()?;
    if is_number(text.trim_start_matches('#')) {
        let is_named = is_among(NUMBER_WORDS, label.trim_start_matches('-'))
            || (word.is_value && is_identifier(label));
        let joint = if word.is_value { '=' } else { ' ' };
        return is_named.then(|| format!("{label}{joint}{text}"));
    }
    if is_number(label) && is_among(UNITS, text) {
        return Some(format!("{label} {text}"));
    }
    let without_line =
        text.trim_end_matches(|character: char| character.is_ascii_digit() || character == ':');
    if text[without_line.len()..].starts_with(':') && is_path(without_line) {
        return Some(without_line.into());
    }
    let is_quoted = word.in_backticks && text.len() >= 3 && text.contains(char::is_alphabetic);
    let is_name = is_path(text) || is_identifier(text) || is_address(text) || is_quoted;
    let is_cut_short = text.starts_with(".../") || text.ends_with('-');
    (is_name && !is_cut_short && !is_among(WELL_KNOWN, text)).then(|| text.into())
}

/// The URL without its credentials, query and fragment.
fn url(word: &str) -> Option<String> {
    let (before, rest) = word.split_once("://")?;
    let scheme = before
        .rsplit(|character: char| !character.is_ascii_alphanumeric() && character != '+')
        .next()?;
    let place = rest.rsplit('@').next()?;
    let place = place
        .split(|character| ends_word(character) || character == '#')
        .next()?
        .trim_end_matches(['/', '.']);
    let is_whole = !scheme.is_empty() && place.contains(char::is_alphanumeric);
    is_whole.then(|| format!("{scheme}://{place}"))
}

fn is_number(word: &str) -> bool {
    word.starts_with(|character: char| character.is_ascii_digit())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"._".contains(&byte))
}

/// `localhost:8080` or `10.0.0.7`.
fn is_address(word: &str) -> bool {
    match word.split_once(':') {
        Some((host, port)) => {
            let is_host = host.contains(char::is_alphabetic) || is_address(host);
            is_host && port.len() >= 2 && port.parse::<u16>().is_ok()
        }
        None => word.parse::<std::net::Ipv4Addr>().is_ok(),
    }
}

pub fn is_path(word: &str) -> bool {
    let parts: Vec<&str> = word.split(['/', '\\']).collect();
    let file = parts[parts.len() - 1];
    let has_extension = file
        .rsplit_once('.')
        .is_some_and(|(stem, extension)| stem.len() != 1 && is_among(EXTENSIONS, extension));
    // A pair of plain words is more often "and/or" than a folder.
    let is_folder = parts.len() > 2
        || (parts.len() == 2 && (file.is_empty() || word.contains(['.', '_', '~'])));
    (has_extension || is_folder) && word.contains(char::is_alphabetic)
}

/// `snake_case`, `camelCase`, `A_CONSTANT`, `a::path`, or a ticket such as `PAY-142`.
pub fn is_identifier(word: &str) -> bool {
    if let Some((project, number)) = word.split_once('-') {
        return project.len() >= 2
            && project.bytes().all(|byte| byte.is_ascii_uppercase())
            && is_number(number);
    }
    let is_joined = word.trim_matches('_').contains('_') || word.contains("::");
    let has_hump = word
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    word.len() >= 4
        && word.starts_with(|character: char| character.is_alphabetic() || character == '_')
        && word
            .chars()
            .all(|character| character.is_alphanumeric() || "_.:".contains(character))
        && (is_joined || has_hump)
}

pub fn names_a_secret(word: &str) -> bool {
    is_among(
        SECRET_WORDS,
        word.rsplit(['_', '-', '.']).next().unwrap_or(word),
    )
}

/// Whether it has a long run that mixes letters and digits, as keys and hashes do.
fn looks_random(name: &str) -> bool {
    name.split(|character: char| !character.is_ascii_alphanumeric())
        .any(|run| {
            let digits = run.bytes().filter(u8::is_ascii_digit).count();
            let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
            run.len() >= 16 && digits < run.len() && (digits >= 3 || capitals * 5 >= run.len() * 2)
        })
}

/// Whether the text still has the name. A number may have lost the plain word beside it, and a path its first folders.
pub fn occurs_in(name: &str, text: &str) -> bool {
    if is_path(name) && !name.contains("://") {
        // The shortest end to count is a folder and its file. One that goes on to the left is of another path.
        let mut ends = name
            .rmatch_indices(['/', '\\'])
            .skip(1)
            .map(|(at, _)| &name[at + 1..]);
        return has_whole(text, name, "_") || ends.any(|end| has_whole(text, end, "_-/\\"));
    }
    name.split([' ', '=']).all(|part| {
        let is_plain_word =
            is_among(NUMBER_WORDS, part.trim_start_matches('-')) || is_among(UNITS, part);
        (is_plain_word && part != name) || has_whole(text, part.trim_start_matches('#'), "_")
    })
}

/// Whether `part` stands in the text with no letter, digit or one of `joiners` next to it.
fn has_whole(text: &str, part: &str, joiners: &str) -> bool {
    let joins = |character: char| character.is_alphanumeric() || joiners.contains(character);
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
                &["MAX_RETRIES", "MAX_RETRIES=7"],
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
        assert!(occurs_in("port 8443", "It listens on 8443."));
        assert!(!occurs_in("port 844", "It listens on port 8443."));
        assert!(!occurs_in("MAX_RETRIES=7", "MAX_RETRIES was raised."));
        assert!(!occurs_in("user_id", "the old_user_id"));
    }
}
