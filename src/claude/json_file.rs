//! A JSON file that is the user's or the client's. An edit changes only what it names, and every
//! other byte stays.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::os::{self, StagedFile, text};

/// How often an edit is made anew because someone else wrote the file meanwhile.
const TRIES: usize = 10;

#[derive(Clone)]
pub struct JsonFile {
    pub path: PathBuf,
    /// All of the file, a byte-order mark included. None if there is no file.
    pub bytes: Option<Vec<u8>>,
    pub value: Value,
    source: String,
}

/// A file before and after an edit.
pub struct FileChange {
    pub old: JsonFile,
    pub new: JsonFile,
}

impl FileChange {
    pub fn changed_something(&self) -> bool {
        self.old.bytes != self.new.bytes
    }
}

impl JsonFile {
    /// A missing or empty file is an empty object.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(path, read_bytes(path)?);
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(path: &Path, bytes: Option<Vec<u8>>) -> Result<Self> {
        let mut source = text::decode(bytes.as_deref().unwrap_or_default())?.to_owned();
        if source.trim().is_empty() {
            source = "{}\n".into();
        }
        let value: Value = serde_json::from_str(&source)
            .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
        ensure!(value.is_object(), "line 1: it is not a JSON object");
        Ok(Self {
            path: path.into(),
            bytes,
            value,
            source,
        })
    }

    /// The number of the first line that holds this text.
    pub fn line_of(&self, text: &str) -> usize {
        text::line_at(self.source.as_bytes(), self.source.find(text).unwrap_or(0))
    }

    /// The file as it would be after `edit`. Nothing is written.
    pub fn edited(&self, edit: impl FnOnce(&CstObject) -> Result<()>) -> Result<Self> {
        self.rewritten(|source| {
            let root = CstRootNode::parse(source, &jsonc_parser::ParseOptions::default())?;
            edit(&root.object_value_or_set())?;
            *source = root.to_string();
            Ok(())
        })
    }

    /// The same, for an edit of its text.
    pub fn rewritten(&self, edit: impl FnOnce(&mut String) -> Result<()>) -> Result<Self> {
        let mut source = self.source.clone();
        edit(&mut source).with_context(|| format!("cannot use {}", self.path.display()))?;
        if source == self.source {
            return Ok(self.clone());
        }
        let old = self.bytes.as_deref().unwrap_or_default();
        let mark = &old[..old.len() - text::without_mark(old).len()];
        Self::parse(&self.path, Some([mark, source.as_bytes()].concat()))
    }

    /// A rename would replace a read-only file all the same, against its owner's wish.
    pub fn ensure_writable(&self) -> Result<()> {
        ensure!(
            !fs::metadata(&self.path).is_ok_and(|meta| meta.permissions().readonly()),
            "cannot change {}: it is read-only. Make it writable, and run this again",
            self.path.display()
        );
        Ok(())
    }

    /// Replaces the file by what `edit` makes of it. If another program writes it meanwhile, the
    /// edit is made again on what that one wrote.
    pub fn update(path: &Path, mut edit: impl FnMut(&Self) -> Result<Self>) -> Result<FileChange> {
        for _ in 0..TRIES {
            let old = Self::read(path)?;
            let new = edit(&old)?;
            if new.bytes == old.bytes {
                return Ok(FileChange { old, new });
            }
            old.ensure_writable()?;
            let failure = || format!("cannot write {}", path.display());
            let staged = StagedFile::write(path, new.bytes.as_deref().unwrap_or_default())
                .with_context(failure)?;
            if read_bytes(path).is_ok_and(|now| now == old.bytes) {
                staged.commit().with_context(failure)?;
                return Ok(FileChange { old, new });
            }
        }
        bail!(
            "another program keeps changing {}; try again",
            path.display()
        )
    }

    pub fn copy_to(&self, path: &Path) -> Result<()> {
        os::write_atomically(path, self.bytes.as_deref().unwrap_or_default())
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match os::read_start(path, u64::MAX) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

pub fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

pub fn remove(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_that_another_program_makes_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        fs::write(&path, "{}").unwrap();
        JsonFile::update(&path, |old| {
            fs::write(&path, r#"{"theirs": 1}"#).unwrap();
            old.edited(|root| {
                set(root, "ours", 2.into());
                Ok(())
            })
        })
        .unwrap();
        let both = serde_json::json!({"theirs": 1, "ours": 2});
        assert_eq!(JsonFile::read(&path).unwrap().value, both);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
