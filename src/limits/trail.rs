//! The readings of one window, thinned to the few that a forecast needs.
//!
//! The status line adds each reading to a trail that it keeps, and `xptally limits` builds the same
//! trail from all the readings, so both give one forecast.

use serde::{Deserialize, Serialize};

use super::{Kind, is_same_reset};
use crate::calendar::{DAY, HOUR, MINUTE};

const FEWEST_READINGS: u32 = 3;
/// Use only grows within a window, so a fall of more than rounding means that the limit changed.
const FALL: f64 = 2.0;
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

fn rule(kind: Kind) -> Rule {
    match kind {
        Kind::FiveHour => Rule {
            lookback: HOUR,
            shortest: 10 * MINUTE,
            with_rest: 10 * MINUTE,
            idle_after: 30 * MINUTE,
            between_marks: 5 * MINUTE,
        },
        Kind::SevenDay => Rule {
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

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    pub kind: Kind,
    pub resets_at: i64,
    pub latest: Point,
    readings: u32,
    marks: Vec<Point>,
    /// Whether Stop has said that this window will fill.
    pub warned: bool,
}

impl Trail {
    pub fn new(kind: Kind, point: Point, resets_at: i64) -> Self {
        let mut trail = Self {
            kind,
            resets_at,
            latest: point,
            readings: 0,
            marks: Vec::new(),
            warned: false,
        };
        trail.mark(point);
        trail
    }

    pub fn begins_at(&self) -> i64 {
        self.resets_at - self.kind.length()
    }

    /// The latest reading wins, not the highest. One of another window begins the trail afresh.
    pub fn add(&mut self, point: Point, resets_at: i64) {
        let is_same_window = is_same_reset(resets_at, self.resets_at);
        let is_later = if is_same_window {
            point > self.latest
        } else {
            (point.at, resets_at) > (self.latest.at, self.resets_at)
        };
        if !is_later {
            return;
        }
        if !is_same_window || point.used < self.latest.used - FALL {
            let warned = self.warned && is_same_window;
            *self = Self {
                warned,
                ..Self::new(self.kind, point, resets_at)
            };
            return;
        }
        // The last reading before a pause shows that the pause used nothing.
        if point.at - self.latest.at >= rule(self.kind).between_marks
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
        if point.at < self.begins_at() - 10 * MINUTE {
            return;
        }
        let rule = rule(self.kind);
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
        let at = self.latest.at - rule(self.kind).lookback;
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
        let (rule, baseline) = (rule(self.kind), self.baseline()?);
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
        if percent_an_hour <= 0.0 || now - latest.at > rule(self.kind).idle_after {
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

/// The latest trail of each account and limit. An account is known here only by a hash of its folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trails(Vec<(u32, Trail)>);

fn key_of(account: &str) -> u32 {
    crc32fast::hash(account.as_bytes())
}

impl Trails {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, account: &str, kind: Kind) -> Option<&Trail> {
        let key = key_of(account);
        let found = self
            .0
            .iter()
            .find(|(own, trail)| *own == key && trail.kind == kind);
        found.map(|(_, trail)| trail)
    }

    pub fn of_mut(&mut self, account: &str) -> impl Iterator<Item = &mut Trail> {
        let key = key_of(account);
        let own = self.0.iter_mut().filter(move |(own, _)| *own == key);
        own.map(|(_, trail)| trail)
    }

    pub fn add(&mut self, account: &str, kind: Kind, point: Point, resets_at: i64) {
        if let Some(trail) = self.of_mut(account).find(|trail| trail.kind == kind) {
            return trail.add(point, resets_at);
        }
        self.0
            .push((key_of(account), Trail::new(kind, point, resets_at)));
    }
}
