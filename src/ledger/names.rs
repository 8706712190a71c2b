//! Short texts are stored once and referred to by id. A cache is good for one transaction.

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension};

use super::fault::damaged;
use crate::model::totals::Name;

pub struct Interner<'db> {
    db: &'db Connection,
    table: &'static str,
    ids: HashMap<Name, i64>,
    names: HashMap<i64, Name>,
}

impl<'db> Interner<'db> {
    pub fn names(db: &'db Connection) -> Self {
        Self {
            db,
            table: "names",
            ids: HashMap::default(),
            names: HashMap::default(),
        }
    }

    pub fn sessions(db: &'db Connection) -> Self {
        Self {
            table: "sessions",
            ..Self::names(db)
        }
    }

    /// Adds the name if it is new.
    pub fn id(&mut self, name: &str) -> Result<i64> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        let mut select = self
            .db
            .prepare_cached(&format!("SELECT id FROM {} WHERE name = ?", self.table))?;
        let id = match select.query_row([name], |row| row.get(0)).optional()? {
            Some(id) => id,
            None => self
                .db
                .prepare_cached(&format!("INSERT INTO {} (name) VALUES (?)", self.table))?
                .insert([name])?,
        };
        self.ids.insert(name.into(), id);
        Ok(id)
    }

    pub fn name(&mut self, id: i64) -> Result<Name> {
        if let Some(name) = self.names.get(&id) {
            return Ok(name.clone());
        }
        let mut select = self
            .db
            .prepare_cached(&format!("SELECT name FROM {} WHERE id = ?", self.table))?;
        let name: Option<Name> = select.query_row([id], |row| row.get(0)).optional()?;
        let name = name.ok_or_else(|| damaged(format!("row {id} of {} is missing", self.table)))?;
        self.names.insert(id, name.clone());
        Ok(name)
    }
}

pub struct Ids<'db> {
    pub names: Interner<'db>,
    pub sessions: Interner<'db>,
}

impl<'db> Ids<'db> {
    pub fn new(db: &'db Connection) -> Self {
        Self {
            names: Interner::names(db),
            sessions: Interner::sessions(db),
        }
    }
}
