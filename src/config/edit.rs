//! Sets one key of the file, and keeps its comments, its order and even its faults.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Document, DocumentMut, Item, Key, Table, Value};

use super::file::{self, SET_ASIDE};
use crate::os;

const QUOTATION_MARKS: [char; 7] = ['"', '\'', '“', '”', '„', '‘', '’'];

/// The value that a person means by `typed`: the first reading of it that this key takes.
pub fn parse_value(key: &str, typed: &str) -> Result<Value> {
    let mut refusals = Vec::new();
    for value in readings(key.trim(), typed.trim()) {
        match file::check(&format!("{key} = {value}")) {
            Ok(()) => return Ok(value),
            Err(refusal) => refusals.push(refusal),
        }
    }
    // A reading of the right type has more to say.
    let telling = refusals
        .iter()
        .find(|refusal| !refusal.starts_with("invalid type"));
    Err(anyhow!("{}", telling.unwrap_or(&refusals[0])))
}

fn readings(key: &str, typed: &str) -> Vec<Value> {
    let bare = |text: &str| text.trim().trim_matches(QUOTATION_MARKS).to_owned();
    let word = bare(typed).to_lowercase();
    let switch = match word.as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    };
    let number = match key.rsplit('_').next() {
        Some("percent") => word.trim_end_matches('%'),
        Some("ms") => word.trim_end_matches("ms"),
        _ => word.trim_matches('$'),
    };
    let list = |separators: &[char]| {
        let items = typed.trim_matches(['[', ']']).split(separators).map(bare);
        items.filter(|item| !item.is_empty()).collect()
    };
    let readings = [
        typed.parse().ok(),
        Some(bare(typed).into()),
        Some(word.as_str().into()),
        switch.map(Value::from),
        number.trim().parse().ok(),
        Some(list(&[','])),
        Some(list(&[',', ' '])),
    ];
    readings.into_iter().flatten().collect()
}

/// `key` may have dots, as in `budget.day`. Without a value it is removed.
pub fn set(path: &Path, key: &str, value: Option<Value>) -> Result<()> {
    if let Some(value) = &value {
        file::check(&format!("{key} = {value}")).map_err(|refusal| anyhow!(refusal))?;
    }
    let keys = Key::parse(key)?;
    let source = super::read(path)?;
    let valid = file::set_aside_broken_entries(&source).0;
    let edited = match value {
        Some(value) => with_value(&valid, &keys, value)?,
        None => without(&valid, &keys)?,
    };
    let edited = restored(&edited, key);
    let newline = if source.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let edited = edited.replace("\r\n", "\n").replace('\n', newline);
    os::write_atomically(path, edited.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

fn with_value(source: &str, keys: &[Key], value: Value) -> Result<String> {
    let mut document: DocumentMut = source.parse()?;
    // In a file of comments alone, they would end up under the new key.
    let mut heading = String::new();
    if document.is_empty() {
        heading.extend(source.lines().map(|line| format!("{line}\n")));
        document = DocumentMut::new();
    }
    let mut item = document.as_item_mut();
    for key in keys {
        if !item.is_table_like() {
            let mut table = Table::new();
            table.set_implicit(true);
            *item = table.into();
        }
        item = &mut item[key.get()];
    }
    let decor = item.as_value().map(|old| old.decor().clone());
    *item = value.into();
    if let (Some(new), Some(decor)) = (item.as_value_mut(), decor) {
        *new.decor_mut() = decor;
    }
    Ok(heading + &document.to_string())
}

/// The comments above a key would go with it, so one that has a line of its own is cut out of the text.
fn without(source: &str, keys: &[Key]) -> Result<String> {
    let (last, parents) = keys.split_last().context("a key has a name")?;
    let document = Document::parse(source)?;
    let find = |item, key: &Key| Item::get(item, key.get());
    let parent = parents.iter().try_fold(document.as_item(), find);
    if let Some(Item::Table(table)) = parent
        && let Some(span) = table
            .get(last)
            .and_then(Item::as_value)
            .and_then(Value::span)
    {
        let start = source[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let rest = source[span.end..].split_once('\n').unwrap_or_default().1;
        return Ok(format!("{}{rest}", &source[..start]));
    }
    let is_there = parent.is_some();
    let mut document = document.into_mut();
    if is_there {
        let parent = parents
            .iter()
            .fold(document.as_item_mut(), |item, key| &mut item[key.get()]);
        if let Some(table) = parent.as_table_like_mut() {
            table.remove(last);
        }
    }
    Ok(document.to_string())
}

/// Broken lines come back as they were, except those of the key that was set, which stay comments.
fn restored(edited: &str, key: &str) -> String {
    let name = key.rsplit('.').next().unwrap_or(key);
    let mut is_replaced = false;
    let restore = |line: &str| {
        let Some(broken) = line.strip_prefix(SET_ASIDE) else {
            is_replaced = false;
            return line.to_owned();
        };
        if let Some((written, _)) = broken.split_once(['=', ':'])
            && !written.contains(QUOTATION_MARKS)
        {
            is_replaced = written.trim() == name;
        }
        let is_bare = broken.trim().is_empty() || broken.starts_with('#');
        let mark = if is_replaced && !is_bare { "# " } else { "" };
        format!("{mark}{broken}")
    };
    edited.split_inclusive('\n').map(restore).collect()
}
