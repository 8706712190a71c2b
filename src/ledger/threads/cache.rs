//! Reads and fills the cache of each session's split by source. To the ledger, a split is only bytes.

use anyhow::Result;

use crate::ledger::columns;
use crate::ledger::groups::touched_quarters;
use crate::ledger::handle::Ledger;
use crate::ledger::ids::SessionId;
use crate::ledger::table::TableRow;
use crate::ledger::tables::splits::SplitRow;
use crate::ledger::transaction::Reader;
use crate::model::calendar::Window;

/// Raise this when the rules of the split or the layout of its value change, so that older values are made again.
const VERSION: i64 = 1;

pub struct StoredSplit {
    pub session: SessionId,
    pub value: Vec<u8>,
    pub with_targets: Vec<u8>,
}

impl Reader<'_> {
    pub fn split(&self, session: SessionId, with_targets: bool) -> Result<Option<Vec<u8>>> {
        let sql = match with_targets {
            true => "SELECT with_targets FROM splits WHERE id = ? AND version = ?",
            false => "SELECT value FROM splits WHERE id = ? AND version = ?",
        };
        self.result(sql, (session, VERSION))
    }

    /// Those with replies in a quarter-hour that the window touches.
    pub fn sessions_without_split(&self, window: Window) -> Result<Vec<SessionId>> {
        let [first, last] = touched_quarters(window);
        let sql = "SELECT session FROM (SELECT DISTINCT session FROM reply_totals WHERE quarter BETWEEN ? AND ?) \
            WHERE NOT EXISTS (SELECT 1 FROM splits WHERE id = session AND version = ?)";
        self.results(sql, [first, last, VERSION])
    }
}

impl Ledger {
    /// Stores the splits that `make` works out from one state of the ledger. Hooks can write meanwhile. If one does,
    /// the splits may be stale, and SQLite fails this at once as busy.
    pub fn store_splits(
        &self,
        make: impl FnOnce(&Reader) -> Result<Vec<StoredSplit>>,
    ) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        let splits = make(&Reader {
            db: &self.db,
            known: Default::default(),
        })?;
        let mut insert = self.db.prepare_cached(&SplitRow::sql().insert)?;
        for split in splits {
            let row = SplitRow {
                id: split.session,
                version: VERSION,
                value: split.value,
                with_targets: split.with_targets,
            };
            insert.raw_bind_parameter(1, row.checksum())?;
            columns::bind(&mut insert, 2, &row)?;
            insert.raw_execute()?;
        }
        Ok(transaction.commit()?)
    }
}
