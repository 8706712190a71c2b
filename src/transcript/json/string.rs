//! Finds the end of a JSON string and validates it, 64 bytes a step. Nine tenths of a transcript pass through here.

use super::blocks::{Pattern, Vectors, narrow_mask, with_widest};

const QUOTE: Pattern = Pattern::byte(b'"');
const BACKSLASH: Pattern = Pattern::byte(b'\\');
const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// From just past an opening quote: the index past the closing one, and whether the string may hold an escape.
#[inline(always)]
pub fn end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    // Keys and most values are short and plain.
    if let Some(first) = bytes[start..].first_chunk::<48>() {
        let stops = narrow_mask(first, |lanes| {
            QUOTE.test(lanes) | BACKSLASH.test(lanes) | Pattern::CONTROL.test(lanes)
        });
        let stop = stops.trailing_zeros() as usize;
        if first.get(stop) == Some(&b'"') {
            return Some((start + stop + 1, false));
        }
    }
    long_end(bytes, start)
}

#[inline(never)]
fn long_end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    with_widest(
        #[inline(always)]
        |vectors| end_by_blocks(bytes, start, vectors),
    )
}

#[inline(always)]
fn end_by_blocks(bytes: &[u8], mut at: usize, vectors: Vectors) -> Option<(usize, bool)> {
    let mut first_is_escaped = 0;
    let mut has_escape = false;
    loop {
        let rest = &bytes[at..];
        // NUL is not allowed in a string, so the padding fails one that has no end.
        let mut padded;
        let block = match rest.first_chunk::<64>() {
            Some(block) => block,
            None => {
                padded = [0; 64];
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        let quotes = vectors.find(block, QUOTE);
        let backslashes = vectors.find(block, BACKSLASH);
        let escaped = escaped_bytes(backslashes, &mut first_is_escaped);
        let closing = quotes & !escaped;
        let inside = closing.wrapping_sub(1) & !closing;
        if vectors.find(block, Pattern::CONTROL) & inside != 0 {
            return None;
        }
        has_escape |= escaped & inside != 0;
        let usual = quotes | backslashes | vectors.find(block, Pattern::byte(b'n'));
        let mut unusual = escaped & inside & !usual;
        while unusual != 0 {
            if !is_escape(&rest[unusual.trailing_zeros() as usize..]) {
                return None;
            }
            unusual &= unusual - 1;
        }
        if closing != 0 {
            return Some((at + closing.trailing_zeros() as usize + 1, has_escape));
        }
        at += 64;
    }
}

/// The length of a valid string's content once its escapes are undone.
pub fn unescaped_length(content: &[u8]) -> usize {
    with_widest(
        #[inline(always)]
        |vectors| length_by_blocks(content, vectors),
    )
}

#[inline(always)]
fn length_by_blocks(content: &[u8], vectors: Vectors) -> usize {
    let (blocks, rest) = content.as_chunks::<64>();
    let mut padded = [0; 64];
    padded[..rest.len()].copy_from_slice(rest);
    let (mut length, mut first_is_escaped) = (content.len(), 0);
    for (number, block) in blocks.iter().chain([&padded]).enumerate() {
        let backslashes = vectors.find(block, BACKSLASH);
        let escaped = escaped_bytes(backslashes, &mut first_is_escaped);
        length -= escaped.count_ones() as usize;
        let mut units = escaped & vectors.find(block, Pattern::byte(b'u'));
        while units != 0 {
            let at = number * 64 + units.trailing_zeros() as usize;
            length -= "u0000".len() - encoded_length(&content[at + 1..at + 5]);
            units &= units - 1;
        }
    }
    length
}

/// The bytes that a UTF-16 unit takes in UTF-8. Each half of a pair takes half of four.
fn encoded_length(hex_digits: &[u8]) -> usize {
    let unit = str::from_utf8(hex_digits)
        .ok()
        .and_then(|hex| u16::from_str_radix(hex, 16).ok());
    unit.and_then(|unit| char::from_u32(unit.into()))
        .map_or(2, char::len_utf8)
}

/// The bytes that follow an odd run of backslashes. A subtraction carries through each run and so reveals its
/// parity, a method due to the simdjson authors.
#[inline]
fn escaped_bytes(backslashes: u64, first_is_escaped: &mut u64) -> u64 {
    let starts = backslashes & !*first_is_escaped;
    let parity = ((starts << 1) | ODD_BITS).wrapping_sub(starts) ^ ODD_BITS;
    let escaped = parity ^ (backslashes | *first_is_escaped);
    *first_is_escaped = (parity & backslashes) >> 63;
    escaped
}

fn is_escape(after_backslash: &[u8]) -> bool {
    match after_backslash {
        [b'/' | b'b' | b'f' | b'r' | b't', ..] => true,
        [b'u', rest @ ..] => rest
            .get(..4)
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
        _ => false,
    }
}
