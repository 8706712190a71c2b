//! The four counters and what they add up to. Every layer speaks in these, so all show the same numbers.

use std::collections::BTreeMap;
use std::ops::{Add, AddAssign, Mul, Sub};
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

/// A short text that many events share: a session id, a model, a tag.
pub type Name = Arc<str>;

/// The counters' names in transcripts and in our JSON, in the order of [`Tokens::counters`].
pub const COUNTERS: [&str; 4] = [
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

pub const LARGEST_COUNTER: i64 = 10_000_000_000;
/// A meter adds up a whole session, so it may pass what one reply can use.
pub const LARGEST_READING: i64 = 10_000_000_000_000;

/// The reminder tag that the client itself writes. Every other one is rare.
pub const SYSTEM_REMINDER: &str = "system-reminder";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tokens {
    #[serde(rename = "input_tokens")]
    pub input: i64,
    #[serde(rename = "output_tokens")]
    pub output: i64,
    #[serde(rename = "cache_creation_input_tokens")]
    pub cache_write: i64,
    #[serde(rename = "cache_read_input_tokens")]
    pub cache_read: i64,
}

impl Tokens {
    pub fn counters(self) -> [i64; 4] {
        [self.input, self.output, self.cache_write, self.cache_read]
    }

    /// The tokens that were new. Cache reads would only reward long contexts.
    pub fn xp(self) -> i64 {
        self.input + self.output + self.cache_write
    }

    pub fn sum(self) -> i64 {
        self.xp() + self.cache_read
    }

    /// All that the model was sent.
    pub fn request_size(self) -> i64 {
        self.input + self.cache_write + self.cache_read
    }

    /// The share of what the model was sent that came from the cache.
    pub fn cache_hit_rate(self) -> Option<f64> {
        (self.request_size() > 0).then(|| self.cache_read as f64 / self.request_size() as f64)
    }

    fn zip(self, other: Self, each: impl Fn(i64, i64) -> i64) -> Self {
        let (ours, theirs) = (self.counters(), other.counters());
        std::array::from_fn(|index| each(ours[index], theirs[index])).into()
    }

    pub fn map(self, each: impl Fn(i64) -> i64) -> Self {
        self.counters().map(each).into()
    }
}

impl From<[i64; 4]> for Tokens {
    fn from([input, output, cache_write, cache_read]: [i64; 4]) -> Self {
        Self {
            input,
            output,
            cache_write,
            cache_read,
        }
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, i64::add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Tokens {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, i64::sub)
    }
}

impl Mul<i64> for Tokens {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        self.map(|count| count * factor)
    }
}

/// Counts by lower-case tag.
pub type TagCounts = BTreeMap<Name, i64>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub replies: i64,
    pub tokens: Tokens,
    pub reminders: TagCounts,
    pub mentions: TagCounts,
}

impl Totals {
    pub fn add_replies(&mut self, replies: i64, tokens: Tokens) {
        self.replies += replies;
        self.tokens += tokens;
    }

    pub fn add_tags(&mut self, name: &Name, mention: bool, count: i64) {
        let counts = if mention {
            &mut self.mentions
        } else {
            &mut self.reminders
        };
        *counts.entry(name.clone()).or_default() += count;
    }

    pub fn xp(&self) -> i64 {
        self.tokens.xp()
    }

    pub fn reminder_count(&self) -> i64 {
        self.reminders.values().sum()
    }

    pub fn mention_count(&self) -> i64 {
        self.mentions.values().sum()
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("replies", &self.replies)?;
        for (name, count) in COUNTERS.iter().zip(self.tokens.counters()) {
            map.serialize_entry(name, &count)?;
        }
        map.serialize_entry("xp", &self.xp())?;
        map.serialize_entry("reminders", &self.reminders)?;
        map.serialize_entry("mentions", &self.mentions)?;
        map.end()
    }
}
