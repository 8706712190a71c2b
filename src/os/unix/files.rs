//! Files and folders on Linux and macOS.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use dirs::{config_dir, data_dir};

/// The folders in which the desktop app may have its own.
pub fn desktop_app_dirs() -> Vec<PathBuf> {
    config_dir().into_iter().collect()
}

/// Where an organisation puts the settings that its users cannot override.
pub fn managed_settings_dir() -> PathBuf {
    if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode".into()
    } else {
        "/etc/claude-code".into()
    }
}

/// Options under which a new file gets mode 600, and opening a FIFO does not wait for a writer.
pub fn open_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600).custom_flags(libc::O_NONBLOCK);
    options
}

/// Makes the folder and those above it. Each new one belongs to whoever owns the place it is in.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<&Path> = path.ancestors().take_while(is_missing).collect();
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    for folder in missing.into_iter().rev() {
        if let Some(parent) = folder.parent() {
            give_to_owner_of(folder, parent);
        }
    }
    Ok(())
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Makes the renames in a folder outlast a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Gives what root made to the owner of `model`, so that `sudo` locks nobody out of their files.
pub fn give_to_owner_of(path: &Path, model: &Path) {
    if rustix::process::geteuid().is_root()
        && let Ok(meta) = fs::metadata(model)
    {
        let _ = std::os::unix::fs::lchown(path, Some(meta.uid()), Some(meta.gid()));
    }
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// A number that changes whenever the file does, even if a tool puts its mtime back.
pub fn change_stamp(meta: &Metadata) -> i64 {
    let nanos = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
    nanos(meta.mtime(), meta.mtime_nsec()).wrapping_add(nanos(meta.ctime(), meta.ctime_nsec()))
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|meta| (meta.dev(), meta.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}

pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The name of the network file system that holds `path`, if it is on one.
#[cfg(target_os = "linux")]
pub fn network_file_system(path: &Path) -> Option<&'static str> {
    match rustix::fs::statfs(path).ok()?.f_type as u32 {
        0x6969 => Some("NFS"),
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => Some("SMB"),
        0x0102_1997 => Some("9P"),
        0x00c3_6400 => Some("Ceph"),
        0x5346_414f | 0x6b41_4653 => Some("AFS"),
        0x0bd0_0bd0 => Some("Lustre"),
        _ => None,
    }
}

/// The name of the network file system that holds `path`, if it is on one.
#[cfg(not(target_os = "linux"))]
pub fn network_file_system(path: &Path) -> Option<&'static str> {
    let name = rustix::fs::statfs(path)
        .ok()?
        .f_fstypename
        .map(|byte| byte as u8);
    ["nfs", "smbfs", "afpfs", "webdav"]
        .into_iter()
        .find(|known| name.starts_with(known.as_bytes()))
}

/// Clears the way for a rename onto a program that may be running. Here nothing is in the way.
pub fn make_way_for_program(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Removes a program that may be running.
pub fn remove_program(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}
