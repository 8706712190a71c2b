//! Keeps a session's last answer in a small file, because opening the ledger costs more than all the rest of an idle
//! status line. It is only a cache: it holds counts and times, and a file that is missing, old or damaged is passed over.

use std::io::{Read, Write};

use super::answer::Answer;
use crate::config::home::Home;
use crate::os;

/// Sessions share this many files, so that none ever has to be deleted.
const FILES: u32 = 64;
const LARGEST: usize = 16 << 10;

fn name(session: &str) -> String {
    format!(
        "cache/badge-{:02}",
        crc32fast::hash(session.as_bytes()) % FILES
    )
}

/// What comes before the answer on its line. It covers the key, so an answer to another question fails like a damaged one.
fn checksum(key: u64, json: &[u8]) -> String {
    format!("{key:016x} {:08x} ", crc32fast::hash(json))
}

pub fn load(home: &Home, session: &str, key: u64) -> Option<Answer> {
    let (mut file, meta) = os::open_regular(&home.file(&name(session))).ok()?;
    let mut bytes = vec![0; LARGEST.min(meta.len() as usize)];
    file.read_exact(&mut bytes).ok()?;
    let line = &bytes[..memchr::memchr(b'\n', &bytes)?];
    let (stated, json) = line.split_at(memchr::memchr(b'{', line)?);
    if stated != checksum(key, json).as_bytes() {
        return None;
    }
    serde_json::from_slice(json).ok()
}

/// In place, since some file systems sync a file that is replaced or cut short.
pub fn save(home: &Home, session: &str, key: u64, answer: &Answer) -> Option<()> {
    let (json, name) = (serde_json::to_string(answer).ok()?, name(session));
    let line = format!("{}{json}\n", checksum(key, json.as_bytes()));
    let existing = os::open_options().write(true).open(home.file(&name));
    let mut file = existing.or_else(|_| home.open(&name)).ok()?;
    file.write_all(line.as_bytes()).ok()
}
