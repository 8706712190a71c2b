//! Tries each change on the user's own history, and ranks those that would have paid.
//!
//! No advice holds for everyone, so nothing here is a rule of thumb: a change that would have lost is reported as such.
//! Each trial replays the history as it was, so their savings overlap and must never be added up.

mod cache;
mod cheaper;
mod item;
mod reminders;
mod setup;
mod shorter;
mod skills;
mod step;
mod timeline;

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashMap;

pub use item::{Basis, Change, Item, Range, Rejection, Sender};
pub use setup::Setup;
pub use step::Lifetime;

use super::charge::Charged;
use super::source::{BySource, Part};
use super::walk::{sessions_in, walk};
use crate::ledger::threads::Thread;
use crate::ledger::{Reader, ReplyGroup, Scope};
use crate::model::price::{Prices, Rates};
use crate::model::totals::Name;
use crate::transcript::excerpt::SKILL_LISTING;
use cache::Lifetimes;
use cheaper::{StandardSpeed, SubagentsOnSonnet};
use reminders::HeavyReminders;
use shorter::{FreshStart, SmallerWindow};
use skills::UnusedSkills;
use step::Step;
use timeline::Timeline;

/// A change is advised if its low end is at least this share of the cost, and this many dollars.
const SMALLEST_SHARE: f64 = 0.02;
const SMALLEST_USD: f64 = 1.0;
pub const MOST_ADVICE: usize = 5;
/// Fewer replies have too few pauses to judge a cache's lifetime by, and are too few to rule any change out.
pub const ENOUGH_REPLIES: i64 = 200;

pub struct Advice {
    pub spent: Spent,
    /// The largest saving first. One that is only of price comes last.
    pub advice: Vec<Item>,
    pub rejected: Vec<Item>,
}

/// Where the money went.
#[derive(Default)]
pub struct Spent {
    pub sources: BySource,
    /// The part of each tool and each reminder.
    pub named: HashMap<Part, f64>,
    /// The part that paid for reading the cache.
    pub rereading_usd: f64,
    /// The part that a subscription covered.
    pub subscription_usd: f64,
    pub replies: i64,
    pub sessions: usize,
    pub unpriced_models: BTreeSet<Name>,
}

impl Spent {
    pub fn usd(&self) -> f64 {
        self.sources.total()
    }

    /// That is worth advising.
    pub fn smallest_saving(&self) -> f64 {
        SMALLEST_USD.max(SMALLEST_SHARE * self.usd())
    }

    pub fn is_enough_history(&self) -> bool {
        self.replies >= ENOUGH_REPLIES
    }

    pub fn on_listing_skills(&self) -> f64 {
        let parts = self.named.iter();
        let listings = parts.filter(|(part, _)| part.name.as_deref() == Some(SKILL_LISTING));
        listings.map(|(_, usd)| usd).sum()
    }

    pub fn is_mostly_subscription(&self) -> bool {
        self.subscription_usd > self.usd() / 2.0
    }
}

impl Advice {
    /// The low end of the best ranked change, as a share of the cost.
    pub fn first_share(&self) -> Option<f64> {
        let first = self.advice.first()?;
        (first.change.basis() != Basis::PriceOnly).then(|| first.saved_usd.low / self.spent.usd())
    }
}

/// Of the replies that [`each_charge`](super::each_charge) would visit, which `visit` is shown on the way.
pub fn advise(
    ledger: &Reader,
    scope: &Scope,
    takes: &dyn Fn(&ReplyGroup) -> bool,
    prices: &mut Prices,
    setup: &Setup,
    progress: &mut dyn FnMut(u64, u64),
    mut visit: impl FnMut(&Charged),
) -> Result<Advice> {
    let is_asked = |group: &ReplyGroup| scope.window.contains(group.at) && takes(group);
    let mut trials = Trials {
        timeline: Timeline::new(ledger.sessions()?),
        ..Trials::default()
    };
    ledger.each_thread(sessions_in(ledger, scope, takes)?, progress, |thread| {
        trials.see(&thread, &is_asked, prices, &mut visit);
    })?;
    let (spent, items) = trials.finish(ledger, setup)?;
    Ok(ranked(spent, items))
}

#[derive(Default)]
struct Trials {
    spent: Spent,
    timeline: Timeline,
    /// Of every reply that was walked.
    times: Vec<i64>,
    window: SmallerWindow,
    fresh_start: FreshStart,
    main_cache: Lifetimes,
    subagent_cache: Lifetimes,
    skills: UnusedSkills,
    reminders: HeavyReminders,
    speed: StandardSpeed,
    subagent_model: SubagentsOnSonnet,
}

impl Trials {
    fn see(
        &mut self,
        thread: &Thread,
        is_asked: &dyn Fn(&ReplyGroup) -> bool,
        prices: &mut Prices,
        visit: &mut dyn FnMut(&Charged),
    ) {
        if !thread.subagent {
            self.skills.begin(thread);
        }
        let mut steps: Vec<Step> = Vec::with_capacity(thread.replies.len());
        walk(thread, |reply, context| {
            let mut rates = None;
            if is_asked(&reply.group) {
                rates = prices.rates(&reply.group);
                let charged = Charged::new(reply, &context.held, rates);
                self.see_charged(&charged, rates, prices);
                visit(&charged);
            }
            if !reply.is_further {
                steps.push(Step::new(steps.last(), reply, context, rates));
            }
        });

        self.times.extend(steps.iter().map(|step| step.group.at));
        // How a subscription's limits weigh a 1-hour write is not known.
        let billed = steps
            .iter()
            .filter(|step| !self.timeline.is_subscription(step.group));
        if thread.subagent {
            billed.for_each(|step| self.subagent_cache.see(step));
        } else {
            billed.for_each(|step| self.main_cache.see(step));
            self.window.see(thread, &steps);
            self.fresh_start.see(&steps);
        }
    }

    fn see_charged(&mut self, charged: &Charged, rates: Option<Rates>, prices: &mut Prices) {
        let (group, cost, spent) = (charged.group, charged.cost(), &mut self.spent);
        spent.replies += 1;
        spent.sources += cost;
        for (part, usd) in charged.parts().filter(|(part, _)| part.name.is_some()) {
            *spent.named.entry(part.clone()).or_default() += usd;
        }
        if self.timeline.is_subscription(group) {
            spent.subscription_usd += cost.total();
        }
        match rates {
            Some(rates) => spent.rereading_usd += group.tokens.cache_read as f64 * rates.cache_read,
            None => drop(spent.unpriced_models.insert(group.model.clone())),
        }

        self.timeline.see(group);
        self.skills.see(charged);
        self.reminders.see(charged);
        self.speed.see(group, prices);
        if group.subagent && !charged.is_further {
            self.subagent_model.see(group, prices);
        }
    }

    fn finish(mut self, ledger: &Reader, setup: &Setup) -> Result<(Spent, Vec<Item>)> {
        self.spent.sessions = self.timeline.sessions();
        self.times.sort_unstable();
        let timeline = self.timeline;
        let mut items = vec![self.window.item(setup), self.fresh_start.item(&timeline)];
        items.extend(self.main_cache.items(false, &self.times, setup));
        items.extend(self.subagent_cache.items(true, &self.times, setup));
        items.extend(self.skills.item(ledger, setup)?);
        items.extend(self.reminders.item(&timeline));
        items.extend(self.speed.item(setup, &timeline));
        items.extend(self.subagent_model.item(setup));
        Ok((self.spent, items))
    }
}

fn ranked(spent: Spent, mut items: Vec<Item>) -> Advice {
    items.sort_by(|a, b| b.saved_usd.low.total_cmp(&a.saved_usd.low));
    items.sort_by_key(|item| item.change.basis() == Basis::PriceOnly);
    let smallest = spent.smallest_saving();
    let (mut advice, mut rejected) = (Vec::new(), Vec::new());
    for mut item in items {
        item.rejection = item.rejection.or(match item.saved_usd {
            Range { high, .. } if high < 0.0 => Some(Rejection::CostsMore),
            Range { low, .. } if low < smallest => Some(Rejection::TooSmall),
            _ if matches!(item.change, Change::Cache { .. }) && !spent.is_enough_history() => {
                Some(Rejection::TooLittleHistory)
            }
            _ if advice.len() == MOST_ADVICE => Some(Rejection::Outranked),
            _ => None,
        });
        match item.rejection {
            None => advice.push(item),
            Some(_) => rejected.push(item),
        }
    }
    Advice {
        spent,
        advice,
        rejected,
    }
}
