//! Shares a window's percentage out among the replies that used it, one rise at a time.
//!
//! No fixed rate turns dollars into percent, and other devices draw on the same limit. So the readings say how much was
//! used, and the replies' weights only say by whom.

use std::ops::Range;

use super::history::{FALL, Point};
use crate::model::calendar::MINUTE;

/// Without a reading for this long, the window may have been used where we cannot see.
const UNWATCHED: i64 = 10 * MINUTE;
/// The replies of this last stretch brought a reading, and are too recent to have raised it.
const JUST_BEFORE: i64 = MINUTE;
/// Readings are whole percents, so fewer points than these give no rate.
pub const FEWEST_POINTS: f64 = 3.0;

/// Replies that used the window at one time.
#[derive(Clone, Copy)]
pub struct Draw {
    pub at: i64,
    pub weight: f64,
}

/// Points of the limit, and the draws that they went to.
pub struct Rise {
    pub points: f64,
    pub draws: Range<usize>,
}

#[derive(Default)]
pub struct Shares {
    /// The points of each draw. With `elsewhere` they add up to the last reading.
    pub points: Vec<f64>,
    pub elsewhere: f64,
    pub rises: Vec<Rise>,
}

/// A reading that passed all before it, or that fell because the limit changed.
struct ReadingChange {
    /// When the reading before it was taken. None for the first.
    after: Option<i64>,
    at: i64,
    from: f64,
    to: f64,
}

fn changes(readings: &[Point]) -> Vec<ReadingChange> {
    let (mut changes, mut highest, mut after) = (Vec::new(), 0.0, None);
    for &Point { at, used } in readings {
        if used > highest || used < highest - FALL {
            let (from, to) = (highest, used);
            changes.push(ReadingChange {
                after,
                at,
                from,
                to,
            });
            highest = used;
        }
        after = Some(at);
    }
    changes
}

/// The moments that no draw may straddle.
pub fn cuts(readings: &[Point]) -> impl Iterator<Item = i64> + use<> {
    let edges = |change: ReadingChange| change.after.into_iter().chain([change.at]);
    changes(readings)
        .into_iter()
        .flat_map(edges)
        .map(|at| at + 1)
}

impl ReadingChange {
    fn is_watched(&self) -> bool {
        self.after.is_some_and(|after| self.at - after < UNWATCHED)
    }

    /// Whether any reply that we know can have made it.
    fn has_cause(&self, draws: &[Draw]) -> bool {
        let is_between = |at| Some(at) > self.after && at < self.at - JUST_BEFORE;
        let mut weighty = draws.iter().filter(|draw| draw.weight > 0.0);
        weighty.any(|draw| self.is_watched() || is_between(draw.at))
    }
}

fn weight(draws: &[Draw]) -> f64 {
    draws.iter().map(|draw| draw.weight).sum()
}

impl Shares {
    /// Both lists are in order of time.
    pub fn new(readings: &[Point], draws: &[Draw]) -> Self {
        let changes = changes(readings);
        let mut first_unpaid = 0;
        let causes: Vec<Range<usize>> = Vec::from_iter(changes.iter().map(|change| {
            let start = first_unpaid;
            let end = draws.partition_point(|draw| draw.at <= change.at);
            if change.to > change.from && change.has_cause(&draws[start..end]) {
                first_unpaid = end;
            }
            start..first_unpaid
        }));
        let rate = watched_rate(&changes, &causes, draws);

        let mut shares = Self {
            points: vec![0.0; draws.len()],
            ..Self::default()
        };
        for (change, cause) in changes.iter().zip(causes) {
            let rise = change.to - change.from;
            if rise < 0.0 {
                shares.scale_to(change.to);
            } else if cause.is_empty() {
                shares.elsewhere += rise;
            } else {
                // One small reply in the night must not take all that a phone used meanwhile.
                let expected = rate.map(|rate| rate * weight(&draws[cause.clone()]));
                let is_beyond =
                    |expected: &f64| !change.is_watched() && rise > 2.0 * expected + 1.0;
                let points = expected.filter(is_beyond).unwrap_or(rise);
                shares.elsewhere += rise - points;
                shares.split(points, cause, draws);
            }
        }
        shares.scale_to(readings.last().map_or(0.0, |last| last.used));
        shares
    }

    fn split(&mut self, points: f64, among: Range<usize>, draws: &[Draw]) {
        let whole = weight(&draws[among.clone()]);
        for place in among.clone() {
            self.points[place] = points * draws[place].weight / whole;
        }
        self.rises.push(Rise {
            points,
            draws: among,
        });
    }

    fn scale_to(&mut self, used: f64) {
        let whole = self.points.iter().sum::<f64>() + self.elsewhere;
        if whole > 0.0 {
            for points in self.points.iter_mut().chain([&mut self.elsewhere]) {
                *points *= used / whole;
            }
        }
    }
}

/// Points for each unit of weight, while readings came often.
fn watched_rate(changes: &[ReadingChange], causes: &[Range<usize>], draws: &[Draw]) -> Option<f64> {
    let (mut points, mut whole) = (0.0, 0.0);
    for (change, cause) in changes.iter().zip(causes) {
        if change.is_watched() && !cause.is_empty() {
            points += change.to - change.from;
            whole += weight(&draws[cause.clone()]);
        }
    }
    (points >= FEWEST_POINTS).then(|| points / whole)
}

#[cfg(test)]
mod simulation;
