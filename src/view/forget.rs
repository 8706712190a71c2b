//! What `forget` says.

use std::path::PathBuf;

use super::document::{Block, Document};
use super::number::{counted, exact};
use crate::ingest::backfill::BackfillSummary;
use crate::ledger::forget::{ForgetTarget, Removal};
use crate::sync::SyncOutcome;
use crate::sync::status::SyncStatus;

const PROJECTS_LISTED: usize = 10;

/// What the user is shown before the question.
pub fn preview(removal: &Removal, old_copies: &[PathBuf]) -> Document {
    let mut blocks = vec![Block::sentence(headline(removal))];
    let projects = removal.projects();
    let listed = projects.iter().take(PROJECTS_LISTED);
    blocks.extend(listed.map(|project| Block::Paste(format!("in {project}"))));
    if projects.len() > PROJECTS_LISTED {
        let more = counted((projects.len() - PROJECTS_LISTED) as i64, "more folder");
        blocks.push(Block::Paste(format!("and in {more}")));
    }
    blocks.extend(consequences(removal).into_iter().map(Block::sentence));
    if !old_copies.is_empty() {
        blocks.push(Block::sentence("These older copies are deleted:"));
        blocks.extend(
            old_copies
                .iter()
                .map(|path| Block::Paste(path.display().to_string())),
        );
    }
    blocks.into_iter().collect()
}

fn headline(removal: &Removal) -> String {
    let name = removal.target.name();
    let sessions = match removal.sessions().len() {
        0 if removal.replies == 0 => return format!("No reply of {name} has been counted."),
        0 => String::new(),
        count => counted(count as i64, "session") + ", ",
    };
    format!(
        "This removes {name} for good: {sessions}{}, {} XP.",
        counted(removal.replies, "reply"),
        exact(removal.xp)
    )
}

fn consequences(removal: &Removal) -> Vec<String> {
    let mut sentences = Vec::new();
    if removal.replies_of_visitors > 0 {
        sentences.push(format!(
            "That includes {} from sessions that began elsewhere. The rest of those sessions stays.",
            counted(removal.replies_of_visitors, "reply")
        ));
    }
    for (folder, &replies) in &removal.replies_elsewhere {
        sentences.push(format!(
            "That includes {} made in {folder} after a /cd: a session that began here goes as a whole.",
            counted(replies, "reply")
        ));
    }
    match removal.target {
        ForgetTarget::Session(_) => {}
        ForgetTarget::Machine(_) => {
            sentences.push("Nothing more will be taken from that machine.".into())
        }
        _ => sentences.push("Later sessions there will not be counted.".into()),
    }
    sentences.push("The backups are made anew, and the error log is emptied.".into());
    sentences
}

pub fn declined() -> Document {
    Document::from_iter([Block::sentence("Nothing was forgotten.")])
}

pub fn done(target: &ForgetTarget) -> Document {
    let flag = match target {
        ForgetTarget::Project(_) => "--project",
        ForgetTarget::Session(_) => "--session",
        ForgetTarget::Remote(_) => "--remote",
        ForgetTarget::Machine(_) => "--machine",
    };
    let name = shlex::try_quote(target.name()).unwrap_or_default();
    Document::from_iter([
        Block::sentence(
            "Forgotten. Its transcripts, earlier exports, and folders that sync used earlier are yours to delete.",
        ),
        Block::sentence("To count it again:"),
        Block::Paste(format!("xptally forget --undo {flag} {name}")),
    ])
}

/// How far the forgetting has reached in the shared folder.
pub fn shared_folder(outcome: &SyncOutcome, status: &SyncStatus) -> Document {
    let own = status.machines.iter().filter(|machine| machine.is_this);
    let mut sentences = vec![match own.flat_map(|machine| &machine.unread).next() {
        Some((file, problem)) => {
            format!("It may still be in the shared folder's {file}, which cannot be read: {problem}.")
        }
        None if outcome.missed_own_files => "It may still be in the shared folder: files that this machine sent are \
            missing there, as on a share that is not mounted. The first sync after they are back deletes them."
            .into(),
        None => "It is gone from this machine's files in the shared folder too.".into(),
    }];
    if !status.others().is_empty() {
        sentences.push(format!(
            "These machines may still hold it, until you forget it there too: {}.",
            status.others().join(", ")
        ));
    }
    sentences.extend(
        outcome
            .has_forgotten_machine
            .then(|| super::sync::FORGOTTEN_MACHINE.into()),
    );
    sentences.into_iter().map(Block::sentence).collect()
}

pub fn undone(summary: &BackfillSummary) -> Document {
    Document::from_iter([Block::sentence(format!(
        "Counted again: {}, +{} XP.",
        counted(summary.new_replies, "reply"),
        exact(summary.added.xp())
    ))])
}
