//! Queries across the tables, about when things happened.

use anyhow::Result;

use super::event::slot_of;
use super::state::StateKey;
use crate::ledger::ids::{NameId, SessionId};
use crate::ledger::transaction::{Reader, Writer};
use crate::model::calendar::QUARTER_HOUR;
use crate::model::key::short_key;

/// The session in which a turn last ended.
const LAST_SESSION: StateKey<Option<i64>, NameId> = StateKey::transient("last_session");

impl Writer<'_> {
    pub fn note_last_session(&self, project: &str, session: SessionId) -> Result<()> {
        self.update_state(LAST_SESSION, NameId::of(project), |last| {
            *last = Some(session.0)
        })
    }
}

impl Reader<'_> {
    /// The time of every reply, in order. This passes over all of them, so it is not for a hook.
    pub fn reply_times(&self) -> Result<Vec<i64>> {
        let mut times = self.results("SELECT at FROM replies WHERE NOT dropped", [])?;
        times.sort_unstable();
        Ok(times)
    }

    /// The start of each quarter-hour that has a reply, in order.
    pub fn active_quarters(&self) -> Result<Vec<i64>> {
        let sql = "SELECT quarter * ? FROM (SELECT DISTINCT quarter FROM reply_totals) ORDER BY 1";
        self.results(sql, [QUARTER_HOUR])
    }

    /// Whether the call of this `tool_use` id has been counted.
    pub fn has_tool_call(&self, id: &str) -> Result<bool> {
        let slot = slot_of(&short_key(id.as_bytes()), 0);
        self.exists(
            "SELECT 1 FROM tool_calls WHERE slot = ? AND name NOT NULL",
            [slot],
        )
    }

    /// The session that has the latest reply.
    pub fn latest_session(&self) -> Result<Option<SessionId>> {
        self.result("SELECT id FROM sessions ORDER BY last_at DESC LIMIT 1", [])
    }

    /// The session that last worked in a project. Only where no hook has noted one are all sessions searched.
    pub fn last_session_in(&self, project: &str) -> Result<Option<SessionId>> {
        let project = NameId::of(project);
        if let Some(id) = self.state(LAST_SESSION, project)? {
            return Ok(Some(SessionId(id)));
        }
        if !self.exists("SELECT 1 FROM names WHERE id = ?", [project])? {
            return Ok(None);
        }
        let sql = "SELECT id FROM sessions WHERE project = ? ORDER BY last_at DESC LIMIT 1";
        self.result(sql, [project])
    }
}
