//! The short forms of ids and paths.

/// The first part of a UUID, which commands take for the whole. Any other id stays as it is.
pub fn short_id(id: &str) -> &str {
    match id.split_once('-') {
        Some((start, _)) if start.len() == 8 => start,
        _ => id,
    }
}

pub fn last_folder(path: &str) -> &str {
    let mut folders = path.rsplit(['/', '\\']);
    folders.find(|folder| !folder.is_empty()).unwrap_or(path)
}
