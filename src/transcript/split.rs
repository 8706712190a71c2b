//! Splits a line into its records. Two writers or a crash can leave several on one line, or a cut one before a whole one.

use super::record::Record;
use crate::os::text::{self, BYTE_ORDER_MARK};

const RECORD_START: &[u8] = b"{\"parentUuid\"";

/// Visits the line's whole records. Returns what is wrong with the rest, if there is a rest.
pub fn records<'a>(
    line: &'a [u8],
    finished: bool,
    mut visit: impl FnMut(&Record<'a>),
) -> Option<&'static str> {
    let mut rest = skip_padding(line);
    while !rest.is_empty() {
        let Some(record) = Record::parse(rest) else {
            // In a line that is still being written, an object at the end may be a copy nested in the cut record.
            if finished && let Some(record) = last_record(rest) {
                visit(&record);
            }
            return Some(cause(line, rest));
        };
        visit(&record);
        rest = skip_padding(&rest[record.whole.raw().len()..]);
    }
    None
}

fn is_padding(byte: &u8) -> bool {
    matches!(byte, 0 | b' ' | b'\t' | b'\r' | b'\n')
}

fn skip_padding(mut bytes: &[u8]) -> &[u8] {
    loop {
        bytes = &bytes[bytes.iter().take_while(|byte| is_padding(byte)).count()..];
        match bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()) {
            Some(rest) => bytes = rest,
            None => return bytes,
        }
    }
}

/// Matches braces backwards, because trying every possible start would take quadratic time.
fn last_record(bytes: &[u8]) -> Option<Record<'_>> {
    let bytes = &bytes[..=bytes.iter().rposition(|byte| !is_padding(byte))?];
    if !bytes.ends_with(b"}") {
        return None;
    }
    let (mut depth, mut in_string) = (0_usize, false);
    for at in memchr::memrchr3_iter(b'"', b'{', b'}', bytes) {
        match bytes[at] {
            b'"' => {
                in_string ^= bytes[..at]
                    .iter()
                    .rev()
                    .take_while(|&&byte| byte == b'\\')
                    .count()
                    % 2
                    == 0
            }
            _ if in_string => {}
            b'}' => depth += 1,
            _ if depth > 1 => depth -= 1,
            _ => {
                let candidate =
                    Some(&bytes[at..]).filter(|candidate| candidate.starts_with(RECORD_START))?;
                return Record::parse(candidate)
                    .filter(|record| record.whole.raw().len() == candidate.len());
            }
        }
    }
    None
}

fn cause(line: &[u8], rest: &[u8]) -> &'static str {
    match (line, rest.trim_ascii()) {
        _ if text::is_utf16(line) => "UTF-16 text; convert the file to UTF-8",
        ([0x1f, 0x8b, ..], _) => "gzip data; unpack the file",
        (_, b"{" | b"[") => "pretty-printed JSON; put each record on one line, as `jq -c .` does",
        (_, [b'{', ..]) => "a record that is cut short or is not valid JSON",
        (_, [b'[', ..]) => "a JSON array; put each record on its own line, as `jq -c '.[]'` does",
        _ => "not a JSON object",
    }
}
