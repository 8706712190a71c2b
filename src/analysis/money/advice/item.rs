//! A change that was tried on the history, and what came of it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::amount::{Amount, Saving};
use super::setup::Setting;
use crate::ledger::SessionId;

#[derive(Default)]
pub struct AdviceItem {
    pub id: &'static str,
    pub basis: Confidence,
    /// An order, without a full stop.
    pub title: String,
    /// What the user's history shows.
    pub evidence: String,
    /// What the figure takes for granted, to follow "Assumes".
    pub assumes: String,
    /// None if it is advised.
    pub rejection: Option<Rejection>,
    /// A few words that name it in a list.
    pub name: String,
    /// What to do, where there is no setting for it.
    pub habit: String,
    /// The setting once it is made, to stand before "since".
    pub made: String,
    /// What it would have saved. None if the history holds nothing that it is about.
    pub saving: Option<Saving>,
    /// None for a habit.
    pub setting: Option<Setting>,
    /// The latest sessions show that it is done.
    pub is_taken: bool,
    pub(super) signs: Signs,
    /// What a later verdict needs to know of the time before the change.
    pub(super) baseline: Value,
}

/// How far a figure can be trusted.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// It follows from the prices.
    #[default]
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

/// Each session that a change could have touched, and whether it shows the change.
#[derive(Default)]
pub(super) struct Signs(pub BTreeMap<SessionId, Sign>);

#[derive(Clone, Copy)]
pub(super) struct Sign {
    pub shows: bool,
    /// The low and the high end of what the opposite change would have cost it.
    pub saved: [Amount; 2],
}

impl Signs {
    /// A session shows a change only if all that is seen of it does.
    pub fn see(&mut self, session: SessionId, shows: bool, saved: [Amount; 2]) {
        let sign = self.0.entry(session).or_insert(Sign {
            shows,
            saved: Default::default(),
        });
        sign.shows &= shows;
        sign.saved = both(sign.saved, saved);
    }
}

/// For where nothing is to be priced.
impl FromIterator<(SessionId, bool)> for Signs {
    fn from_iter<I: IntoIterator<Item = (SessionId, bool)>>(sessions: I) -> Self {
        let saved = Default::default();
        let signs = sessions
            .into_iter()
            .map(|(id, shows)| (id, Sign { shows, saved }));
        Self(signs.collect())
    }
}

/// Adds low end to low end, and high to high.
pub(super) fn both(a: [Amount; 2], b: [Amount; 2]) -> [Amount; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

impl AdviceItem {
    pub fn saved(&self) -> Saving {
        self.saving.unwrap_or_default()
    }
}
