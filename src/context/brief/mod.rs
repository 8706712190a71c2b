//! A project's entities in at most 1,500 bytes, for an agent that knows nothing of it yet.
//!
//! `walk` finds the files worth reading, `manifest` and `prose` take names from them, and `entities` lets only short
//! names through and ranks what does not fit. A project's text is data: no sentence of it reaches the briefing.

mod cache;
mod entities;
mod ignored;
mod manifest;
mod mentions;
mod outline;
mod prose;
mod walk;

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::os;
use crate::text;
use cache::Watched;
use entities::{Entities, Kind};
use prose::Prose;

const LARGEST_MANIFEST: u64 = 256 << 10;
/// Manifests are read, the nearest first, until they add up to this.
const ALL_MANIFESTS: usize = 2 << 20;
const START_OF_DOCUMENT: u64 = 48 << 10;
const MOST_DOCUMENTS_READ: usize = 30;
const MOST_SCRIPTS: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Briefing {
    pub text: String,
    /// Each file that could not be used, and why.
    pub skipped: Vec<String>,
}

/// The briefing for a folder: from the cache, unless something that it was made from has changed.
pub fn of(folder: &Path, home: &Home) -> Result<Briefing> {
    let root = fs::read_dir(folder)
        .and_then(|_| os::canonicalize(folder))
        .with_context(|| format!("cannot read the folder {}", folder.display()))?;
    if let Some(briefing) = cache::load(home, &root) {
        return Ok(briefing);
    }
    let mut watched = Watched::default();
    let briefing = make(&root, &mut watched);
    // Without a cache the next one only takes longer.
    let _ = cache::store(home, &root, &watched, &briefing);
    Ok(briefing)
}

fn make(root: &Path, watched: &mut Watched) -> Briefing {
    let project = walk::project(root, watched);
    let mut entities = Entities::default();
    let mut skipped = Vec::new();
    let mut skip = |path: &str, error: anyhow::Error| skipped.push(format!("{path}: {error}"));

    let mut bytes_read = 0;
    for (path, format) in &project.manifests {
        let read = read(&root.join(path), LARGEST_MANIFEST + 1, watched).and_then(|bytes| {
            bytes_read += bytes.len();
            ensure!(
                bytes.len() as u64 <= LARGEST_MANIFEST,
                "it is larger than 256 KiB"
            );
            format.read(path, &decode(&bytes)?, &mut entities)
        });
        read.unwrap_or_else(|error| skip(path, error));
        if bytes_read > ALL_MANIFESTS {
            break;
        }
    }
    let mut prose = Prose::default();
    for path in project.documents.iter().take(MOST_DOCUMENTS_READ) {
        match read(&root.join(path), START_OF_DOCUMENT, watched).and_then(|bytes| decode(&bytes)) {
            Ok(document) => prose.read(path, &document),
            Err(error) => skip(path, error),
        }
    }

    entities.add(
        Kind::Project,
        &[&root.file_name().unwrap_or_default().to_string_lossy()],
    );
    let scripts = entities.at_most(Kind::Command, MOST_SCRIPTS, &project.scripts);
    for (kind, paths) in [
        (Kind::Command, scripts),
        (Kind::Path, &project.folders),
        (Kind::Path, &project.modules),
        (Kind::Document, &project.documents),
    ] {
        for path in paths {
            entities.add(kind, &[path]);
        }
    }
    entities.rank(|word| prose.mentions_of(word));
    prose.add_to(&mut entities);
    Briefing {
        text: entities.list(),
        skipped,
    }
}

/// The file's first `most` bytes.
fn read(path: &Path, most: u64, watched: &mut Watched) -> Result<Vec<u8>> {
    watched.add(path);
    let mut bytes = Vec::new();
    os::open_regular(path)?
        .0
        .take(most)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A stray byte of another encoding, as in an author's name, costs only its word.
fn decode(bytes: &[u8]) -> Result<String> {
    ensure!(
        !text::is_utf16(bytes),
        "it is UTF-16 text; save it as UTF-8"
    );
    Ok(String::from_utf8_lossy(text::without_mark(bytes)).into_owned())
}
