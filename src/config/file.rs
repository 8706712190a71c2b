//! Reads the file so that a fault costs only its own key or value.
//!
//! Lines that are not TOML become comments, and then each key and each item of a list is tried by itself.

use std::fmt;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeArray, DeString, DeTable, DeValue, Deserializer};

use super::{Config, edit};
use crate::os::text;

/// Begins a line that was made a comment because it is not TOML.
pub(super) const SET_ASIDE: &str = "#xptally set aside#";
/// After this many, the rest of the file is set aside as a whole: each costs another reading.
const MOST_BROKEN_ENTRIES: usize = 20;
/// The parser's words, and a user's.
const PLAIN_WORDS: [(&str, &str); 8] = [
    (
        "wanted string or table",
        "invalid type: expected a word in quotation marks",
    ),
    ("unknown field", "unknown key"),
    ("unknown variant", "unknown value"),
    ("expected a boolean", "expected true or false"),
    ("expected a sequence", "expected a list"),
    ("expected u8", "expected a whole number, such as 80"),
    ("expected u16", "expected a whole number up to 65535"),
    ("expected f64", "expected a number, such as 17.5"),
];

/// A part of the file that is ignored, and why.
#[derive(Clone, Debug)]
pub struct ConfigFault {
    pub line: usize,
    pub cause: String,
}

impl fmt::Display for ConfigFault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.cause)
    }
}

impl ConfigFault {
    pub fn new(error: &toml::de::Error, source: &str) -> Self {
        Self {
            line: text::line_at(source.as_bytes(), error.span().unwrap_or_default().start),
            cause: in_plain_words(error),
        }
    }
}

pub(super) fn parse(source: &str) -> Config {
    if let Ok(table) = DeTable::parse(source)
        && let Ok(config) = from_table(table.into_inner())
        && config.faulty_prices().next().is_none()
    {
        return config;
    }
    let lines = source.lines().filter_map(|line| line.split('#').next());
    let faulty_file = String::from_iter(lines).to_lowercase();
    let (source, mut faults) = set_aside_broken_entries(source);
    let mut table = DeTable::parse(&source).map_or(DeTable::new(), Spanned::into_inner);
    drop_faulty_values(&mut table, &[], &source, &mut faults);
    let mut config = from_table(table.clone()).unwrap_or_default();
    for (model, cause) in Vec::from_iter(config.faulty_prices()) {
        let start = table["prices"].get_ref()[&*model].span().start;
        let line = text::line_at(source.as_bytes(), start);
        faults.push(ConfigFault { line, cause });
        config.prices.remove(&model);
    }
    faults.sort_by_key(|fault| fault.line);
    Config {
        faults,
        faulty_file,
        ..config
    }
}

/// Why the configuration has no place for these lines of TOML, if it has none.
pub(super) fn check(lines: &str) -> Result<(), String> {
    let table = DeTable::parse(lines).map_err(|error| in_plain_words(&error))?;
    from_table(table.into_inner()).map(drop)
}

fn from_table(table: DeTable) -> Result<Config, String> {
    let keys_in_file = table.keys().map(|key| key.get_ref().to_string()).collect();
    let config = Config::deserialize(Deserializer::from(Spanned::new(0..0, table)))
        .map_err(|error| in_plain_words(&error))?;
    config.check().map_err(|error| error.to_string())?;
    Ok(Config {
        keys_in_file,
        ..config
    })
}

fn in_plain_words(error: &toml::de::Error) -> String {
    let replace = |message: String, (jargon, plain)| message.replace(jargon, plain);
    let message = PLAIN_WORDS
        .into_iter()
        .fold(error.message().into(), replace);
    // The same for `keep_titles`, `keep-titles`, `keepTitles` and `keep_title`.
    let letters = |name: &str| {
        let name = name.trim_end_matches('s').replace(['_', '-', ' '], "");
        name.to_lowercase()
    };
    let mut names = message.split('`').skip(1).step_by(2);
    let given = letters(names.next().unwrap_or_default());
    match (
        message.split_once(", expected"),
        names.find(|name| letters(name) == given),
    ) {
        (Some((unknown, _)), Some(meant)) => format!("{unknown}; did you mean `{meant}`?"),
        _ => message,
    }
}

/// Valid TOML with the same lines, of which the broken ones are comments.
pub(super) fn set_aside_broken_entries(source: &str) -> (String, Vec<ConfigFault>) {
    let mut lines = Vec::from_iter(source.split_inclusive('\n').map(String::from));
    let mut faults = Vec::new();
    loop {
        let source = lines.concat();
        let Err(error) = DeTable::parse(&source) else {
            return (source, faults);
        };
        let ConfigFault { line, mut cause } = ConfigFault::new(&error, &source);
        // A list or a text can begin on an earlier line than the one at which the parser gives up.
        let is_start = |&index: &usize| DeTable::parse(&lines[..index].concat()).is_ok();
        let start = (0..line.min(lines.len())).rfind(is_start).unwrap_or(0);
        let mut end = entry_end(&lines, start);
        let table = lines[..start].iter().rfind(|line| is_header(line));
        let table = table.map_or("", |header| header.split(['[', ']']).nth(1).unwrap_or(""));
        if faults.len() == MOST_BROKEN_ENTRIES {
            (end, cause) = (lines.len(), "too many faults to read any further".into());
        } else if let Some(guess) = corrected(table, &lines[start..end].concat()) {
            cause = guess.map_or_else(
                |refusal| refusal.to_string(),
                |right| format!("this is not TOML; write: {right}"),
            );
        }
        faults.push(ConfigFault {
            line: start + 1,
            cause,
        });
        for line in &mut lines[start..end] {
            *line = format!("{SET_ASIDE}{}\n", line.trim_end().replace(is_barred, " "));
        }
    }
}

/// Not even a comment may hold these.
fn is_barred(character: char) -> bool {
    character.is_control() && character != '\t'
}

fn is_header(line: &str) -> bool {
    line.trim_start().starts_with('[')
}

/// A broken header takes its keys along, or they would join the table above it.
fn entry_end(lines: &[String], start: usize) -> usize {
    let has_key = |line: &str| {
        let is_name = |letter: char| letter.is_alphanumeric() || "_-. \t".contains(letter);
        line.trim_start_matches(is_name).starts_with(['=', ':'])
    };
    let is_next = |line: &String| is_header(line) || (!is_header(&lines[start]) && has_key(line));
    let next = lines[start + 1..].iter().position(is_next);
    next.map_or(lines.len(), |distance| start + 1 + distance)
}

/// The `key = value` of a table as it was likely meant, or why no reading of it will do. None if the entry
/// has no such form, or is right by itself.
fn corrected(table: &str, entry: &str) -> Option<anyhow::Result<String>> {
    let lines = entry.lines().filter(|line| !line.trim().starts_with('#'));
    let entry = String::from_iter(lines.filter_map(|line| line.split(" #").next()));
    let (key, value) = entry.split_once(['=', ':'])?;
    let dot = if table.is_empty() { "" } else { "." };
    check(&format!("{table}{dot}{entry}")).err()?;
    let value = edit::parse_value(&format!("{table}{dot}{key}"), value);
    Some(value.map(|value| format!("{} = {value}", key.trim())))
}

type WrittenKey<'a> = Spanned<DeString<'a>>;

fn drop_faulty_values<'a>(
    table: &mut DeTable<'a>,
    parents: &[WrittenKey<'a>],
    source: &str,
    faults: &mut Vec<ConfigFault>,
) {
    for (key, mut value) in std::mem::take(table) {
        let path = [parents, std::slice::from_ref(&key)].concat();
        let mut report = |start: usize, cause: String| {
            let line = text::line_at(source.as_bytes(), start);
            faults.push(ConfigFault { line, cause });
        };
        let written = &source[value.span()];
        match (check_at(&path, value.get_ref().clone()), value.get_mut()) {
            (Ok(()), _) => {}
            (_, DeValue::Table(inner))
                if check_at(&path, DeValue::Table(DeTable::new())).is_ok() =>
            {
                drop_faulty_values(inner, &path, source, faults);
                if inner.is_empty() {
                    continue;
                }
            }
            (_, DeValue::Array(items)) if !items.is_empty() => {
                for item in std::mem::replace(items, DeArray::new()) {
                    match check_at(&path, DeValue::Array([item.clone()].into_iter().collect())) {
                        Ok(()) => items.push(item),
                        Err(cause) => report(item.span().start, cause),
                    }
                }
                if items.is_empty() {
                    continue;
                }
            }
            (Err(cause), value) => {
                let Some(spare) = drop_spare_key(value, &path) else {
                    report(key.span().start, with_remedy(cause, &path, written));
                    continue;
                };
                report(
                    spare.span().start,
                    format!("`{spare}` is left out: {cause}"),
                );
            }
        }
        table.insert(key, value);
    }
}

/// A table that needs some of its keys, as a budget does its limit, may be right without one of the others.
fn drop_spare_key<'a>(value: &mut DeValue<'a>, path: &[WrittenKey<'a>]) -> Option<WrittenKey<'a>> {
    let table = value.as_table()?.clone();
    table.keys().find_map(|key| {
        let mut rest = table.clone();
        rest.remove(key);
        check_at(path, DeValue::Table(rest.clone())).ok()?;
        *value = DeValue::Table(rest);
        Some(key.clone())
    })
}

/// Tries a configuration that has only this one value.
fn check_at<'a>(path: &[WrittenKey<'a>], value: DeValue<'a>) -> Result<(), String> {
    let (key, parents) = path.split_last().expect("a value has a key");
    let table = DeTable::from_iter([(key.clone(), Spanned::new(0..0, value))]);
    match parents {
        [] => from_table(table).map(drop),
        _ => check_at(parents, DeValue::Table(table)),
    }
}

fn with_remedy(cause: String, path: &[WrittenKey], written: &str) -> String {
    let names = Vec::from_iter(path.iter().map(|key| key.get_ref().as_ref()));
    let (key, parents) = names.split_last().expect("a value has a key");
    let entry = format!("{key} = {written}");
    let table = Vec::from_iter(parents.iter().map(|name| format!("{name:?}"))).join(".");
    match names[..] {
        [_, _, ..] if check(&entry).is_ok() => {
            format!("`{key}` must stand above [{}]", parents.join("."))
        }
        // In `[prices.gpt-4.1]` the second dot begins another table.
        ["prices", model, rest] if rest != "long" && written.starts_with("[prices") => {
            format!("this name needs quotation marks; write: [prices.\"{model}.{rest}\"]")
        }
        _ => match corrected(&table, &entry) {
            Some(Ok(right)) => format!("{cause}; write: {right}"),
            Some(Err(refusal)) => refusal.to_string(),
            None => cause,
        },
    }
}
