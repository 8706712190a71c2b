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

columns! {
    pub struct ClientCountRow {
        id: NameId,
        account: Name,
        first_day: Date,
        last_day: Date,
        tokens: Tokens,
    }
}
table!(ClientCountRow, "client_counts", has_id: true);

impl ClientCountRow {
    pub fn into_count(self) -> ClientCount {
        let Self {
            account,
            first_day,
            last_day,
            tokens,
            ..
        } = self;
        ClientCount {
            account,
            first_day,
            last_day,
            tokens,
        }
    }
}

impl Reader<'_> {
    /// In order.
    pub fn active_days(&self) -> Result<Vec<Date>> {
        Ok(self
            .rows::<ActiveDayRow>("ORDER BY id", [])?
            .into_iter()
            .map(|(row, _)| row.id)
            .collect())
    }

    pub fn is_active_day(&self, day: Date) -> Result<bool> {
        self.exists("SELECT 1 FROM active_days WHERE id = ?", [day_number(day)])
    }

    /// One for each account.
    pub fn client_counts(&self) -> Result<Vec<ClientCount>> {
        let rows = self.rows::<ClientCountRow>("ORDER BY account", [])?;
        Ok(rows.into_iter().map(|(row, _)| row.into_count()).collect())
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
        if stored.is_none_or(|stored| count.beats(&stored.into_count())) {
            let ClientCount {
                account,
                first_day,
                last_day,
                tokens,
            } = count.clone();
            self.put_shared(&ClientCountRow {
                id,
                account,
                first_day,
                last_day,
                tokens,
            })?;
        }
        Ok(())
    }
}
