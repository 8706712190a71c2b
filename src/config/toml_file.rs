//! Reads a TOML file that a person typed.
//!
//! The parser says what it expected, which is seldom the cause: to it, `never` is a misspelt `nan`.
//! So a line that fails is written anew in the ways that it was likely meant, and the first that the
//! parser takes is shown.

use std::ops::Range;

use anyhow::{Error, Result, anyhow};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::os::text;

const BACKSLASHES: &str = "between double quotes, each backslash must be doubled";
const JOINT: &str = "a key and its value are joined by =";
const QUOTES: &str = "text needs quotation marks";
const DOUBLE_TYPOGRAPHIC: [char; 3] = ['“', '”', '„'];
const SINGLE_TYPOGRAPHIC: [char; 2] = ['‘', '’'];
/// The parser ends a message with the Rust type that it expected.
const NUMBER_TYPES: [(&str, &str); 4] = [
    (" u8", " a small whole number, such as 80"),
    (" u16", " a whole number up to 65535"),
    (" u32", " a whole number"),
    (" f64", " a number, such as 17.5"),
];

pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T> {
    toml::from_str(source).map_err(|error| {
        let line = Line::of(&error, source);
        if error.message() == "duplicate key" {
            let key = source
                .get(error.span().unwrap_or_default())
                .unwrap_or_default();
            return anyhow!("line {}: duplicate key `{key}`; keep only one", line.number);
        }
        let fault = line
            .wrong_character()
            .or_else(|| line.wrong_table::<T>())
            .or_else(|| line.wrong_value::<T>())
            .unwrap_or_else(|| in_plain_words(error.message()));
        anyhow!("line {}: {fault}", line.number)
    })
}

/// For the text at `span`, in which a backslash was taken for an escape. `"C:\temp"` is valid TOML, and holds a tab.
pub fn single_backslash(source: &str, span: Range<usize>) -> Error {
    let line = Line::at(span.start, source);
    let value = &source[span];
    let right = line.text.replace(value, &value.replace('\\', r"\\"));
    anyhow!("line {}: {BACKSLASHES}; write: {right}", line.number)
}

fn in_plain_words(message: &str) -> String {
    for (jargon, plain) in [("unknown field", "key"), ("unknown variant", "value")] {
        if let Some(rest) = message.strip_prefix(jargon) {
            let mut names = rest.split('`').skip(1).step_by(2);
            let given = names.next().unwrap_or_default();
            return match names.find(|name| letters(name) == letters(given)) {
                Some(meant) => format!("unknown {plain} `{given}`; did you mean `{meant}`?"),
                None => format!("unknown {plain}{rest}"),
            };
        }
    }
    let known = NUMBER_TYPES
        .iter()
        .find_map(|(name, plain)| Some(message.strip_suffix(name)?.to_owned() + plain));
    known.unwrap_or_else(|| message.into())
}

/// The same for `keep_titles`, `keep-titles`, `keepTitles` and `keep_title`.
fn letters(name: &str) -> String {
    name.trim_end_matches('s')
        .replace(['_', '-', ' '], "")
        .to_lowercase()
}

/// The line that has the fault, and the text around it.
struct Line<'a> {
    number: usize,
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl<'a> Line<'a> {
    fn of(error: &toml::de::Error, source: &'a str) -> Self {
        Self::at(error.span().unwrap_or_default().start, source)
    }

    fn at(offset: usize, source: &'a str) -> Self {
        let at = source.floor_char_boundary(offset);
        let (before, rest) = source.split_at(source[..at].rfind('\n').map_or(0, |end| end + 1));
        let (text, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        Self {
            number: text::line_at(source.as_bytes(), at),
            before,
            text: text.trim(),
            after,
        }
    }

    /// Whether the file is valid TOML up to this line's end, with `text` in its place.
    fn is_valid_as(&self, text: &str) -> bool {
        let source = format!("{}{text}{}", self.before, self.after);
        match toml::from_str::<IgnoredAny>(&source) {
            Ok(_) => true,
            Err(error) => Line::of(&error, &source).number > self.number,
        }
    }

    /// A fault that can be on any line, also within a list or a text of several lines.
    fn wrong_character(&self) -> Option<String> {
        if self.is_valid_as(self.text) {
            return None;
        }
        let straight = self.text.replace(DOUBLE_TYPOGRAPHIC, "\"");
        let mut guesses = vec![
            (BACKSLASHES, self.text.replace('\\', r"\\")),
            (
                "quotation marks must be straight ones",
                straight.replace(SINGLE_TYPOGRAPHIC, "'"),
            ),
        ];
        let is_in_list = is_toml(&format!("{}]", self.before));
        if is_in_list && !self.text.contains(['=', ']']) {
            guesses.push((QUOTES, quoted_items(self.text) + ","));
        }
        let (cause, right) = guesses
            .into_iter()
            .find(|(_, guess)| self.is_valid_as(guess))?;
        Some(format!("{cause}; write: {right}"))
    }

    /// In `[prices.gpt-4.1]` the second dot begins another table.
    fn wrong_table<T: DeserializeOwned>(&self) -> Option<String> {
        let path = self.text.strip_prefix('[')?.strip_suffix(']')?;
        let (table, name) = path.split_once('.')?;
        let right = format!("[{table}.{}]", quoted(name));
        (refusal::<T>(self.text).is_some() && refusal::<T>(&right).is_none())
            .then(|| format!("this name needs quotation marks; write: {right}"))
    }

    /// A fault of a line that holds a key and all of its value.
    fn wrong_value<T: DeserializeOwned>(&self) -> Option<String> {
        let (key, value) = self.text.split_once(['=', ':'])?;
        let has_colon = self.text[key.len()..].starts_with(':');
        let (key, value) = (key.trim(), value.split(" #").next()?.trim());
        let is_whole = value.starts_with('[') == value.ends_with(']') && !value.starts_with('{');
        let lacks_comma = value.contains("\" \"") || value.contains("' '");
        if !is_whole || lacks_comma || bare(value).is_empty() || !is_toml(self.before) {
            return None;
        }
        let mut above = self.before.lines().map(str::trim);
        let table = above.rfind(|line| line.starts_with('[')).unwrap_or("");
        let refusal_of = |line: &str| refusal::<T>(&format!("{table}\n{line}"));
        // A line that is right by itself has its fault in what stands around it.
        refusal_of(self.text)?;
        if refusal::<T>(self.text).is_none() {
            return Some(format!("`{key}` must stand above {table}"));
        }
        let mut guesses = guesses(value).into_iter();
        let right = guesses.find_map(|(cause, value)| {
            let line = format!("{key} = {value}");
            let cause = if has_colon { JOINT } else { cause };
            refusal_of(&line)
                .is_none()
                .then(|| format!("{cause}; write: {line}"))
        });
        // With its quotation marks, a wrong value gets the list of the right ones.
        right.or_else(|| match value {
            _ if is_toml(self.text) && !["true", "false"].contains(&value) => None,
            _ if value.starts_with('[') => refusal_of(&format!("{key} = {}", list(value))),
            _ => refusal_of(&format!("{key} = {}", quoted(value))),
        })
    }
}

/// What a value may have been meant as, each with what would then be wrong with it.
fn guesses(value: &str) -> Vec<(&'static str, String)> {
    let lower = bare(value).to_lowercase();
    let switch = match lower.as_str() {
        "yes" | "on" | "1" => "true",
        "no" | "off" | "0" => "false",
        other => other,
    };
    let number = lower.trim_matches(['$', '%', ' ']).trim_end_matches("ms");
    let mut guesses = vec![(JOINT, value.into())];
    if ["true", "false"].contains(&switch) {
        guesses.push(("this key is true or false", switch.into()));
    }
    if number.trim().parse::<f64>().is_ok() {
        guesses.push(("this key is a plain number", number.trim().into()));
    }
    if let Some((whole, rest)) = number.split_once(',') {
        // Before three digits, a comma marks the thousands.
        let number = format!("{whole}{}{rest}", if rest.len() == 3 { "" } else { "." });
        if number.parse::<f64>().is_ok() {
            guesses.push(("a number has no comma", number));
        }
    }
    let list_cause = "this key is a list of texts, each in quotation marks";
    guesses.extend([
        (QUOTES, quoted(value)),
        ("this key's words are in lower case", quoted(&lower)),
        (list_cause, list(value)),
    ]);
    if let Ok(is_on) = switch.parse() {
        let when = quoted(if is_on { "always" } else { "never" });
        guesses.push(("this key says when, and is not true or false", when));
    }
    guesses
}

fn is_toml(source: &str) -> bool {
    toml::from_str::<IgnoredAny>(source).is_ok()
}

/// Why these few lines cannot be a part of a `T`, if they cannot.
fn refusal<T: DeserializeOwned>(source: &str) -> Option<String> {
    let error = toml::from_str::<T>(source).err()?;
    Some(in_plain_words(error.message())).filter(|message| !message.starts_with("missing field"))
}

/// A value without the quotation marks around it.
fn bare(value: &str) -> &str {
    let value = value.trim().trim_matches(['"', '\'']);
    value
        .trim_matches(DOUBLE_TYPOGRAPHIC)
        .trim_matches(SINGLE_TYPOGRAPHIC)
}

/// A value that has its quotation marks already has its escapes too.
fn quoted(value: &str) -> String {
    let value = value.trim();
    if value.starts_with(['"', '\'']) && is_toml(&format!("key = {value}")) {
        return value.into();
    }
    serde_json::Value::from(bare(value)).to_string()
}

fn quoted_items(items: &str) -> String {
    let items = items.trim_matches(['[', ']']);
    // In "a, b" the marks are around the list, and in "a", "b" around each item.
    let is_one_text = !bare(items).contains(['"', '\'']) && items.contains(',');
    let items = if is_one_text { bare(items) } else { items };
    let items = items.split(',').filter(|item| !item.trim().is_empty());
    items.map(quoted).collect::<Vec<_>>().join(", ")
}

fn list(value: &str) -> String {
    format!("[{}]", quoted_items(value))
}
