//! A subscription's limits: how full each window is, when it will fill, and what used it.
//!
//! All of it rests on the client's own readings. No token limit is known, and none is guessed.

pub mod blocks;
pub mod overview;
pub mod trail;

use serde::{Deserialize, Serialize};

use crate::calendar::{DAY, HOUR, MINUTE};

/// Which of the two limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    FiveHour,
    SevenDay,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::FiveHour, Self::SevenDay];

    /// As the client and the ledger have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::FiveHour => "five_hour",
            Self::SevenDay => "seven_day",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn length(self) -> i64 {
        match self {
            Self::FiveHour => 5 * HOUR,
            Self::SevenDay => 7 * DAY,
        }
    }
}

/// A reset drifts by seconds from one reading to the next, and the next window's is hours later.
pub fn is_same_reset(a: i64, b: i64) -> bool {
    a.abs_diff(b) <= 10 * MINUTE as u64
}
