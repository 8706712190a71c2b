//! Tries each change on the user's own history, ranks those that would have paid, and judges those that were made.
//!
//! No advice holds for everyone, so nothing here is a rule of thumb: a change that would have lost is reported as such.
//! Each trial replays the history as it was, so their savings overlap and must never be added up.

mod amount;
mod change;
mod history;
mod item;
mod replay;
mod setup;
mod step;
mod things;
mod trials;

use anyhow::Result;

pub use amount::{Amount, Bounds, percent};
pub use change::{Change, ChangeVerdict, Outcome};
pub use item::{AdviceItem, Confidence, Rejection};
pub use setup::{FileKind, Setting, Setup, with_tilde};

use super::{BySource, each_charge, walk};
use crate::analysis::query::{By, Query, Sum};
use crate::ledger::Ledger;
use crate::ledger::threads::Thread;
use crate::model::calendar;
use amount::Tariffs;
use history::History;
use step::Step;
use things::Thing;

pub const MOST_ADVICE: usize = 5;
/// Fewer replies have too few pauses to judge a cache's lifetime by, and are too few to rule any change out.
pub const ENOUGH_REPLIES: i64 = 200;
const NAMED_THINGS: usize = 3;

pub struct Advice {
    pub spent: CostBreakdown,
    /// The largest saving first. One that is only of price comes last.
    pub advice: Vec<AdviceItem>,
    pub rejected: Vec<AdviceItem>,
    pub verdicts: Vec<ChangeVerdict>,
    /// The changes by hand that have been seen for the first time, and those that have gone.
    found: Vec<Change>,
    gone: Vec<Change>,
}

/// Where the money went.
pub struct CostBreakdown {
    pub sum: Sum,
    pub cost: Amount,
    pub sessions: usize,
    pub sources: BySource,
    /// The costliest things in the largest source, by name.
    pub largest: Vec<(String, f64)>,
    /// The first of them is more than a session's share of that source.
    pub is_itemised: bool,
    /// The least that is worth advising, in the dollars of [`Saving::worth`].
    pub smallest_saving: f64,
}

impl CostBreakdown {
    pub fn usd(&self) -> f64 {
        self.sum.usd()
    }

    pub fn is_enough_history(&self) -> bool {
        self.sum.replies >= ENOUGH_REPLIES
    }

    pub fn is_mostly_subscription(&self) -> bool {
        self.cost.subscription_usd() > self.usd() / 2.0
    }

    fn new(sum: Sum, history: &History) -> Self {
        let mut sources = BySource::default();
        for ((source, _), thing) in &history.things {
            sources[*source] += thing.total.cost.usd;
        }
        let first = sources.largest_first().first().map(|&(source, _)| source);
        let things = history
            .things
            .iter()
            .filter(|((source, _), _)| Some(*source) == first);
        let mut things = Vec::from_iter(things.map(|((_, thing), it)| (thing, it.total.cost.usd)));
        things.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        things.truncate(NAMED_THINGS);
        let largest = things
            .iter()
            .map(|(thing, usd)| (thing.name(history), *usd));
        Self {
            sum,
            cost: history.cost,
            sessions: history.sessions.len(),
            sources,
            largest: largest.collect(),
            is_itemised: !matches!(things.first(), Some((Thing::Session(_), _))),
            smallest_saving: history.smallest_saving(),
        }
    }
}

impl Advice {
    /// Of the replies that the query takes. `progress` is told how far each of two passes has come.
    pub fn new(
        query: &Query,
        setup: &Setup,
        with_titles: bool,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Self> {
        let ledger = query.context.ledger;
        query.sessions()?;
        let (changes, mut gone): (_, Vec<_>) =
            Change::all(ledger)?.into_iter().partition(Change::stands);
        gone.retain(|change| change.row.by_hand);
        let mut history = History {
            query,
            setup,
            with_titles,
            changes,
            sessions: Default::default(),
            cost: Amount::default(),
            things: Default::default(),
        };
        let (mut trials, mut sum) = (trials::all(&history), Sum::default());
        let prices = query.prices();
        let mut tariffs = Tariffs { query, prices };

        each_charge(
            query,
            &[By::File],
            &mut query.prices(),
            progress,
            |charged| {
                let group = charged.group;
                sum.add_replies(group, tariffs.prices.cost(group));
                history.add_charge(charged, tariffs.of(group));
                for trial in &mut trials {
                    trial.see_replies(group, &mut tariffs);
                }
            },
        )?;
        let sessions: Vec<_> = history.sessions.keys().copied().collect();
        ledger.each_thread(sessions, progress, |thread| {
            let steps = steps(&thread, &mut tariffs);
            for step in steps.iter().filter(|step| step.counts()) {
                history.add_arrivals(step);
            }
            for trial in &mut trials {
                trial.see_thread(&thread, &steps);
            }
        })?;

        history.things = things::add_up(&history);
        let mut items = Vec::new();
        for trial in trials {
            items.extend(trial.items(&history)?);
        }
        let (mut verdicts, mut found) = (Vec::new(), Vec::new());
        for item in &items {
            let mut change = history.change(item.id).cloned();
            if change.is_none() {
                change = Change::found(item, calendar::now()).transpose()?;
                found.extend(change.clone());
            }
            let is_in_span =
                |change: &Change| query.window.to.is_none_or(|to| to > change.row.applied_at);
            let change = change.filter(is_in_span);
            verdicts.extend(change.map(|change| ChangeVerdict::new(change, item, &history)));
        }
        verdicts.sort_by_key(|verdict| verdict.change.row.applied_at);
        let spent = CostBreakdown::new(sum, &history);
        let (advice, rejected) = rank(items, &spent);
        Ok(Self {
            spent,
            advice,
            rejected,
            verdicts,
            found,
            gone,
        })
    }

    /// Notes when each change by hand was first seen, so that its verdict has a start.
    pub fn note_changes(&self, ledger: &Ledger) -> Result<()> {
        self.gone.iter().try_for_each(|it| it.forget(ledger))?;
        self.found.iter().try_for_each(|it| it.save(ledger))
    }

    /// The low end of the best saving that is more than a ceiling or a price, as a share of the cost.
    pub fn first_share(&self) -> Option<f64> {
        let mut items = self.advice.iter();
        let first = items
            .find(|item| matches!(item.basis, Confidence::Arithmetic | Confidence::SameWork))?;
        Some(first.saved().worth.low / self.spent.usd())
    }
}

fn steps<'t>(thread: &'t Thread, tariffs: &mut Tariffs) -> Vec<Step<'t>> {
    let mut steps: Vec<Step> = Vec::with_capacity(thread.replies.len());
    let (mut waiting, query) = (&thread.arrivals[..], tariffs.query);
    walk(thread, |reply, context| {
        let group = &reply.group;
        if !reply.is_further {
            let arrivals;
            (arrivals, waiting) = waiting.split_at(waiting.partition_point(|it| it.0 <= group.at));
            let is_taken = query.window.contains(group.at) && query.takes(group);
            let tariff = is_taken.then(|| tariffs.of(group)).flatten();
            steps.push(Step::new(steps.last(), reply, arrivals, context, tariff));
        }
    });
    steps
}

/// Those that are advised, and the others.
fn rank(mut items: Vec<AdviceItem>, spent: &CostBreakdown) -> (Vec<AdviceItem>, Vec<AdviceItem>) {
    items.retain(|item| item.saving.is_some());
    items.sort_by(|a, b| b.saved().worth.low.total_cmp(&a.saved().worth.low));
    items.sort_by_key(|item| item.basis == Confidence::PriceOnly);
    let (mut advice, mut rejected) = (Vec::new(), Vec::new());
    for mut item in items {
        let is_set = item.setting.as_ref().is_some_and(Setting::is_in_force);
        let reason = match item.saved().worth {
            _ if item.is_taken || is_set => Some(Rejection::AlreadyTaken),
            Bounds { high, .. } if high < 0.0 => Some(Rejection::CostsMore),
            Bounds { low, .. } if low < spent.smallest_saving => Some(Rejection::TooSmall),
            _ if item.rejection.is_some() => item.rejection,
            _ if advice.len() == MOST_ADVICE => Some(Rejection::Outranked),
            _ => None,
        };
        item.rejection = reason;
        match reason {
            None => advice.push(item),
            Some(_) => rejected.push(item),
        }
    }
    (advice, rejected)
}
