//! Files and folders on Windows. There are no modes or owners to set: a file takes its folder's
//! access list, and the folders of a profile are private already.

use std::env;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_BACKUP_SEMANTICS;

use crate::os::windows_choices;

/// Ends the name of a program that was replaced while it ran.
const RETIRED: &str = ".retired";

fn named_by(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
}

fn local_app_data() -> Option<PathBuf> {
    named_by("LOCALAPPDATA").or_else(dirs::data_local_dir)
}

pub fn data_dir() -> Option<PathBuf> {
    let profile = env::home_dir()?;
    Some(windows_choices::data_dir(&profile, &local_app_data()?))
}

pub fn config_dir() -> Option<PathBuf> {
    named_by("APPDATA").or_else(dirs::config_dir)
}

/// The folders in which the desktop app may have its own.
pub fn desktop_app_dirs() -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = config_dir().into_iter().collect();
    if let Some(local) = local_app_data() {
        folders.extend(windows_choices::redirected(&local, "Roaming"));
        folders.push(local);
    }
    folders
}

/// Where an organisation puts the settings that its users cannot override.
pub fn managed_settings_dir() -> PathBuf {
    r"C:\Program Files\ClaudeCode".into()
}

/// Options under which a folder opens too, so that it is named as one and not as "access denied".
pub fn open_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

/// NTFS journals a rename by itself.
pub fn sync_folder(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn give_to_owner_of(_path: &Path, _model: &Path) {}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

/// A number that changes when the file is written or replaced.
pub fn change_stamp(meta: &Metadata) -> i64 {
    let stamp = meta.last_write_time().wrapping_add(meta.creation_time());
    stamp.cast_signed()
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(false)
}

pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The name of the network file system that holds `path`, if it is on one.
pub fn network_file_system(path: &Path) -> Option<&'static str> {
    // This also turns a mapped drive's letter into its share.
    let path = fs::canonicalize(path).ok()?;
    match path.components().next()? {
        Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::VerbatimUNC(..)) => {
            Some("SMB")
        }
        _ => None,
    }
}

/// Clears the way for a rename onto a program that may be running. Such a file cannot be replaced
/// or removed, but it can be moved aside, and the next call removes it.
pub fn make_way_for_program(path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().ends_with(RETIRED) {
            let _ = fs::remove_file(entry.path());
        }
    }
    move_if_running(path, folder)
}

/// Removes a program that may be running. One that is goes to the folder for temporary files.
pub fn remove_program(path: &Path) -> io::Result<()> {
    move_if_running(path, &env::temp_dir())
}

fn move_if_running(path: &Path, folder: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            let name = format!("xptally-{}{RETIRED}", std::process::id());
            fs::rename(path, folder.join(name))
        }
        _ => Ok(()),
    }
}
