//! Times, days and time zones.

use std::time::SystemTime;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

const DAY_FORMS: &str =
    "a date (2026-11-03), `today`, `yesterday`, or the last N days or weeks (7d, 4w)";

/// Milliseconds since 1970, the unit of every time in this crate.
pub fn millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |passed| passed.as_millis() as i64)
}

pub fn now() -> i64 {
    millis(SystemTime::now())
}

pub fn timestamp(at: i64) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or(Timestamp::MAX)
}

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

/// A day as the user names it.
#[derive(Clone, Copy, Debug)]
pub enum Day {
    Date(Date),
    Ago(i64),
}

#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: TimeZone,
    pub today: Date,
}

impl Calendar {
    /// In the system's time zone unless another is given.
    pub fn new(zone: Option<TimeZone>, now: i64) -> Self {
        let zone = zone.unwrap_or_else(TimeZone::system);
        Self {
            today: zone.to_datetime(timestamp(now)).date(),
            zone,
        }
    }

    pub fn date(&self, at: i64) -> Date {
        self.zone.to_datetime(timestamp(at)).date()
    }

    pub fn resolve(&self, day: Day) -> Date {
        match day {
            Day::Date(date) => date,
            Day::Ago(days) => add_days(self.today, -days),
        }
    }

    pub fn start_of(&self, date: Date) -> i64 {
        let beyond = if date.year() < 0 {
            Timestamp::MIN
        } else {
            Timestamp::MAX
        };
        self.zone
            .to_timestamp(date.into())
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

    /// From the start of `first` to the end of `last`.
    pub fn window(&self, first: Option<Day>, last: Option<Day>) -> Window {
        Window {
            from: first.map(|day| self.start_of(self.resolve(day))),
            to: last.map(|day| self.start_of(add_days(self.resolve(day), 1))),
        }
    }
}

pub fn add_days(date: Date, days: i64) -> Date {
    date.saturating_add(days.days())
}

pub fn monday_of(date: Date) -> Date {
    add_days(date, -i64::from(date.weekday().to_monday_zero_offset()))
}

pub fn parse_day(text: &str) -> Result<Day, String> {
    let count = |unit: char| {
        text.strip_suffix(unit)?
            .parse::<u16>()
            .ok()
            .filter(|&count| count > 0)
            .map(i64::from)
    };
    match (text, count('d').or(count('w').map(|weeks| weeks * 7))) {
        ("today", _) => Ok(Day::Ago(0)),
        ("yesterday", _) => Ok(Day::Ago(1)),
        (_, Some(days)) => Ok(Day::Ago(days - 1)),
        // The parser would also take a time, and drop it without a word.
        _ => text
            .parse()
            .ok()
            .filter(|_| text.len() <= 10)
            .map(Day::Date)
            .ok_or(format!("expected {DAY_FORMS}")),
    }
}

pub fn parse_zone(text: &str) -> Result<TimeZone, String> {
    match text {
        "local" => Ok(TimeZone::system()),
        _ => jiff::fmt::temporal::DateTimeParser::new()
            .parse_time_zone(text)
            .map_err(|_| {
                "expected `local`, `UTC`, a name such as Europe/Berlin, or an offset such as +05:30"
                    .into()
            }),
    }
}

/// A moment. Without an offset it is local time.
pub fn parse_moment(text: &str) -> Result<i64, String> {
    let local = || {
        TimeZone::system()
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
    let moment = text
        .parse::<Timestamp>()
        .ok()
        .or_else(local)
        .map(Timestamp::as_millisecond);
    moment
        .ok_or("expected a time (2026-11-03T10:00:00Z), a local time (2026-11-03T10:00) or a date (2026-11-03)".into())
}
