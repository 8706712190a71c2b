//! The short forms of ids, paths and titles.

use foldhash::{HashMap, HashSet};

use crate::model::key::LONGEST_NAME;

/// The first part of a UUID, which commands take for the whole. Any other id stays as it is.
pub fn short_id(id: &str) -> &str {
    match id.split_once('-') {
        Some((start, _)) if start.len() == 8 => start,
        _ => id,
    }
}

pub fn cut(name: impl AsRef<str>, width: usize) -> String {
    console::truncate_str(name.as_ref(), width, "…").into()
}

pub fn last_folder(path: &str) -> &str {
    let mut folders = path.rsplit(['/', '\\']);
    folders.find(|folder| !folder.is_empty()).unwrap_or(path)
}

/// For each path, the fewest of its last folders that no other path ends with.
pub fn distinct_ends<'a>(paths: impl Iterator<Item = &'a str>) -> HashMap<&'a str, &'a str> {
    let ends = |path: &'a str| {
        let separators = path
            .trim_end_matches(['/', '\\'])
            .rmatch_indices(['/', '\\']);
        separators.map(move |(index, _)| &path[index + 1..])
    };
    let paths: HashSet<&str> = paths.collect();
    let mut sharers: HashMap<&str, usize> = HashMap::default();
    for end in paths.iter().flat_map(|path| ends(path)) {
        *sharers.entry(end).or_default() += 1;
    }
    let shortest = |path| ends(path).find(|end| sharers[end] == 1).unwrap_or(path);
    paths.iter().map(|&path| (path, shortest(path))).collect()
}

/// A title that is as long as titles are kept was most likely cut, so it ends after its last whole word.
pub fn title(kept: &str) -> String {
    if kept.len() + char::MAX.len_utf8() <= LONGEST_NAME {
        return kept.into();
    }
    let space = kept.rfind(' ').filter(|&at| at > LONGEST_NAME / 2);
    format!("{}…", &kept[..space.unwrap_or(kept.len())])
}
