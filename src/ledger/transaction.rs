//! The two kinds of transaction. Only a `Writer` can change anything, and it is always committed.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Connection, Params, Transaction, TransactionBehavior};

use super::columns::{self, Columns, placeholders};
use super::fault::damaged;
use super::ids::{AgentId, FactsId, NameId};
use super::table::TableRow;
use crate::model::facts::Facts;
use crate::model::totals::Name;

const ROWS_AT_ONCE: usize = 32;

/// An event's facts, with those of a reply that decide its price.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AllFacts {
    pub facts: Arc<Facts>,
    pub model: Option<Name>,
    pub speed: Option<Name>,
    pub geo: Option<Name>,
}

/// The names and facts that this transaction has read or written.
#[derive(Default)]
pub(super) struct Known {
    pub names: HashMap<NameId, Name>,
    pub name_ids: HashMap<Name, NameId>,
    pub facts: HashMap<FactsId, Arc<AllFacts>>,
    pub facts_ids: HashMap<AllFacts, FactsId>,
    /// Whether changes are noted for the user's other machines, once that has been looked up.
    pub fills_outbox: Option<bool>,
    /// What the last event had, with its ids. The next one nearly always has the same.
    pub last_facts: Option<(AllFacts, FactsId)>,
    pub agent_types: HashMap<AgentId, Option<NameId>>,
    pub typed_facts: HashMap<(FactsId, NameId), Arc<AllFacts>>,
}

/// A read transaction, which sees one state of the ledger.
pub struct Reader<'db> {
    pub(super) db: &'db Connection,
    pub(super) known: RefCell<Known>,
}

pub struct Writer<'db>(Reader<'db>);

impl<'db> Deref for Writer<'db> {
    type Target = Reader<'db>;

    fn deref(&self) -> &Reader<'db> {
        &self.0
    }
}

pub(super) fn read<T>(db: &Connection, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
    let _transaction = db.unchecked_transaction()?;
    read(&Reader {
        db,
        known: RefCell::default(),
    })
}

pub(super) fn write<T>(db: &Connection, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    let result = change(&Writer(Reader {
        db,
        known: RefCell::default(),
    }))?;
    transaction.commit()?;
    Ok(result)
}

/// Where a row stands in its table.
#[derive(Clone, Copy)]
pub(super) struct RowId(i64);

impl Reader<'_> {
    /// Visits the rows that a `WHERE` or `ORDER BY` clause picks. Each must match its checksum.
    pub(super) fn each_row<T: TableRow>(
        &self,
        clause: &str,
        parameters: impl Params,
        mut visit: impl FnMut(T, RowId) -> Result<()>,
    ) -> Result<()> {
        let mut select = self
            .db
            .prepare_cached(&format!("{} {clause}", T::sql().select))?;
        let mut rows = select.query(parameters)?;
        while let Some(row) = rows.next()? {
            let checksum = columns::decode::<i32>(row, 1);
            let intact =
                columns::decode::<T>(row, 2).filter(|found| Some(found.checksum()) == checksum);
            let found = intact.ok_or_else(|| {
                damaged(format!("a row of {} does not match its checksum", T::NAME))
            })?;
            visit(found, RowId(row.get(0)?))?;
        }
        Ok(())
    }

    pub(super) fn rows<T: TableRow>(
        &self,
        clause: &str,
        parameters: impl Params,
    ) -> Result<Vec<(T, RowId)>> {
        let mut rows = Vec::new();
        self.each_row(clause, parameters, |row, id| {
            rows.push((row, id));
            Ok(())
        })?;
        Ok(rows)
    }

    /// What `convert` makes of each row that a clause picks.
    pub(super) fn map_rows<T: TableRow, U>(
        &self,
        clause: &str,
        parameters: impl Params,
        mut convert: impl FnMut(T) -> Result<U>,
    ) -> Result<Vec<U>> {
        let rows = self.rows(clause, parameters)?.into_iter();
        rows.map(|(row, _)| convert(row)).collect()
    }

    /// The last row that a clause picks.
    pub(super) fn row<T: TableRow>(
        &self,
        clause: &str,
        parameters: impl Params,
    ) -> Result<Option<T>> {
        Ok(self.rows(clause, parameters)?.pop().map(|(row, _)| row))
    }

    /// Visits what any query gives, which has no checksum.
    pub(super) fn each_result<T: Columns>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut select = self.db.prepare_cached(sql)?;
        let mut rows = select.query(parameters)?;
        while let Some(row) = rows.next()? {
            visit(
                columns::decode(row, 0)
                    .ok_or_else(|| damaged("a row holds a value that it cannot have"))?,
            )?;
        }
        Ok(())
    }

    pub(super) fn results<T: Columns>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>> {
        let mut results = Vec::new();
        self.each_result(sql, parameters, |result| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    }

    /// For a query that gives one row at most.
    pub(super) fn result<T: Columns>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Option<T>> {
        Ok(self.results(sql, parameters)?.pop())
    }

    pub(super) fn exists(&self, sql: &str, parameters: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.exists(parameters)?)
    }
}

impl Writer<'_> {
    /// Adds new rows, many to a statement.
    pub(super) fn put_many<T: TableRow>(&self, rows: &[T]) -> Result<()> {
        let (full, rest) = rows.as_chunks::<ROWS_AT_ONCE>();
        if !full.is_empty() {
            let values = vec![placeholders(T::columns().len() + 1); ROWS_AT_ONCE].join("),(");
            let mut insert = self.db.prepare_cached(&format!(
                "INSERT OR FAIL INTO {} VALUES ({values})",
                T::NAME
            ))?;
            for rows in full {
                let mut index = 1;
                for row in rows {
                    insert.raw_bind_parameter(index, row.checksum())?;
                    index = columns::bind(&mut insert, index + 1, row)?;
                }
                insert.raw_execute()?;
            }
        }
        rest.iter().try_for_each(|row| self.put(row))
    }

    /// Adds a row, in place of any with the same key.
    pub(super) fn put<T: TableRow>(&self, row: &T) -> Result<()> {
        let mut insert = self.db.prepare_cached(&T::sql().insert)?;
        insert.raw_bind_parameter(1, row.checksum())?;
        columns::bind(&mut insert, 2, row)?;
        insert.raw_execute()?;
        Ok(())
    }

    pub(super) fn delete<T: TableRow>(&self, clause: &str, parameters: impl Params) -> Result<()> {
        self.db
            .prepare_cached(&format!("DELETE FROM {} {clause}", T::NAME))?
            .execute(parameters)?;
        Ok(())
    }

    pub(super) fn delete_row<T: TableRow>(&self, row: RowId) -> Result<()> {
        self.delete::<T>("WHERE rowid = ?", [row.0])
    }
}
