//! Finds `HEAD` in a repository that keeps its refs in Git's reftable format.

use std::path::Path;

use crate::os;

/// Refs are in order of name, so `HEAD` is among the first few of a table.
const READ_OF_A_TABLE: u64 = 4 << 10;
/// Git merges tables as they come, and keeps only a few.
const MOST_TABLES: usize = 64;

/// What a `HEAD` file would hold. `tables` is the text of `tables.list`, which has the newest last.
pub fn head(folder: &Path, tables: &str) -> Option<String> {
    tables
        .lines()
        .rev()
        .take(MOST_TABLES)
        .find_map(|name| head_in(&os::read_start(&folder.join(name), READ_OF_A_TABLE).ok()?))
}

fn head_in(table: &[u8]) -> Option<String> {
    let (header, id_length) = match table.strip_prefix(b"REFT")?.first()? {
        1 => (24, 20),
        2 if table.get(24..28)? == b"s256" => (28, 32),
        _ => (28, 20),
    };
    // A block of refs begins with an `r` and its length.
    let mut rest = table.get(header..)?.strip_prefix(b"r")?.get(3..)?;
    let mut name = Vec::new();
    while name.as_slice() < b"HEAD".as_slice() {
        name.truncate(varint(&mut rest)?);
        let length_and_kind = varint(&mut rest)?;
        name.extend(rest.split_off(..length_and_kind >> 3)?);
        let _update_index = varint(&mut rest)?;
        let is_symbolic = length_and_kind & 7 == 3;
        let length = if is_symbolic {
            varint(&mut rest)?
        } else {
            (length_and_kind & 7) * id_length
        };
        let value = rest.split_off(..length)?;
        if name == b"HEAD" {
            return Some(if is_symbolic {
                format!("ref: {}", String::from_utf8_lossy(value))
            } else {
                value.iter().map(|byte| format!("{byte:02x}")).collect()
            });
        }
    }
    None
}

/// Git's own kind, in which each further byte also adds one.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value: usize = 0;
    loop {
        let byte = *bytes.split_off_first()?;
        value = value.checked_mul(128)? | usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}
