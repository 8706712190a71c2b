//! For `#[serde(with)]`: a time in milliseconds since 1970, written as a timestamp. One out of range is refused.

use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::calendar::timestamp;
use super::event::TIME_RANGE;

pub fn serialize<S: Serializer>(at: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    timestamp(*at).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    checked(Timestamp::deserialize(deserializer)?)
}

fn checked<E: Error>(time: Timestamp) -> Result<i64, E> {
    let at = Some(time.as_millisecond()).filter(|at| TIME_RANGE.contains(at));
    at.ok_or_else(|| E::custom(format!("the time {time} is out of range")))
}

/// The field also needs `#[serde(default)]`.
pub mod optional {
    use super::*;

    pub fn serialize<S: Serializer>(at: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
        at.map(timestamp).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
        Option::deserialize(from)?.map(checked).transpose()
    }
}
