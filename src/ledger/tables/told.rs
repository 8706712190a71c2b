//! `told`: what the user last saw, so that each piece of news is told once. It is no part of the
//! history and is never exported, so it is kept as JSON, and a new field needs no migration.
//!
//! It also keeps the few results that spare hooks a pass over the history. `forget` copies it as it
//! is, so it must never hold a path, a branch or a title.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::claude::context_window::ContextWindow;
use crate::game::streak::Run;
use crate::ledger::ids::SessionId;
use crate::ledger::transaction::{Reader, Writer};
use crate::limits::trail::Trails;
use crate::news::spending::Spending;

/// Of one session, of a project, or of the lifetime.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Told {
    /// The XP that the session had earned when its last turn ended.
    pub xp: Option<i64>,
    /// The XP that came to the session from others, or went from it to others, after it had been
    /// counted. That is no turn's gain.
    pub inherited_xp: i64,
    /// The highest level announced; kept for the lifetime only.
    pub level: i64,
    pub compactions: i64,
    /// Whether the context has been over the warning mark since the warning.
    pub context_warning: bool,
    /// As the status line was last given it. Stop's own payload says less, or in older clients nothing.
    pub window: Option<ContextWindow>,
    /// What the session had cost when its last turn ended.
    pub spending: Option<Spending>,
    /// Of the lifetime: the current window of each limit.
    pub limits: Trails,
    /// Of the lifetime: the past days of the current streak.
    pub streak: Option<Run>,
    /// Of the lifetime: the ids of the achievements announced.
    pub achievements: BTreeSet<String>,
    /// Of the lifetime: the ids of those that are earned and wait for a hook to announce them.
    pub unannounced: BTreeSet<String>,
    /// Of a project: the session in which a turn last ended.
    pub last_session: Option<i64>,
}

columns! {
    pub struct ToldRow {
        id: SessionId,
        json: String,
    }
}
table!(ToldRow, "told", has_id: true);

/// A project's row has an id that no session can have.
fn project_id(project: &str) -> SessionId {
    SessionId::of(&format!("\0{project}"))
}

impl Reader<'_> {
    /// The session that last worked in a project. Only where no hook has noted one are all sessions searched.
    pub fn last_session_in(&self, project: &str) -> Result<Option<SessionId>> {
        match self.told(project_id(project))?.last_session {
            Some(id) => Ok(Some(SessionId(id))),
            None => self.latest_session_in(project),
        }
    }

    pub fn told(&self, session: SessionId) -> Result<Told> {
        let row = self.row::<ToldRow>("WHERE id = ?", [session])?;
        Ok(row
            .and_then(|row| serde_json::from_str(&row.json).ok())
            .unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Changes what a session, or the lifetime, has been told. Returns what it was before.
    pub fn tell(&self, session: SessionId, change: impl FnOnce(&mut Told)) -> Result<Told> {
        let before = self.told(session)?;
        let mut told = before.clone();
        change(&mut told);
        if told != before {
            self.put(&ToldRow {
                id: session,
                json: serde_json::to_string(&told)?,
            })?;
        }
        Ok(before)
    }

    pub fn note_last_session(&self, project: &str, session: SessionId) -> Result<()> {
        self.tell(project_id(project), |told| {
            told.last_session = Some(session.0)
        })?;
        Ok(())
    }

    /// Notes that a level has been shown. Tells whether it is the first time.
    pub fn announce_level(&self, level: i64) -> Result<bool> {
        let before = self.tell(SessionId::LIFETIME, |told| {
            told.level = told.level.max(level)
        })?;
        Ok(before.level < level)
    }
}
