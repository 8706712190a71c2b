//! Brings back commits that the write-ahead log has dropped, before a write can overwrite them.

use std::fs;

use anyhow::Result;
use rusqlite::Connection;

use super::chunks::in_chunks;
use super::fault::damaged;
use super::salvage::Salvage;
use super::transaction::{self, Reader, Writer};
use super::{files, witness};
use crate::home::Home;
use crate::model::gap::{FileGap, Gap, GapKind};

/// `committed` is what the witness said before the ledger was opened.
pub fn recover(db: &Connection, home: &Home, committed: Option<i64>) -> Result<()> {
    let Some(committed) = committed else {
        return Ok(());
    };
    if !transaction::read(db, |reader| is_short(reader, committed))? {
        return Ok(());
    }
    let recovered = transaction::write(db, |writer| {
        // Another process may have done this meanwhile.
        if witness::read(home) != Some(committed) || !is_short(writer, committed)? {
            return Ok(None);
        }
        salvage_log(writer, home)?;
        let held = writer.lifetime()?.replies;
        note_loss(writer, committed - held)?;
        Ok(Some(held))
    });
    // A ledger that cannot be written can still be read, and the next process tries again.
    if let Ok(Some(held)) = recovered {
        witness::write(home, held);
    }
    Ok(())
}

fn is_short(reader: &Reader, committed: i64) -> Result<bool> {
    if reader.lifetime()?.replies >= committed {
        return Ok(false);
    }
    let rows: i64 = reader.db.query_row(
        "SELECT count(*) FROM replies WHERE NOT dropped",
        [],
        |row| row.get(0),
    )?;
    if rows < committed {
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
        |sink| salvage.intact_items(&log, sink),
        |events| writer.store_events(&events).map(drop),
    )
}

pub fn note_loss(writer: &Writer, missing: i64) -> Result<()> {
    if missing <= 0 {
        return Ok(());
    }
    let day = crate::calendar::timestamp(crate::calendar::now()).strftime("%Y-%m-%d %H:%M UTC");
    let detail = format!("replies found missing on {day}: {missing}");
    writer.add_gap(&FileGap::of_ledger(Gap::new(GapKind::Lost, 0, detail)))
}
