//! Reads the start of a project's file as text.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::context::guard::shape::is_among;
use crate::os::{self, text};

const LARGEST: usize = 256 << 10;

/// A file that means nothing unless all of it is read.
pub fn whole(path: &Path) -> Result<String> {
    let text = start(path, LARGEST + 1)?;
    ensure!(
        path.metadata()?.len() <= LARGEST as u64,
        "it is larger than 256 KiB"
    );
    Ok(text)
}

/// The first `most` bytes. A stray byte of another encoding, as in an author's name, costs only its word.
pub fn start(path: &Path, most: usize) -> Result<String> {
    let bytes = os::read_start(path, most as u64)?;
    ensure!(
        !text::is_utf16(&bytes),
        "it is UTF-16 text; save it as UTF-8"
    );
    Ok(String::from_utf8_lossy(text::without_mark(&bytes)).into_owned())
}

pub fn is_readme(name: &str) -> bool {
    is_among(
        "readme readme.md readme.markdown readme.rst readme.txt",
        name,
    )
}
