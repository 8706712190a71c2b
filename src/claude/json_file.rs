//! A JSON file that is the user's or the client's. An edit changes only what it names, and every
//! other byte stays.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::os::{self, text};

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
pub struct FileChange<T> {
    pub old: T,
    pub new: T,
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
        let root = CstRootNode::parse(&self.source, &jsonc_parser::ParseOptions::default())?;
        edit(&root.object_value_or_set())
            .with_context(|| format!("cannot use {}", self.path.display()))?;
        let source = root.to_string();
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
    pub fn update(
        path: &Path,
        mut edit: impl FnMut(&Self) -> Result<Self>,
    ) -> Result<FileChange<Self>> {
        for _ in 0..TRIES {
            let old = Self::read(path)?;
            let new = edit(&old)?;
            if new.bytes == old.bytes {
                return Ok(FileChange { old, new });
            }
            old.ensure_writable()?;
            let staged = Staged::write(path, new.bytes.as_deref().unwrap_or_default())?;
            if read_bytes(path).is_ok_and(|now| now == old.bytes) {
                staged.put_in_place()?;
                return Ok(FileChange { old, new });
            }
        }
        bail!(
            "another program keeps changing {}; try again",
            path.display()
        )
    }

    pub fn copy_to(&self, path: &Path) -> Result<()> {
        Staged::write(path, self.bytes.as_deref().unwrap_or_default())?.put_in_place()
    }
}

fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match os::open_regular(path).and_then(|(mut file, _)| file.read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// A file's next content, on disk beside it. A link stays a link, and the file keeps its mode and
/// its owner; a new one gets mode 600 and its folder's owner.
struct Staged {
    file: NamedTempFile<File>,
    target: PathBuf,
}

impl Staged {
    fn write(path: &Path, bytes: &[u8]) -> Result<Self> {
        let write = || -> Result<Self> {
            let target = link_target(path);
            let folder = target.parent().context("it has no folder")?;
            os::create_private_dir(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(bytes)?;
            if let Ok(old) = fs::metadata(&target) {
                file.as_file().set_permissions(old.permissions())?;
                os::give_to_owner_of(file.path(), &target);
            } else {
                os::give_to_owner_of(file.path(), folder);
            }
            file.as_file().sync_all()?;
            Ok(Self { file, target })
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    fn put_in_place(self) -> Result<()> {
        self.file
            .persist(&self.target)
            .with_context(|| format!("cannot write {}", self.target.display()))?;
        Ok(())
    }
}

/// The file that `path` leads to, even if that does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    if let Ok(existing) = os::canonicalize(path) {
        return existing;
    }
    match fs::read_link(path) {
        Ok(target) => path.with_file_name("").join(target),
        Err(_) => path.into(),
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
