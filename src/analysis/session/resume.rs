//! The command that resumes a session. Its id and its folder come from a transcript, and the user
//! pastes the command into a shell, so neither may ever be more than one word there.

use anyhow::Result;

use crate::analysis::query::Query;
use crate::ledger::SessionEntry;
use crate::os::text::steers_terminal;

/// None if its transcript is not on this machine.
pub fn of(query: &Query, session: &SessionEntry) -> Result<Option<Vec<String>>> {
    let paths = query.transcripts.of(query.context.ledger, session.id)?;
    let transcript = super::own_transcripts(paths).next();
    Ok(transcript.map(|_| commands(session)))
}

/// The commands to run in turn. There is none for an id that the client would not have made, and no
/// `cd` for a folder that cannot be quoted.
pub(super) fn commands(session: &SessionEntry) -> Vec<String> {
    let id = &session.name;
    if !id.starts_with(|first: char| first.is_ascii_alphanumeric()) || !is_plain(id) {
        return Vec::new();
    }
    // `/cd` takes the transcript along.
    let last_place = session.place_at(i64::MAX);
    let change_folder = last_place
        .and_then(|place| quoted(&place.project))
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
