//! What the user last saw, so that each piece of news is told once.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::limits::{FollowedLimits, LIMITS};
use super::spending::Spending;
use crate::analysis::budget::Warned;
use crate::analysis::game::review::{ANNOUNCED, Announced};
use crate::claude::context_window::ContextWindow;
use crate::ledger::{Reader, SessionId, StateKey, Writer};

pub const SESSION_NEWS: StateKey<SessionTold, SessionId> = StateKey::new("session_news");
/// As the status line was last given it. Stop's own payload says less, or in older clients nothing.
pub const WINDOW: StateKey<Option<ContextWindow>, SessionId> = StateKey::new("window");
const BUDGET_WARNINGS: StateKey<Warned> = StateKey::new("budget_warnings");

/// All that the news of one session depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Told {
    pub announced: Announced,
    pub limits: FollowedLimits,
    /// Of the budgets that all sessions share.
    pub budgets: Warned,
    pub session: SessionTold,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionTold {
    /// The XP that the session had earned when its last turn ended.
    pub xp: Option<i64>,
    /// What it had cost by then.
    pub spending: Option<Spending>,
    pub compactions: i64,
    /// Whether the context has been over the warning mark since the warning.
    pub context_warning: bool,
    /// Whether Stop has said what a long context costs.
    pub long_context: bool,
    pub budget: Warned,
}

impl Told {
    pub fn read(ledger: &Reader, session: SessionId) -> Result<Self> {
        Ok(Self {
            announced: ledger.state(ANNOUNCED, ())?,
            limits: ledger.state(LIMITS, ())?,
            budgets: ledger.state(BUDGET_WARNINGS, ())?,
            session: ledger.state(SESSION_NEWS, session)?,
        })
    }

    /// Writes the parts that differ from `before`.
    pub fn write(&self, before: &Self, ledger: &Writer, session: SessionId) -> Result<()> {
        if self.announced != before.announced {
            ledger.set_state(ANNOUNCED, (), &self.announced)?;
        }
        if self.limits != before.limits {
            ledger.set_state(LIMITS, (), &self.limits)?;
        }
        if self.budgets != before.budgets {
            ledger.set_state(BUDGET_WARNINGS, (), &self.budgets)?;
        }
        ledger.set_state(SESSION_NEWS, session, &self.session)
    }
}
