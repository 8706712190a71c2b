//! What identifies an event, and how long a text may be to be kept.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

pub const LONGEST_KEY: usize = 200;
pub const LONGEST_NAME: usize = 128;
pub const LONGEST_PATH: usize = 4096;

pub type Key = Box<str>;

pub fn key_of(id: &str) -> Key {
    if id.len() > LONGEST_KEY {
        hashed_key(id.as_bytes())
    } else {
        id.into()
    }
}

pub fn hashed_key(bytes: &[u8]) -> Key {
    format!("sha256:{}", hex(&Sha256::digest(bytes))).into()
}

/// 72 bits of a hash, for an id that only has to tell its event from others. It is a third as long.
pub fn short_key(id: &[u8]) -> Key {
    BASE64_URL_SAFE_NO_PAD
        .encode(&Sha256::digest(id)[..9])
        .into()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// The start of a text, up to `longest` bytes.
pub fn cut(text: &str, longest: usize) -> &str {
    &text[..text.floor_char_boundary(longest)]
}
