//! The parts of the badge that a user can choose.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Segment {
    #[serde(alias = "lv", alias = "Lv")]
    Level,
    Bar,
    #[serde(alias = "XP")]
    Xp,
    Session,
    Reminders,
    Model,
    #[serde(alias = "ctx")]
    Context,
    Cost,
    Limits,
    Budget,
    Cold,
    #[serde(rename = "5h")]
    FiveHours,
    #[serde(rename = "7d")]
    SevenDays,
    Today,
    TodayUsd,
    Streak,
    Cache,
    Burn,
    BurnUsd,
    Folder,
    Branch,
    /// What follows goes on the next line.
    Newline,
}

impl Segment {
    pub fn parse(name: &str) -> Result<Self, serde::de::value::Error> {
        Self::deserialize(name.into_deserializer())
    }
}

/// A ready-made list of segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    #[default]
    Default,
    Minimal,
    #[serde(alias = "two-lines")]
    TwoLine,
}

impl Preset {
    pub fn segments(self) -> &'static [Segment] {
        use Segment::*;
        match self {
            Self::Default => &[
                Level, Bar, Xp, Session, Reminders, Model, Context, Cost, Limits, Budget, Cold,
            ],
            Self::Minimal => &[Level, Context, Cost, Limits, Budget, Cold],
            Self::TwoLine => &[
                Level, Bar, Xp, Session, Reminders, Context, Limits, Cold, Newline, Folder, Branch,
                Model, Cost, TodayUsd, Budget,
            ],
        }
    }
}

pub const HELP: &str = "Print only these: level, bar, xp, session, reminders, model, context, cost, limits, budget, cold, \
    5h, 7d, today, today-usd, streak, cache, burn, burn-usd, folder, branch, newline";
