//! Removes sessions for good. Deleting rows would leave their bytes in free pages and their names in
//! the dictionary, so all else is copied to a new ledger, and every older copy is deleted.

mod removal;

use std::fs;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::rebuild::Staging;
use super::repair::gather;
use super::tables::forgotten::MarkRow;
use super::transaction::Reader;
use super::{connect, files};
use crate::config::home::Home;
pub use removal::{ForgetTarget, Removal};

/// Removes what was named, and keeps out whatever else of it turns up.
pub fn forget(home: &Home, target: &ForgetTarget) -> Result<()> {
    rewrite(home, |old, new| {
        let under = target.mark();
        let ids = Removal::of(old, target)?.marks(old)?.into_iter();
        let marks = ids.map(|id| MarkRow { id, under });
        // An older mark comes last, and so stays under what it was made for.
        new.put_marks(&Vec::from_iter(marks.chain(old.marks()?)))?;
        new.take_over(old, |_| {})?;
        new.write(|writer| writer.continue_link(old))
    })
}

/// Lets what was forgotten under this name, or with none all of it, be counted again. Tells whether there was any.
pub fn undo(home: &Home, target: Option<&ForgetTarget>) -> Result<bool> {
    let stays = |mark: &MarkRow| target.is_some_and(|target| mark.under != target.mark());
    let marks = Ledger::open(home, Timeout::Command)?.read(|reader| reader.marks())?;
    if marks.iter().all(stays) {
        return Ok(false);
    }
    rewrite(home, |old, new| {
        new.put_marks(&Vec::from_iter(old.marks()?.into_iter().filter(stays)))?;
        new.take_over(old, |_| {})
    })?;
    Ok(true)
}

/// The copies that `forget` deletes and does not make anew.
pub fn old_copies(home: &Home) -> Vec<PathBuf> {
    let before_migration = Some(home.file(files::BEFORE_MIGRATION)).filter(|path| path.exists());
    before_migration
        .into_iter()
        .chain(files::set_aside_folders(home))
        .collect()
}

/// Has `fill` copy the ledger into an empty one. The old one goes last, so that a run which is cut short can be repeated.
fn rewrite(home: &Home, fill: impl FnOnce(&Reader, &mut Ledger) -> Result<()>) -> Result<()> {
    // The other copies are about to be deleted, and one of them may be the only one of something else.
    gather(home)?;
    let staging = Staging::new(home)?;
    let _exclusive = lock::exclude(home, Timeout::Command)?;
    let mut old = Ledger::open_unlocked(home, Timeout::Command)?;
    old.begin_bulk()?;
    let mut new = staging.empty_ledger("new")?;
    old.read(|reader| {
        reader.check()?;
        fill(reader, &mut new)
    })?;
    let finished = new.finish_checked()?;
    old.close_whole()?;

    let mut backup = connect::empty_file(home, files::COPY)?;
    io::copy(&mut fs::File::open(&finished.path)?, &mut backup)?;
    backup.sync_all()?;
    drop(backup);
    connect::rename(home, files::COPY, files::BACKUPS[0])?;
    for path in old_copies(home)
        .into_iter()
        .chain([home.file(files::BACKUPS[1])])
        .filter(|path| path.exists())
    {
        let removed = if path.is_dir() {
            fs::remove_dir_all(&path)
        } else {
            fs::remove_file(&path)
        };
        removed.with_context(|| format!("cannot delete {}", path.display()))?;
    }
    finished.put_in_place(home)
}
