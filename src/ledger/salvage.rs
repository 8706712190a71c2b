//! Turns what `carve` finds in any number of files into the model.
//!
//! A row is *intact* if it matches its checksum and some file has the names that it refers to. It
//! is *doubtful* if those names are lost. Format 1 had no checksums, so none of its rows is believed.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use rusqlite::types::ValueRef;

use super::carve::{each_record, with_rowid};
use super::chunks::Sink;
use super::columns::Cell as _;
use super::formats_2_3::ToldRow;
use super::ids::{FactsId, NameId, SessionId};
use super::table::TableRow;
use super::tables::changes::ChangeRow;
use super::tables::dictionary::{Dictionary, FactsRow, NameRow};
use super::tables::event::EventRow;
use super::tables::forgotten::MarkRow;
use super::tables::state::StateRow;
use super::tables::{
    compactions, cursors, earlier, gaps, hits, machines, places, readings, replies, sessions,
    side_calls, tags, tool_calls,
};
use super::transaction::{AllFacts, Reader, Writer};
use crate::model::events::Item;
use crate::model::gap::GapKind;
use crate::model::totals::Name;

#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    Intact,
    Doubtful,
}

/// What the files say beside their events.
#[derive(Default)]
pub struct Salvage {
    names: HashMap<NameId, Name>,
    facts: HashMap<FactsId, Arc<AllFacts>>,
    /// Whether an id has been asked for that no file has.
    missed: Cell<bool>,
    marks: Vec<MarkRow>,
    gaps: Vec<gaps::GapRow>,
    transcripts: HashSet<PathBuf>,
    lifetime_told: Option<ToldRow>,
    state: Vec<StateRow>,
    changes: Vec<ChangeRow>,
}

impl Dictionary for Salvage {
    fn name(&self, id: NameId) -> Result<Name> {
        Ok(self.names.get(&id).cloned().unwrap_or_else(|| {
            self.missed.set(true);
            format!("unknown-{:x}", id.0.unsigned_abs()).into()
        }))
    }

    fn facts(&self, id: FactsId) -> Result<Arc<AllFacts>> {
        Ok(self.facts.get(&id).cloned().unwrap_or_else(|| {
            self.missed.set(true);
            Arc::default()
        }))
    }
}

/// The row of this table that the record is, if it matches its checksum.
fn row<T: TableRow>(rowid: i64, record: &[ValueRef]) -> Option<T> {
    let (&checksum, values) = record.split_first()?;
    let checksum = i32::from_value(checksum)?;
    let row = if T::HAS_ID {
        T::from_values(&with_rowid(rowid, values)?)
    } else {
        T::from_values(values)
    };
    row.filter(|row| row.checksum() == checksum)
}

impl Salvage {
    pub fn learn_from_ledger(&mut self, reader: &Reader) -> Result<()> {
        self.names
            .extend(reader.map_rows("", [], |row: NameRow| Ok((row.id, row.name)))?);
        self.facts
            .extend(reader.map_rows("", [], |row: FactsRow| Ok((row.id, row.into_facts())))?);
        Ok(())
    }

    /// Give the newest file first.
    pub fn learn_from_file(&mut self, path: &Path) -> Result<()> {
        each_record(path, |rowid, record| {
            if let Some(name) = row::<NameRow>(rowid, record) {
                self.names.insert(name.id, name.name);
            } else if let Some(facts) = row::<FactsRow>(rowid, record) {
                self.facts.insert(facts.id, facts.into_facts());
            } else if let Some(mark) = row(rowid, record) {
                self.marks.push(mark);
            } else if let Some(gap) = row(rowid, record) {
                self.gaps.push(gap);
            } else if let Some(cursor) = row::<cursors::CursorRow>(rowid, record) {
                self.transcripts.extend(cursor.path());
            } else if let Some(change) = row(rowid, record) {
                self.changes.push(change);
            } else if let Some(state) =
                row(rowid, record).filter(StateRow::is_lasting_and_of_no_session)
            {
                self.state.push(state);
            } else if let Some(told) =
                row::<ToldRow>(rowid, record).filter(|told| told.id == SessionId::LIFETIME)
            {
                self.lifetime_told.get_or_insert(told);
            }
            Ok(())
        })
    }

    /// Begins a new ledger with the marks, the state, the changes, the lasting gaps, and the files to read again.
    pub fn store_notes(&mut self, writer: &Writer) -> Result<()> {
        self.marks.iter().try_for_each(|mark| writer.put(mark))?;
        self.lifetime_told
            .iter()
            .try_for_each(|told| writer.import_told(told.id, &told.json))?;
        // The newest file's value is put last, and so stays.
        self.state
            .iter()
            .rev()
            .try_for_each(|row| writer.put(row))?;
        self.changes
            .iter()
            .try_for_each(|row| writer.add_change(row))?;
        self.transcripts
            .iter()
            .try_for_each(|path| writer.read_again(path))?;
        for row in std::mem::take(&mut self.gaps) {
            let is_found_again =
                GapKind::OF_CONTENT.contains(&row.kind) || GapKind::CONDITIONS.contains(&row.kind);
            if !is_found_again {
                writer.put_gap(&row.into_gap(self)?)?;
            }
        }
        Ok(())
    }

    /// The items of these files that are trusted just so far.
    pub fn items(&self, files: &[PathBuf], trust: Trust, sink: Sink) -> Result<()> {
        files.iter().try_for_each(|file| {
            each_record(file, |rowid, record| match self.item(rowid, record) {
                Some(item) if self.missed.get() == (trust == Trust::Doubtful) => sink(item),
                _ => Ok(()),
            })
        })
    }

    /// Leaves in `missed` whether some name of the item is lost.
    fn item(&self, rowid: i64, record: &[ValueRef]) -> Option<Item> {
        self.missed.set(false);
        let session = || {
            let row = row::<sessions::SessionRow>(rowid, record)?;
            Some(Item::Session(
                self.name(row.id.name()).ok()?,
                row.into_session(self).ok()?,
            ))
        };
        let reading = || {
            row::<readings::ReadingRow>(rowid, record)?
                .into_reading(self)
                .ok()
        };
        self.event::<replies::ReplyRow>(record)
            .or_else(|| self.event::<tool_calls::ToolCallRow>(record))
            .or_else(|| self.event::<tags::TagRow>(record))
            .or_else(|| self.event::<compactions::CompactionRow>(record))
            .or_else(|| self.event::<side_calls::SideCallRow>(record))
            .or_else(|| self.event::<hits::HitRow>(record))
            .or_else(|| self.event::<places::MoveRow>(record))
            .or_else(|| self.event::<places::PullRequestRow>(record))
            .or_else(session)
            .or_else(|| reading().map(Item::Reading))
            .or_else(|| {
                row::<earlier::ActiveDayRow>(rowid, record).map(|day| Item::ActiveDay(day.id))
            })
            .or_else(|| {
                row::<earlier::ClientCountRow>(rowid, record)
                    .map(|row| Item::ClientCount(row.count))
            })
            .or_else(|| {
                row::<machines::MachineRow>(rowid, record)
                    .map(|row| Item::Machine(row.into_machine()))
            })
    }

    fn event<R: EventRow>(&self, record: &[ValueRef]) -> Option<Item> {
        row::<R>(0, record)?.into_event(self).ok().map(R::ITEM)
    }
}
