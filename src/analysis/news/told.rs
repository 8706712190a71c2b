//! What the user last saw, so that each piece of news is told once. Each field is a value of its own in the ledger.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::spending::Spending;
use crate::analysis::limits::histories::WindowHistories;
use crate::claude::context_window::ContextWindow;

/// Of the lifetime.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Told {
    /// The highest level announced.
    pub level: i64,
    /// The open windows, which the status line follows.
    pub limits: WindowHistories,
    /// The ids of the achievements announced.
    pub achievements: BTreeSet<String>,
    /// The ids of those that are earned and wait for a hook to announce them.
    pub unannounced: BTreeSet<String>,
    /// What the first piece of advice would have saved, in percent, until a greeting has mentioned it.
    pub advice_percent: Option<i64>,
    pub advice_worked_out_at: i64,
    pub advice_mentioned_at: i64,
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
    /// As the status line was last given it. Stop's own payload says less, or in older clients nothing.
    pub window: Option<ContextWindow>,
}
