//! JSON that is safe to print on a terminal.

use serde::Serialize;

use crate::os::text;

pub fn pretty(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string_pretty(value).map(finish)
}

pub fn line(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(finish)
}

/// `serde_json` escapes only the control characters below space. The others can stand only inside strings.
fn finish(json: String) -> String {
    let is_left = |character: char| character >= '\x7f' && text::steers_terminal(character);
    if !json.contains(is_left) {
        return json + "\n";
    }
    let escape = |character: char| {
        if is_left(character) {
            format!("\\u{:04x}", u32::from(character))
        } else {
            character.into()
        }
    };
    json.chars().chain(['\n']).map(escape).collect()
}
