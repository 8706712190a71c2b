//! Sets one key of the file, and keeps its comments, its order and even its faults.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{DocumentMut, Item, Key, TableLike, Value};

use super::file::{self, SET_ASIDE};
use crate::os;

const QUOTATION_MARKS: [char; 7] = ['"', '\'', '“', '”', '„', '‘', '’'];

/// The value that a person means by `typed`: the first reading of it that this key takes.
pub fn parse_value(key: &str, typed: &str) -> Result<Value> {
    let mut refusals = Vec::new();
    for value in readings(typed.trim()) {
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

fn readings(typed: &str) -> Vec<Value> {
    let bare = |text: &str| text.trim().trim_matches(QUOTATION_MARKS).to_owned();
    let word = bare(typed).to_lowercase();
    let switch = match word.as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    };
    let number = word.trim_matches(['$', '%', ' ']).trim_end_matches("ms");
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
    let mut document: DocumentMut = file::set_aside_broken_entries(&source).0.parse()?;
    // In a file of comments alone, they would end up under the new key.
    let heading = if document.is_empty() {
        std::mem::take(&mut document).to_string()
    } else {
        String::new()
    };
    set_in(document.as_table_mut(), &keys, value);
    let heading = heading.lines().map(|line| format!("{line}\n"));
    let edited = restored(&(String::from_iter(heading) + &document.to_string()), key);
    let newline = if source.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let edited = edited.replace("\r\n", "\n").replace('\n', newline);
    os::write_atomically(path, edited.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

fn set_in(table: &mut dyn TableLike, keys: &[Key], value: Option<Value>) {
    let Some((key, inner_keys)) = keys.split_first() else {
        return;
    };
    match (table.get_mut(key), inner_keys, value) {
        (None, _, None) => {}
        (Some(_), [], None) => drop(table.remove(key)),
        (Some(Item::Value(old)), [], Some(mut new)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (_, [], Some(new)) => drop(table.insert(key, new.into())),
        (Some(item), _, value) if item.is_table_like() => {
            set_in(
                item.as_table_like_mut().expect("a table"),
                inner_keys,
                value,
            );
        }
        (_, _, value) => {
            let mut inner = toml_edit::Table::new();
            inner.set_implicit(true);
            set_in(&mut inner, inner_keys, value);
            table.insert(key, inner.into());
        }
    }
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
