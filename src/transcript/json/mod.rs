//! JSON as transcripts hold it: validated once, borrowed, and read leniently.
//!
//! This is not `serde_json` for two reasons. Skipping strings is most of a backfill's work, and 64 bytes a step is
//! much faster. And a record must survive invalid UTF-8 and be walked to any depth in
//! linear time, which `Value` and `RawValue` cannot do. A property test holds the two to the same grammar.

pub mod blocks;
mod parser;
mod string;
mod walk;
pub mod write;

use std::borrow::Cow;

pub use parser::Parser;
pub use walk::{Node, PathStep};

/// The bytes of one valid JSON value. Asking for a type that it does not have gives nothing, never an error.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a [u8]);

impl Default for Json<'_> {
    /// `null`, which is what a missing field means everywhere.
    fn default() -> Self {
        Self(b"null")
    }
}

impl<'a> Json<'a> {
    /// The value that `bytes` hold, if they hold exactly one.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut parser = Parser::new(bytes);
        parser.value().filter(|_| parser.peek().is_none())
    }

    pub fn raw(self) -> &'a [u8] {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0[0] == b'n'
    }

    pub fn is_true(self) -> bool {
        self.0[0] == b't'
    }

    pub fn is_string(self) -> bool {
        self.0[0] == b'"'
    }

    pub fn is_object(self) -> bool {
        self.0[0] == b'{'
    }

    pub fn number(self) -> Option<f64> {
        let digits = matches!(self.0[0], b'0'..=b'9' | b'-').then_some(self.0)?;
        // Nearly every number is a short whole one, which needs no float parser.
        if digits.len() <= 15 && digits.iter().all(u8::is_ascii_digit) {
            return Some(
                digits
                    .iter()
                    .fold(0, |number, digit| number * 10 + i64::from(digit - b'0'))
                    as f64,
            );
        }
        str::from_utf8(digits).ok()?.parse().ok()
    }

    /// A string's content with its escapes undone. It need not be valid UTF-8.
    #[inline]
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        let inner = self.is_string().then(|| &self.0[1..self.0.len() - 1])?;
        Some(
            if is_plain(self.0) || memchr::memchr(b'\\', inner).is_none() {
                Cow::Borrowed(inner)
            } else {
                Cow::Owned(string::unescape(inner))
            },
        )
    }

    /// A string's content as text, unless it is empty.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inner = (self.is_string() && self.0.len() > 2).then(|| &self.0[1..self.0.len() - 1])?;
        if is_plain(self.0) {
            // SAFETY: it is ASCII.
            return Some(unsafe { str::from_utf8_unchecked(inner) }.into());
        }
        Some(match self.bytes()? {
            Cow::Borrowed(bytes) => {
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
            }
            Cow::Owned(bytes) => String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
                .into(),
        })
    }

    /// The length that [`Json::bytes`] would have, or 0 if this is no string.
    pub fn text_length(self) -> usize {
        if self.is_string() {
            string::unescaped_length(&self.0[1..self.0.len() - 1])
        } else {
            0
        }
    }

    #[inline]
    pub fn is(self, text: &str) -> bool {
        self.bytes().is_some_and(|bytes| *bytes == *text.as_bytes())
    }

    pub fn each_field(self, mut each: impl FnMut(&[u8], Json<'a>)) {
        if self.is_object() {
            Parser::new(self.0).object(|key, parser| parser.value().map(|value| each(key, value)));
        }
    }

    /// The named fields, in one pass.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Json<'a>; N] {
        let found = self.is_object().then(|| Parser::new(self.0).fields(names));
        found.flatten().unwrap_or([Json::default(); N])
    }

    pub fn field(self, name: &str) -> Json<'a> {
        self.fields([name])[0]
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        let mut parser = Parser::new(self.0.strip_prefix(b"[").unwrap_or_default());
        std::iter::from_fn(move || {
            parser.eat(b',');
            parser.value()
        })
    }
}

/// Whether this is ASCII without an escape, as nearly all strings are that are read. They are short, so a call of
/// `memchr` or `from_utf8` costs more than it saves.
#[inline]
fn is_plain(string: &[u8]) -> bool {
    let Some(last) = string.last_chunk() else {
        return string.iter().all(|&byte| byte.is_ascii() && byte != b'\\');
    };
    let each = |byte| u64::from_ne_bytes([byte; 8]);
    let plain = |bytes: &[u8; 8]| {
        let word = u64::from_ne_bytes(*bytes);
        (word | (word ^ each(b'\\')).wrapping_sub(each(1))) & each(0x80) == 0
    };
    string.as_chunks().0.iter().all(plain) && plain(last)
}

#[cfg(test)]
mod tests;
