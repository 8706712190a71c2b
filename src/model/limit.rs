//! What is known of a subscription's limits. An account is known by the client's config folder.

use super::event::Body;
use super::facts::known;
use super::totals::Name;

/// How full a window was at one time.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub account: Name,
    /// `five_hour` or `seven_day`.
    pub window: Name,
    pub at: i64,
    pub used_percent: f64,
    pub resets_at: Option<i64>,
}

/// A request that was refused because a window was full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub account: Option<Name>,
    pub window: Option<Name>,
    pub resets_at: Option<i64>,
}

impl Body for Hit {
    fn merge(&mut self, other: &Self) {
        self.account = known(&self.account, &other.account);
        self.window = known(&self.window, &other.window);
        self.resets_at = self.resets_at.max(other.resets_at);
    }
}
