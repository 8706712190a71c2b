//! Times, days and time zones.

use std::time::SystemTime;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

const DAY_FORMS: &str =
    "a date (2026-11-03), `today`, `yesterday`, or the last N days or weeks (7d, 4w)";

const WHEN_FORMS: &str = "a date (2026-11-03), a month (2026-11), a year (2026), a time (14:30, 2026-11-03T14:30), \
    `today`, `yesterday`, `week`, `month`, or the last minutes, hours, days or weeks (30m, 5h, 7d, 4w)";

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const QUARTER_HOUR: i64 = 15 * MINUTE;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Milliseconds since 1970, the unit of every time in this crate.
pub fn millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |passed| passed.as_millis() as i64)
}

/// The system's time, unless `XPTALLY_NOW` names another, as the tests and the manual's examples do.
pub fn now() -> i64 {
    std::env::var("XPTALLY_NOW")
        .ok()
        .and_then(|time| time.parse::<Timestamp>().ok())
        .map_or_else(|| millis(SystemTime::now()), Timestamp::as_millisecond)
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

/// A stretch of time or a moment, as the user names it.
#[derive(Clone, Copy, Debug)]
pub enum When {
    Day(Day),
    /// The first of the last few days.
    DaysBack(Day),
    ThisWeek,
    ThisMonth,
    /// Its first day.
    Month(Date),
    /// Its first day.
    Year(Date),
    MillisAgo(i64),
    TimeToday(Time),
    LocalTime(DateTime),
    Moment(i64),
}

impl When {
    /// Whether it is counted from the present.
    fn is_relative(self) -> bool {
        !matches!(
            self,
            Self::Day(Day::Date(_))
                | Self::Month(_)
                | Self::Year(_)
                | Self::LocalTime(_)
                | Self::Moment(_)
        )
    }

    /// Where a span ends that is named by this alone. None if it runs up to the present.
    pub fn own_end(self) -> Option<Self> {
        match self {
            Self::Day(Day::Ago(0)) => None,
            Self::Day(_) | Self::Month(_) | Self::Year(_) => Some(self),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: TimeZone,
    pub today: Date,
    now: i64,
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

    pub fn resolve(&self, day: Day) -> Date {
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

    /// From the start of `since` to the end of `until`. A span that is counted from the present and
    /// has no end leaves out the future. It ends with the present quarter-hour, which allows for
    /// clocks that differ a little and which the ledger need not cut in two.
    pub fn span(&self, since: Option<When>, until: Option<When>) -> Window {
        let present = (self.now.div_euclid(QUARTER_HOUR) + 1) * QUARTER_HOUR;
        let to = match until {
            Some(until) => Some(self.edges(until).1),
            None if since.is_some_and(When::is_relative) => Some(present),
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

/// The 7 of `7d`.
fn count_of(text: &str, unit: char) -> Option<i64> {
    let count: u16 = text.strip_suffix(unit)?.parse().ok()?;
    (count > 0).then_some(count.into())
}

pub fn parse_when(text: &str) -> Result<When, String> {
    if let Ok(day) = parse_day(text) {
        let is_count = text.ends_with(['d', 'w']);
        return Ok(if is_count {
            When::DaysBack(day)
        } else {
            When::Day(day)
        });
    }
    for (unit, millis) in [('m', MINUTE), ('h', HOUR)] {
        if let Some(count) = count_of(text, unit) {
            return Ok(When::MillisAgo(count * millis));
        }
    }
    let when = match text {
        "week" => Some(When::ThisWeek),
        "month" => Some(When::ThisMonth),
        _ if text.contains(':') => parse_time(text),
        _ if text.len() == "2026-11".len() => format!("{text}-01").parse().ok().map(When::Month),
        _ => parse_year(text),
    };
    when.ok_or(format!("expected {WHEN_FORMS}"))
}

/// A smaller number is more likely a count without its unit, or a time without its colon.
fn parse_year(text: &str) -> Option<When> {
    let year = text.parse().ok().filter(|&year| year >= 1970)?;
    Date::new(year, 1, 1).ok().map(When::Year)
}

fn parse_time(text: &str) -> Option<When> {
    if let Ok(moment) = text.parse::<Timestamp>() {
        return Some(When::Moment(moment.as_millisecond()));
    }
    if let Ok(time) = text.parse() {
        return Some(When::LocalTime(time));
    }
    let as_time = |form| Time::strptime(form, text).ok();
    as_time("%H:%M")
        .or(as_time("%H:%M:%S"))
        .map(When::TimeToday)
}

pub fn parse_day(text: &str) -> Result<Day, String> {
    let count = |unit: char| count_of(text, unit);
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
