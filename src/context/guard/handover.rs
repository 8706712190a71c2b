//! Carries which names a summary kept from one hook to the next.
//!
//! Only SessionStart can give the model text after a compaction, and the client writes the summary to the transcript
//! after that hook has run. The SubagentStop just before it is shown the summary. That one leaves a short hash of
//! each kept name, so that no conversation text is stored.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};

use sha2::{Digest, Sha256};

use crate::config::home::{Home, changed_within};
use crate::model::calendar::MINUTE;

/// An older file is of a compaction that was given up.
const FRESH: i64 = MINUTE;
const HASH_BYTES: usize = 4;

/// With the session in it, so that a name cannot be recognized by its hash alone.
fn hash(session: &str, name: &str) -> [u8; HASH_BYTES] {
    let digest = Sha256::new()
        .chain_update(session)
        .chain_update(name)
        .finalize();
    std::array::from_fn(|index| digest[index])
}

fn file_name(session: &str) -> String {
    format!("cache/kept-{:08x}", u32::from_be_bytes(hash(session, "")))
}

/// Also deletes what compactions that were given up have left.
pub fn leave(home: &Home, session: &str, kept: &[String]) -> io::Result<()> {
    let hashes: Vec<u8> = kept.iter().flat_map(|name| hash(session, name)).collect();
    for entry in fs::read_dir(home.file("cache"))
        .into_iter()
        .flatten()
        .flatten()
    {
        let is_handover = entry.file_name().to_string_lossy().starts_with("kept-");
        if is_handover && !changed_within(&entry.path(), FRESH) {
            let _ = fs::remove_file(entry.path());
        }
    }
    let name = file_name(session);
    let _ = fs::remove_file(home.file(&name));
    home.open(&name)?.write_all(&hashes)
}

/// Takes the kept names out of `names`, if any were left for this session, and deletes what was left.
pub fn remove_kept(home: &Home, session: &str, names: &mut Vec<String>) {
    let path = home.file(&file_name(session));
    if changed_within(&path, FRESH) {
        let hashes = fs::read(&path).unwrap_or_default();
        let kept: HashSet<&[u8]> = hashes.chunks(HASH_BYTES).collect();
        names.retain(|name| !kept.contains(&hash(session, name)[..]));
    }
    let _ = fs::remove_file(path);
}
