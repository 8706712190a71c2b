//! Asks the ledger for all that the badge needs of it, after counting what the session has gained.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::Question;
use crate::analysis::budget::{PERIODS, Periods};
use crate::analysis::game::streak::{self, DayRun};
use crate::analysis::limits::history::Account;
use crate::analysis::limits::login::is_billed_otherwise;
use crate::analysis::limits::window::CLOCK_SKEW;
use crate::analysis::news::ahead;
use crate::analysis::news::limits::{KnownLimits, LIMITS};
use crate::analysis::news::spending::Pricer;
use crate::analysis::news::told::WINDOW;
use crate::analysis::query;
use crate::claude::context_window::ContextWindow;
use crate::config::budget::BudgetSpan;
use crate::config::segment::Segment;
use crate::ingest::live::{Live, LiveOutcome};
use crate::ledger::{Ledger, Reader, SessionId, StateKey, Writer};
use crate::model::calendar::{HOUR, MINUTE, QUARTER_HOUR};
use crate::model::limit::Reading;
use crate::model::totals::Name;
use crate::transcript::activity::Activity;
use crate::transcript::lines::Budget;
use crate::view::badge::{Figures, Notice};

const READING: Duration = Duration::from_millis(100);

const STREAK: StateKey<Option<DayRun>> = StateKey::transient("streak");
/// The time of the last cache miss whose cause the payload gave.
const LAST_MISS: StateKey<Option<i64>, SessionId> = StateKey::transient("last_miss");

/// What a run has learned that the ledger does not hold yet. It is all written in one commit.
type Notes = Vec<Box<dyn FnOnce(&Writer) -> Result<()>>>;

/// It is kept in the cache, so it must hold no path, title or branch.
#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub figures: Figures,
    pub activity: Activity,
    pub window: Option<ContextWindow>,
    pub limits: KnownLimits,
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
        let (mut notes, mut readings) = (Notes::new(), Notes::new());
        ledger.read(|reader| {
            self.own_session(reader, &mut answer, &mut notes)?;
            self.limits(reader, &outcome, &mut answer, &mut readings)?;
            self.all_sessions(reader, &mut answer, &mut notes)
        })?;
        // Only readings are worth a wait for a ledger that is busy.
        if notice.is_some() {
            notes.clear();
        }
        notes.append(&mut readings);
        answer.was_idle = notes.is_empty() && !outcome.had_gained;
        if !notes.is_empty() {
            silent
                .logged(ledger.write(|writer| notes.into_iter().try_for_each(|note| note(writer))));
        }
        Ok(answer)
    }

    fn shows(&self, segment: Segment) -> bool {
        self.segments.contains(&segment)
    }

    fn own_session(&self, reader: &Reader, answer: &mut Answer, notes: &mut Notes) -> Result<()> {
        let (config, figures) = (&self.silent.config, &mut answer.figures);
        if self.shows(Segment::Cold) {
            figures.cold_usd =
                ahead::cold_prompt_usd(self.payload, &mut query::prices(config, reader));
        }
        let Some(id) = self.payload.session.as_deref().map(SessionId::of) else {
            return Ok(());
        };
        let totals = reader.session_totals(id)?.totals;
        if self.shows(Segment::Cost) || config.budget.of(BudgetSpan::Session).is_some() {
            figures.cost = Some(self.pricer(reader).session_so_far(id, &totals)?);
        }
        (figures.session_xp, figures.reminders) = (Some(totals.xp()), totals.reminders);
        if let Some((at, cause)) = self.payload.last_miss
            && reader.state(LAST_MISS, id)? != Some(at)
        {
            // Its reply may not be counted yet, or be no miss by our rule, so it is tried for a minute.
            let is_last_try = self.now - at > MINUTE;
            notes.push(Box::new(move |writer| {
                let is_done = writer.note_miss_cause(id, at, cause)? || is_last_try;
                writer.set_state(LAST_MISS, id, &is_done.then_some(at))
            }));
        }
        let kept = reader.state(WINDOW, id)?;
        let window = ContextWindow::latest(self.payload.window, kept);
        if window != kept && self.files.is_some() {
            notes.push(Box::new(move |writer| {
                writer.set_state(WINDOW, id, &window)
            }));
        }
        answer.window = window;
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
            readings.push(reading.clone());
            if !reader.has_reading(&reading)? {
                notes.push(Box::new(move |writer| {
                    writer.add_reading(&reading).map(drop)
                }));
            }
        }
        let (mut followed, now) = (before.clone(), self.now);
        followed.add(&readings, &machine, now);
        if followed != before {
            // They are added anew, since another terminal may have come between.
            notes.push(Box::new(move |writer| {
                writer.update_state(LIMITS, (), |limits| limits.add(&readings, &machine, now))
            }));
        }
        answer.limits = KnownLimits {
            account: Account::of(&self.account),
            histories: followed.limits,
            stated_at: read_at,
            is_billed_otherwise: is_billed_otherwise(reader, id, &session, &self.silent.config)?,
        };
        Ok(())
    }

    fn all_sessions(&self, reader: &Reader, answer: &mut Answer, notes: &mut Notes) -> Result<()> {
        let (lifetime, figures) = (reader.lifetime()?, &mut answer.figures);
        figures.lifetime_xp = Some(lifetime.xp());
        if self.shows(Segment::Burn) || self.shows(Segment::BurnUsd) {
            // The totals are kept by quarter-hour, so the last hour is widened to begin with one.
            let span = HOUR + self.now.rem_euclid(QUARTER_HOUR);
            let mut spent = self
                .pricer(reader)
                .since(self.now - span, None)?
                .spending
                .whole;
            spent.xp = spent.xp * HOUR / span;
            spent.usd *= HOUR as f64 / span as f64;
            figures.burn = Some(spent);
        }
        let Some(calendar) = &self.calendar else {
            return Ok(());
        };
        if self.shows(Segment::Streak) {
            let known = reader.state(STREAK, ())?;
            let (days, run) = streak::current(reader, calendar, known, lifetime.replies)?;
            figures.streak = Some(days);
            if run.is_some() {
                notes.push(Box::new(move |writer| writer.set_state(STREAK, (), &run)));
            }
        }
        let mut periods = Periods::new(reader, &self.silent.config, calendar)?;
        if self.shows(Segment::Today) || self.shows(Segment::TodayUsd) {
            figures.today = Some(periods.spent(BudgetSpan::Day)?);
        }
        if self.shows(Segment::Budget) {
            let limits = answer.limits.shown(&self.payload.limits, self.now);
            figures.budgets =
                periods.budgets(&figures.cost.clone().unwrap_or_default(), &limits)?;
        }
        if let Some(kept) = periods.into_saved() {
            notes.push(Box::new(move |writer| writer.set_state(PERIODS, (), &kept)));
        }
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
