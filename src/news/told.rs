//! What the user last saw, so that each piece of news is told once, and the few results that spare hooks a pass over
//! the history.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::spending::Spending;
use crate::claude::context_window::ContextWindow;
use crate::game::streak::Run;
use crate::limits::trail::Trails;

/// Of one session, or of the lifetime. Each field is a value of its own in the ledger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Told {
    /// The XP that the session had earned when its last turn ended.
    pub xp: Option<i64>,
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
}
