//! The current streak, for the badge. It takes a few look-ups however long the streak is.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::ledger::Reader;
use crate::model::calendar::{Calendar, Day, add_days};

/// A streak is kept anew once it has taken this many look-ups.
const LOOKUPS: i64 = 4;

/// Days in a row that are known to be active.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DayRun {
    /// The midnight that ends the last. In another time zone no day ends there, and the run is not used.
    until: i64,
    days: i64,
    /// The lifetime's replies at the time. With fewer, some were forgotten.
    replies: i64,
}

/// The active days in a row, up to today. A day that has only begun does not end a streak. With them comes what
/// would spare the next count its look-ups, if they were many.
pub fn current(
    ledger: &Reader,
    calendar: &Calendar,
    known: Option<DayRun>,
    replies: i64,
) -> Result<(i64, Option<DayRun>)> {
    let is_active = |ago: i64| -> Result<bool> {
        let day = Some(Day::Ago(ago));
        Ok(ledger.has_replies_in(calendar.window(day, day))?
            || ledger.is_active_day(add_days(calendar.today, -ago))?)
    };
    let known = known.filter(|run| run.replies <= replies && run.days > 0);
    let (mut earlier, mut lookups) = (0, 0);
    loop {
        let midnight = calendar.start_of(add_days(calendar.today, -earlier));
        match known {
            Some(run) if run.until == midnight => earlier += run.days,
            _ if is_active(earlier + 1)? => (earlier, lookups) = (earlier + 1, lookups + 1),
            _ => break,
        }
    }
    let run = DayRun {
        until: calendar.start_of(calendar.today),
        days: earlier,
        replies,
    };
    let days = earlier + i64::from(is_active(0)?);
    Ok((days, (lookups >= LOOKUPS).then_some(run)))
}
