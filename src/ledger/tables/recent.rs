//! Read-only queries across the tables, about when things happened.

use anyhow::Result;
use rusqlite::OptionalExtension;

use crate::ledger::ids::{NameId, SessionId};
use crate::ledger::transaction::Reader;
use crate::model::calendar::QUARTER_HOUR;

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

    /// The start of each quarter-hour that has a reply, in order.
    pub fn active_quarters(&self) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT quarter FROM reply_totals ORDER BY quarter";
        let mut select = self.db.prepare(sql)?;
        let starts = select.query_map([], |row| Ok(row.get::<_, i64>(0)? * QUARTER_HOUR))?;
        Ok(starts.collect::<Result<_, _>>()?)
    }

    /// The session of a project that has the latest reply.
    pub(super) fn latest_session_in(&self, project: &str) -> Result<Option<SessionId>> {
        let project = NameId::of(project);
        if !self.exists("SELECT 1 FROM names WHERE id = ?", [project])? {
            return Ok(None);
        }
        let sql = "SELECT id FROM sessions WHERE project = ? ORDER BY last_at DESC LIMIT 1";
        let found = self.db.query_row(sql, [project], |row| row.get(0));
        Ok(found.optional()?.map(SessionId))
    }
}
