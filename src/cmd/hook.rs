//! `xptally hook`: counts what the session gained, and tells the user what is new.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::output::client_paint;
use super::silent::{Silent, account, print};
use super::{background, guard, slash};
use crate::calendar::{self, Calendar};
use crate::claude::payload::{HookEvent, Payload};
use crate::claude::{output, stdin};
use crate::config::When;
use crate::context::ContextWindow;
use crate::ingest::live::{Live, Outcome};
use crate::ledger::{Fault, Ledger, Patience, Reader, SessionId, Standing};
use crate::model::session::folder_name;
use crate::news::spending::Spending;
use crate::news::{self, Moment, News, State};
use crate::transcript::files;
use crate::transcript::lines::Budget;
use crate::view::Paint;
use crate::view::badge::Notice;
use crate::view::messages::{self, LastSession, Summary};

const READING: Duration = Duration::from_millis(600);
const WAITING: Duration = Duration::from_millis(800);
/// An interactive Stop fires before the turn's last reply is in the file.
const LAST_REPLY_WAIT: Duration = Duration::from_millis(400);
const POLL: Duration = Duration::from_millis(10);
/// How many other transcripts to try when the named one did not get the turn.
const SESSIONS_TRIED: usize = 3;

pub fn run(runner: slash::Runner) {
    let started = Instant::now();
    let Ok(silent) = Silent::begin("hook", None) else {
        return;
    };
    let Some(payload) = silent.logged(stdin::read().and_then(|stdin| Payload::parse(&stdin)))
    else {
        return;
    };
    let paint = client_paint(&silent.config);
    let when = match &payload.event {
        HookEvent::Command { name, arguments } => {
            return slash::answer(name, arguments, &silent, &payload, runner)
                .iter()
                .for_each(|text| print(&output::command_answer(text)));
        }
        HookEvent::PreCompact => return guard::guide_compaction(&silent),
        HookEvent::SideCallStop => return guard::note_summary(&silent, &payload),
        HookEvent::SubagentStart => return guard::brief_agent(&silent, &payload),
        HookEvent::SessionStart { .. } => silent.config.greeting,
        HookEvent::Stop => silent.config.summary,
        HookEvent::Other if payload.session.is_none() => return,
        HookEvent::Other => When::Never,
    };
    let opened = open(&silent, started);
    let lines = opened.and_then(|ledger| {
        let hook = Hook {
            silent: &silent,
            payload: &payload,
            ledger,
            started,
            paint,
        };
        let lines = hook.handle()?;
        hook.ledger.close();
        Ok(lines)
    });
    let lines = lines.unwrap_or_else(|error| match silent.notice(&error) {
        notice @ (Notice::Unusable(_) | Notice::NotCounting) if when != When::Never => {
            vec![notice.alone(paint)]
        }
        _ => Vec::new(),
    });
    if let Some(names) = guard::names_for_model(&silent, &payload) {
        print(&output::session_context(&names, &lines));
    } else if !lines.is_empty() {
        print(&output::message(&lines.join("\n")));
    }
}

/// A ledger of an older format is left to a detached run, which a small one does not keep waiting.
fn open(silent: &Silent, started: Instant) -> Result<Ledger> {
    loop {
        match Ledger::open(&silent.home, Patience::Until(started + WAITING)) {
            Err(error)
                if Fault::of(&error) == Some(Fault::Outdated)
                    && started.elapsed() < LAST_REPLY_WAIT =>
            {
                background::upgrade(&silent.home)?;
                std::thread::sleep(POLL);
            }
            opened => return opened,
        }
    }
}

struct Hook<'a> {
    silent: &'a Silent,
    payload: &'a Payload,
    ledger: Ledger,
    started: Instant,
    paint: Paint,
}

/// A session at the end of a turn.
struct Turn {
    session: String,
    /// Before this hook read its files.
    before: Standing,
    outcome: Outcome,
    notice: Option<Notice>,
    /// Whether the turn's last reply is in the file.
    arrived: bool,
}

impl Hook<'_> {
    fn handle(&self) -> Result<Vec<String>> {
        let session = self.payload.session.as_deref();
        match (&self.payload.event, session) {
            (&HookEvent::SessionStart { after_compaction }, _) => {
                self.start(session, after_compaction)
            }
            (HookEvent::Stop, Some(session)) => self.stop(session),
            (_, Some(session)) => {
                self.catch_up(session, self.silent.transcript(self.payload), true);
                Ok(Vec::new())
            }
            (_, None) => Ok(Vec::new()),
        }
    }

    fn catch_up(
        &self,
        session: &str,
        main: Result<Option<PathBuf>>,
        look_beside: bool,
    ) -> (Outcome, Option<Notice>) {
        let deadline = self.started + READING;
        let live = Live {
            home: &self.silent.home,
            session,
            budget: Budget {
                deadline: Some(deadline),
                leave_huge_lines: false,
            },
            lock_deadline: deadline,
            look_beside,
            keep_titles: self.silent.config.keep_titles,
        };
        self.silent.catch_up(&live, &self.ledger, main)
    }

    fn start(&self, session: Option<&str>, after_compaction: bool) -> Result<Vec<String>> {
        let session = session.unwrap_or_default();
        let (_, notice) = self.catch_up(session, self.silent.transcript(self.payload), false);
        if let Some(notice @ Notice::Unusable(_)) = notice {
            return Ok(vec![notice.alone(self.paint)]);
        }
        self.silent
            .logged(background::backfill_hourly(&self.silent.home));
        self.tell(
            session,
            Moment::Start {
                after_compaction,
                caught_up: notice.is_none(),
            },
            notice,
            None,
        )
    }

    fn stop(&self, session: &str) -> Result<Vec<String>> {
        let mut turn = self.wait_for_last_reply(session)?;
        if let Some(notice @ Notice::Unusable(_)) = turn.notice {
            return Ok(vec![notice.alone(self.paint)]);
        }
        if self.ledger.read(|reader| reader.is_forgotten(session))? {
            return Ok(Vec::new());
        }
        if !turn.arrived && turn.notice.is_none() {
            turn = self.turn_in_another_transcript()?.unwrap_or(turn);
        }
        if !turn.outcome.found && turn.notice.is_none() {
            let named = self.payload.transcript.clone().unwrap_or_default();
            self.silent.notice(&anyhow!(
                "no transcript of session {session} at {}",
                named.display()
            ));
        }
        let window = ContextWindow::latest(self.payload.window, turn.before.told.window);
        let moment = Moment::Stop {
            earned_before: turn.before.earned_xp(),
            context_percent: window
                .and_then(|window| window.percent(turn.outcome.activity.context)),
        };
        self.tell(
            &turn.session,
            moment,
            turn.notice,
            turn.before.told.spending.as_ref(),
        )
    }

    fn wait_for_last_reply(&self, session: &str) -> Result<Turn> {
        let before = self.standing_before_turn(session)?;
        loop {
            let turn = self.read_turn(
                session,
                self.silent.transcript(self.payload),
                before.clone(),
            )?;
            let is_unheard = self.silent.config.summary == When::Never;
            if turn.arrived
                || turn.notice.is_some()
                || is_unheard
                || self.started.elapsed() >= LAST_REPLY_WAIT
            {
                return Ok(turn);
            }
            std::thread::sleep(POLL);
        }
    }

    /// A client can go on naming an old session while its replies go to a new one.
    fn turn_in_another_transcript(&self) -> Result<Option<Turn>> {
        let (Some(_), Some(main)) = (
            &self.payload.last_message,
            self.silent.transcript(self.payload)?,
        ) else {
            return Ok(None);
        };
        for path in files::sessions_beside(&main)
            .into_iter()
            .take(SESSIONS_TRIED)
        {
            let session = files::session_of(&path);
            let before = self.standing_before_turn(&session)?;
            let earned_before = before.earned_xp();
            let turn = self.read_turn(&session, Ok(Some(path)), before)?;
            // A session with hooks of its own has counted its turn, whatever words that ended with.
            if turn.arrived && self.standing(&session)?.earned_xp() > earned_before {
                return Ok(Some(turn));
            }
        }
        Ok(None)
    }

    fn read_turn(
        &self,
        session: &str,
        main: Result<Option<PathBuf>>,
        before: Standing,
    ) -> Result<Turn> {
        let (outcome, notice) = self.catch_up(session, main, true);
        // The turn before may have ended with the same words, so there must also be something new.
        let arrived = outcome.found
            && outcome
                .activity
                .ends_turn(self.payload.last_message.as_deref())
            && before.told.xp != Some(self.standing(session)?.earned_xp());
        Ok(Turn {
            session: session.into(),
            before,
            outcome,
            notice,
            arrived,
        })
    }

    fn standing(&self, session: &str) -> Result<Standing> {
        self.ledger
            .read(|reader| reader.standing(SessionId::of(session)))
    }

    fn spending(&self, reader: &Reader, id: SessionId, session: &Standing) -> Result<Spending> {
        let (known, config) = (session.told.spending.as_ref(), &self.silent.config);
        Spending::of(reader, id, &session.totals, known, config, calendar::now())
    }

    /// Where no hook has seen the session yet, what it has cost so far is no part of this turn.
    fn standing_before_turn(&self, session: &str) -> Result<Standing> {
        let id = SessionId::of(session);
        self.ledger.read(|reader| {
            let mut standing = reader.standing(id)?;
            if standing.told.xp.is_none() {
                standing.told.spending = Some(self.spending(reader, id, &standing)?);
            }
            Ok(standing)
        })
    }

    fn state(
        &self,
        reader: &Reader,
        id: SessionId,
        spent_before: Option<&Spending>,
    ) -> Result<State> {
        let (mut session, lifetime_told) =
            (reader.standing(id)?, reader.told(SessionId::LIFETIME)?);
        if session.told.xp.is_none() && spent_before.is_some() {
            session.told.spending = spent_before.cloned();
        }
        let account = if lifetime_told.limits.is_empty() {
            String::new()
        } else {
            account(
                self.silent
                    .transcript(self.payload)
                    .ok()
                    .flatten()
                    .as_deref(),
            )
        };
        Ok(State {
            lifetime_xp: reader.lifetime()?.xp(),
            spending: self.spending(reader, id, &session)?,
            lifetime_told,
            session,
            account,
            now: calendar::now(),
        })
    }

    /// Works out the news, notes that it has been told, and puts it in words.
    fn tell(
        &self,
        session: &str,
        moment: Moment,
        notice: Option<Notice>,
        spent_before: Option<&Spending>,
    ) -> Result<Vec<String>> {
        let (id, config) = (SessionId::of(session), &self.silent.config);
        let mut state = self
            .ledger
            .read(|reader| self.state(reader, id, spent_before))?;
        let mut telling = news::tell(moment, &state, config);
        if telling.changes(&state) {
            let noted = self.ledger.write(|writer| {
                // Decided again if another process came between, so that two hooks cannot both announce a level.
                let mut state = state.clone();
                if writer.told(SessionId::LIFETIME)? != state.lifetime_told
                    || writer.told(id)? != state.session.told
                {
                    state = self.state(writer, id, spent_before)?;
                }
                let telling = news::tell(moment, &state, config);
                if telling.lifetime_told != state.lifetime_told {
                    writer.tell(SessionId::LIFETIME, |told| {
                        told.clone_from(&telling.lifetime_told)
                    })?;
                }
                writer.tell(id, |told| told.clone_from(&telling.session_told))?;
                if let Moment::Stop { .. } = moment
                    && let Some(project) = writer.session(id)?.and_then(|known| known.project)
                {
                    writer.note_last_session(&project.path, id)?;
                }
                Ok((telling, state))
            });
            (telling, state) = self
                .silent
                .logged(noted)
                .unwrap_or((telling.without_one_time_news(), state));
        }
        let lines = telling
            .news
            .iter()
            .map(|news| self.in_words(news, id, &state, notice));
        lines.filter_map(Result::transpose).collect()
    }

    /// The client shows nothing at a session's end, so the next one in the project says what it came to.
    fn last_session(&self, reader: &Reader, state: &State) -> Result<Option<LastSession>> {
        let is_new = state.session.totals.replies == 0;
        let Some(cwd) = self.payload.cwd.as_ref().filter(|_| is_new) else {
            return Ok(None);
        };
        let Some(id) = reader.last_session_in(&folder_name(&cwd.to_string_lossy()))? else {
            return Ok(None);
        };
        let session = reader.standing(id)?;
        let last = LastSession {
            spent: self.spending(reader, id, &session)?.whole.spent,
            reminders: session.totals.reminder_count(),
        };
        Ok(Some(last).filter(|last| last.spent.replies > 0))
    }

    fn in_words(
        &self,
        news: &News,
        id: SessionId,
        state: &State,
        notice: Option<Notice>,
    ) -> Result<Option<String>> {
        Ok(match *news {
            News::Greeting { level, level_up } => {
                let mut lines = vec![messages::session_greeting(level, level_up, self.paint)];
                if let Some(last) = self
                    .ledger
                    .read(|reader| self.last_session(reader, state))?
                {
                    lines.push(last.render(self.paint));
                }
                Some(lines.join("\n"))
            }
            News::Summary {
                gained,
                turn,
                level,
                level_up,
            } => {
                let summary = Summary {
                    gained,
                    turn,
                    level,
                    level_up,
                    session: &state.session,
                    spent: state.spending.whole.spent,
                    notice,
                };
                Some(match self.silent.config.summary {
                    When::Full => summary.in_full(self.paint),
                    _ => summary.render(self.paint),
                })
            }
            News::Achievements(ref earned) => Some(messages::achievements(earned, self.paint)),
            News::CacheMiss(miss) => Some(messages::cache_miss(miss, self.paint)),
            News::LimitFills {
                kind,
                full_at,
                resets_at,
            } => {
                let calendar = Calendar::new(None, state.now);
                Some(messages::limit_fills(
                    kind, full_at, resets_at, &calendar, self.paint,
                ))
            }
            News::Compacted => {
                let latest = self.ledger.read(|reader| reader.compactions_of(id))?.pop();
                let loss = guard::latest_loss(self.silent, self.payload);
                latest.map(|compaction| {
                    messages::compacted(&compaction.body, loss.as_ref(), self.paint)
                })
            }
            News::ContextFull { percent } => Some(messages::context_warning(percent, self.paint)),
        })
    }
}
