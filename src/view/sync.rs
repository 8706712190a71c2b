//! What `sync` and `import` say.

use std::path::Path;

use super::backfill::level_meter;
use super::document::{Block, Document};
use super::number::{counted, exact};
use crate::ledger::Stored;
use crate::model::level::Level;
use crate::model::totals::Name;
use crate::os::text::escape;
use crate::sync::SyncOutcome;
use crate::sync::status::SyncStatus;

const UNREAD_SHOWN: usize = 5;
const WHAT_GOES_THERE: &str = "Into it go your counts and their times, the ids of sessions, the paths of your projects, \
    and the names of machines, remotes, branches, models, tools and hooks. The names of sessions, files and commands \
    stay out, as does all text of your conversations. Anyone who can read the folder can read the rest.";
pub(super) const FORGOTTEN_MACHINE: &str = "A machine that you forgot has files in the shared folder, and may still read \
    your history there. If it is not yours, run `xptally sync --off`.";

/// What the user is shown before the question whether to share through a folder.
pub fn first_look(folder: &Path, machines: &[Name]) -> Document {
    let (found, consequence) = match machines {
        [] => (
            "No other machine has written in this folder yet:".into(),
            None,
        ),
        _ => (
            format!("This folder holds the history of {}:", machines.join(", ")),
            Some(
                "That history will count as yours, and yours as theirs. Go on only if those machines are yours.",
            ),
        ),
    };
    let folder = Block::Paste(folder.display().to_string());
    let sentences = consequence.into_iter().chain([WHAT_GOES_THERE]);
    [Block::sentence(found), folder]
        .into_iter()
        .chain(sentences.map(Block::sentence))
        .collect()
}

pub fn declined() -> Document {
    Document::from_iter([Block::sentence("Nothing was sent or merged.")])
}

/// `earlier` is this machine's part of the folder that it used before. `explains` adds what goes into the folder.
pub fn switched_on(folder: &Path, earlier: Option<&Path>, explains: bool) -> Document {
    let mut document = Document::default();
    if let Some(earlier) = earlier {
        let left = Block::sentence("Sync no longer uses the folder that it had.");
        document.section([left].into_iter().chain(what_stays(earlier)));
    }
    let mut blocks = vec![
        Block::sentence("This machine now shares its history through:"),
        Block::Paste(folder.display().to_string()),
    ];
    blocks.extend(explains.then(|| Block::sentence(WHAT_GOES_THERE)));
    blocks.push(Block::sentence(
        "Run the same command on your other machines. From now on, each session's start and end exchange what is new.",
    ));
    document.section(blocks);
    document
}

pub fn switched_off(own_subfolder: Option<&Path>) -> Document {
    let Some(own_subfolder) = own_subfolder else {
        return Document::from_iter([Block::sentence("Sync is off already.")]);
    };
    let off = Block::sentence("Sync is off. The history that came from your other machines stays.");
    [off].into_iter().chain(what_stays(own_subfolder)).collect()
}

fn what_stays(own_subfolder: &Path) -> [Block; 3] {
    [
        Block::sentence(
            "This machine's files stay in that folder, where `xptally forget` no longer reaches them.",
        ),
        Block::sentence("To remove them, delete:"),
        Block::Paste(own_subfolder.display().to_string()),
    ]
}

pub fn exchanged(outcome: &SyncOutcome, status: &SyncStatus, level: Level) -> Document {
    let mut blocks = vec![Block::sentence(sent_and_received(outcome, status))];
    blocks.extend(
        outcome
            .has_forgotten_machine
            .then(|| Block::sentence(FORGOTTEN_MACHINE)),
    );
    blocks.into_iter().chain([level_meter(level)]).collect()
}

fn sent_and_received(outcome: &SyncOutcome, status: &SyncStatus) -> String {
    let machines = status.machines.iter();
    let senders = machines.filter(|machine| outcome.senders.contains(&machine.id));
    let senders = Vec::from_iter(senders.map(|machine| &*machine.name));
    let received = if !senders.is_empty() {
        format!(
            "Received {}, from {}.",
            gain(outcome.received),
            senders.join(", ")
        )
    } else if status.others().is_empty() && !outcome.has_forgotten_machine {
        "No other machine has written there yet.".into()
    } else if outcome.sent_replies == 0 {
        return "Nothing is new: no replies were sent or received.".into();
    } else {
        "Received no new replies.".into()
    };
    format!(
        "Sent {}. {received}",
        counted(outcome.sent_replies, "reply")
    )
}

fn gain(stored: Stored) -> String {
    let replies = counted(stored.new_replies, "new reply");
    format!("{replies}, +{} XP", exact(stored.tokens.xp()))
}

/// The files that could not be read, for stderr.
pub fn unread_files(status: &SyncStatus) -> String {
    let unread = Vec::from_iter(status.machines.iter().flat_map(|machine| &machine.unread));
    let mut text = String::new();
    for (file, problem) in unread.iter().take(UNREAD_SHOWN) {
        let line = escape(&format!("{file} is left for later: {problem}"));
        text += &format!("xptally: {line}\n");
    }
    if unread.len() > UNREAD_SHOWN {
        text += &format!("xptally: so are {} more\n", unread.len() - UNREAD_SHOWN);
    }
    text
}

/// What an import did.
pub struct Imported {
    pub rows: i64,
    pub stored: Stored,
    pub titles_left_out: i64,
    pub has_forgotten: bool,
    pub level: Level,
}

pub fn imported(import: &Imported) -> Document {
    let rows = counted(import.rows, "row");
    let mut sentences = vec![format!("Merged {rows}: {}.", gain(import.stored))];
    if import.titles_left_out > 0 {
        sentences.push(format!(
            "Left out {}. To keep titles, set `keep_titles = true` and import again.",
            counted(import.titles_left_out, "session title")
        ));
    }
    if import.has_forgotten {
        sentences
            .push("Whatever you asked to forget stays out, until `xptally forget --undo`.".into());
    }
    let sentences = sentences.into_iter().map(Block::sentence);
    sentences.chain([level_meter(import.level)]).collect()
}
