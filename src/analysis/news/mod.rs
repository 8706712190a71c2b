//! What a hook can tell the user. `telling` decides what is news, from what the other files here work out.

pub mod advice;
pub mod ahead;
pub mod spending;
pub mod telling;
pub mod told;

use crate::analysis::game::achievements::Achievement;
use crate::claude::payload::ColdResume;
use crate::model::level::Level;
use crate::model::totals::Name;
use ahead::LongContext;
use spending::{Miss, Spent};

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Greeting {
        level: Level,
        level_up: bool,
    },
    Summary {
        gained: i64,
        /// None if the prices changed, or replies moved between sessions, which hides the turn's cost.
        turn: Option<Spent>,
        level: Level,
        level_up: bool,
    },
    Achievements(Vec<&'static Achievement>),
    CacheMiss(Miss),
    LimitFills {
        name: Name,
        full_at: i64,
        resets_at: i64,
    },
    ColdResume(ColdResume),
    LongContext(LongContext),
    /// What the first piece of advice would have saved.
    Advice {
        percent: i64,
    },
    Compacted,
    ContextFull {
        percent: f64,
    },
}
