//! Python's `setup.cfg` and `setup.py`.

use super::names::Manifest;
use crate::context::brief::entities::EntityKind;

/// A value goes on over the indented lines below its key.
pub fn config(source: &str, manifest: &mut Manifest) {
    manifest.add(EntityKind::Stack, "Python");
    let (mut section, mut key) = ("", "");
    for line in source
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', ';']))
    {
        let mut value = line;
        if line.starts_with('[') {
            (section, key) = (line.trim_end(), "");
        } else if !line.starts_with(char::is_whitespace) && !line.is_empty() {
            (key, value) = line.split_once(['=', ':']).unwrap_or_default();
        }
        match (section, key.trim(), value.trim()) {
            ("[metadata]", "name", name) => manifest.package(name),
            ("[options]", "install_requires", value) if !value.starts_with("file:") => {
                manifest.requirement(value)
            }
            ("[options.entry_points]", "console_scripts", script) => {
                manifest.add(
                    EntityKind::Command,
                    script.split('=').next().unwrap_or_default().trim(),
                );
            }
            _ => {}
        }
    }
}

/// `setup.py` is a program, and is never run. Only what is written out, after a key that begins its line, is taken.
pub fn script(source: &str, manifest: &mut Manifest) {
    manifest.add(EntityKind::Stack, "Python");
    if let Some((name, _)) = value_of("name", source).and_then(string) {
        manifest.package(name);
    }
    let Some(mut list) =
        value_of("install_requires", source).and_then(|value| value.strip_prefix('['))
    else {
        return;
    };
    loop {
        list = list.trim_start_matches([' ', '\t', '\r', '\n', ',']);
        if list.starts_with('#') {
            list = list.split_once('\n').map_or("", |(_, rest)| rest);
        } else if let Some((requirement, rest)) = string(list) {
            manifest.requirement(requirement);
            list = rest;
        } else {
            return;
        }
    }
}

/// All that follows the first `key =`.
fn value_of<'a>(key: &str, source: &'a str) -> Option<&'a str> {
    source.match_indices(key).find_map(|(at, _)| {
        let before = source[..at].trim_end_matches([' ', '\t']);
        let value = source[at + key.len()..].trim_start().strip_prefix('=')?;
        (before.is_empty() || before.ends_with('\n')).then_some(value.trim_start())
    })
}

/// The string with which the code begins, and the code after it.
fn string(code: &str) -> Option<(&str, &str)> {
    let quote = code
        .chars()
        .next()
        .filter(|quote| ['"', '\''].contains(quote))?;
    code[1..].split_once(quote)
}
