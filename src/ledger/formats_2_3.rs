//! Formats 2 and 3, whose schemas are in `tests/formats/`. Their rows are those of the newest format less their last
//! columns, so they are read as those are, and their checksums still hold.

use anyhow::Result;

use super::fault::damaged;
use super::handle::Ledger;
use super::ids::SessionId;
use super::own_sessions::OwnSessions;
use super::table::TableRow;
use super::tables::changes::ChangeRow;
use super::tables::cursors::CursorRow;
use super::tables::machines::MachineRow;
use super::tables::places::{MoveRow, PullRequestRow};
use super::tables::state::StateRow;
use super::transaction::Reader;
use crate::model::events::Events;

columns! {
    /// All the state of a session or of the lifetime, as the fields of one object.
    pub struct ToldRow {
        id: SessionId,
        json: String,
    }
}
table!(ToldRow, "told", has_id: true);

/// Format 2 did not store which machine counted what.
pub fn rewrite_2(old: &Reader, new: &mut Ledger, mut own: OwnSessions) -> Result<()> {
    add_empty_tables(
        old,
        &[
            MoveRow::definition(),
            PullRequestRow::definition(),
            MachineRow::definition(),
        ],
    )?;
    old.each_row("", [], |row: CursorRow, _| {
        if let Some(path) = row.path() {
            own.add_cursor(&path, row.session);
        }
        Ok(())
    })?;
    old.each_row("", [], |row: ToldRow, _| {
        own.add_told(row.id);
        Ok(())
    })?;
    rewrite(old, new, |events| own.complete(events))
}

/// Every transcript is to be read again, for the facts that are new.
pub fn rewrite(old: &Reader, new: &mut Ledger, amend: impl FnMut(&mut Events)) -> Result<()> {
    add_empty_tables(old, &[StateRow::definition(), ChangeRow::definition()])?;
    new.put_marks(&old.marks()?)?;
    new.take_over(old, amend)?;
    new.write(|writer| {
        // With marks, it may have held replies that should have been kept out.
        let totals = |reader: &Reader| {
            reader
                .session_totals(SessionId::LIFETIME)
                .map(|all| all.totals)
        };
        if !old.has_marks()? && totals(writer)? != totals(old)? {
            return Err(damaged("the running totals differ from their rows"));
        }
        old.each_row("", [], |row: ToldRow, _| {
            writer.import_told(row.id, &row.json)
        })?;
        old.each_row("", [], |row: CursorRow, _| match row.path() {
            Some(path) if !writer.names_forgotten(&path)? => writer.read_again(&path),
            _ => Ok(()),
        })
    })
}

/// Gives this connection the tables that an older format lacks, in memory.
fn add_empty_tables(old: &Reader, definitions: &[String]) -> Result<()> {
    for definition in definitions {
        old.db
            .execute_batch(&definition.replacen("CREATE", "CREATE TEMP", 1))?;
    }
    Ok(())
}
