//! A change that was tried on the history, and what came of it.

use serde::Serialize;

use super::setup::Setting;
use super::step::Lifetime;
use crate::model::totals::Name;

pub struct Item {
    pub change: Change,
    pub saved_usd: Range,
    /// None for a habit.
    pub setting: Option<Setting>,
    /// None if it is advised.
    pub rejection: Option<Rejection>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

/// Each has the evidence for it.
pub enum Change {
    /// Some sessions grew past the size at which a window of 200k compacts.
    Window {
        sessions: usize,
        peak_tokens: f64,
    },
    /// The user went on with a large context after its cache had expired.
    FreshStart {
        times: usize,
        mean_tokens: f64,
    },
    /// `pauses` are those that only the longer lifetime outlasts.
    Cache {
        of_subagents: bool,
        to: Lifetime,
        pauses: usize,
    },
    UnusedSkills {
        skills: usize,
        tokens: f64,
    },
    HeavyReminder {
        sender: Sender,
        sessions: usize,
        tokens_a_session: f64,
    },
    FastMode {
        replies: usize,
    },
    SubagentModel {
        replies: usize,
    },
}

/// What sends a reminder that the user can shorten.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sender {
    ClaudeMd,
    Hook(Name),
}

/// How far a figure can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// It follows from the prices.
    Arithmetic,
    /// It assumes that the work stays the same, but for some rework.
    SameWork,
    /// It is what the thing costs, and so the most that could be saved.
    Ceiling,
    /// It says nothing of quality.
    PriceOnly,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rejection {
    /// By the settings in effect, or by the latest sessions.
    AlreadyTaken,
    CostsMore,
    TooSmall,
    TooLittleHistory,
    /// Five others save more.
    Outranked,
}

impl Item {
    pub(super) fn new(
        change: Change,
        saved_usd: Range,
        setting: Option<Setting>,
        is_taken: bool,
    ) -> Self {
        Self {
            change,
            saved_usd,
            setting,
            rejection: is_taken.then_some(Rejection::AlreadyTaken),
        }
    }
}

impl Range {
    pub fn exactly(usd: f64) -> Self {
        Self::between(usd, usd)
    }

    pub fn between(one: f64, other: f64) -> Self {
        Self {
            low: one.min(other),
            high: one.max(other),
        }
    }
}

impl Change {
    pub fn id(&self) -> &'static str {
        match *self {
            Self::Window { .. } => "window_200k",
            Self::FreshStart { .. } => "fresh_start",
            Self::Cache {
                of_subagents, to, ..
            } => match (of_subagents, to) {
                (false, Lifetime::OneHour) => "cache_1h",
                (false, Lifetime::FiveMinutes) => "cache_5m",
                (true, Lifetime::OneHour) => "subagent_cache_1h",
                (true, Lifetime::FiveMinutes) => "subagent_cache_5m",
            },
            Self::UnusedSkills { .. } => "unused_skills",
            Self::HeavyReminder { .. } => "heavy_reminder",
            Self::FastMode { .. } => "fast_mode",
            Self::SubagentModel { .. } => "subagent_model",
        }
    }

    pub fn basis(&self) -> Basis {
        match self {
            Self::Window { .. } | Self::FreshStart { .. } => Basis::SameWork,
            Self::Cache { .. } | Self::UnusedSkills { .. } | Self::FastMode { .. } => {
                Basis::Arithmetic
            }
            Self::HeavyReminder { .. } => Basis::Ceiling,
            Self::SubagentModel { .. } => Basis::PriceOnly,
        }
    }
}
