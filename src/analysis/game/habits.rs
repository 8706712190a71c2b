//! Counts the habits that achievements reward. Days are UTC here, so that every machine agrees.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::ledger::{Reader, ReplyGroup, SessionEntry, SessionId};
use crate::model::calendar::{DAY, add_days, monday_of, timestamp};
use crate::model::reply::Cache;
use crate::model::totals::Name;

/// With fewer replies a day has had little chance to miss the cache.
const REPLIES_OF_A_WARM_DAY: i64 = 20;
const DAYS_OF_A_WARM_WEEK: usize = 3;
const MISSED_PERCENT_OF_A_WARM_WEEK: i64 = 5;
const DAYS_BEFORE_A_REST: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    Days,
    Months,
    DaysInARow,
    WeeksInARow,
    Rests,
    WarmDays,
    WarmWeeks,
    EarlyCompactions,
    Subagent,
    Skill,
    McpServer,
    Repositories,
    Branches,
}

impl Habit {
    /// The habits that one group of replies is enough to show.
    pub fn shown_by(group: &ReplyGroup) -> impl Iterator<Item = Self> + use<> {
        let firsts = [
            (Self::Subagent, group.subagent),
            (Self::Skill, group.facts.skill.is_some()),
            (Self::McpServer, group.facts.mcp_server.is_some()),
        ];
        firsts
            .into_iter()
            .filter(|&(_, is_shown)| is_shown)
            .map(|(habit, _)| habit)
    }
}

/// For each habit, the day on which its count reached 1, the day on which it reached 2, and so on.
#[derive(Default)]
pub struct Habits(BTreeMap<Habit, Vec<Date>>);

impl Habits {
    pub fn steps(&self, habit: Habit) -> &[Date] {
        self.0.get(&habit).map_or(&[], Vec::as_slice)
    }

    fn set(&mut self, habit: Habit, steps: impl IntoIterator<Item = Date>) {
        let mut steps: Vec<Date> = steps.into_iter().collect();
        steps.sort_unstable();
        self.0.insert(habit, steps);
    }
}

#[derive(Clone, Copy, Default)]
struct CacheUse {
    replies: i64,
    xp: i64,
    /// A reply of which it is not known counts as missed in full.
    missed: i64,
}

/// Gathers from one pass over the groups, in order of time.
#[derive(Default)]
pub struct Observer {
    now: i64,
    /// By the day's first millisecond.
    days: BTreeMap<i64, CacheUse>,
    firsts: BTreeMap<Habit, i64>,
    sessions: HashMap<SessionId, i64>,
    branches: HashMap<Name, i64>,
}

pub(super) fn utc_date(at: i64) -> Date {
    Offset::UTC.to_datetime(timestamp(at)).date()
}

impl Observer {
    pub fn new(now: i64) -> Self {
        Self {
            now,
            ..Self::default()
        }
    }

    pub fn see(&mut self, group: &ReplyGroup) {
        if group.at > self.now {
            return;
        }
        let day = self
            .days
            .entry(group.at - group.at.rem_euclid(DAY))
            .or_default();
        day.replies += group.replies;
        day.xp += group.tokens.xp();
        day.missed += match group.cache {
            Cache::Unknown => group.tokens.xp(),
            _ => group.miss_tokens,
        };
        for habit in Habit::shown_by(group) {
            self.firsts.entry(habit).or_insert(group.at);
        }
        self.sessions.entry(group.session).or_insert(group.at);
        if let Some(branch) = group.facts.branch.as_ref().filter(|name| !name.is_empty())
            && !self.branches.contains_key(branch)
        {
            self.branches.insert(branch.clone(), group.at);
        }
    }

    pub fn finish(self, ledger: &Reader, sessions: &[SessionEntry]) -> Result<Habits> {
        let today = utc_date(self.now);
        let counted: Vec<(Date, CacheUse)> = self
            .days
            .iter()
            .map(|(&at, &day)| (utc_date(at), day))
            .collect();
        let mut active: BTreeSet<Date> = ledger.active_days()?.into_iter().collect();
        active.extend(counted.iter().map(|&(day, _)| day));

        let mut habits = Habits::default();
        habits.count_days(&Vec::from_iter(active));
        habits.count_warmth(&counted, today);
        habits.set(
            Habit::EarlyCompactions,
            early_compactions(ledger, self.now)?,
        );
        habits.set(
            Habit::Branches,
            self.branches.values().copied().map(utc_date),
        );
        let mut repositories: HashMap<&Name, i64> = HashMap::default();
        for session in sessions {
            if let Some((repository, &at)) = session
                .repository
                .as_ref()
                .zip(self.sessions.get(&session.id))
            {
                let first = repositories.entry(repository).or_insert(at);
                *first = at.min(*first);
            }
        }
        habits.set(
            Habit::Repositories,
            repositories.into_values().map(utc_date),
        );
        for (habit, at) in self.firsts {
            habits.set(habit, [utc_date(at)]);
        }
        Ok(habits)
    }
}

impl Habits {
    fn count_days(&mut self, days: &[Date]) {
        let firsts_of = |period: fn(Date) -> Date| -> Vec<Date> {
            days.chunk_by(|&a, &b| period(a) == period(b))
                .map(|days| days[0])
                .collect()
        };
        let runs: Vec<&[Date]> = days
            .chunk_by(|&day, &next| add_days(day, 1) == next)
            .collect();
        let weeks = firsts_of(monday_of);
        let runs_of_weeks =
            weeks.chunk_by(|&week, &next| add_days(monday_of(week), 7) == monday_of(next));
        let rests = runs.windows(2).filter_map(|pair| {
            let (last, back) = (*pair[0].last()?, pair[1][0]);
            (pair[0].len() >= DAYS_BEFORE_A_REST && back > add_days(last, 2)).then_some(back)
        });
        self.set(Habit::Days, days.iter().copied());
        self.set(Habit::Months, firsts_of(Date::first_of_month));
        self.set(Habit::DaysInARow, records(runs.iter().copied()));
        self.set(Habit::WeeksInARow, records(runs_of_weeks));
        self.set(Habit::Rests, rests);
    }

    /// A day or a week counts once it is over, since its last reply can still miss.
    fn count_warmth(&mut self, days: &[(Date, CacheUse)], today: Date) {
        let warm_days = days.iter().filter(|(date, day)| {
            *date < today && day.replies >= REPLIES_OF_A_WARM_DAY && day.missed == 0
        });
        self.set(Habit::WarmDays, warm_days.map(|&(date, _)| date));
        let weeks = days.chunk_by(|(a, _), (b, _)| monday_of(*a) == monday_of(*b));
        let warm_weeks = weeks.filter_map(|week| {
            let sum =
                |part: fn(&CacheUse) -> i64| week.iter().map(|(_, day)| part(day)).sum::<i64>();
            let sunday = add_days(monday_of(week[0].0), 6);
            let is_warm = week.len() >= DAYS_OF_A_WARM_WEEK
                && sum(|day| day.replies) >= REPLIES_OF_A_WARM_DAY
                && sum(|day| day.missed) * 100 < sum(|day| day.xp) * MISSED_PERCENT_OF_A_WARM_WEEK;
            (is_warm && sunday < today).then_some(sunday)
        });
        self.set(Habit::WarmWeeks, warm_weeks);
    }
}

/// The days on which a run became longer than any before it.
fn records<'a>(runs: impl Iterator<Item = &'a [Date]>) -> Vec<Date> {
    let mut steps = Vec::new();
    for run in runs {
        steps.extend(run.iter().skip(steps.len()));
    }
    steps
}

/// The day of each session's first compaction, if the user asked for it.
fn early_compactions(ledger: &Reader, now: i64) -> Result<Vec<Date>> {
    let mut compacted = HashSet::default();
    let mut days = Vec::new();
    for event in ledger.compactions_of(SessionId::LIFETIME)? {
        let is_first = compacted.insert(event.claim.session);
        if is_first && &*event.body.trigger == "manual" && event.time.at <= now {
            days.push(utc_date(event.time.at));
        }
    }
    Ok(days)
}
