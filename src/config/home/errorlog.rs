//! The errors that hooks and the status line swallow, kept for `doctor` in two small files.

use std::fs;
use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::config::home::Home;
use crate::model::calendar;

const CURRENT: &str = "errors.log";
const PREVIOUS: &str = "errors.log.1";
const LARGEST_FILE: u64 = 16 << 10;
const LONGEST_MESSAGE: usize = 500;

#[derive(Debug, Serialize, Deserialize)]
pub struct LoggedError {
    pub time: jiff::Timestamp,
    pub command: String,
    pub error: String,
}

/// Does what it can: there is nowhere left to report a failure to.
pub fn record(home: &Home, command: &str, error: &str) {
    if fs::metadata(home.file(CURRENT)).is_ok_and(|meta| meta.len() > LARGEST_FILE) {
        let _ = fs::rename(home.file(CURRENT), home.file(PREVIOUS));
    }
    let error = error[..error.floor_char_boundary(LONGEST_MESSAGE)].to_owned();
    let entry = LoggedError {
        time: calendar::timestamp(calendar::now() / 1000 * 1000),
        command: command.into(),
        error,
    };
    if let (Ok(mut file), Ok(line)) = (home.open(CURRENT), serde_json::to_string(&entry)) {
        let _ = file.write_all(format!("{line}\n").as_bytes());
    }
}

/// Errors name transcripts, and so projects.
pub fn clear(home: &Home) -> std::io::Result<()> {
    let files = [CURRENT, PREVIOUS].map(|name| home.file(name));
    files
        .iter()
        .filter(|path| path.exists())
        .try_for_each(fs::remove_file)
}

/// The latest distinct errors, newest first.
pub fn latest(home: &Home, most: usize) -> Vec<LoggedError> {
    let text = [PREVIOUS, CURRENT]
        .map(|name| home.read_small(name).unwrap_or_default())
        .concat();
    let mut seen = std::collections::HashSet::new();
    let entries = text
        .lines()
        .rev()
        .filter_map(|line| serde_json::from_str::<LoggedError>(line).ok());
    entries
        .filter(|entry| seen.insert(entry.error.clone()))
        .take(most)
        .collect()
}
