//! Keeps a briefing until one of the files or folders that it was made from changes.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Briefing;
use crate::home::Home;
use crate::os;

/// None if nothing is there. The size tells apart two writes within one tick of the file system's clock.
fn stamp(path: &Path) -> Option<i64> {
    let meta = fs::metadata(path).ok()?;
    Some(os::change_stamp(&meta).wrapping_add_unsigned(meta.len()))
}

/// Paths as they were just before they were read. A folder's stamp changes when a file in it comes or goes.
#[derive(Default, Serialize, Deserialize)]
pub struct Watched(Vec<(PathBuf, Option<i64>)>);

impl Watched {
    pub fn add(&mut self, path: &Path) {
        self.0.push((path.into(), stamp(path)));
    }

    fn is_unchanged(&self) -> bool {
        self.0.iter().all(|(path, then)| stamp(path) == *then)
    }
}

fn file_name(root: &Path) -> String {
    let digest = Sha256::digest(root.as_os_str().as_encoded_bytes());
    let hash: String = digest[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("cache/brief-{hash}.json")
}

pub fn load(home: &Home, root: &Path) -> Option<Briefing> {
    let bytes = fs::read(home.file(&file_name(root))).ok()?;
    let (version, watched, briefing): (&str, Watched, Briefing) =
        serde_json::from_slice(&bytes).ok()?;
    if version == env!("CARGO_PKG_VERSION") && watched.is_unchanged() {
        Some(briefing)
    } else {
        None
    }
}

/// Agents start side by side. A file that is half written, or written by two, is not JSON and so is made again.
pub fn store(home: &Home, root: &Path, watched: &Watched, briefing: &Briefing) -> Result<()> {
    let bytes = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), watched, briefing))?;
    let name = file_name(root);
    let _ = fs::remove_file(home.file(&name));
    Ok(home.open(&name)?.write_all(&bytes)?)
}
