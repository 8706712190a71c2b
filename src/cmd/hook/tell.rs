//! Reads what the news is decided from, notes what has been told, and hands it to the views.

use anyhow::Result;

use super::guard;
use super::running::Hook;
use super::step;
use crate::analysis::budget::Periods;
use crate::analysis::limits::history::Account;
use crate::analysis::limits::login;
use crate::analysis::news::News;
use crate::analysis::news::limits::account;
use crate::analysis::news::spending::{Pricer, Spending};
use crate::analysis::news::telling::{self, Moment, Situation};
use crate::analysis::news::told::{SESSION_NEWS, Told};
use crate::claude::output::HookOutput;
use crate::cmd::statusline::zone;
use crate::config::When;
use crate::ingest::first_count;
use crate::ledger::{Reader, SessionId};
use crate::model::calendar::{self, Calendar};
use crate::model::session::folder_name;
use crate::view::badge::Notice;
use crate::view::budget;
use crate::view::messages::{self, LastSession, Summary};

impl Hook<'_> {
    pub(super) fn pricer<'a>(&'a self, ledger: &'a Reader<'a>) -> Pricer<'a> {
        Pricer {
            ledger,
            config: &self.silent.config,
            now: calendar::now(),
        }
    }

    fn situation(
        &self,
        reader: &Reader,
        id: SessionId,
        spent_before: Option<&Spending>,
    ) -> Result<Situation> {
        let (config, now) = (&self.silent.config, calendar::now());
        let session = reader.session_totals(id)?;
        let mut told = Told::read(reader, id)?;
        if told.session.xp.is_none() && spent_before.is_some() {
            told.session.spending = spent_before.cloned();
        }
        let (mut whose, mut is_billed_otherwise) = (Account::default(), false);
        if !told.limits.limits.0.is_empty() {
            whose = Account::of(&account(self.silent.transcript(self.payload).as_deref()));
            let known = reader.session(id)?.unwrap_or_default();
            is_billed_otherwise = login::is_billed_otherwise(reader, id, &known)?;
        }
        let (spending, habits) =
            self.pricer(reader)
                .session(id, &session.totals, told.session.spending.as_ref())?;
        let mut budgets = Vec::new();
        if !config.budget.0.is_empty() {
            let calendar = Calendar::new(zone::of_system(), now);
            let mut limits = told.limits.latest(whose, now);
            limits.retain(|_| !is_billed_otherwise);
            budgets = Periods::new(reader, config, &calendar)?.budgets(&spending.whole, &limits)?;
        }
        Ok(Situation {
            lifetime_xp: reader.lifetime()?.xp(),
            is_counting_history: first_count::is_unfinished(&self.silent.home),
            told,
            session,
            spending,
            habits,
            budgets,
            account: whose,
            is_billed_otherwise,
            now,
        })
    }

    /// Works out the news, notes that it has been told, and puts it in words.
    pub(super) fn tell(
        &self,
        session: &str,
        moment: Moment,
        notice: Option<Notice>,
        spent_before: Option<&Spending>,
    ) -> Result<HookOutput> {
        let (id, config) = (SessionId::of(session), &self.silent.config);
        let mut state = self
            .ledger
            .read(|reader| self.situation(reader, id, spent_before))?;
        let mut telling = telling::tell(moment, &state, config);
        if telling.told != state.told {
            let noted = self.ledger.write(|writer| {
                // Decided again if another process came between, so that two hooks cannot both announce a level.
                let mut state = state.clone();
                if Told::read(writer, id)? != state.told {
                    state = self.situation(writer, id, spent_before)?;
                }
                let telling = telling::tell(moment, &state, config);
                telling.told.write(&state.told, writer, id)?;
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
        // Another Stop hook, or a scheduled prompt, could set Claude going again.
        let ends_run = matches!(moment, Moment::Stop(_)) && step::is_due(self.silent, self.payload);
        Ok(HookOutput {
            lines: lines.filter_map(Result::transpose).collect::<Result<_>>()?,
            context: None,
            stop_reason: step::stop_reason(&state.budgets).filter(|_| ends_run),
        })
    }

    /// The client shows nothing at a session's end, so the next one in the project says what it came to.
    fn last_session(&self, reader: &Reader, state: &Situation) -> Result<Option<LastSession>> {
        let is_new = state.session.totals.replies == 0;
        let Some(cwd) = self.payload.cwd.as_ref().filter(|_| is_new) else {
            return Ok(None);
        };
        let Some(id) = reader.last_session_in(&folder_name(&cwd.to_string_lossy()))? else {
            return Ok(None);
        };
        let session = reader.session_totals(id)?;
        let known = reader.state(SESSION_NEWS, id)?.spending;
        let (spending, _) = self
            .pricer(reader)
            .session(id, &session.totals, known.as_ref())?;
        let last = LastSession {
            spent: spending.whole,
            reminders: session.totals.reminder_count(),
        };
        Ok(Some(last).filter(|last| last.spent.replies > 0))
    }

    fn in_words(
        &self,
        news: &News,
        id: SessionId,
        state: &Situation,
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
                ref turn,
                level,
                level_up,
            } => {
                let summary = Summary {
                    gained,
                    turn: turn.as_ref(),
                    level,
                    level_up,
                    session: &state.session,
                    spent: &state.spending.whole,
                    notice,
                };
                Some(match self.silent.config.summary {
                    When::Full => summary.in_full(self.style),
                    _ => summary.render(self.style),
                })
            }
            News::Achievements(ref earned) => Some(messages::achievements(earned, self.style)),
            News::CacheMiss(ref turn) => Some(messages::cache_miss(turn, self.style)),
            News::Budget(ref used) => {
                Some(self.style.alarm(self.style.plain(&budget::warning(used))))
            }
            News::Unbudgeted(replies) => Some(self.style.notable(budget::uncounted(replies))),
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
