//! Text at the edges: decoding the small documents that come in, and escaping what goes to a terminal.

use anyhow::{Result, anyhow, ensure};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, ..]
    )
}

pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes
        .strip_prefix(BYTE_ORDER_MARK.as_bytes())
        .unwrap_or(bytes)
}

/// The text after any byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    ensure!(!is_utf16(bytes), "it is UTF-16 text; save it as UTF-8");
    let bytes = without_mark(bytes);
    str::from_utf8(bytes).map_err(|error| {
        anyhow!(
            "line {} is not UTF-8 text; save it as UTF-8",
            line_at(bytes, error.valid_up_to())
        )
    })
}

/// The number of the line that holds this byte, from 1.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count() + 1
}

/// Control characters, which begin every ANSI and OSC sequence, and the marks that reorder or break a line.
pub fn steers_terminal(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from outside, fit to print on one line.
pub fn escape(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub fn escape_lines(text: &str) -> String {
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}
