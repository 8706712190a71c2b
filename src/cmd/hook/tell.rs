//! Reads what the news is decided from, notes what has been told, and hands it to the views.

use anyhow::Result;

use super::guard;
use super::running::Hook;
use crate::analysis::limits::history::Account;
use crate::analysis::limits::login;
use crate::analysis::news::News;
use crate::analysis::news::spending::Spending;
use crate::analysis::news::telling::{self, Moment, State};
use crate::analysis::news::told::{SessionTold, Told};
use crate::cmd::common::silent::account;
use crate::config::When;
use crate::ingest::first_count;
use crate::ledger::{Reader, SessionId, SessionTotals};
use crate::model::calendar::{self, Calendar};
use crate::model::session::folder_name;
use crate::view::badge::Notice;
use crate::view::messages::{self, LastSession, Summary};

impl Hook<'_> {
    pub(super) fn spending(
        &self,
        reader: &Reader,
        id: SessionId,
        session: &SessionTotals,
        known: Option<&Spending>,
    ) -> Result<Spending> {
        let config = &self.silent.config;
        Spending::of(reader, id, &session.totals, known, config, calendar::now())
    }

    fn state(
        &self,
        reader: &Reader,
        id: SessionId,
        spent_before: Option<&Spending>,
    ) -> Result<State> {
        let session = reader.session_totals(id)?;
        let mut session_told: SessionTold = reader.told(id)?;
        let lifetime_told: Told = reader.told(SessionId::LIFETIME)?;
        if session_told.xp.is_none() && spent_before.is_some() {
            session_told.spending = spent_before.cloned();
        }
        let (mut whose, mut is_billed_otherwise) = (Account::default(), false);
        if !lifetime_told.limits.0.is_empty() {
            whose = Account::of(&account(self.silent.transcript(self.payload).as_deref()));
            let known = reader.session(id)?.unwrap_or_default();
            is_billed_otherwise = login::is_billed_otherwise(reader, id, &known)?;
        }
        Ok(State {
            lifetime_xp: reader.lifetime()?.xp(),
            is_counting_history: first_count::is_unfinished(&self.silent.home),
            spending: self.spending(reader, id, &session, session_told.spending.as_ref())?,
            lifetime_told,
            session_told,
            session,
            account: whose,
            is_billed_otherwise,
            now: calendar::now(),
        })
    }

    /// Works out the news, notes that it has been told, and puts it in words.
    pub(super) fn tell(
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
        let mut telling = telling::tell(moment, &state, config);
        if telling.changes(&state) {
            let noted = self.ledger.write(|writer| {
                // Decided again if another process came between, so that two hooks cannot both announce a level.
                let mut state = state.clone();
                if writer.told::<Told>(SessionId::LIFETIME)? != state.lifetime_told
                    || writer.told::<SessionTold>(id)? != state.session_told
                {
                    state = self.state(writer, id, spent_before)?;
                }
                let telling = telling::tell(moment, &state, config);
                if telling.lifetime_told != state.lifetime_told {
                    writer.tell(SessionId::LIFETIME, |told: &mut Told| {
                        told.clone_from(&telling.lifetime_told)
                    })?;
                }
                writer.tell(id, |told: &mut SessionTold| {
                    told.clone_from(&telling.session_told)
                })?;
                if let Moment::Stop(_) = moment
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
        let notice = notice.or(state.is_counting_history.then_some(Notice::CatchingUp));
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
        let session = reader.session_totals(id)?;
        let known = reader.told::<SessionTold>(id)?.spending;
        let last = LastSession {
            spent: self
                .spending(reader, id, &session, known.as_ref())?
                .whole
                .spent,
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
                let mut lines = vec![messages::session_greeting(level, level_up, self.style)];
                if let Some(last) = self
                    .ledger
                    .read(|reader| self.last_session(reader, state))?
                {
                    lines.push(last.render(self.style));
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
                    When::Full => summary.in_full(self.style),
                    _ => summary.render(self.style),
                })
            }
            News::Achievements(ref earned) => Some(messages::achievements(earned, self.style)),
            News::CacheMiss(miss) => Some(messages::cache_miss(miss, self.style)),
            News::LimitFills {
                ref name,
                full_at,
                resets_at,
            } => {
                let calendar = Calendar::new(None, state.now);
                Some(messages::limit_fills(
                    name, full_at, resets_at, &calendar, self.style,
                ))
            }
            News::ColdResume(cold) => Some(messages::cold_resume(cold, self.style)),
            News::LongContext(long) => Some(messages::long_context(long, self.style)),
            News::Advice { percent } => Some(messages::advice(percent, self.style)),
            News::Compacted => {
                let latest = self.ledger.read(|reader| reader.compactions_of(id))?.pop();
                let loss = guard::latest_loss(self.silent, self.payload);
                latest.map(|compaction| {
                    messages::compacted(&compaction.body, loss.as_ref(), self.style)
                })
            }
            News::ContextFull { percent } => Some(messages::context_warning(
                percent,
                self.silent.config.guide_compaction,
                self.style,
            )),
        })
    }
}
