//! The figures of the profile card, for the lifetime or for a span of days.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::civil::Date;

use super::achievements::{self, Progress};
use super::earlier;
use super::habits::Observer;
use crate::analysis::query::{By, Query, Rows, Sum};
use crate::analysis::report::Plan;
use crate::model::calendar::{When, Window, add_days, monday_of};
use crate::model::level::Level;
use crate::model::price;
use crate::model::totals::Name;

/// The recent pace is the mean of this many days, or of all since the first if they are fewer.
const PACE_DAYS: i64 = 14;
/// Two weeks' pace says little about a day that is further off than this.
const LONGEST_FORECAST_DAYS: i64 = 30;

pub struct Profile {
    pub today: Date,
    /// The span's ends, as far as they were asked for.
    pub since: Option<Date>,
    pub until: Option<Date>,
    /// At the end of the span.
    pub level: Level,
    pub sum: Sum,
    /// The XP of every active day up to today. A day from before the logs has none.
    pub days: BTreeMap<Date, i64>,
    /// The first day of all use, where the client remembers days that the logs lack.
    pub before_logs: Option<Date>,
    /// Of this month, or of the month in review.
    pub plan: Option<Plan>,
    /// The most XP first, as are the models.
    pub repositories: Vec<Share>,
    pub models: Vec<Share>,
    /// Of the lifetime, whatever the span.
    pub achievements: Vec<Progress>,
    pub is_private: bool,
}

pub struct Share {
    pub name: Name,
    pub sum: Sum,
}

/// The most XP first, and each name once.
fn ranked<'a>(shares: impl IntoIterator<Item = (Name, &'a Sum)>) -> Vec<Share> {
    let mut by_name: BTreeMap<Name, Sum> = BTreeMap::new();
    for (name, sum) in shares.into_iter().filter(|(_, sum)| sum.replies > 0) {
        *by_name.entry(name).or_default() += sum;
    }
    let shares = by_name.into_iter().map(|(name, sum)| Share { name, sum });
    let mut shares: Vec<Share> = shares.collect();
    shares.sort_by_key(|share| -share.sum.xp());
    shares
}

fn shares_of(rows: &Rows) -> Vec<Share> {
    let rows = rows.by_cost().into_iter();
    ranked(rows.map(|(name, sum)| (name.clone(), sum)))
}

impl Profile {
    /// The query has no filter. `span` begins and ends at midnights of the calendar.
    pub fn new(mut query: Query, span: Window, plan_usd: Option<f64>) -> Result<Self> {
        let (ledger, calendar) = (query.context.ledger, query.context.calendar);
        let (is_lifetime, prices) = (span == Window::default(), &mut query.prices());
        let (mut observer, mut xp_at_end) = (Observer::new(calendar.now), 0);
        let mut tables = [By::Day, By::Repo, By::Model].map(|by| Rows::new(&[by]));
        let mut sum = query.add_up(&mut tables, prices, |group| {
            observer.see(group);
            if span.to.is_none_or(|to| group.at < to) {
                xp_at_end += group.tokens.xp();
            }
        })?;
        let [by_day, mut by_repository, mut by_model] = tables;
        if !is_lifetime {
            query.window = span;
            (sum, [by_repository, by_model]) = query.ask([&[By::Repo], &[By::Model]], prices)?;
        }

        let counted: BTreeMap<Date, i64> = shares_of(&by_day)
            .iter()
            .filter_map(|day| Some((day.name.parse().ok()?, day.sum.xp())))
            .collect();
        let remembered = ledger.active_days()?.into_iter();
        let mut days: BTreeMap<Date, i64> = remembered.map(|day| (day, 0)).collect();
        days.extend(&counted);
        days.retain(|&day, _| day <= calendar.today && span.contains(calendar.start_of(day)));
        let mut profile = Self {
            today: calendar.today,
            since: span.from.map(|from| calendar.date(from)),
            until: span.to.map(|to| calendar.date(to - 1)),
            level: Level::at(xp_at_end),
            sum,
            days,
            before_logs: earlier::first_day(ledger, &counted.keys().copied().collect())?
                .filter(|_| is_lifetime),
            plan: None,
            repositories: shares_of(&by_repository),
            models: shares_of(&by_model),
            achievements: achievements::progress(&observer.finish(ledger, query.sessions()?)?),
            is_private: false,
        };
        if let Some(plan_usd) = plan_usd.filter(|_| is_lifetime || profile.is_one_month()) {
            if is_lifetime {
                query.window = calendar.span(Some(When::ThisMonth), None);
            }
            profile.plan = Some(Plan::new(plan_usd, &query.replies_only(), prices)?);
        }
        Ok(profile)
    }

    /// Without paths, projects or dollars. A gateway's id for a model can hold a path or an account.
    pub fn into_private(self) -> Self {
        let models = self.models.iter().map(|Share { name, sum }| {
            let mut is_path = name.starts_with(['/', '~', '.']) || name.contains('\\');
            is_path |= name.starts_with("arn:") || name.matches('/').count() > 1;
            if is_path {
                (price::public_name(name).unwrap_or("other").into(), sum)
            } else {
                (name.clone(), sum)
            }
        });
        Self {
            plan: None,
            repositories: Vec::new(),
            models: ranked(models),
            is_private: true,
            ..self
        }
    }

    /// Under names such as `Opus 4.6`, each of which can stand for several ids.
    pub fn models_by_name(&self) -> Vec<Share> {
        let shown = |id: &Name| price::shown_name(id).map_or(id.clone(), Name::from);
        let models = self.models.iter();
        ranked(models.map(|model| (shown(&model.name), &model.sum)))
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.sum
            .cost_usd
            .filter(|_| !self.is_private)
            .map(price::settled)
    }

    pub fn is_lifetime(&self) -> bool {
        self.since.is_none() && self.until.is_none()
    }

    /// Whether the span is a whole month, or this month so far.
    fn is_one_month(&self) -> bool {
        self.since.is_some_and(|first| {
            first.day() == 1 && self.last_day() == first.last_of_month().min(self.today)
        })
    }

    /// The span's last day that has come.
    pub fn last_day(&self) -> Date {
        self.until.map_or(self.today, |until| until.min(self.today))
    }

    pub fn xp_since(&self, first: Date) -> i64 {
        self.days.range(first..).map(|(_, xp)| xp).sum()
    }

    pub fn xp_this_week(&self) -> i64 {
        self.xp_since(monday_of(self.today))
    }

    /// None if nothing was gained lately, or if the level is too far off to say.
    pub fn days_to_next_level(&self) -> Option<i64> {
        let (&first, _) = self
            .days
            .iter()
            .find(|&(_, &xp)| xp > 0 && self.is_lifetime())?;
        let span = (1..PACE_DAYS)
            .find(|&span| add_days(self.today, 1 - span) <= first)
            .unwrap_or(PACE_DAYS);
        let gained = self.xp_since(add_days(self.today, 1 - span));
        let days = (self.level.remaining() * span + gained - 1).checked_div(gained)?;
        (days <= LONGEST_FORECAST_DAYS).then_some(days)
    }

    /// The active days in a row at the span's end. A day that has only begun does not end a streak.
    pub fn streak(&self) -> i64 {
        let mut last = self.last_day();
        if last == self.today && !self.days.contains_key(&last) {
            last = add_days(last, -1);
        }
        (0..)
            .take_while(|&ago| self.days.contains_key(&add_days(last, -ago)))
            .count() as i64
    }

    pub fn longest_streak(&self) -> i64 {
        let days: Vec<Date> = self.days.keys().copied().collect();
        let runs = days.chunk_by(|&day, &next| add_days(day, 1) == next);
        runs.map(|run| run.len() as i64).max().unwrap_or(0)
    }

    pub fn best_day(&self) -> Option<(Date, i64)> {
        let days = self.days.iter().map(|(&day, &xp)| (day, xp));
        days.filter(|&(_, xp)| xp > 0).max_by_key(|&(_, xp)| xp)
    }

    /// The achievements earned by the end of the span, the latest first.
    pub fn earned(&self) -> Vec<&Progress> {
        let is_within = |day: Date| self.until.is_none_or(|until| day <= until);
        let all = self.achievements.iter();
        let mut earned: Vec<&Progress> = all
            .filter(|progress| progress.earned_on.is_some_and(is_within))
            .collect();
        earned.sort_by_key(|progress| std::cmp::Reverse(progress.earned_on));
        earned
    }

    /// A review of a span has none.
    pub fn next_achievement(&self) -> Option<&Progress> {
        achievements::nearest(&self.achievements).filter(|_| self.is_lifetime())
    }
}
