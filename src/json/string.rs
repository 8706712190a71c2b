//! Finds the end of a JSON string and validates it, 64 bytes a step. Nine tenths of a transcript pass through here.

use wide::u8x16;

const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// From just past an opening quote: the index past the closing one, and whether the string may hold an escape.
#[inline(always)]
pub fn end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    // Keys and most values are short and plain.
    if let Some(first) = bytes[start..].first_chunk::<48>() {
        let stops = mask(first, |lanes| {
            equal(lanes, b'"') | equal(lanes, b'\\') | control(lanes)
        });
        let stop = stops.trailing_zeros() as usize;
        if first.get(stop) == Some(&b'"') {
            return Some((start + stop + 1, false));
        }
    }
    long_end(bytes, start)
}

fn long_end(bytes: &[u8], mut at: usize) -> Option<(usize, bool)> {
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
        let quotes = mask(block, |lanes| equal(lanes, b'"'));
        let backslashes = mask(block, |lanes| equal(lanes, b'\\'));
        let escaped = escaped_bytes(backslashes, &mut first_is_escaped);
        let closing = quotes & !escaped;
        let inside = closing.wrapping_sub(1) & !closing;
        if mask(block, control) & inside != 0 {
            return None;
        }
        has_escape |= escaped & inside != 0;
        let mut unusual =
            escaped & inside & !(quotes | backslashes | mask(block, |lanes| equal(lanes, b'n')));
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
    let (blocks, rest) = content.as_chunks::<64>();
    let mut padded = [0; 64];
    padded[..rest.len()].copy_from_slice(rest);
    let (mut length, mut first_is_escaped) = (content.len(), 0);
    for (number, block) in blocks.iter().chain([&padded]).enumerate() {
        let backslashes = mask(block, |lanes| equal(lanes, b'\\'));
        let escaped = escaped_bytes(backslashes, &mut first_is_escaped);
        if escaped == 0 {
            continue;
        }
        length -= escaped.count_ones() as usize;
        let mut units = escaped & mask(block, |lanes| equal(lanes, b'u'));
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

#[inline(always)]
fn mask<const N: usize>(block: &[u8; N], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let (vectors, _) = block.as_chunks::<16>();
    vectors.iter().rev().fold(0, |bits, &vector| {
        bits << 16 | u64::from(test(vector.into()).to_bitmask())
    })
}

#[inline(always)]
fn equal(lanes: u8x16, byte: u8) -> u8x16 {
    lanes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn control(lanes: u8x16) -> u8x16 {
    equal(lanes & u8x16::splat(0xe0), 0)
}
