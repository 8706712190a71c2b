//! What a hook can tell the user. `telling` decides what is news, from what the other files here work out.

pub mod advice;
pub mod ahead;
pub mod limits;
pub mod spending;
pub mod telling;
pub mod told;

use crate::analysis::budget::BudgetUse;
use crate::analysis::game::achievements::Achievement;
use crate::claude::payload::ColdResume;
use crate::model::level::Level;
use crate::model::totals::Name;
use ahead::LongContext;
use spending::Spent;

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Greeting {
        level: Level,
        level_up: bool,
    },
    Summary(TurnSummary),
    Achievements(Vec<&'static Achievement>),
    /// Of this turn.
    CacheMiss(Spent),
    /// It is nearly or wholly used.
    Budget(BudgetUse),
    /// So many replies have no price, and so are in no budget.
    Unbudgeted(i64),
    LimitFills {
        name: Name,
        full_at: i64,
        resets_at: i64,
    },
    ColdResume(ColdResume),
    LongContext(LongContext),
    Compacted,
    ContextFull {
        percent: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct TurnSummary {
    pub gained: i64,
    /// None if the prices changed, or replies moved between sessions, which hides the turn's cost.
    pub turn: Option<Spent>,
    pub level: Level,
    pub level_up: bool,
}
