//! Days, spans and time zones as the user writes them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

use super::clock::{HOUR, MINUTE};

const WHEN_FORMS: &str = "a date (2026-11-03), a month (2026-11), a year (2026), a time (14:30, 2026-11-03T14:30), \
    `today`, `yesterday`, `week`, `month`, `last-week`, `last-month`, \
    or the last minutes, hours, days or weeks (30m, 5h, 7d, 4w)";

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
    LastWeek,
    LastMonth,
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
    pub(super) fn is_relative(self) -> bool {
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
            Self::Day(_) | Self::LastWeek | Self::LastMonth | Self::Month(_) | Self::Year(_) => {
                Some(self)
            }
            _ => None,
        }
    }
}

/// The 7 of `7d`.
fn count_of(text: &str, unit: char) -> Option<i64> {
    let count: u16 = text.strip_suffix(unit)?.parse().ok()?;
    (count > 0).then_some(count.into())
}

pub fn parse_when(text: &str) -> Result<When, String> {
    for (unit, days) in [('d', 1), ('w', 7)] {
        if let Some(count) = count_of(text, unit) {
            return Ok(When::DaysBack(Day::Ago(count * days - 1)));
        }
    }
    for (unit, millis) in [('m', MINUTE), ('h', HOUR)] {
        if let Some(count) = count_of(text, unit) {
            return Ok(When::MillisAgo(count * millis));
        }
    }
    let when = match text {
        "today" => Some(When::Day(Day::Ago(0))),
        "yesterday" => Some(When::Day(Day::Ago(1))),
        "week" => Some(When::ThisWeek),
        "month" => Some(When::ThisMonth),
        "last-week" => Some(When::LastWeek),
        "last-month" => Some(When::LastMonth),
        _ if text.contains(':') => parse_time(text),
        _ if text.len() == "2026-11".len() => format!("{text}-01").parse().ok().map(When::Month),
        _ => parse_date(text).or(parse_year(text)),
    };
    when.ok_or(format!("expected {WHEN_FORMS}"))
}

/// The parser would also take a date with an hour, and drop the hour without a word.
fn parse_date(text: &str) -> Option<When> {
    let date = text
        .parse()
        .ok()
        .filter(|_| text.len() <= "2026-11-03".len())?;
    Some(When::Day(Day::Date(date)))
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
