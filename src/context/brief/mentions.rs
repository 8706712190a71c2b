//! Finds what may be a name in one document of Markdown or reStructuredText.

use super::outline::{self, LineRole};
use crate::context::guard::secrets;
use crate::context::guard::shape::{is_among, is_identifier};

/// Words that often begin a sentence, and are no part of a name that follows them.
const OPENERS: &str =
    "a an and as ask at by for from if in on our run see the this to use when with";
/// Roles of reStructuredText whose backticks hold a page or a person, and no code.
const LINKING_ROLES: &str = "doc ghuser github_user issue pr ref user";
/// The last word of many a variable's name.
const VARIABLE_ENDINGS: &str = "dir env home host path port url";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Mention {
    /// Of the environment.
    Variable(String),
    /// On `localhost`.
    Port(u16),
    /// Between backticks.
    Quoted(String),
    Identifier(String),
    ProperNoun(String),
}

#[derive(Default)]
pub struct Mentions {
    pub title: Option<String>,
    pub names: Vec<Mention>,
    /// The words in lower case.
    pub plain_words: Vec<String>,
}

impl Mentions {
    pub fn of(document: &str) -> Self {
        let mut mentions = Self::default();
        let mut under_environment = false;
        let hidden = secrets::hide(document);
        let hidden: Vec<&str> = hidden.lines().collect();
        for (index, role, written) in outline::lines(document) {
            let line = hidden[index];
            if role == LineRole::Title {
                mentions.title = name_in_title(written)
                    .filter(|title| name_in_title(line).as_ref() == Some(title));
            }
            if matches!(role, LineRole::Title | LineRole::Heading) {
                under_environment = speaks_of_environment(written);
            }
            mentions.read_ports(line);
            let line = mentions.read_capitals(
                line,
                role,
                under_environment || speaks_of_environment(written),
            );
            if role == LineRole::Code {
                continue;
            }
            let mut is_link = false;
            for (index, span) in line.replace("``", "`").split('`').enumerate() {
                if index % 2 == 0 {
                    let text;
                    (text, is_link) = without_role(span);
                    if role == LineRole::Text {
                        mentions.read_words(&without_markup(text));
                    }
                } else if !is_link {
                    mentions.read_code(span);
                }
            }
        }
        mentions
    }

    /// Notes the ports that the reader is told to open, unless the line sets a variable.
    fn read_ports(&mut self, line: &str) {
        if line.contains('=') {
            return;
        }
        for rest in line.split("://localhost:").skip(1) {
            let digits = rest
                .split(|character: char| !character.is_ascii_digit())
                .next();
            self.names.extend(
                digits
                    .and_then(|digits| digits.parse().ok())
                    .map(Mention::Port),
            );
        }
    }

    /// Notes names in capitals. One is a variable if a block of code sets or reads it, or if its line, its heading or
    /// its last word says so. One that a sentence sets or reads is more often an example.
    ///
    /// Returns the line up to the first, because what follows may be its value.
    fn read_capitals<'a>(
        &mut self,
        line: &'a str,
        role: LineRole,
        is_of_environment: bool,
    ) -> &'a str {
        let ends_word = |character: char| !character.is_alphanumeric() && character != '_';
        let mut end = line.len();
        let mut start = 0;
        for piece in line.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            let (before, after) = (&line[..start], &line[start + word.len()..]);
            let is_set = after.starts_with('=');
            let is_joined = word.trim_matches('_').contains('_');
            let is_in_address = before.ends_with(['/', ':', '?', '&', '=', '-']);
            if is_in_capitals(word) && (is_joined || is_set) && !is_in_address {
                end = end.min(start);
                let is_read = ["$", "${", "env."]
                    .iter()
                    .any(|lead| before.ends_with(lead));
                let has_ending =
                    is_among(VARIABLE_ENDINGS, word.rsplit('_').next().unwrap_or(word));
                let is_used = is_set || is_read;
                let mention = match role {
                    LineRole::Code => is_used.then(|| Mention::Variable(word.into())),
                    _ if is_of_environment || (has_ending && !is_used) => {
                        Some(Mention::Variable(word.into()))
                    }
                    _ if before.ends_with('`') => Some(Mention::Quoted(word.into())),
                    _ => Some(Mention::Identifier(word.into())),
                };
                self.names.extend(mention);
                if after.trim_start().starts_with(['=', ':']) {
                    break;
                }
            }
            start += piece.len();
        }
        &line[..end]
    }

    /// Takes a piece of code that is one name, or a call or an assignment of one.
    fn read_code(&mut self, code: &str) {
        let name = code
            .split(['(', '='])
            .next()
            .unwrap_or_default()
            .trim()
            .trim_end_matches([':', '.']);
        let is_one_name = name.contains(char::is_alphabetic)
            && !name.contains([' ', '@'])
            && !name.contains("://");
        // A plain word or a flag says nothing by itself, and the layout has the folders.
        let is_telling =
            !name.chars().all(char::is_lowercase) && !name.starts_with('-') && !name.ends_with('/');
        if is_one_name && name.len() > 3 && is_telling {
            self.names.push(Mention::Quoted(name.into()));
        }
    }

    fn read_words(&mut self, text: &str) {
        let mut capitalized = Vec::new();
        // A sentence's first word has a capital whatever it is.
        let mut is_mid_sentence = false;
        for token in text.split_whitespace() {
            let word = token.trim_matches(|character: char| !character.is_alphanumeric());
            let word = word.strip_suffix("'s").unwrap_or(word);
            let is_plain = word.starts_with(char::is_lowercase) && word.len() > 1;
            if is_identifier(word) && !token.starts_with('-') {
                self.end_run(&mut capitalized);
                self.names.push(Mention::Identifier(word.into()));
            } else if word.starts_with(char::is_uppercase) && word.len() > 1 && is_mid_sentence {
                capitalized.push(word);
            } else {
                self.end_run(&mut capitalized);
                if is_plain {
                    self.plain_words.push(word.into());
                }
            }
            if !token.ends_with(char::is_alphanumeric) {
                self.end_run(&mut capitalized);
            }
            let ends_sentence = token
                .trim_end_matches(['*', '_', ')', '"'])
                .ends_with(['.', '!', '?', ':', '|']);
            is_mid_sentence =
                !ends_sentence && (is_mid_sentence || is_plain || is_among(OPENERS, word));
        }
        self.end_run(&mut capitalized);
    }

    /// One or two capitalized words in a row are a name. More are a title or a shout.
    fn end_run(&mut self, capitalized: &mut Vec<&str>) {
        if (1..=2).contains(&capitalized.len()) {
            self.names.push(Mention::ProperNoun(capitalized.join(" ")));
        }
        capitalized.clear();
    }
}

/// A title of up to three words, or as much before a colon, a dash or a badge.
fn name_in_title(line: &str) -> Option<String> {
    let plain = without_markup(line).replace(" - ", ":");
    let start = plain.split([':', '–', '—', '[', '!', '|']).next()?;
    let words = start
        .split_whitespace()
        .map(|word| word.trim_matches(['*', '`']));
    let words: Vec<&str> = words
        .filter(|word| word.contains(char::is_alphanumeric))
        .collect();
    (1..=3).contains(&words.len()).then(|| words.join(" "))
}

/// The text before backticks without a role such as `:class:`, and whether that role makes a link.
fn without_role(text: &str) -> (&str, bool) {
    match text
        .strip_suffix(':')
        .and_then(|rest| rest.rsplit_once(':'))
    {
        Some((before, role)) if !role.contains(' ') => (before, is_among(LINKING_ROLES, role)),
        _ => (text, false),
    }
}

fn speaks_of_environment(line: &str) -> bool {
    line.contains("nvironment") || line.contains("env ")
}

fn is_in_capitals(word: &str) -> bool {
    word.len() > 2
        && !word.ends_with('_')
        && word
            .trim_start_matches('_')
            .starts_with(|character: char| character.is_ascii_uppercase())
        && word
            .bytes()
            .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// The text without tags, the targets of links, addresses and assignments.
fn without_markup(text: &str) -> String {
    let mut plain = String::new();
    let mut closing = None;
    let mut previous = ' ';
    for character in text.chars() {
        match (closing, previous, character) {
            (None, _, '<') => closing = Some('>'),
            (None, ']', '(') => closing = Some(')'),
            (None, ']', '[') => closing = Some(']'),
            (None, ..) => plain.push(character),
            (Some(end), ..) if end == character => closing = None,
            _ => {}
        }
        previous = character;
    }
    let words = plain
        .split(' ')
        .filter(|word| !word.contains("://") && !word.contains(['@', '=']));
    words.collect::<Vec<_>>().join(" ")
}
