//! Brings a ledger of any released format to the newest. The old one stays until the new one is whole.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::fault::Fault;
use super::files::{BEFORE_MIGRATION, COPY};
use super::handle::Ledger;
use super::lock::{self, Timeout};
use super::own_sessions::OwnSessions;
use super::rebuild::Staging;
use super::schema::VERSION;
use super::tables::state::JUST_UPGRADED;
use super::transaction::Reader;
use super::{check, connect, format_1, formats_2_3};
use crate::config::home::Home;
use crate::model::events::Events;

/// Migrates the user's ledger, once however many processes try, and keeps a copy of what it was.
pub fn ledger(home: &Home) -> Result<()> {
    let staging = Staging::new(home)?;
    let shared = lock::share(home, Timeout::Command, || Ok(()))?;
    let (db, version) = connect::open(&home.ledger(), Timeout::Command)?;
    if version == VERSION {
        return Ok(());
    }
    connect::copy_to_file(&db, &staging.folder, COPY)?.sync_all()?;
    let copy = staging.folder.file(COPY);
    let mut new = staging.empty_ledger("new")?;
    // An older xptally may still be counting, and has to wait.
    let writing = Transaction::new_unchecked(&db, TransactionBehavior::Immediate)?;
    let state = changes_by_others(&db, home)?;
    rewrite(&db, &mut new, home)?;
    let finished = new.finish_checked()?;
    check::pages(&connect::open_read_only(&copy, Timeout::NONE)?.0)?;
    drop((writing, shared));

    let _exclusive = lock::exclude(home, Timeout::Command)?;
    ensure!(changes_by_others(&db, home)? == state, Fault::Busy);
    Ledger::with(db, home).close_whole()?;
    // Only now is the copy known to be sound, so only now may it replace one that was kept before.
    fs::rename(copy, home.file(BEFORE_MIGRATION))?;
    finished.put_in_place(home)
}

/// Differs once another process has committed, or has replaced the file.
fn changes_by_others(db: &Connection, home: &Home) -> Result<impl PartialEq + use<>> {
    let commits: i64 = db.query_row("PRAGMA data_version", [], |row| row.get(0))?;
    Ok((commits, fs::metadata(home.ledger())?.created().ok()))
}

/// Stores all that `old` holds in an empty ledger. `home` says which machine this is.
pub fn rewrite(old: &Connection, new: &mut Ledger, home: &Home) -> Result<()> {
    check::pages(old)?;
    let own = OwnSessions::of(home.machine()?);
    let reader = Reader {
        db: old,
        known: Default::default(),
    };
    match connect::version(old)? {
        1 => format_1::rewrite(&reader, new, own),
        2 => formats_2_3::rewrite_2(&reader, new, own),
        _ => formats_2_3::rewrite(&reader, new, Events::drop_folder_remotes),
    }?;
    new.write(|writer| writer.set_state(JUST_UPGRADED, (), &true))
}
