//! Days and spans of time in the user's time zone.

mod clock;
mod when;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

pub use clock::{DAY, HOUR, MINUTE, QUARTER_HOUR, SECOND, millis, now, timestamp};
pub use when::{Day, When, parse_moment, parse_when, parse_zone};

/// A half-open span of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub from: Option<i64>,
    pub to: Option<i64>,
}

impl Window {
    pub fn contains(self, at: i64) -> bool {
        self.from.is_none_or(|from| at >= from) && self.to.is_none_or(|to| at < to)
    }

    pub fn is_backwards(self) -> bool {
        self.from.zip(self.to).is_some_and(|(from, to)| from >= to)
    }
}

#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: TimeZone,
    pub today: Date,
    pub now: i64,
}

impl Calendar {
    /// In the system's time zone unless another is given.
    pub fn new(zone: Option<TimeZone>, now: i64) -> Self {
        let zone = zone.unwrap_or_else(TimeZone::system);
        Self {
            today: zone.to_datetime(timestamp(now)).date(),
            zone,
            now,
        }
    }

    pub fn date(&self, at: i64) -> Date {
        self.local_time(at).date()
    }

    pub fn local_time(&self, at: i64) -> DateTime {
        self.zone.to_datetime(timestamp(at))
    }

    fn resolve(&self, day: Day) -> Date {
        match day {
            Day::Date(date) => date,
            Day::Ago(days) => add_days(self.today, -days),
        }
    }

    pub fn start_of(&self, date: Date) -> i64 {
        self.moment_of(date.into())
    }

    fn moment_of(&self, time: DateTime) -> i64 {
        let beyond = if time.year() < 0 {
            Timestamp::MIN
        } else {
            Timestamp::MAX
        };
        self.zone
            .to_timestamp(time)
            .unwrap_or(beyond)
            .as_millisecond()
    }

    /// The midnights in a span of time, if the zone's offset there is ever no whole quarter-hour.
    pub fn odd_midnights(&self, from: i64, to: i64) -> Vec<i64> {
        let changes = self
            .zone
            .following(timestamp(from))
            .take_while(|change| change.timestamp() < timestamp(to));
        let mut offsets = changes
            .map(|change| change.offset())
            .chain([self.zone.to_offset(timestamp(from))]);
        if offsets.all(|offset| offset.seconds() % (15 * 60) == 0) {
            return Vec::new();
        }
        let days = self.date(from).series(1.day());
        days.map(|day| self.start_of(day))
            .take_while(|&midnight| midnight < to)
            .collect()
    }

    /// The full hours in a span of time, under the same condition.
    pub fn odd_hours(&self, from: i64, to: i64) -> Vec<i64> {
        let hours_after = |midnight: i64| (0..25).map(move |hour| midnight + hour * HOUR);
        let midnights = self.odd_midnights(from, to);
        midnights.into_iter().flat_map(hours_after).collect()
    }

    /// From the start of `first` to the end of `last`.
    pub fn window(&self, first: Option<Day>, last: Option<Day>) -> Window {
        self.span(first.map(When::Day), last.map(When::Day))
    }

    /// The end of the present quarter-hour, which allows for clocks that differ a little and which the
    /// ledger need not cut in two.
    pub fn present(&self) -> i64 {
        (self.now.div_euclid(QUARTER_HOUR) + 1) * QUARTER_HOUR
    }

    /// From the start of `since` to the end of `until`. A span that is counted from the present and
    /// has no end leaves out the future.
    pub fn span(&self, since: Option<When>, until: Option<When>) -> Window {
        let to = match until {
            Some(until) => Some(self.edges(until).1),
            None if since.is_some_and(When::is_relative) => Some(self.present()),
            None => None,
        };
        Window {
            from: since.map(|since| self.edges(since).0),
            to,
        }
    }

    /// Its start and its end, which for a moment are the same.
    fn edges(&self, when: When) -> (i64, i64) {
        let days =
            |first: Date, last: Date| (self.start_of(first), self.start_of(add_days(last, 1)));
        let moment = |at: i64| (at, at);
        match when {
            When::Day(day) | When::DaysBack(day) => days(self.resolve(day), self.resolve(day)),
            When::ThisWeek => days(monday_of(self.today), add_days(monday_of(self.today), 6)),
            When::ThisMonth => days(self.today.first_of_month(), self.today.last_of_month()),
            When::LastWeek => days(
                add_days(monday_of(self.today), -7),
                add_days(monday_of(self.today), -1),
            ),
            When::LastMonth => {
                let last = add_days(self.today.first_of_month(), -1);
                days(last.first_of_month(), last)
            }
            When::Month(first) => days(first, first.last_of_month()),
            When::Year(first) => days(first, first.last_of_year()),
            When::MillisAgo(millis) => moment(self.now - millis),
            When::TimeToday(time) => moment(self.moment_of(self.today.to_datetime(time))),
            When::LocalTime(time) => moment(self.moment_of(time)),
            When::Moment(at) => moment(at),
        }
    }
}

pub fn add_days(date: Date, days: i64) -> Date {
    date.saturating_add(days.days())
}

pub fn monday_of(date: Date) -> Date {
    add_days(date, -i64::from(date.weekday().to_monday_zero_offset()))
}
