//! Replaces a file by a rename, so that no reader and no crash meets half of it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::{canonicalize, create_private_dir, give_to_owner_of};

/// A link stays a link, and the file keeps its mode and its owner. A new one gets mode 600, its folder's owner, and its
/// folder if that is missing.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    StagedFile::write(path, bytes.as_ref())?.commit()
}

/// The two halves of [`write_atomically`], for a caller with something to do between them. Dropping it removes the file.
pub struct StagedFile {
    staged: TempPath,
    target: PathBuf,
}

impl StagedFile {
    pub fn write(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let target = link_target(&std::path::absolute(path)?);
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        create_private_dir(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
            give_to_owner_of(file.path(), &target);
        } else {
            give_to_owner_of(file.path(), folder);
        }
        file.as_file().sync_all()?;
        // Closed before the rename: a program that is open for writing cannot be run.
        let staged = file.into_temp_path();
        Ok(Self { staged, target })
    }

    pub fn path(&self) -> &Path {
        &self.staged
    }

    pub fn commit(self) -> io::Result<()> {
        Ok(self.staged.persist(self.target)?)
    }
}

/// The file that `path` leads to, even if that does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    canonicalize(path).unwrap_or_else(|_| match fs::read_link(path) {
        Ok(target) => path.with_file_name("").join(target),
        Err(_) => path.into(),
    })
}
