//! What is known of a subscription's limits. An account is known by the client's config folder.

use serde::{Deserialize, Serialize};

use super::event::Body;
use super::facts::known;
use super::millis;
use super::totals::Name;

/// How full a window was at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub account: Name,
    /// As the client names it, such as `five_hour`.
    pub window: Name,
    #[serde(rename = "time", with = "millis")]
    pub at: i64,
    #[serde(rename = "used_percentage")]
    pub used_percent: f64,
    #[serde(default, with = "millis::optional")]
    pub resets_at: Option<i64>,
    /// Who read it. Format 2 did not say.
    pub machine: Option<Name>,
    pub session: Option<Name>,
}

/// Whether only a subscription has a window of this name.
pub fn is_of_subscription(window: &str) -> bool {
    window == "five_hour" || window.starts_with("seven_day")
}

/// A request that was refused because a window was full.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    pub window: Option<Name>,
    #[serde(default, with = "millis::optional")]
    pub resets_at: Option<i64>,
    /// The server was only busy, so it is no hit. Format 2 took it for one, and this is how that is taken back.
    /// In an export, the row's type says this.
    #[serde(skip)]
    pub transient: bool,
}

impl Body for Hit {
    fn merge(&mut self, other: &Self) {
        self.window = known(&self.window, &other.window);
        self.resets_at = self.resets_at.max(other.resets_at);
        self.transient |= other.transient;
    }
}
