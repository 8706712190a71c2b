//! The command that resumes a session. Its id and its folder come from a transcript, and the user
//! pastes the command into a shell, so neither may ever be more than one word there.

use crate::os::text::steers_terminal;

/// The commands to run in turn. There is none for an id that the client would not have made, and no
/// `cd` for a folder that cannot be quoted.
pub fn commands(id: &str, project: Option<&str>) -> Vec<String> {
    if !id.starts_with(|first: char| first.is_ascii_alphanumeric()) || !is_plain(id) {
        return Vec::new();
    }
    let change_folder = project
        .and_then(quoted)
        .map(|folder| format!("cd {folder}"));
    change_folder
        .into_iter()
        .chain([format!("claude --resume {id}")])
        .collect()
}

fn is_plain(word: &str) -> bool {
    word.chars()
        .all(|character| character.is_ascii_alphanumeric() || "/._-".contains(character))
}

/// Single quotes mean the same to a Unix shell and to PowerShell, except around these few characters.
fn quoted(folder: &str) -> Option<String> {
    let is_unix = folder.starts_with('/');
    let ends_quote_in_powershell = |character| matches!(character, '\'' | '\u{2018}'..='\u{201b}');
    if folder.is_empty() || folder.starts_with('-') || folder.contains(steers_terminal) {
        None
    } else if is_plain(folder) {
        Some(folder.into())
    } else if is_unix {
        shlex::try_quote(folder).ok().map(String::from)
    } else if folder.contains(ends_quote_in_powershell) {
        None
    } else {
        Some(format!("'{folder}'"))
    }
}
