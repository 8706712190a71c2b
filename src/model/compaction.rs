//! A compaction of the context.

use serde::{Deserialize, Serialize};

use super::event::Body;
use super::totals::Name;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compaction {
    pub tokens_before: Option<i64>,
    pub tokens_after: Option<i64>,
    pub trigger: Name,
}

impl Compaction {
    pub fn ratio(&self) -> Option<f64> {
        Some(self.tokens_before? as f64 / self.tokens_after.filter(|&after| after > 0)? as f64)
    }
}

impl Body for Compaction {
    /// Known sizes beat unknown ones, and then the larger win.
    fn merge(&mut self, other: &Self) {
        let rank = |copy: &Self| (copy.tokens_before, copy.tokens_after, copy.trigger.clone());
        if rank(other) > rank(self) {
            *self = other.clone();
        }
    }
}
