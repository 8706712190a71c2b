//! The figures of the profile card.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::civil::Date;

use super::{Breakdown, By, Measure, Query, Row, Selection, add_up};
use crate::calendar::{Calendar, Day, add_days, monday_of};
use crate::ledger::Reader;
use crate::level::Level;
use crate::price::Prices;

/// The recent pace is the mean of this many days, or of all since the first if they are fewer.
const PACE_DAYS: i64 = 14;

pub struct Profile {
    pub today: Date,
    pub lifetime: Measure,
    /// The XP of every day that has a reply.
    pub days: BTreeMap<Date, i64>,
    pub streak: i64,
    pub projects: Vec<Row>,
    pub models: Vec<Row>,
}

impl Profile {
    pub fn new(ledger: &Reader, calendar: &Calendar, prices: Prices) -> Result<Self> {
        let selection = Selection::new(ledger, &Query::default(), calendar)?;
        let mut breakdowns =
            [By::Day, By::Project, By::Model].map(|by| Breakdown::new(by, calendar, &selection));
        let lifetime = add_up(ledger, &selection, prices, &mut breakdowns)?;
        let with_replies = |rows: Vec<Row>| {
            rows.into_iter()
                .filter(|row| row.measure.totals.replies > 0)
                .collect::<Vec<_>>()
        };
        let [days, projects, models] = breakdowns.map(Breakdown::into_rows).map(with_replies);
        let days = days
            .iter()
            .filter_map(|row| Some((row.key.parse().ok()?, row.measure.totals.xp())))
            .collect();
        Ok(Self {
            today: calendar.today,
            lifetime,
            days,
            streak: streak(ledger, calendar)?,
            projects,
            models,
        })
    }

    pub fn level(&self) -> Level {
        Level::at(self.lifetime.totals.xp())
    }

    pub fn xp_since(&self, first: Date) -> i64 {
        self.days.range(first..=self.today).map(|(_, xp)| xp).sum()
    }

    pub fn xp_this_week(&self) -> i64 {
        self.xp_since(monday_of(self.today))
    }

    /// None if nothing was gained lately.
    pub fn days_to_next_level(&self) -> Option<i64> {
        let first = *self.days.keys().next()?;
        let span = (1..PACE_DAYS)
            .find(|&span| add_days(self.today, 1 - span) <= first)
            .unwrap_or(PACE_DAYS);
        let gained = self.xp_since(add_days(self.today, 1 - span));
        (gained > 0).then(|| (self.level().remaining() * span + gained - 1) / gained)
    }

    pub fn longest_streak(&self) -> usize {
        let days: Vec<Date> = self.days.keys().copied().collect();
        days.chunk_by(|&day, &next| add_days(day, 1) == next)
            .map(<[Date]>::len)
            .max()
            .unwrap_or(0)
    }

    pub fn best_day(&self) -> Option<(Date, i64)> {
        self.days
            .iter()
            .map(|(&day, &xp)| (day, xp))
            .max_by_key(|&(_, xp)| xp)
    }
}

pub fn xp_today(ledger: &Reader, calendar: &Calendar) -> Result<i64> {
    ledger.xp_in(calendar.window(Some(Day::Ago(0)), Some(Day::Ago(0))))
}

/// The days in a row with a reply, up to today. A day that has only begun does not end a streak.
pub fn streak(ledger: &Reader, calendar: &Calendar) -> Result<i64> {
    let active =
        |ago: i64| ledger.has_replies_in(calendar.window(Some(Day::Ago(ago)), Some(Day::Ago(ago))));
    let mut earlier = 0;
    while active(earlier + 1)? {
        earlier += 1;
    }
    Ok(earlier + i64::from(active(0)?))
}
