//! The figures of the profile card, for the lifetime or for a span of days.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;
use jiff::civil::Date;

use super::achievements::{self, Progress};
use super::habits::Observer;
use super::spent::Spent;
use crate::calendar::{Calendar, Window, add_days, monday_of};
use crate::ledger::{Reader, Scope, SessionId};
use crate::model::level::Level;
use crate::model::totals::{Name, TagCounts, Tokens};
use crate::price::{self, Prices};

/// The recent pace is the mean of this many days, or of all since the first if they are fewer.
const PACE_DAYS: i64 = 14;
/// Two weeks' pace says little about a day that is further off than this.
const LONGEST_FORECAST_DAYS: i64 = 30;
/// The client counts a reply once for each of its lines, and the ledger once. So where logged days are more than this
/// much of the client's count, their excess would pass for the time before the logs.
const MOST_LOGGED_PERCENT: i64 = 5;

pub struct Profile {
    pub today: Date,
    /// The span's ends, as far as they were asked for.
    pub since: Option<Date>,
    pub until: Option<Date>,
    /// At the end of the span.
    pub level: Level,
    pub spent: Spent,
    pub tokens: Tokens,
    /// The part of the XP that cache misses wrote again.
    pub missed_xp: i64,
    pub reminders: TagCounts,
    /// The XP of every active day up to today. A day from before the logs has none.
    pub days: BTreeMap<Date, i64>,
    pub before_logs: Option<BeforeLogs>,
    pub repositories: Vec<Share>,
    pub models: Vec<Share>,
    /// Of the lifetime, whatever the span.
    pub achievements: Vec<Progress>,
    pub is_private: bool,
}

/// What the client remembers. None of it is XP.
pub struct BeforeLogs {
    pub since: Date,
    /// The client's own count, less what the ledger has for the same days. None where that cannot be trusted.
    pub tokens: Option<i64>,
}

pub struct Share {
    pub name: Name,
    pub xp: i64,
}

/// The largest first, and each name once.
fn ranked(shares: impl IntoIterator<Item = (Name, i64)>) -> Vec<Share> {
    let mut xp_by_name: BTreeMap<Name, i64> = BTreeMap::new();
    for (name, xp) in shares {
        *xp_by_name.entry(name).or_default() += xp;
    }
    let shares = xp_by_name.into_iter().map(|(name, xp)| Share { name, xp });
    let mut shares: Vec<Share> = shares.collect();
    shares.sort_by_key(|share| -share.xp);
    shares
}

/// What one pass over the groups adds up. `days` and `xp_before` also cover what lies before the span.
#[derive(Default)]
struct Sums {
    days: BTreeMap<Date, Tokens>,
    xp_before: i64,
    spent: Spent,
    tokens: Tokens,
    missed_xp: i64,
    sessions: HashMap<SessionId, i64>,
    models: HashMap<Name, i64>,
}

impl Sums {
    fn new(
        ledger: &Reader,
        calendar: &Calendar,
        span: Window,
        mut prices: Prices,
        observer: &mut Observer,
    ) -> Result<Self> {
        let cuts = ledger
            .history()?
            .map(|(from, to)| calendar.odd_midnights(from, to));
        let scope = Scope {
            cuts: cuts.unwrap_or_default(),
            ..Scope::default()
        };
        let mut sums = Self::default();
        let (mut day, mut day_ends_at) = (calendar.today, i64::MIN);
        ledger.each_reply_group(&scope, |group| {
            observer.see(&group);
            if group.at >= day_ends_at {
                day = calendar.date(group.at);
                day_ends_at = calendar.start_of(add_days(day, 1));
            }
            *sums.days.entry(day).or_default() += group.tokens;
            let xp = group.tokens.xp();
            if span.contains(group.at) {
                sums.spent += Spent::of(&group, &mut prices);
                sums.tokens += group.tokens;
                sums.missed_xp += group.miss_tokens;
                *sums.sessions.entry(group.session).or_default() += xp;
                *sums.models.entry(group.model).or_default() += xp;
            } else if span.from.is_some_and(|from| group.at < from) {
                sums.xp_before += xp;
            }
        })?;
        Ok(sums)
    }
}

impl Profile {
    /// `span` begins and ends at midnights of the calendar.
    pub fn new(
        ledger: &Reader,
        calendar: &Calendar,
        span: Window,
        now: i64,
        prices: Prices,
    ) -> Result<Self> {
        let mut observer = Observer::new(now);
        let sums = Sums::new(ledger, calendar, span, prices, &mut observer)?;
        let sessions = ledger.sessions()?;
        let repositories = sessions.iter().filter_map(|session| {
            let name = session
                .repository
                .clone()
                .unwrap_or_else(|| "unknown".into());
            Some((name, *sums.sessions.get(&session.id)?))
        });
        let active: BTreeSet<Date> = ledger.active_days()?.into_iter().collect();
        let mut days: BTreeMap<Date, i64> = active.iter().map(|&day| (day, 0)).collect();
        days.extend(sums.days.iter().map(|(&day, tokens)| (day, tokens.xp())));
        days.retain(|&day, _| day <= calendar.today && span.contains(calendar.start_of(day)));
        let is_lifetime = span == Window::default();
        Ok(Self {
            today: calendar.today,
            since: span.from.map(|from| calendar.date(from)),
            until: span.to.map(|to| calendar.date(to - 1)),
            level: Level::at(sums.xp_before + sums.spent.xp),
            spent: sums.spent,
            tokens: sums.tokens,
            missed_xp: sums.missed_xp,
            reminders: reminders(ledger, span)?,
            days,
            before_logs: before_logs(ledger, &active, &sums.days)?.filter(|_| is_lifetime),
            repositories: ranked(repositories),
            models: ranked(sums.models),
            achievements: achievements::progress(&observer.finish(ledger, &sessions)?),
            is_private: false,
        })
    }

    /// Without paths, projects or dollars. A gateway's id for a model can hold a path or an account.
    pub fn into_private(self) -> Self {
        let models = self.models.into_iter().map(|Share { name, xp }| {
            let mut is_path = name.starts_with(['/', '~', '.']) || name.contains('\\');
            is_path |= name.starts_with("arn:") || name.matches('/').count() > 1;
            if is_path {
                (price::public_name(&name).unwrap_or("other").into(), xp)
            } else {
                (name, xp)
            }
        });
        Self {
            repositories: Vec::new(),
            models: ranked(models),
            is_private: true,
            ..self
        }
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.spent.cost_usd().filter(|_| !self.is_private)
    }

    pub fn is_lifetime(&self) -> bool {
        self.since.is_none() && self.until.is_none()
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

fn reminders(ledger: &Reader, span: Window) -> Result<TagCounts> {
    if span == Window::default() {
        return Ok(ledger.standing(SessionId::LIFETIME)?.totals.reminders);
    }
    let mut counts = TagCounts::new();
    ledger.each_tag_group(&span.into(), |group| {
        if !group.mention {
            *counts.entry(group.name).or_default() += group.count;
        }
    })?;
    Ok(counts)
}

fn before_logs(
    ledger: &Reader,
    active: &BTreeSet<Date>,
    counted: &BTreeMap<Date, Tokens>,
) -> Result<Option<BeforeLogs>> {
    let first_counted = counted.keys().next().copied();
    let uncounted = active.iter().filter(|day| !counted.contains_key(day));
    let uncounted: Vec<Date> = uncounted.copied().collect();
    let mut counts = ledger.client_counts()?;
    counts.retain(|count| {
        let days = count.first_day..=count.last_day;
        first_counted.is_none_or(|first| count.first_day < first)
            || uncounted.iter().any(|day| days.contains(day))
    });
    let first_claimed = counts.iter().map(|count| count.first_day).min();
    let last_claimed = counts.iter().map(|count| count.last_day).max();
    let Some(first_known) = uncounted.into_iter().chain(first_claimed).min() else {
        return Ok(None);
    };
    let since = first_counted.map_or(first_known, |first| first.min(first_known));
    let tokens = first_claimed.zip(last_claimed).and_then(|(first, last)| {
        let claimed: i64 = counts.iter().map(|count| count.tokens.sum()).sum();
        let same_days = counted
            .iter()
            .filter(|(day, _)| (first..=last).contains(day));
        let logged: i64 = same_days.map(|(_, tokens)| tokens.sum()).sum();
        (logged * 100 < claimed * MOST_LOGGED_PERCENT).then_some(claimed - logged)
    });
    Ok(Some(BeforeLogs { since, tokens }))
}
