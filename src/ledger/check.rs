//! Reads and decodes every row of every table.

use anyhow::Result;
use foldhash::HashSet;
use rusqlite::Connection;

use super::fault::damaged;
use super::ids::{FactsId, NameId};
use super::schema;
use super::table::TableRow;
use super::tables::dictionary::{Dictionary, FactsRow, NameRow};
use super::tables::event::{EventRow, for_each_event_table};
use super::tables::totals::Running;
use super::tables::{
    changes, cursors, earlier, forgotten, gaps, machines, readings, sessions, splits, state, sync,
};
use super::transaction::{AllFacts, Reader};
use crate::model::totals::Name;

/// SQLite's own check of every page, and of each index against its table.
pub fn pages(db: &Connection) -> Result<()> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" {
        Ok(())
    } else {
        Err(damaged(verdict.replace('\n', " ")))
    }
}

/// Knows which ids exist, and not what they stand for, which would take far more memory.
#[derive(Default)]
struct Ids {
    names: HashSet<NameId>,
    facts: HashSet<FactsId>,
    any_name: Name,
    any_facts: std::sync::Arc<AllFacts>,
}

impl Dictionary for Ids {
    fn name(&self, id: NameId) -> Result<Name> {
        if self.names.contains(&id) {
            Ok(self.any_name.clone())
        } else {
            Err(damaged("a name is missing"))
        }
    }

    fn facts(&self, id: FactsId) -> Result<std::sync::Arc<AllFacts>> {
        if self.facts.contains(&id) {
            Ok(self.any_facts.clone())
        } else {
            Err(damaged("some facts are missing"))
        }
    }
}

impl Reader<'_> {
    pub fn check(&self) -> Result<()> {
        if !schema::is_in(self.db)? {
            return Err(damaged("its tables are not those of a ledger"));
        }
        pages(self.db)?;
        let mut ids = Ids::default();
        self.check_rows(|row: NameRow| Ok(ids.names.insert(row.id)))?;
        self.check_rows(|row: FactsRow| Ok(ids.facts.insert(row.id)))?;
        self.check_rows(|row: sessions::SessionRow| {
            ids.name(row.id.name()).and(row.into_session(&ids))
        })?;
        self.check_rows(|row: readings::ReadingRow| row.into_reading(&ids))?;
        self.check_rows(|row: gaps::GapRow| row.into_gap(&ids))?;
        self.check_rows(|row: cursors::CursorRow| row.to_cursor())?;
        self.check_rows::<earlier::ActiveDayRow, _>(Ok)?;
        self.check_rows::<earlier::ClientCountRow, _>(Ok)?;
        self.check_rows::<machines::MachineRow, _>(Ok)?;
        self.check_rows::<forgotten::MarkRow, _>(Ok)?;
        self.check_rows::<sync::OutboxRow, _>(Ok)?;
        self.check_rows::<sync::SyncFileRow, _>(Ok)?;
        self.check_rows::<state::StateRow, _>(Ok)?;
        self.check_rows::<changes::ChangeRow, _>(Ok)?;
        self.check_rows::<splits::SplitRow, _>(Ok)?;
        let mut running = Running::default();
        for_each_event_table!(self.check_events(&ids, &mut running));
        if running.equals_tables(self)? {
            Ok(())
        } else {
            Err(damaged("the running totals differ from their rows"))
        }
    }

    fn check_rows<T: TableRow, Decoded>(
        &self,
        mut decode: impl FnMut(T) -> Result<Decoded>,
    ) -> Result<()> {
        self.each_row("", [], |row, _| decode(row).map(drop))
    }

    fn check_events<R: EventRow>(&self, ids: &Ids, running: &mut Running) -> Result<()> {
        self.check_rows(|row: R| {
            row.tally(running, 1);
            row.into_event(ids)
        })
    }
}
