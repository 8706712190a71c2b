//! What some replies came to, in XP and in dollars.

use std::ops::{AddAssign, Sub};

use serde::{Deserialize, Serialize};

use crate::ledger::ReplyGroup;
use crate::price::Prices;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub replies: i64,
    pub xp: i64,
    /// Of the replies that have a price.
    pub usd: f64,
    /// The XP of those that have none.
    pub unpriced_xp: i64,
}

impl Spent {
    pub fn of(group: &ReplyGroup, prices: &mut Prices) -> Self {
        let (xp, usd) = (group.tokens.xp(), prices.usd(group));
        Self {
            replies: group.replies,
            xp,
            usd: usd.unwrap_or(0.0),
            unpriced_xp: if usd.is_some() { 0 } else { xp },
        }
    }

    /// None if nothing has a price.
    pub fn cost_usd(self) -> Option<f64> {
        (self.xp > self.unpriced_xp).then_some(self.usd)
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.replies += other.replies;
        self.xp += other.xp;
        self.usd += other.usd;
        self.unpriced_xp += other.unpriced_xp;
    }
}

impl Sub for Spent {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            replies: self.replies - other.replies,
            xp: self.xp - other.xp,
            usd: self.usd - other.usd,
            unpriced_xp: self.unpriced_xp - other.unpriced_xp,
        }
    }
}
