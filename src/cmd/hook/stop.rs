//! The end of a turn: waits for its last reply, in whichever transcript that lands.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::running::{Hook, LAST_REPLY_WAIT, POLL};
use crate::analysis::news::ahead::{self, LONG_CONTEXT, LongContext};
use crate::analysis::news::telling::{Moment, Stop};
use crate::analysis::news::told::{SESSION_NEWS, SessionTold, WINDOW};
use crate::claude::context_window::ContextWindow;
use crate::claude::output::HookOutput;
use crate::config::ShowWhen;
use crate::ingest::live::LiveOutcome;
use crate::ledger::{SessionId, SessionTotals};
use crate::transcript::files;
use crate::view::badge::Notice;

/// How many other transcripts to try when the named one did not get the turn.
const SESSIONS_TRIED: usize = 3;

/// A session at the end of a turn.
struct EndedTurn {
    session: String,
    /// Before this hook read its files.
    before: Before,
    outcome: LiveOutcome,
    notice: Option<Notice>,
    /// Whether the turn's last reply is in the file.
    arrived: bool,
}

/// Where a session stood before this hook read its files.
#[derive(Clone)]
struct Before {
    earned_xp: i64,
    told: SessionTold,
}

impl Hook<'_> {
    pub(super) fn stop(&self, session: &str) -> Result<HookOutput> {
        let mut turn = self.wait_for_last_reply(session)?;
        if let Some(notice @ Notice::Unusable(_)) = turn.notice {
            return Ok(HookOutput::saying(notice.alone(self.style)));
        }
        if self.ledger.read(|reader| reader.is_forgotten(session))? {
            return Ok(HookOutput::default());
        }
        if !turn.arrived && turn.notice.is_none() {
            turn = self.turn_in_another_transcript()?.unwrap_or(turn);
        }
        if !turn.outcome.found && turn.notice.is_none() {
            // The path and the id are left out, since they may be of something forgotten.
            let missing =
                anyhow!("a turn ended without a transcript, as with --no-session-persistence");
            self.silent.notice(&missing);
        }
        let kept = self
            .ledger
            .read(|reader| reader.state(WINDOW, SessionId::of(&turn.session)))?;
        let window = ContextWindow::latest(self.payload.window, kept);
        let moment = Moment::Stop(Stop {
            earned_before: turn.before.earned_xp,
            context_percent: window
                .and_then(|window| window.percent(turn.outcome.activity.context)),
            long_context: self.silent.logged(self.long_context(&turn)).flatten(),
        });
        self.tell(
            &turn.session,
            moment,
            turn.notice,
            turn.before.told.spending.as_ref(),
        )
    }

    fn long_context(&self, turn: &EndedTurn) -> Result<Option<LongContext>> {
        let activity = turn.outcome.activity;
        if activity.context <= LONG_CONTEXT || turn.before.told.long_context {
            return Ok(None);
        }
        let rates = self.context_rates(&turn.session, activity)?;
        Ok(rates.and_then(|rates| ahead::long_context(rates, activity.context, activity.start_up)))
    }

    fn wait_for_last_reply(&self, session: &str) -> Result<EndedTurn> {
        let before = self.before_turn(session)?;
        loop {
            let turn = self.read_turn(
                session,
                self.silent.transcript(self.payload),
                before.clone(),
            )?;
            let is_unheard =
                self.silent.config.summary == ShowWhen::Never && !self.silent.config.budget.stop();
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
    fn turn_in_another_transcript(&self) -> Result<Option<EndedTurn>> {
        let (Some(_), Some(main)) = (
            &self.payload.last_message,
            self.silent.transcript(self.payload),
        ) else {
            return Ok(None);
        };
        for path in files::sessions_beside(&main)
            .into_iter()
            .take(SESSIONS_TRIED)
        {
            let session = files::session_of(&path);
            let before = self.before_turn(&session)?;
            let earned_before = before.earned_xp;
            let turn = self.read_turn(&session, Some(path), before)?;
            // A session with hooks of its own has counted its turn, whatever words that ended with.
            if turn.arrived && self.session_totals(&session)?.earned_xp() > earned_before {
                return Ok(Some(turn));
            }
        }
        Ok(None)
    }

    fn read_turn(&self, session: &str, main: Option<PathBuf>, before: Before) -> Result<EndedTurn> {
        let (outcome, notice) = self.catch_up(session, main, true);
        // The turn before may have ended with the same words, so there must also be something new.
        let arrived = outcome.found
            && outcome
                .activity
                .ends_turn(self.payload.last_message.as_deref())
            && before.told.xp != Some(self.session_totals(session)?.earned_xp());
        Ok(EndedTurn {
            session: session.into(),
            before,
            outcome,
            notice,
            arrived,
        })
    }

    fn session_totals(&self, session: &str) -> Result<SessionTotals> {
        self.ledger
            .read(|reader| reader.session_totals(SessionId::of(session)))
    }

    /// Where no hook has seen the session yet, what it has cost so far is no part of this turn.
    fn before_turn(&self, session: &str) -> Result<Before> {
        let id = SessionId::of(session);
        self.ledger.read(|reader| {
            let session = reader.session_totals(id)?;
            let mut told = reader.state(SESSION_NEWS, id)?;
            if told.xp.is_none() {
                let known = told.spending.as_ref();
                told.spending = Some(self.pricer(reader).session(id, &session.totals, known)?.0);
            }
            Ok(Before {
                earned_xp: session.earned_xp(),
                told,
            })
        })
    }
}
