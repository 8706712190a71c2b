//! Reads and fills the cache of each session's split by source. To the ledger, a split is only bytes.

use anyhow::Result;

use crate::ledger::columns;
use crate::ledger::handle::Ledger;
use crate::ledger::ids::SessionId;
use crate::ledger::table::Table;
use crate::ledger::tables::splits::SplitRow;
use crate::ledger::transaction::Reader;
use crate::model::calendar::{QUARTER_HOUR, Window};

/// Raise this when the rules of the split or the layout of its value change, so that older values are made again.
const VERSION: i64 = 1;

impl Reader<'_> {
    pub fn split(&self, session: SessionId) -> Result<Option<Vec<u8>>> {
        let row = self.row::<SplitRow>("WHERE id = ? AND version = ?", (session, VERSION))?;
        Ok(row.map(|row| row.value))
    }

    /// Those with replies in a quarter-hour that the window touches.
    pub fn sessions_without_split(&self, window: Window) -> Result<Vec<SessionId>> {
        let ends = [
            window.from.unwrap_or(i64::MIN),
            window.to.unwrap_or(i64::MAX),
        ];
        let [first, last] = ends.map(|at| at.div_euclid(QUARTER_HOUR));
        let sql = "SELECT session FROM (SELECT DISTINCT session FROM reply_totals WHERE quarter BETWEEN ? AND ?) \
            WHERE NOT EXISTS (SELECT 1 FROM splits WHERE id = session AND version = ?)";
        let mut sessions = Vec::new();
        self.each_result(sql, [first, last, VERSION], |session| {
            sessions.push(session);
            Ok(())
        })?;
        Ok(sessions)
    }
}

impl Ledger {
    /// Stores the splits that `make` works out from one state of the ledger. Hooks can write meanwhile. If one does,
    /// the splits may be stale, and SQLite fails this at once as busy.
    pub fn store_splits(
        &self,
        make: impl FnOnce(&Reader) -> Result<Vec<(SessionId, Vec<u8>)>>,
    ) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        let splits = make(&Reader {
            db: &self.db,
            known: Default::default(),
        })?;
        let mut insert = self.db.prepare_cached(&SplitRow::sql().insert)?;
        for (id, value) in splits {
            let row = SplitRow {
                id,
                version: VERSION,
                value,
            };
            insert.raw_bind_parameter(1, row.checksum())?;
            columns::bind(&mut insert, 2, &row)?;
            insert.raw_execute()?;
        }
        Ok(transaction.commit()?)
    }
}
