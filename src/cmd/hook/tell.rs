//! Reads what the news is decided from, notes what has been told, and hands it to the views.

use anyhow::Result;

use super::guard;
use super::running::Hook;
use super::step;
use crate::analysis::budget::Periods;
use crate::analysis::limits::history::Account;
use crate::analysis::limits::login;
use crate::analysis::news::News;
use crate::analysis::news::ahead::ContextRates;
use crate::analysis::news::limits::account;
use crate::analysis::news::spending::{Pricer, Spending};
use crate::analysis::news::telling::{self, Moment, Situation};
use crate::analysis::news::told::Told;
use crate::analysis::query;
use crate::claude::output::HookOutput;
use crate::cmd::statusline::zone;
use crate::config::ShowWhen;
use crate::ingest::first_count;
use crate::ledger::{Reader, SessionId};
use crate::model::calendar::{self, Calendar};
use crate::model::session::folder_name;
use crate::transcript::activity::Activity;
use crate::view::badge::Notice;
use crate::view::budget;
use crate::view::messages;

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
            is_billed_otherwise = login::is_billed_otherwise(reader, id, &known, config)?;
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
    fn last_session(&self, reader: &Reader, state: &Situation) -> Result<Option<String>> {
        let is_new = state.session.totals.replies == 0;
        let Some(cwd) = self.payload.cwd.as_ref().filter(|_| is_new) else {
            return Ok(None);
        };
        let Some(id) = reader.last_session_in(&folder_name(&cwd.to_string_lossy()))? else {
            return Ok(None);
        };
        let totals = reader.session_totals(id)?.totals;
        let spent = self.pricer(reader).session_so_far(id, &totals)?;
        Ok((spent.replies > 0)
            .then(|| messages::last_session(&spent, totals.reminder_count(), self.style)))
    }

    fn in_words(
        &self,
        news: &News,
        id: SessionId,
        state: &Situation,
        notice: Option<Notice>,
    ) -> Result<Option<String>> {
        let (config, style) = (&self.silent.config, self.style);
        Ok(Some(match news {
            &News::Greeting { level, level_up } => {
                let mut lines = vec![messages::greeting(level, level_up, style)];
                lines.extend(
                    self.ledger
                        .read(|reader| self.last_session(reader, state))?,
                );
                lines.join("\n")
            }
            News::Summary(turn) if config.summary == ShowWhen::Full => {
                turn.in_full(&state.session, notice, style)
            }
            News::Summary(turn) => {
                turn.render(&state.session.totals, &state.spending.whole, notice, style)
            }
            News::Achievements(earned) => messages::achievements(earned, style),
            News::CacheMiss(turn) => messages::cache_miss(turn, style),
            News::Budget(used) => style.alarm(style.plain(&budget::warning(used))),
            News::Unbudgeted(replies) => style.notable(budget::uncounted(*replies)),
            News::LimitFills {
                name,
                full_at,
                resets_at,
            } => {
                let calendar = Calendar::new(None, state.now);
                messages::limit_fills(name, *full_at, *resets_at, &calendar, style)
            }
            News::ColdResume(cold) => messages::cold_resume(*cold, style),
            News::LongContext(long) => messages::long_context(*long, style),
            News::Compacted => {
                let Some(latest) = self.ledger.read(|reader| reader.compactions_of(id))?.pop()
                else {
                    return Ok(None);
                };
                let loss = guard::latest_loss(self.silent, self.payload);
                messages::compacted(&latest.body, loss.as_ref(), style)
            }
            News::ContextFull { percent } => {
                messages::context_warning(*percent, config.guide_compaction, style)
            }
        }))
    }

    /// What the main thread's latest reply paid for its context.
    pub(super) fn context_rates(
        &self,
        session: &str,
        activity: Activity,
    ) -> Result<Option<ContextRates>> {
        let Some(at) = activity.last_reply else {
            return Ok(None);
        };
        self.ledger.read(|reader| {
            let groups = reader.session_groups(SessionId::of(session), at, at)?;
            let prices = &mut query::prices(&self.silent.config, reader);
            Ok(ContextRates::of(&groups, prices))
        })
    }
}
