//! The parts of the badge that a user can choose.

use serde::Deserialize;
use serde::de::IntoDeserializer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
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
}

impl Segment {
    pub const DEFAULT: [Self; 7] = [
        Self::Level,
        Self::Bar,
        Self::Xp,
        Self::Session,
        Self::Reminders,
        Self::Context,
        Self::Limits,
    ];

    pub fn parse_list(text: &str) -> Result<Vec<Self>, serde::de::value::Error> {
        text.split(',')
            .map(|name| Self::deserialize(name.trim().into_deserializer()))
            .collect()
    }
}

pub const HELP: &str = "Print only these: level, bar, xp, session, reminders, context, today, streak, model, cost, limits";
