//! Asks the ledger for all that the badge needs of it, after counting what the session has gained.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::limits::{Followed, Known};
use super::notes::{KeptStreak, KeptWindow, Notes};
use super::question::Question;
use crate::analysis::game::streak;
use crate::analysis::limits::history::Account;
use crate::analysis::limits::login::is_billed_otherwise;
use crate::analysis::limits::window::CLOCK_SKEW;
use crate::claude::context_window::ContextWindow;
use crate::cmd::common::background;
use crate::config::segment::Segment;
use crate::ingest::live::{Live, LiveOutcome};
use crate::ledger::{Fault, Ledger, Reader, SessionId, Timeout};
use crate::model::calendar::{Day, HOUR, QUARTER_HOUR, Window};
use crate::model::limit::Reading;
use crate::model::totals::{Name, TagCounts, Tokens};
use crate::transcript::activity::Activity;
use crate::transcript::lines::Budget;
use crate::view::badge::Notice;

const READING: Duration = Duration::from_millis(100);
const TIMEOUT: Timeout = Timeout::EachStep(Duration::from_millis(25));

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
    pub limits: Known,
    #[serde(skip)]
    pub notice: Option<Notice>,
    /// Whether there was nothing to count or to note.
    #[serde(skip)]
    pub was_idle: bool,
}

impl Question<'_> {
    /// The ledger is left in `opened`, to be closed once the badge is out.
    pub fn ask(&self, opened: &mut Option<Ledger>) -> Result<Answer> {
        let (silent, started) = (self.silent, Instant::now());
        let ledger = match Ledger::open(&silent.home, TIMEOUT) {
            Err(error) if Fault::of(&error) == Some(Fault::Outdated) => {
                background::upgrade(&silent.home)?;
                return Err(error);
            }
            ledger => opened.insert(ledger?),
        };
        let live = Live {
            home: &silent.home,
            session: self.session(),
            budget: Budget {
                deadline: Some(started + READING),
                leave_huge_lines: true,
            },
            lock_deadline: started,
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
            self.limits(reader, &outcome, &mut answer, &mut notes)
        })?;
        if notice.is_some() {
            // Neither is worth a wait for a ledger that is busy.
            (notes.streak, notes.window) = (None, None);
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
        if self.segments.contains(&Segment::Burn) {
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
            let kept: KeptStreak = reader.told(SessionId::LIFETIME)?;
            let streak = streak::current(reader, calendar, kept.streak, lifetime.replies)?;
            (answer.streak, notes.streak) = (Some(streak.days), streak.to_keep);
        }
        Ok(())
    }

    fn own_session(&self, reader: &Reader, answer: &mut Answer, notes: &mut Notes) -> Result<()> {
        let Some(id) = self.payload.session.as_deref().map(SessionId::of) else {
            return Ok(());
        };
        let totals = reader.session_totals(id)?.totals;
        answer.session = Some((totals.tokens, totals.reminders));
        let kept: KeptWindow = reader.told(id)?;
        answer.window = ContextWindow::latest(self.payload.window, kept.window);
        if answer.window != kept.window && self.files.is_some() {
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
        let before: Followed = reader.told(SessionId::LIFETIME)?;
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
        notes.for_trails = (followed != before).then_some(readings);
        answer.limits = Known {
            account: Account::of(&self.account),
            trails: followed.limits,
            stated_at: read_at,
            is_billed_otherwise: is_billed_otherwise(reader, id, &session)?,
        };
        Ok(())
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
