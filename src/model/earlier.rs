//! What the client itself remembers from before the logs. None of it is XP.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::totals::{Name, Tokens};

/// The client's own count of all that an account used between two days.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientCount {
    pub account: Name,
    pub first_day: Date,
    pub last_day: Date,
    #[serde(flatten)]
    pub tokens: Tokens,
}

impl ClientCount {
    /// The count that reaches further back wins, then the later one, then the larger.
    pub fn beats(&self, other: &Self) -> bool {
        let rank = |count: &Self| {
            let tokens = count.tokens;
            (
                std::cmp::Reverse(count.first_day),
                count.last_day,
                tokens.sum(),
                tokens.counters(),
            )
        };
        rank(self) > rank(other)
    }
}
