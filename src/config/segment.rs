//! The parts of the badge that a user can choose.

use serde::Deserialize;
use serde::de::IntoDeserializer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Segment {
    Level,
    Bar,
    Xp,
    Session,
    Reminders,
    Context,
    Today,
    Streak,
    Model,
    Cost,
    Limits,
    Cold,
    Cache,
    Burn,
    Folder,
    Branch,
}

impl Segment {
    pub const DEFAULT: [Self; 8] = [
        Self::Level,
        Self::Bar,
        Self::Xp,
        Self::Session,
        Self::Reminders,
        Self::Context,
        Self::Limits,
        Self::Cold,
    ];

    pub fn parse(name: &str) -> Result<Self, serde::de::value::Error> {
        Self::deserialize(name.into_deserializer())
    }
}

pub const HELP: &str = "Print only these: level, bar, xp, session, reminders, context, today, streak, model, cost, limits, cold, cache, burn, folder, branch";
