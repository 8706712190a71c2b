//! The figures of the profile card.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::civil::Date;

use crate::calendar::{Calendar, Day, add_days, monday_of};
use crate::ledger::{Reader, Scope, SessionId};
use crate::level::Level;
use crate::model::totals::{Name, Totals};
use crate::price::Prices;

/// The recent pace is the mean of this many days, or of all since the first if they are fewer.
const PACE_DAYS: i64 = 14;

pub struct Profile {
    pub today: Date,
    pub totals: Totals,
    pub cost_usd: Option<f64>,
    pub has_unpriced: bool,
    /// The XP of every day that has a reply.
    pub days: BTreeMap<Date, i64>,
    pub streak: i64,
    pub projects: Vec<Share>,
    pub models: Vec<Share>,
}

pub struct Share {
    pub name: Name,
    pub xp: i64,
}

fn ranked(xp_by_name: BTreeMap<Name, i64>) -> Vec<Share> {
    let shares = xp_by_name.into_iter().map(|(name, xp)| Share { name, xp });
    let mut shares: Vec<Share> = shares.collect();
    shares.sort_by_key(|share| -share.xp);
    shares
}

impl Profile {
    pub fn new(ledger: &Reader, calendar: &Calendar, mut prices: Prices) -> Result<Self> {
        let cuts = ledger
            .history()?
            .map(|(from, to)| calendar.odd_midnights(from, to));
        let scope = Scope {
            cuts: cuts.unwrap_or_default(),
            ..Scope::default()
        };
        let (mut days, mut models, mut projects) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let (mut cost_usd, mut has_unpriced) = (None, false);
        ledger.each_reply_group(&scope, |group| {
            *days.entry(calendar.date(group.at)).or_default() += group.tokens.xp();
            *models.entry(group.model.clone()).or_default() += group.tokens.xp();
            match prices.usd(&group) {
                Some(usd) => *cost_usd.get_or_insert(0.0) += usd,
                None => has_unpriced = true,
            }
        })?;
        for session in ledger
            .sessions()?
            .into_iter()
            .filter(|session| session.replies > 0)
        {
            let name = session.repository.unwrap_or_else(|| "unknown".into());
            *projects.entry(name).or_default() += session.tokens.xp();
        }
        Ok(Self {
            today: calendar.today,
            totals: ledger.standing(SessionId::LIFETIME)?.totals,
            cost_usd,
            has_unpriced,
            days,
            streak: streak(ledger, calendar)?,
            projects: ranked(projects),
            models: ranked(models),
        })
    }

    pub fn level(&self) -> Level {
        Level::at(self.totals.xp())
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
