//! Asks the ledger for all that the badge needs of it, after counting what the session has gained.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::notes::{LAST_MISS, Notes, STREAK};
use super::question::Question;
use crate::analysis::budget::{BudgetUse, Periods};
use crate::analysis::game::streak;
use crate::analysis::limits::history::Account;
use crate::analysis::limits::login::is_billed_otherwise;
use crate::analysis::limits::window::CLOCK_SKEW;
use crate::analysis::news::ahead;
use crate::analysis::news::limits::{KnownLimits, LIMITS};
use crate::analysis::news::spending::{Pricer, Spent};
use crate::analysis::news::told::{SESSION_NEWS, WINDOW};
use crate::analysis::query;
use crate::claude::context_window::ContextWindow;
use crate::config::budget::BudgetSpan;
use crate::config::segment::Segment;
use crate::ingest::live::{Live, LiveOutcome};
use crate::ledger::{Ledger, Reader, SessionId};
use crate::model::calendar::{Day, HOUR, QUARTER_HOUR, Window};
use crate::model::limit::Reading;
use crate::model::totals::{Name, TagCounts, Tokens};
use crate::transcript::activity::Activity;
use crate::transcript::lines::Budget;
use crate::view::badge::Notice;

const READING: Duration = Duration::from_millis(100);

/// It is kept in the cache, so it must hold no path, title or branch. What is not known is None.
#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub lifetime_xp: Option<i64>,
    /// Its tokens and reminders.
    pub session: Option<(Tokens, TagCounts)>,
    pub activity: Activity,
    pub window: Option<ContextWindow>,
    pub today: Option<i64>,
    pub streak: Option<i64>,
    /// A moment about an hour ago, and the XP since.
    pub recent: Option<(i64, i64)>,
    pub limits: KnownLimits,
    pub cost: Option<Spent>,
    pub today_cost: Option<Spent>,
    /// Since the moment of `recent`.
    pub recent_cost: Option<Spent>,
    /// What a prompt would cost on a cold cache.
    pub cold_usd: Option<f64>,
    pub budgets: Vec<BudgetUse>,
    #[serde(skip)]
    pub notice: Option<Notice>,
    /// Whether there was nothing to count or to note.
    #[serde(skip)]
    pub was_idle: bool,
}

impl Question<'_> {
    /// Until `lock_deadline` it waits for another process that is counting this session.
    pub fn ask(&self, ledger: &Ledger, lock_deadline: Instant) -> Result<Answer> {
        let silent = self.silent;
        let live = Live {
            home: &silent.home,
            session: self.session(),
            budget: Budget {
                deadline: Some(lock_deadline.max(Instant::now() + READING)),
                leave_huge_lines: true,
            },
            lock_deadline,
            look_beside: false,
            keep_titles: silent.config.titles_to_keep(),
        };
        let (outcome, notice) = silent.catch_up(&live, ledger, self.files.as_ref());
        let mut answer = Answer {
            notice,
            activity: outcome.activity,
            ..Answer::default()
        };
        if let Some(Notice::Unusable(_)) = notice {
            return Ok(answer);
        }
        let mut notes = Notes::default();
        ledger.read(|reader| {
            self.lifetime(reader, &mut answer, &mut notes)?;
            self.own_session(reader, &mut answer, &mut notes)?;
            self.limits(reader, &outcome, &mut answer, &mut notes)?;
            self.costs(reader, &mut answer, &mut notes)
        })?;
        if notice.is_some() {
            // Only readings are worth a wait for a ledger that is busy.
            notes = Notes {
                readings: notes.readings,
                for_histories: notes.for_histories,
                ..Notes::default()
            };
        }
        if !notes.is_empty() {
            silent.logged(notes.write(ledger, self));
        }
        answer.was_idle = notes.is_empty() && !outcome.had_gained;
        Ok(answer)
    }

    fn lifetime(&self, reader: &Reader, answer: &mut Answer, notes: &mut Notes) -> Result<()> {
        let lifetime = reader.lifetime()?;
        answer.lifetime_xp = Some(lifetime.xp());
        if self.segments.contains(&Segment::Burn) || self.segments.contains(&Segment::BurnUsd) {
            // The totals are kept by quarter-hour, so the last hour is widened to begin with one.
            let from = self.now - HOUR - self.now.rem_euclid(QUARTER_HOUR);
            let window = Window {
                from: Some(from),
                to: Some(self.now + 1),
            };
            answer.recent = Some((from, reader.xp_in(window)?));
        }
        let Some(calendar) = &self.calendar else {
            return Ok(());
        };
        if self.segments.contains(&Segment::Today) {
            let today = Some(Day::Ago(0));
            answer.today = Some(reader.xp_in(calendar.window(today, today))?);
        }
        if self.segments.contains(&Segment::Streak) {
            let kept = reader.state(STREAK, ())?;
            let streak = streak::current(reader, calendar, kept, lifetime.replies)?;
            (answer.streak, notes.streak) = (Some(streak.days), streak.to_keep);
        }
        Ok(())
    }

    fn own_session(&self, reader: &Reader, answer: &mut Answer, notes: &mut Notes) -> Result<()> {
        let Some(id) = self.payload.session.as_deref().map(SessionId::of) else {
            return Ok(());
        };
        let totals = reader.session_totals(id)?.totals;
        let needs_cost = self.segments.contains(&Segment::Cost)
            || self
                .silent
                .config
                .budget
                .0
                .iter()
                .any(|budget| budget.span == BudgetSpan::Session);
        if needs_cost {
            let known = reader.state(SESSION_NEWS, id)?.spending;
            answer.cost = Some(
                self.pricer(reader)
                    .session(id, &totals, known.as_ref())?
                    .0
                    .whole,
            );
        }
        answer.session = Some((totals.tokens, totals.reminders));
        if let Some((at, _)) = self.payload.last_miss {
            notes.has_new_miss = reader.state(LAST_MISS, id)? != Some(at);
        }
        let kept = reader.state(WINDOW, id)?;
        answer.window = ContextWindow::latest(self.payload.window, kept);
        if answer.window != kept && self.files.is_some() {
            notes.window = answer.window;
        }
        Ok(())
    }

    fn limits(
        &self,
        reader: &Reader,
        outcome: &LiveOutcome,
        answer: &mut Answer,
        notes: &mut Notes,
    ) -> Result<()> {
        let before = reader.state(LIMITS, ())?;
        let mut readings = before.unseen(reader, &self.account, self.now)?;
        if self.payload.limits.is_empty() && readings.is_empty() && before.limits.0.is_empty() {
            return Ok(());
        }
        let id = SessionId::of(self.session());
        let session = reader.session(id)?.unwrap_or_default();
        // An idle terminal repeats the figures that came with its latest reply, which may be a subagent's.
        let replies = [session.last_at, outcome.activity.last_reply]
            .into_iter()
            .flatten();
        let latest_reply = replies
            .filter(|at| (0..=self.now + CLOCK_SKEW).contains(at))
            .max();
        // Files that are not read to their end would date the figures too early.
        let read_at = latest_reply.filter(|_| !outcome.behind);
        let Some(machine) = self.silent.logged(self.silent.home.machine()) else {
            return Ok(());
        };
        for reading in self.stated_readings(read_at, &machine) {
            if !reader.has_reading(&reading)? {
                notes.readings.push(reading.clone());
            }
            readings.push(reading);
        }
        let mut followed = before.clone();
        followed.add(&readings, &machine, self.now);
        notes.for_histories = (followed != before).then_some(readings);
        answer.limits = KnownLimits {
            account: Account::of(&self.account),
            histories: followed.limits,
            stated_at: read_at,
            is_billed_otherwise: is_billed_otherwise(reader, id, &session)?,
        };
        Ok(())
    }

    fn costs(&self, reader: &Reader, answer: &mut Answer, notes: &mut Notes) -> Result<()> {
        let config = &self.silent.config;
        if self.segments.contains(&Segment::Cold) {
            answer.cold_usd =
                ahead::cold_prompt_usd(self.payload, &mut query::prices(config, reader));
        }
        if let Some((from, _)) = answer
            .recent
            .filter(|_| self.segments.contains(&Segment::BurnUsd))
        {
            answer.recent_cost = Some(self.pricer(reader).since(from, None)?.spending.whole);
        }
        let Some(calendar) = &self.calendar else {
            return Ok(());
        };
        let mut periods = Periods::new(reader, config, calendar)?;
        if self.segments.contains(&Segment::TodayUsd) {
            answer.today_cost = Some(periods.spent(BudgetSpan::Day)?);
        }
        if self.segments.contains(&Segment::Budget) {
            let limits = answer.limits.shown(&self.payload.limits, self.now);
            answer.budgets = periods.budgets(&answer.cost.clone().unwrap_or_default(), &limits)?;
        }
        notes.periods = periods.to_keep();
        Ok(())
    }

    fn pricer<'a>(&'a self, ledger: &'a Reader<'a>) -> Pricer<'a> {
        Pricer {
            ledger,
            config: &self.silent.config,
            now: self.now,
        }
    }

    fn stated_readings(&self, at: Option<i64>, machine: &Name) -> Vec<Reading> {
        let readings = self.payload.limits.iter().filter_map(|limit| {
            Some(Reading {
                machine: Some(machine.clone()),
                account: self.account.clone(),
                session: Some(self.session().into()),
                window: limit.name.clone(),
                at: at?,
                used_percent: limit.used_percent,
                resets_at: limit.resets_at,
            })
        });
        readings.collect()
    }
}
