//! `told`: what the user last saw, so that each piece of news is told once. It is no part of the
//! history and is never exported, so it is kept as JSON, and a new field needs no migration.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::context::ContextWindow;
use crate::ledger::ids::SessionId;
use crate::ledger::transaction::{Reader, Writer};

/// Of one session, or of the lifetime.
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
}

columns! {
    pub struct ToldRow {
        id: SessionId,
        json: String,
    }
}
table!(ToldRow, "told", has_id: true);

impl Reader<'_> {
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

    /// Notes that a level has been shown. Tells whether it is the first time.
    pub fn announce_level(&self, level: i64) -> Result<bool> {
        let before = self.tell(SessionId::LIFETIME, |told| {
            told.level = told.level.max(level)
        })?;
        Ok(before.level < level)
    }
}
