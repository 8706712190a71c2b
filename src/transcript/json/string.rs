//! Finds the ends of JSON strings and validates them, 64 bytes a step. Nine tenths of a transcript pass through here.

use super::blocks::{Pattern, Vectors, narrow_mask, with_widest};

const QUOTE: Pattern = Pattern::byte(b'"');
const BACKSLASH: Pattern = Pattern::byte(b'\\');
const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
const WINDOW: usize = 1024;

/// A bit for each byte of a window, and room to load a word from any of them.
type Bits = [u8; WINDOW / 8 + 8];

/// Where strings stop, marked a window ahead. Most strings are short, and testing each on its own would have every test
/// wait for the one before.
pub struct Stops {
    /// Just past the window.
    until: usize,
    first_is_escaped: u64,
    /// Quotes that are not escaped, and what no string may hold.
    stops: Bits,
    backslashes: Bits,
}

impl Stops {
    pub const NONE: Self = Self {
        until: 0,
        first_is_escaped: 0,
        stops: [0; _],
        backslashes: [0; _],
    };

    /// From just past an opening quote: the index past the closing one, and whether the string may hold an escape.
    /// `bytes` are the same in each call, and `start` moves on.
    #[inline(always)]
    pub fn end(&mut self, bytes: &[u8], start: usize) -> Option<(usize, bool)> {
        let (mut at, mut backslashes) = (start, 0);
        loop {
            if at >= self.until {
                self.mark(bytes, at);
            }
            let index = (at + WINDOW - self.until) % WINDOW;
            let stops = word(&self.stops, index);
            backslashes |= word(&self.backslashes, index) & (stops ^ stops.wrapping_sub(1));
            if stops != 0 {
                let stop = at + stops.trailing_zeros() as usize;
                return (bytes.get(stop) == Some(&b'"')).then_some((stop + 1, backslashes != 0));
            }
            at = self.until.min(at + 56);
        }
    }

    #[inline(never)]
    fn mark(&mut self, bytes: &[u8], from: usize) {
        self.until = from + WINDOW;
        with_widest(
            #[inline(always)]
            |vectors| self.mark_by_blocks(&bytes[from..], vectors),
        )
    }

    #[inline(always)]
    fn mark_by_blocks(&mut self, bytes: &[u8], vectors: Vectors) {
        let mut first_is_escaped = self.first_is_escaped;
        for at in (0..WINDOW.min(bytes.len() + 1)).step_by(64) {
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
            let mut stops = quotes & !escaped | vectors.find(block, Pattern::CONTROL);
            let letters =
                vectors.find(block, Pattern::byte(b'n')) | vectors.find(block, Pattern::byte(b't'));
            let mut unusual = escaped & !(quotes | backslashes | letters);
            while unusual != 0 {
                let index = unusual.trailing_zeros();
                stops |= u64::from(!is_escape(&rest[index as usize..])) << index;
                unusual &= unusual - 1;
            }
            self.stops[at / 8..][..8].copy_from_slice(&stops.to_le_bytes());
            self.backslashes[at / 8..][..8].copy_from_slice(&backslashes.to_le_bytes());
        }
        self.first_is_escaped = first_is_escaped;
    }
}

/// At least 57 bits, from this one on.
#[inline(always)]
fn word(bits: &Bits, index: usize) -> u64 {
    let bytes = bits[index / 8..].first_chunk().copied();
    u64::from_le_bytes(bytes.unwrap_or_default()) >> (index % 8)
}

/// A valid string's content with its escapes undone. Half of a pair is encoded like any other UTF-16 unit.
pub fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(rest.len());
    loop {
        // Escapes are a few words apart, so it is faster to copy too much than to measure first.
        while let Some(block) = rest.first_chunk::<32>() {
            let backslashes = narrow_mask(block, |lanes| BACKSLASH.test(lanes));
            let plain = (backslashes as u32).trailing_zeros() as usize;
            text.extend_from_slice(block);
            text.truncate(text.len() - block.len() + plain);
            rest = &rest[plain..];
            if backslashes != 0 {
                break;
            }
        }
        let (byte, length) = match *rest {
            [] => return text,
            [b'\\', b'u', ..] => {
                rest = &rest[push_units(rest, &mut text)..];
                continue;
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b'b', ..] => (0x08, 2),
            [b'\\', b'f', ..] => (0x0c, 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        text.push(byte);
        rest = &rest[length..];
    }
}

/// Undoes the `\u` escapes with which `escapes` begin, and tells how long they are.
fn push_units(escapes: &[u8], text: &mut Vec<u8>) -> usize {
    let units = escapes.as_chunks::<6>().0.iter();
    let units = units
        .map_while(|escape| unit(escape.strip_prefix(b"\\u")?))
        .fuse();
    for decoded in char::decode_utf16(units.clone()) {
        match decoded.map_err(|half| half.unpaired_surrogate()) {
            Ok(letter) => text.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            Err(half) => text.extend([
                0xed,
                0x80 | (half >> 6) as u8 & 0x3f,
                0x80 | half as u8 & 0x3f,
            ]),
        }
    }
    units.count() * 6
}

fn unit(hex_digits: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(hex_digits).ok()?, 16).ok()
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
    unit(hex_digits)
        .and_then(|unit| char::from_u32(unit.into()))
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
