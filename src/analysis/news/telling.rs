//! Decides what is news. This is pure: from what the ledger says, what the user knows and the config, it gives the news
//! and what the user knows afterwards.

use std::collections::BTreeSet;

use super::ahead::{LongContext, WORTH_SAYING_USD};
use super::spending::Spending;
use super::told::Told;
use super::{News, TurnSummary};
use crate::analysis::budget::{BudgetUse, WARNING_SHARE};
use crate::analysis::game::achievements;
use crate::analysis::game::habits::Habit;
use crate::analysis::limits::history::Account;
use crate::claude::payload::ColdResume;
use crate::config::budget::BudgetSpan;
use crate::config::{Config, ShowWhen};
use crate::ledger::SessionTotals;
use crate::model::level::Level;
use crate::model::limit::is_of_subscription;

/// A cache miss is news from either of these on.
const COSTLY_MISS_USD: f64 = 0.25;
const COSTLY_MISS_TOKENS: i64 = 50_000;
/// A window has one warning, which is kept until this percentage is used.
const LIMIT_WARNING_PERCENT: f64 = 50.0;

/// What the ledger says, and within it what the user knows.
#[derive(Clone, Debug, Default)]
pub struct Situation {
    pub lifetime_xp: i64,
    /// Until the first count ends, the lifetime is only a part of the history, so levels and achievements wait.
    pub is_counting_history: bool,
    pub told: Told,
    pub session: SessionTotals,
    /// What the session has cost by now.
    pub spending: Spending,
    /// What its latest replies show.
    pub habits: BTreeSet<Habit>,
    pub budgets: Vec<BudgetUse>,
    /// Whose limits apply.
    pub account: Account,
    /// Whether the session is known not to be on a subscription.
    pub is_billed_otherwise: bool,
    pub now: i64,
}

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Start(Start),
    Stop(Stop),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Start {
    pub after_compaction: bool,
    /// Whether the session's files have been read to their end.
    pub caught_up: bool,
    pub cold_resume: Option<ColdResume>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stop {
    /// What the session had earned before this hook read its files.
    pub earned_before: i64,
    pub context_percent: Option<f64>,
    pub long_context: Option<LongContext>,
}

#[derive(Debug, PartialEq)]
pub struct Telling {
    pub news: Vec<News>,
    pub told: Told,
}

/// Whether the setting lets warnings and achievements through.
pub fn has_news(when: ShowWhen) -> bool {
    matches!(when, ShowWhen::Always | ShowWhen::Full | ShowWhen::News)
}

pub fn tell(moment: Moment, state: &Situation, config: &Config) -> Telling {
    let mut telling = Telling {
        news: Vec::new(),
        told: state.told.clone(),
    };
    match moment {
        Moment::Start(start) => telling.start(start, state, config),
        Moment::Stop(stop) => telling.stop(stop, state, config),
    }
    telling
}

impl Telling {
    fn start(&mut self, start: Start, state: &Situation, config: &Config) {
        let after_compaction = start.after_compaction;
        let compacted = self.note_compactions(state);
        if after_compaction {
            // It can come in the middle of a turn, whose gain goes on.
            self.told.session.context_warning = false;
            if compacted && config.watches_context() {
                self.news.push(News::Compacted);
            }
        } else {
            // Any other start makes all that went before old news.
            self.told.session.xp = start.caught_up.then(|| state.session.earned_xp());
            self.note_spending(state);
        }
        // In the middle of a turn, a level-up can wait for the summary.
        let may_announce = match config.greeting {
            ShowWhen::LevelUp | ShowWhen::News => true,
            ShowWhen::Always | ShowWhen::Full => {
                !after_compaction || config.summary == ShowWhen::Never
            }
            ShowWhen::Never => false,
        };
        let level = Level::at(state.lifetime_xp);
        let level_up = may_announce && self.note_level(level, state);
        if config.greeting.shows(level_up) && (level_up || !after_compaction) {
            self.news.push(News::Greeting { level, level_up });
            self.announce_achievements(state);
        }
        if has_news(config.greeting) && !after_compaction {
            self.announce_achievements(state);
            let cold = start
                .cold_resume
                .filter(|cold| cold.usd >= WORTH_SAYING_USD);
            self.news.extend(cold.map(News::ColdResume));
        }
    }

    fn stop(&mut self, stop: Stop, state: &Situation, config: &Config) {
        let earned = state.session.earned_xp();
        let told = self.told.session.xp.replace(earned);
        let gained = (earned - told.unwrap_or(stop.earned_before)).max(0);
        let before = self.note_spending(state);
        let turn = state
            .spending
            .since(&before)
            .filter(|turn| turn.xp == gained);
        let level = Level::at(state.lifetime_xp);
        let level_up = config.summary != ShowWhen::Never && self.note_level(level, state);
        self.note_firsts(state);
        if config.summary.shows(level_up) {
            self.news.push(News::Summary(TurnSummary {
                gained,
                turn: turn.clone(),
                level,
                level_up,
            }));
            self.announce_achievements(state);
        }
        if config.summary != ShowWhen::Never {
            self.warn_of_budgets(state);
        }
        if has_news(config.summary) {
            self.announce_achievements(state);
            let missed = turn.filter(|turn| {
                turn.miss_usd >= COSTLY_MISS_USD || turn.miss_tokens >= COSTLY_MISS_TOKENS
            });
            self.news.extend(missed.map(News::CacheMiss));
            self.warn_of_limits(state);
            if let Some(long) = stop
                .long_context
                .filter(|_| !self.told.session.long_context)
            {
                self.told.session.long_context = true;
                self.news.push(News::LongContext(long));
            }
        }
        self.watch_context(stop.context_percent, state, config);
    }

    fn watch_context(&mut self, percent: Option<f64>, state: &Situation, config: &Config) {
        let compacted = self.note_compactions(state);
        if compacted && config.watches_context() {
            self.news.push(News::Compacted);
        }
        let high = percent.filter(|&percent| config.context_is_high(percent));
        if let Some(percent) = high
            && (compacted || !self.told.session.context_warning)
        {
            self.news.push(News::ContextFull { percent });
        }
        self.told.session.context_warning = high.is_some();
    }

    /// Returns what it was before.
    fn note_spending(&mut self, state: &Situation) -> Spending {
        self.told
            .session
            .spending
            .replace(state.spending.clone())
            .unwrap_or_default()
    }

    /// The achievements that one reply earns need not wait for a pass over the history.
    fn note_firsts(&mut self, state: &Situation) {
        let told = &mut self.told.announced;
        for achievement in &achievements::ALL {
            if state.habits.contains(&achievement.habit)
                && !told.achievements.contains(achievement.id)
            {
                told.unannounced.insert(achievement.id.into());
            }
        }
    }

    fn announce_achievements(&mut self, state: &Situation) {
        if state.is_counting_history {
            return;
        }
        let told = &mut self.told.announced;
        let all = achievements::ALL.iter();
        let new: Vec<_> = all
            .filter(|one| told.unannounced.contains(one.id))
            .collect();
        told.achievements.append(&mut told.unannounced);
        if !new.is_empty() {
            self.news.push(News::Achievements(new));
        }
    }

    /// A budget that sessions share is warned of in whichever ends a turn first.
    fn warn_of_budgets(&mut self, state: &Situation) {
        let mut unpriced = 0;
        for one in &state.budgets {
            let warned = match one.budget.span {
                BudgetSpan::Session => &mut self.told.session.budget,
                _ => &mut self.told.budgets,
            };
            let mark = if one.is_reached() { "reached" } else { "near" };
            if one.share() >= WARNING_SHARE && warned.is_first(one, mark) {
                self.news.push(News::Budget(one.clone()));
            }
            if one.spent.unpriced_replies > 0 && warned.is_first(one, "unpriced") {
                unpriced = unpriced.max(one.spent.unpriced_replies);
            }
        }
        self.news
            .extend((unpriced > 0).then_some(News::Unbudgeted(unpriced)));
    }

    /// Once for each window, in whichever terminal a turn ends first.
    fn warn_of_limits(&mut self, state: &Situation) {
        let before = &state.told.limits.limits;
        let latest = before.latest(state.account, state.now);
        for history in &mut self.told.limits.limits.0 {
            if latest.contains(&&*history)
                && is_of_subscription(&history.name) != state.is_billed_otherwise
                && let Some(full_at) = history.forecast(state.now).full_at()
                && history.latest.used >= LIMIT_WARNING_PERCENT
                && !history.warned
            {
                history.warned = true;
                self.news.push(News::LimitFills {
                    name: history.name.clone(),
                    full_at,
                    resets_at: history.resets_at,
                });
            }
        }
    }

    /// Tells whether there has been one since the user last heard.
    fn note_compactions(&mut self, state: &Situation) -> bool {
        let known = std::mem::replace(
            &mut self.told.session.compactions,
            state.session.compactions,
        );
        known < state.session.compactions
    }

    /// Tells whether the level is news.
    fn note_level(&mut self, level: Level, state: &Situation) -> bool {
        let is_news = !state.is_counting_history && level.level > self.told.announced.level.max(1);
        if is_news {
            self.told.announced.level = level.level;
        }
        is_news
    }

    /// For when the ledger cannot note what was told: news is held back rather than repeated on every turn.
    pub fn without_one_time_news(mut self) -> Self {
        self.news.retain_mut(|news| match news {
            News::Greeting { level_up, .. } | News::Summary(TurnSummary { level_up, .. }) => {
                *level_up = false;
                true
            }
            news => matches!(news, News::ColdResume(_)),
        });
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::news::spending::Spent;

    fn state(xp: i64) -> Situation {
        let mut state = Situation {
            lifetime_xp: xp,
            ..Situation::default()
        };
        state.session.totals.tokens.output = xp;
        state
    }

    /// Tells, and keeps what was told.
    fn step(moment: Moment, state: &mut Situation) -> Vec<News> {
        let telling = tell(moment, state, &Config::default());
        state.told = telling.told;
        telling.news
    }

    fn stop(context_percent: f64) -> Moment {
        Moment::Stop(Stop {
            context_percent: Some(context_percent),
            ..Stop::default()
        })
    }

    #[test]
    fn a_level_and_a_gain_are_told_once() {
        let (mut state, level) = (state(1500), Level::at(1500));
        assert_eq!(
            step(stop(1.0), &mut state),
            [News::Summary(TurnSummary {
                gained: 1500,
                turn: None,
                level,
                level_up: true
            })]
        );
        assert_eq!(
            step(stop(1.0), &mut state),
            [News::Summary(TurnSummary {
                gained: 0,
                turn: Some(Spent::default()),
                level,
                level_up: false
            })]
        );
    }

    #[test]
    fn replies_taken_over_from_another_session_are_no_gain() {
        let mut state = state(900);
        state.session.inherited_xp = 600;
        assert!(matches!(
            step(stop(1.0), &mut state)[..],
            [News::Summary(TurnSummary { gained: 300, .. })]
        ));
    }

    #[test]
    fn a_start_makes_old_news_of_all_but_a_compaction_in_mid_turn() {
        for (after_compaction, gained) in [(false, 0), (true, 500)] {
            let mut state = state(500);
            state.session.compactions = 1;
            let news = step(
                Moment::Start(Start {
                    after_compaction,
                    caught_up: true,
                    cold_resume: None,
                }),
                &mut state,
            );
            assert_eq!(news == [News::Compacted], after_compaction);
            let level = Level::at(500);
            assert_eq!(
                step(stop(1.0), &mut state),
                [News::Summary(TurnSummary {
                    gained,
                    turn: (gained == 0).then(Spent::default),
                    level,
                    level_up: false
                })]
            );
        }
    }

    #[test]
    fn a_full_context_is_told_once_for_each_crossing() {
        let mut state = state(5);
        let warned = [79.0, 81.0, 90.0, 10.0, 85.0]
            .map(|percent| step(stop(percent), &mut state).len() == 2);
        assert_eq!(warned, [false, true, false, false, true]);
    }
}
