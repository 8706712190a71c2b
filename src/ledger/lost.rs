//! Brings back commits that the write-ahead log has dropped, before a write can overwrite them.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::chunks::{MOST_EVENTS, in_chunks};
use super::fault::{Fault, damaged};
use super::lock::Timeout;
use super::salvage::{Salvage, Trust};
use super::store::Incoming;
use super::transaction::{self, Reader, Writer};
use super::{commit_count, connect, files};
use crate::config::home::Home;
use crate::model::gap::{FileGap, Gap, GapKind};

/// `committed` is what the commit count said before the ledger was opened.
pub fn recover(
    db: &Connection,
    home: &Home,
    committed: Option<i64>,
    timeout: Timeout,
) -> Result<()> {
    let Some(committed) = committed else {
        return Ok(());
    };
    if transaction::read(db, |reader| reader.lifetime())?.replies >= committed {
        return Ok(());
    }
    // What follows passes over the whole history, which a hook has no time for.
    ensure!(timeout == Timeout::Command, Fault::Outdated);
    if !transaction::read(db, |reader| is_short(reader, committed))? {
        return Ok(());
    }
    let recovered = transaction::write(db, |writer| {
        // Another process may have done this meanwhile.
        if commit_count::read(home) != Some(committed) || !is_short(writer, committed)? {
            return Ok(None);
        }
        salvage_log(writer, home)?;
        let held = writer.lifetime()?.replies;
        note_loss(writer, committed - held)?;
        if held < committed {
            keep_backups(home)?;
        }
        Ok(Some(held))
    });
    // A ledger that cannot be written can still be read, and the next process tries again.
    if let Ok(Some(held)) = recovered {
        commit_count::write(home, held);
    }
    Ok(())
}

fn is_short(reader: &Reader, committed: i64) -> Result<bool> {
    if reader.lifetime()?.replies >= committed {
        return Ok(false);
    }
    if reader.result("SELECT count(*) FROM replies WHERE NOT dropped", [])? < Some(committed) {
        Ok(true)
    } else {
        Err(damaged("the running totals differ from their rows"))
    }
}

fn salvage_log(writer: &Writer, home: &Home) -> Result<()> {
    if fs::metadata(home.file(files::LOG)).map_or(0, |meta| meta.len()) == 0 {
        return Ok(());
    }
    let log = files::new_set_aside_folder(home)?.join(files::LOG);
    fs::copy(home.file(files::LOG), &log)?;
    let mut salvage = Salvage::default();
    salvage.learn_from_ledger(writer)?;
    salvage.learn_from_file(&log)?;
    in_chunks(
        MOST_EVENTS,
        |sink| salvage.items(&[log], Trust::Intact, sink),
        |events| writer.store(Incoming::Events(&events), None).map(drop),
    )
}

/// They may have the missing replies, and two newer backups would push them out before a repair.
fn keep_backups(home: &Home) -> Result<()> {
    let backups = files::BACKUPS.into_iter();
    let backups: Vec<&str> = backups.filter(|name| home.file(name).exists()).collect();
    if backups.is_empty() {
        return Ok(());
    }
    let folder = files::new_set_aside_folder(home)?;
    for name in backups {
        fs::copy(home.file(name), folder.join(name))?;
    }
    Ok(())
}

impl Reader<'_> {
    /// How many more replies than this ledger the fuller of the backups has. One that cannot be read has none.
    pub fn replies_only_in_a_backup(&self, home: &Home) -> Result<i64> {
        let in_backup = |name: &&str| {
            let (db, _) = connect::open_read_only(&home.file(name), Timeout::NONE).ok()?;
            transaction::read(&db, |backup| Ok(backup.lifetime()?.replies)).ok()
        };
        let most = files::BACKUPS.iter().filter_map(in_backup).max();
        // A reply that was dropped since the backup still has its row.
        let rows: Option<i64> = self.result("SELECT count(*) FROM replies", [])?;
        Ok((most.unwrap_or(0) - rows.unwrap_or(0)).max(0))
    }
}

pub fn note_loss(writer: &Writer, missing: i64) -> Result<()> {
    if missing <= 0 {
        return Ok(());
    }
    let day = crate::model::calendar::timestamp(crate::model::calendar::now())
        .strftime("%Y-%m-%d %H:%M UTC");
    let detail = format!("replies found missing on {day}: {missing}");
    writer.add_gap(&FileGap::of_ledger(Gap::new(GapKind::Lost, 0, detail)))
}
