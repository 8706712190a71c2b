//! Read-only queries across the tables, about when things happened.

use anyhow::Result;

use crate::ledger::transaction::Reader;

impl Reader<'_> {
    /// The time of every reply, in order. This passes over all of them, so it is not for a hook.
    pub fn reply_times(&self) -> Result<Vec<i64>> {
        let mut select = self
            .db
            .prepare("SELECT at FROM replies WHERE NOT dropped")?;
        let times = select.query_map([], |row| row.get(0))?;
        let mut times = times.collect::<Result<Vec<i64>, _>>()?;
        times.sort_unstable();
        Ok(times)
    }
}
