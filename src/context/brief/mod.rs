//! A project's entities in at most 1,500 bytes, for an agent that knows nothing of it yet.
//!
//! `walk` finds the files worth reading, `manifest` and `prose` take names from them, and `entities` lets only short
//! names through and ranks what does not fit. A project's text is data: no sentence of it reaches the briefing.

mod entities;
mod file;
mod ignored;
mod manifest;
mod mentions;
mod outline;
mod prose;
mod walk;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::os;
use entities::{Entities, EntityKind};
use prose::Prose;

/// Manifests are read, the nearest first, until they add up to this.
const ALL_MANIFESTS: usize = 2 << 20;
const START_OF_DOCUMENT: usize = 48 << 10;
const MOST_DOCUMENTS_READ: usize = 30;
const MOST_SCRIPTS: usize = 12;

pub struct Briefing {
    pub text: String,
    /// Each file that could not be used, and why.
    pub skipped: Vec<String>,
}

/// The briefing for a folder. It is made anew each time, so that no file of ours holds the names of a project.
pub fn of(folder: &Path) -> Result<Briefing> {
    let root = fs::read_dir(folder)
        .and_then(|_| os::canonicalize(folder))
        .with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut project = walk::project(&root);
    let mut entities = Entities::default();
    let mut skipped = std::mem::take(&mut project.skipped);
    let mut skip = |path: &str, error: anyhow::Error| skipped.push(format!("{path}: {error}"));

    let mut bytes_read = 0;
    for (path, format) in &project.manifests {
        let read = file::whole(&root.join(path)).and_then(|source| {
            bytes_read += source.len();
            format.read(path, &source, &mut entities)
        });
        read.unwrap_or_else(|error| skip(path, error));
        if bytes_read > ALL_MANIFESTS {
            break;
        }
    }
    let mut prose = Prose::default();
    for path in project.documents.iter().take(MOST_DOCUMENTS_READ) {
        match file::start(&root.join(path), START_OF_DOCUMENT) {
            Ok(document) => prose.read(path, &document),
            Err(error) => skip(path, error),
        }
    }

    entities.add(
        EntityKind::Project,
        &[&root.file_name().unwrap_or_default().to_string_lossy()],
    );
    let scripts = entities.at_most(EntityKind::Command, MOST_SCRIPTS, &project.scripts);
    for (kind, paths) in [
        (EntityKind::Command, scripts),
        (EntityKind::Path, &project.folders),
        (EntityKind::Path, &project.modules),
        (EntityKind::Document, &project.documents),
    ] {
        for path in paths {
            entities.add(kind, &[path]);
        }
    }
    entities.rank(|word| prose.mentions_of(word));
    prose.add_to(&mut entities);
    Ok(Briefing {
        text: entities.list(),
        skipped,
    })
}
