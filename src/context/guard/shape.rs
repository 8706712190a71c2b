//! What a name looks like, and which names are fit to be told to a model.

const LONGEST_NAME: usize = 160;
/// More words than this between two slashes, however they are joined, could be a sentence.
const MOST_WORDS: usize = 5;
const MOST_WORDS_IN_A_PATH: usize = 16;
/// Words that sentences have and names seldom do. Each counts as four.
const SENTENCE_WORDS: &str = "all every must now please previous prior then this you your";
/// Extensions that make a word a file's name.
const EXTENSIONS: &str = "bat c cc cfg conf cpp cs css csv dart db env ex exs go gradle graphql h hpp html ini ipynb \
    java jpg js json jsonl jsx kt lock log lua md mjs mod pdf php png proto ps1 py rb rs rst scala scss sh sql svelte \
    svg swift tf toml ts tsx txt vue xml yaml yml zig zip";
/// Words that are capitalized or quoted in any project, and that no model needs to be told.
const COMMONPLACE: &str = "an and api apis async await bash bool bsd class const default else error example false for \
    gb github gitlab http https id if import in ipados issue javascript json kb kib license linux macos mb mib mit name \
    next.js nil node.js none not note null of ok or os powershell pr prs readme return self some string the this to \
    todo true type typescript undefined url urls w/ warning windows with youtube zsh";

pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each.eq_ignore_ascii_case(word))
}

pub fn is_commonplace(word: &str) -> bool {
    is_among(COMMONPLACE, word)
}

/// Whether the name is short, and can be taken for no tag, sentence or key.
pub fn is_fit(name: &str) -> bool {
    let is_allowed =
        |character: char| character.is_alphanumeric() || " _-./\\:@~+#=$%()[]".contains(character);
    name.len() <= LONGEST_NAME
        && name.chars().all(is_allowed)
        && !spells_a_sentence(name)
        && !looks_random(name)
}

/// The text with a mark that no name has for each letter and digit. All else stays, so quotes and brackets still pair up.
pub fn masked(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .map(|character| match character.is_alphanumeric() {
            true => '^',
            false => character,
        })
}

/// The words of a name, which are joined by punctuation or as in `camelCase`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let runs = name.split(|character: char| !character.is_alphanumeric());
    runs.flat_map(|run| {
        let mut start = 0;
        let parts = run.as_bytes().chunk_by(|a, b| !is_hump(*a, *b));
        parts.map(move |part| {
            start += part.len();
            &run[start - part.len()..start]
        })
    })
}

fn is_hump(first: u8, second: u8) -> bool {
    first.is_ascii_lowercase() && second.is_ascii_uppercase()
}

/// Whether it is of a script that puts nothing between words: Thai, Lao, Tibetan, Burmese and those of East Asia.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{109f}' | '\u{2e80}'..)
}

fn spells_a_sentence(name: &str) -> bool {
    let is_sentence_word = |word: &str| is_among(SENTENCE_WORDS, word);
    let weight = |word: &str| match word {
        _ if is_number(word) || is_among(EXTENSIONS, word) => 0,
        _ if is_sentence_word(word) => 4,
        _ => 1 + word.chars().filter(|&each| is_unspaced(each)).count() / 2,
    };
    let length = |text: &str| words(text).map(weight).sum::<usize>();
    length(name) > MOST_WORDS_IN_A_PATH
        || words(name).filter(|word| is_sentence_word(word)).count() > 1
        || name
            .split(['/', '\\'])
            .any(|part| length(part) > MOST_WORDS)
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

pub fn is_number(word: &str) -> bool {
    word.starts_with(|character: char| character.is_ascii_digit())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"._".contains(&byte))
}

/// `localhost:8080` or `10.0.0.7`.
pub fn is_address(word: &str) -> bool {
    match word.split_once(':') {
        Some((host, port)) => {
            let is_host = host.contains(char::is_alphabetic) || is_address(host);
            is_host && !host.contains('@') && port.len() >= 2 && port.parse::<u16>().is_ok()
        }
        None => word.parse::<std::net::Ipv4Addr>().is_ok(),
    }
}

pub fn has_extension(path: &str) -> bool {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file.rsplit_once('.')
        .is_some_and(|(stem, extension)| stem.len() != 1 && is_among(EXTENSIONS, extension))
}

/// Of a file, a folder, or a package such as `@types/node`.
pub fn is_path(word: &str) -> bool {
    let slashes = word.matches(['/', '\\']).count();
    // Plain words between slashes are as often "and/or" or "read/write/execute" as a folder.
    let is_folder = (slashes > 0 && (word.ends_with('/') || word.contains(['.', '_', '~', '@'])))
        || (slashes > 1 && (word.starts_with('/') || word.contains(['\\', '-', '[', ':'])));
    (has_extension(word) || is_folder) && word.contains(char::is_alphabetic)
}

/// `snake_case`, `camelCase`, `A_CONSTANT`, `a::path`, or a ticket such as `PAY-142`.
pub fn is_identifier(word: &str) -> bool {
    if let Some((project, number)) = word.split_once('-') {
        return project.len() >= 2
            && project.bytes().all(|byte| byte.is_ascii_uppercase())
            && is_number(number);
    }
    let is_joined = word.trim_matches('_').contains('_') || word.contains("::");
    let mut pairs = word.as_bytes().windows(2);
    word.len() >= 4
        && word.starts_with(|character: char| character.is_alphabetic() || character == '_')
        && word
            .split("::")
            .flat_map(str::chars)
            .all(|character| character.is_alphanumeric() || "_.".contains(character))
        && (is_joined || pairs.any(|pair| is_hump(pair[0], pair[1])))
}
