//! Sets a value in a settings file, and takes it out again. The text around it stays byte for byte, so a file that is
//! otherwise unchanged comes back as it was.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json_file::JsonFile;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// From the top of the file.
    pub keys: Vec<String>,
    /// A list of one item means that the file's list has that item, among any others.
    pub value: Value,
    /// Null if there was no value.
    pub before: Value,
    /// How many of the keys the file had. The objects for the others go again with their last entry.
    existing_keys: usize,
}

impl Edit {
    pub fn new(file: &Value, keys: Vec<String>, value: Value) -> Self {
        let exists = |count: &usize| lookup(file, &keys[..*count]).is_some();
        let old = lookup(file, &keys).filter(|_| !value.is_array());
        Self {
            before: old.cloned().unwrap_or_default(),
            existing_keys: (1..=keys.len()).take_while(exists).count(),
            keys,
            value,
        }
    }

    pub fn is_in(&self, file: &Value) -> bool {
        match (lookup(file, &self.keys), &self.value) {
            (Some(Value::Array(list)), Value::Array(item)) => list.contains(&item[0]),
            (found, wanted) => found == Some(wanted),
        }
    }

    /// The same edit, where somebody else made it and what stood before is not known.
    pub fn without_past(self) -> Self {
        Self {
            before: Value::Null,
            ..self
        }
    }

    fn apply(&self, text: &mut String) -> Result<()> {
        set(text, &self.keys, &self.value)
    }

    fn undo(&self, text: &mut String) -> Result<()> {
        if !self.before.is_null() {
            return set(text, &self.keys, &self.before);
        }
        let mut depth = self.keys.len();
        let mut is_empty = match &self.value {
            Value::Array(item) => remove(text, &self.keys, &item[0])?,
            _ => remove(text, &self.keys[..depth - 1], &json!(self.keys[depth - 1]))?,
        };
        depth -= usize::from(!self.value.is_array());
        while is_empty && depth > self.existing_keys {
            depth -= 1;
            is_empty = remove(text, &self.keys[..depth], &json!(self.keys[depth]))?;
        }
        Ok(())
    }
}

pub fn lookup<'a>(file: &'a Value, keys: &[impl AsRef<str>]) -> Option<&'a Value> {
    let mut keys = keys.iter();
    keys.try_fold(file, |value, key| value.get(key.as_ref()))
}

/// Those of the edits that the file still has.
pub fn standing(path: &Path, edits: &[Edit]) -> Result<Vec<Edit>> {
    let file = JsonFile::read(path)?.value;
    let standing = edits.iter().filter(|edit| edit.is_in(&file));
    Ok(standing.cloned().collect())
}

pub fn apply(path: &Path, edits: &[Edit]) -> Result<()> {
    let is_as_shown = |edit: &Edit, file: &Value| {
        Edit::new(file, edit.keys.clone(), edit.value.clone()).before == edit.before
    };
    update(path, edits, is_as_shown, Edit::apply)
}

pub fn undo(path: &Path, edits: &[Edit]) -> Result<()> {
    update(path, edits, Edit::is_in, Edit::undo)
}

fn update(
    path: &Path,
    edits: &[Edit],
    is_as_expected: impl Fn(&Edit, &Value) -> bool,
    step: fn(&Edit, &mut String) -> Result<()>,
) -> Result<()> {
    let edited = JsonFile::update(path, |old| {
        ensure!(
            edits.iter().all(|edit| is_as_expected(edit, &old.value)),
            "another program has just changed {}; try again",
            path.display()
        );
        old.rewritten(|text| edits.iter().try_for_each(|edit| step(edit, text)))
    });
    edited.map(drop)
}

/// An object or a list in the text.
struct Container {
    /// Just inside its opening bracket.
    start: usize,
    entries: Vec<Entry>,
}

struct Entry {
    /// The key, or in a list the item if it is a text.
    name: Option<String>,
    whole: Range<usize>,
    value: Range<usize>,
}

impl Container {
    /// The one that these keys lead to. None if one of them is missing.
    fn at(text: &str, keys: &[String]) -> Result<Option<Self>> {
        let mut container = Self::parse(text, 0..text.len())?.context("it is not an object")?;
        for key in keys {
            let Some(index) = container.find(key) else {
                return Ok(None);
            };
            container = Self::parse(text, container.entries[index].value.clone())?
                .with_context(|| format!("`{key}` is neither an object nor a list"))?;
        }
        Ok(Some(container))
    }

    fn parse(text: &str, within: Range<usize>) -> Result<Option<Self>> {
        let offset = within.start;
        let parsed =
            jsonc_parser::parse_to_ast(&text[within], &Default::default(), &Default::default())?;
        let range = |node: &dyn Ranged| offset + node.start()..offset + node.end();
        let entries = match &parsed.value {
            Some(ast::Value::Object(object)) => {
                Vec::from_iter(object.properties.iter().map(|property| Entry {
                    name: Some(property.name.as_str().into()),
                    whole: range(property),
                    value: range(&property.value),
                }))
            }
            Some(ast::Value::Array(list)) => {
                Vec::from_iter(list.elements.iter().map(|item| Entry {
                    name: item.as_string_lit().map(|text| text.value.to_string()),
                    whole: range(item),
                    value: range(item),
                }))
            }
            _ => return Ok(None),
        };
        let start = parsed.value.map_or(0, |value| range(&value).start + 1);
        Ok(Some(Self { start, entries }))
    }

    /// Of two with one name, the last counts.
    fn find(&self, name: &str) -> Option<usize> {
        let mut entries = self.entries.iter();
        entries.rposition(|entry| entry.name.as_deref() == Some(name))
    }

    /// The new entry is set off as the last one is.
    fn append(&self, text: &mut String, entry: &str) {
        let Some(last) = self.entries.last() else {
            return text.insert_str(self.start, entry);
        };
        let before = &text[..last.whole.start];
        let gap = match &before[before.trim_end().len()..] {
            "" => " ",
            gap => gap,
        };
        let entry = format!(",{gap}{entry}");
        text.insert_str(last.whole.end, &entry);
    }
}

fn set(text: &mut String, keys: &[String], value: &Value) -> Result<()> {
    if let Value::Array(item) = value
        && let Some(list) = Container::at(text, keys)?
    {
        list.append(text, &item[0].to_string());
        return Ok(());
    }
    let Some((key, parents)) = keys.split_last() else {
        bail!("a setting needs a key");
    };
    let Some(parent) = Container::at(text, parents)? else {
        return set(text, parents, &json!({ key: value }));
    };
    match parent.find(key) {
        Some(index) => text.replace_range(parent.entries[index].value.clone(), &one_line(value)),
        None => parent.append(text, &format!("{}: {}", json!(key), one_line(value))),
    }
    Ok(())
}

/// Removes an entry with its comma. Returns whether that leaves its container empty.
fn remove(text: &mut String, keys: &[String], name: &Value) -> Result<bool> {
    let container = Container::at(text, keys)?.context("the setting has gone")?;
    let index = name.as_str().and_then(|name| container.find(name));
    let (index, entries) = (index.context("the setting has gone")?, &container.entries);
    let own = entries[index].whole.clone();
    let gone = match (index.checked_sub(1), entries.get(index + 1)) {
        (Some(previous), _) => entries[previous].whole.end..own.end,
        (None, Some(next)) => own.start..next.whole.start,
        (None, None) => own,
    };
    text.replace_range(gone, "");
    Ok(entries.len() == 1)
}

/// With a space after each colon and comma, as people write it.
pub fn one_line(json: &Value) -> String {
    let Some(object) = json.as_object() else {
        return json.to_string();
    };
    let field = |(key, value): (&String, _)| format!("{}: {}", json!(key), one_line(value));
    let fields: Vec<String> = object.iter().map(field).collect();
    format!("{{{}}}", fields.join(", "))
}
