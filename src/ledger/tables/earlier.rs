//! `active_days` and `client_counts`: what the client remembers from before the logs.

use anyhow::Result;
use jiff::civil::Date;

use crate::ledger::ids::NameId;
use crate::ledger::transaction::{Reader, Writer};
use crate::model::earlier::ClientCount;
use crate::model::totals::{Name, Tokens};

/// 2026-11-03 is 20261103.
fn day_number(date: Date) -> i64 {
    i64::from(date.year()) * 10_000 + i64::from(date.month()) * 100 + i64::from(date.day())
}

number_cell!(Date, |date| day_number(date), |number| Date::new(
    (number / 10_000).try_into().ok()?,
    (number / 100 % 100) as i8,
    (number % 100) as i8
)
.ok());

columns! {
    pub struct ActiveDayRow {
        id: Date,
    }
}
table!(ActiveDayRow, "active_days", has_id: true);

columns!(impl ClientCount { account: Name, first_day: Date, last_day: Date, tokens: Tokens });

columns! {
    pub struct ClientCountRow {
        id: NameId,
        count: ClientCount,
    }
}
table!(ClientCountRow, "client_counts", has_id: true);

impl Reader<'_> {
    /// In order.
    pub fn active_days(&self) -> Result<Vec<Date>> {
        self.map_rows("ORDER BY id", [], |row: ActiveDayRow| Ok(row.id))
    }

    pub fn is_active_day(&self, day: Date) -> Result<bool> {
        self.exists("SELECT 1 FROM active_days WHERE id = ?", [day_number(day)])
    }

    /// One for each account.
    pub fn client_counts(&self) -> Result<Vec<ClientCount>> {
        self.map_rows("ORDER BY account", [], |row: ClientCountRow| Ok(row.count))
    }
}

impl Writer<'_> {
    pub(in crate::ledger) fn add_active_day(&self, day: Date) -> Result<()> {
        if self.is_active_day(day)? {
            return Ok(());
        }
        self.put_shared(&ActiveDayRow { id: day })
    }

    pub(in crate::ledger) fn add_client_count(&self, count: &ClientCount) -> Result<()> {
        let id = NameId::of(&count.account);
        let stored = self.row::<ClientCountRow>("WHERE id = ?", [id])?;
        if stored.is_none_or(|stored| count.beats(&stored.count)) {
            let count = count.clone();
            self.put_shared(&ClientCountRow { id, count })?;
        }
        Ok(())
    }
}
