//! The readings of one window, thinned to the few that a forecast needs.
//!
//! The status line adds each reading to a history that it keeps, and `xptally limits` builds the same
//! history from all the readings, so both give one forecast.

use serde::{Deserialize, Serialize};

use super::window::{self, DRIFT, FIVE_HOUR};
use crate::model::calendar::{DAY, HOUR, MINUTE};
use crate::model::totals::Name;

const FEWEST_READINGS: u32 = 3;
/// Use only grows within a window, so a fall of more than rounding means that the limit changed.
pub(super) const FALL: f64 = 2.0;
/// Below this percentage most of the window is still to come, and its first burst says little of that.
const LEAST_USE: f64 = 20.0;
/// A reply can take this long to bring the next reading. Any longer wait is a pause, and uses nothing.
const LONGEST_REPLY: i64 = 5 * MINUTE;
/// How long a pace can hold without a night in between.
const WORKING_DAY: i64 = 8 * HOUR;

/// The spans of time that decide a limit's pace.
struct Rule {
    /// The pace is the mean over this long.
    lookback: i64,
    /// Readings that cover less could be one burst.
    shortest: i64,
    /// Readings that cover less leave out the rest that follows work, as of the week a night.
    with_rest: i64,
    /// After this long without a reading there is no pace.
    idle_after: i64,
    between_marks: i64,
}

fn rule(name: &str) -> Rule {
    match name {
        FIVE_HOUR => Rule {
            lookback: HOUR,
            shortest: 10 * MINUTE,
            with_rest: 10 * MINUTE,
            idle_after: 30 * MINUTE,
            between_marks: 5 * MINUTE,
        },
        _ => Rule {
            lookback: 3 * DAY,
            shortest: HOUR,
            with_rest: DAY,
            idle_after: DAY,
            between_marks: 6 * HOUR,
        },
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Point {
    pub at: i64,
    /// In percent.
    pub used: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Forecast {
    TooFewReadings,
    /// Nothing was used lately.
    Idle,
    /// The pace would fill the window, but too little of it is used to say so.
    TooEarly {
        percent_an_hour: f64,
    },
    Lasts {
        percent_an_hour: f64,
    },
    Fills {
        percent_an_hour: f64,
        at: i64,
    },
    Full,
}

impl Forecast {
    pub fn full_at(self) -> Option<i64> {
        match self {
            Self::Fills { at, .. } => Some(at),
            _ => None,
        }
    }

    pub fn percent_an_hour(self) -> Option<f64> {
        match self {
            Self::TooEarly { percent_an_hour }
            | Self::Lasts { percent_an_hour }
            | Self::Fills {
                percent_an_hour, ..
            } => Some(percent_an_hour),
            _ => None,
        }
    }
}

/// One of the client's config folders, known only by a hash because what hooks keep may hold no path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Account(u32);

impl Account {
    pub fn of(folder: &str) -> Self {
        Self(crc32fast::hash(folder.as_bytes()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowHistory {
    pub account: Account,
    pub name: Name,
    pub resets_at: i64,
    pub latest: Point,
    readings: u32,
    marks: Vec<Point>,
    /// Whether Stop has said that this window will fill.
    pub warned: bool,
}

impl WindowHistory {
    pub fn new(account: Account, name: Name, point: Point, resets_at: i64) -> Self {
        let mut history = Self {
            account,
            name,
            resets_at,
            latest: point,
            readings: 0,
            marks: Vec::new(),
            warned: false,
        };
        history.mark(point);
        history
    }

    /// Where the window's length is known, and it did not replace another early.
    pub fn begins_at(&self) -> Option<i64> {
        Some(self.resets_at - window::length(&self.name)?)
    }

    /// The latest reading wins, not the highest.
    pub fn add(&mut self, point: Point, resets_at: i64) {
        if point <= self.latest {
            return;
        }
        if point.used < self.latest.used - FALL {
            *self = Self {
                warned: self.warned,
                ..Self::new(self.account, self.name.clone(), point, resets_at)
            };
            return;
        }
        // The last reading before a pause shows that the pause used nothing.
        if point.at - self.latest.at >= rule(&self.name).between_marks
            && self
                .marks
                .last()
                .is_some_and(|mark| mark.at < self.latest.at)
        {
            self.marks.push(self.latest);
        }
        let is_new_time = point.at > self.latest.at;
        (self.latest, self.resets_at) = (point, resets_at);
        if is_new_time {
            self.mark(point);
        }
    }

    fn mark(&mut self, point: Point) {
        // A new window's first figures can come before the reply that would date them.
        if self
            .begins_at()
            .is_some_and(|start| point.at < start - DRIFT)
        {
            return;
        }
        let rule = rule(&self.name);
        self.readings += 1;
        if self
            .marks
            .last()
            .is_none_or(|last| point.at - last.at >= rule.between_marks)
        {
            self.marks.push(point);
        }
        let old = self
            .marks
            .partition_point(|mark| mark.at <= point.at - rule.lookback);
        self.marks.drain(..old.saturating_sub(1));
    }

    /// Where the window stood a lookback ago, or at its first reading if that came later.
    fn baseline(&self) -> Option<Point> {
        let first = *self.marks.first()?;
        let next = self.marks.get(1).unwrap_or(&self.latest);
        let at = self.latest.at - rule(&self.name).lookback;
        if at <= first.at {
            return Some(first);
        }
        let share = (at - first.at) as f64 / (next.at - first.at) as f64;
        Some(Point {
            at,
            used: first.used + share * (next.used - first.used),
        })
    }

    /// How long the rest of the window lasts at a pace.
    fn time_left(&self, percent_an_hour: f64) -> i64 {
        ((100.0 - self.latest.used) / percent_an_hour * HOUR as f64).round() as i64
    }

    /// In percent an hour. None if the readings cannot tell.
    fn pace(&self) -> Option<f64> {
        let (rule, baseline) = (rule(&self.name), self.baseline()?);
        let covered = self.latest.at - baseline.at;
        if self.readings < FEWEST_READINGS || covered < rule.shortest {
            return None;
        }
        let rise = (self.latest.used - baseline.used).max(0.0);
        let pace_over = |span: i64| rise * HOUR as f64 / span as f64;
        if covered >= rule.with_rest || self.time_left(pace_over(covered)) <= WORKING_DAY {
            return Some(pace_over(covered));
        }
        // The day can only use more than it has so far. That can show that the window fills, but not that it lasts.
        let least = pace_over(rule.with_rest);
        (self.time_left(least) < self.resets_at - self.latest.at).then_some(least)
    }

    pub fn forecast(&self, now: i64) -> Forecast {
        let latest = self.latest;
        if latest.used >= 100.0 {
            return Forecast::Full;
        }
        let Some(percent_an_hour) = self.pace() else {
            return Forecast::TooFewReadings;
        };
        if percent_an_hour <= 0.0 || now - latest.at > rule(&self.name).idle_after {
            return Forecast::Idle;
        }
        let from = latest.at.max(now - LONGEST_REPLY);
        // No reading has shown the window full, so that is still to come.
        let at = from
            .saturating_add(self.time_left(percent_an_hour))
            .max(now + MINUTE);
        if at >= self.resets_at {
            Forecast::Lasts { percent_an_hour }
        } else if latest.used < LEAST_USE {
            Forecast::TooEarly { percent_an_hour }
        } else {
            Forecast::Fills {
                percent_an_hour,
                at,
            }
        }
    }
}
