//! Each window's whole life, as all its readings and hits show it.

use std::collections::BTreeSet;

use super::histories::{WindowHistories, is_here};
use super::history::{Point, WindowHistory};
use super::window::overlap;
use crate::model::calendar::Window;
use crate::model::limit::Reading;
use crate::model::totals::Name;

pub struct LimitPeriod {
    pub history: WindowHistory,
    /// When it refused a request, in order.
    pub hits: Vec<i64>,
    /// In order of time.
    pub readings: Vec<Point>,
    read_at: BTreeSet<i64>,
    /// The sessions that read it.
    pub sessions: BTreeSet<Name>,
    /// The other machines that read it, each with its config folder.
    pub elsewhere: BTreeSet<(Name, Name)>,
}

/// `hits` are those that are also readings, and `machine` is this one.
pub fn all(mut readings: Vec<Reading>, hits: &[Reading], machine: &str) -> Vec<LimitPeriod> {
    readings.extend_from_slice(hits);
    readings.sort_by_key(|reading| reading.at);
    let mut histories = WindowHistories::default();
    let ours = histories.add_all(&readings, machine);
    let mut periods: Vec<LimitPeriod> = histories.0.iter().cloned().map(LimitPeriod::new).collect();
    for (account, reading) in ours {
        let Some(index) = histories.position(account, &reading.window, reading.resets_at) else {
            continue;
        };
        let period = &mut periods[index];
        period.read_at.insert(reading.at);
        let (at, used) = (reading.at, reading.used_percent);
        period.readings.push(Point { at, used });
        period.sessions.extend(reading.session.clone());
        if !is_here(&reading.machine, machine) {
            let machine = reading.machine.clone();
            period
                .elsewhere
                .extend(machine.zip(Some(reading.account.clone())));
        }
        let at_that_time = &hits[hits.partition_point(|hit| hit.at < reading.at)..];
        let mut at_that_time = at_that_time.iter().take_while(|hit| hit.at == reading.at);
        if at_that_time.any(|hit| hit == reading) {
            period.hits.push(reading.at);
        }
    }
    periods
}

impl LimitPeriod {
    fn new(history: WindowHistory) -> Self {
        Self {
            history,
            hits: Vec::new(),
            readings: Vec::new(),
            read_at: BTreeSet::new(),
            sessions: BTreeSet::new(),
            elsewhere: BTreeSet::new(),
        }
    }

    /// Whether both are one account's windows of one limit, and were open at once.
    fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (&self.history, &other.history);
        (own.account, &own.name) == (other.account, &other.name)
            && overlap(&own.name, own.resets_at, other.resets_at)
    }

    /// Whether this one took the other's place early. Then nothing has read the older since this one was first read.
    pub fn replaced(&self, older: &Self) -> bool {
        // A session's first figures of a new window can come before its reply, and so have the time of its last old ones.
        let first = || self.read_at.difference(&older.read_at).next();
        self.overlaps(older) && first().is_some_and(|&first| older.history.latest.at < first)
    }

    pub fn is_of_another_login(&self, other: &Self) -> bool {
        self.overlaps(other) && !self.replaced(other) && !other.replaced(self)
    }

    pub fn is_replaced(&self, all: &[Self]) -> bool {
        all.iter().any(|newer| newer.replaced(self))
    }

    /// The time in which replies drew on it.
    pub fn span(&self, all: &[Self]) -> Window {
        let end = match self.is_replaced(all) {
            true => self.history.latest.at + 1,
            false => self.history.resets_at,
        };
        Window {
            from: Some(self.begins_at(all)),
            to: Some(end),
        }
    }

    /// A window of unknown length is known only from its first reading on.
    pub fn begins_at(&self, all: &[Self]) -> i64 {
        let first = *self.read_at.first().unwrap_or(&self.history.latest.at);
        let replaced = all.iter().filter(|older| self.replaced(older));
        let ends = replaced.map(|older| older.history.latest.at + 1);
        ends.fold(self.history.begins_at().unwrap_or(first), i64::max)
    }
}
