//! `readings`: how full each limit was, and when.

use anyhow::Result;

use super::dictionary::Dictionary;
use crate::ledger::ids::{self, NameId, SessionId};
use crate::ledger::table::write_values;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::limit::{Reading, is_of_subscription};
use crate::model::totals::Name;

/// The low bits of an id tell apart the readings of one millisecond.
const HASH_BITS: u32 = 15;

columns! {
    pub struct ReadingRow {
        /// The time, and then a hash of the rest: the table is in order of time, and holds a reading once.
        id: i64,
        account: NameId,
        window_name: Name,
        /// In thousandths of a percent.
        used: i64,
        resets_at: Option<i64>,
        machine: Option<NameId>,
        session: Option<NameId>,
    }
}
table!(ReadingRow, "readings", has_id: true);

impl ReadingRow {
    fn new(reading: &Reading) -> Self {
        let row = Self {
            id: 0,
            account: NameId::of(&reading.account),
            window_name: reading.window.clone(),
            used: (reading.used_percent * 1000.0).round() as i64,
            resets_at: reading.resets_at,
            machine: reading.machine.as_deref().map(NameId::of),
            session: reading.session.as_deref().map(NameId::of),
        };
        let mut bytes = Vec::new();
        write_values(&row, &mut bytes);
        let hash = ids::hash(&bytes).rem_euclid(1 << HASH_BITS);
        Self {
            id: (reading.at << HASH_BITS) + hash,
            ..row
        }
    }

    pub fn into_reading(self, dictionary: &impl Dictionary) -> Result<Reading> {
        Ok(Reading {
            account: dictionary.name(self.account)?,
            window: self.window_name,
            at: self.id >> HASH_BITS,
            used_percent: self.used as f64 / 1000.0,
            resets_at: self.resets_at,
            machine: dictionary.optional_name(self.machine)?,
            session: dictionary.optional_name(self.session)?,
        })
    }
}

impl Reader<'_> {
    /// The readings of all accounts from a time on, in order of time.
    pub fn readings_since(&self, from: i64) -> Result<Vec<Reading>> {
        let first = from.max(0) << HASH_BITS;
        self.map_rows("WHERE id >= ? ORDER BY id", [first], |row: ReadingRow| {
            row.into_reading(self)
        })
    }

    pub fn has_reading(&self, reading: &Reading) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM readings WHERE id = ?",
            [ReadingRow::new(reading).id],
        )
    }
}

impl Writer<'_> {
    /// A reading says something of its account, so that of a forgotten session stays, without the session.
    pub fn add_reading(&self, reading: &Reading) -> Result<()> {
        if let Some(session) = &reading.session
            && self.is_forgotten(session)?
        {
            return self.add_reading(&Reading {
                session: None,
                ..reading.clone()
            });
        }
        if self.has_reading(reading)? {
            return Ok(());
        }
        self.name_id(&reading.account)?;
        self.optional_name_id(&reading.machine)?;
        self.optional_name_id(&reading.session)?;
        self.put_shared(&ReadingRow::new(reading))?;
        match &reading.session {
            Some(session) if is_of_subscription(&reading.window) => self.note_read_limit(session),
            _ => Ok(()),
        }
    }

    fn note_read_limit(&self, name: &str) -> Result<()> {
        let mut session = self.session(SessionId::of(name))?.unwrap_or_default();
        if session.read_limit {
            return Ok(());
        }
        session.read_limit = true;
        self.put_session(name, &session)
    }
}
