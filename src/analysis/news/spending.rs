//! What a session, or all sessions since some moment, have cost so far. The older quarter-hours' sum is kept from run to
//! run, so that a hook prices only the latest ones.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::told::SESSION_NEWS;
use crate::analysis::game::habits::Habit;
use crate::analysis::query::{self, Sum};
use crate::config::Config;
use crate::ledger::{Reader, ReplyGroup, SessionId};
use crate::model::calendar::{QUARTER_HOUR, Window};
use crate::model::reply::Cause;
use crate::model::totals::Totals;

/// The few figures of a [`Sum`] that hooks show, since they are kept for every session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub replies: i64,
    pub xp: i64,
    /// Of the replies that have a price.
    pub usd: f64,
    pub unpriced_replies: i64,
    /// Those that were priced by their model's family.
    pub estimated_replies: i64,
    pub miss_tokens: i64,
    pub miss_usd: f64,
    /// How many cache misses there were, by the number of their cause.
    misses: BTreeMap<u8, i64>,
}

impl From<&Sum> for Spent {
    fn from(sum: &Sum) -> Self {
        let causes = sum.misses.causes.iter();
        Self {
            replies: sum.replies,
            xp: sum.xp(),
            usd: sum.usd(),
            unpriced_replies: sum.unpriced_replies,
            estimated_replies: sum.estimated_replies,
            miss_tokens: sum.misses.tokens,
            miss_usd: sum.misses.cost_usd,
            misses: causes
                .map(|(&cause, &count)| (cause as u8, count))
                .collect(),
        }
    }
}

impl Spent {
    /// Stands for replies of which only the cost is known.
    pub fn of_usd(usd: f64) -> Self {
        Self {
            replies: 1,
            usd,
            ..Self::default()
        }
    }

    /// With `other` added, or for a `sign` of -1 taken away.
    fn plus(&self, other: &Self, sign: i64) -> Self {
        let mut misses = self.misses.clone();
        for (&cause, count) in &other.misses {
            *misses.entry(cause).or_default() += sign * count;
        }
        Self {
            replies: self.replies + sign * other.replies,
            xp: self.xp + sign * other.xp,
            usd: self.usd + sign as f64 * other.usd,
            unpriced_replies: self.unpriced_replies + sign * other.unpriced_replies,
            estimated_replies: self.estimated_replies + sign * other.estimated_replies,
            miss_tokens: self.miss_tokens + sign * other.miss_tokens,
            miss_usd: self.miss_usd + sign as f64 * other.miss_usd,
            misses,
        }
    }

    pub fn miss_causes(&self) -> impl Iterator<Item = Cause> {
        let causes = self.misses.iter().filter(|&(_, &count)| count > 0);
        causes.filter_map(|(&cause, _)| Cause::from_repr(cause.into()))
    }

    /// The replies that the client's meter may yet give a price.
    fn provisional_replies(&self) -> i64 {
        self.unpriced_replies + self.estimated_replies
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub whole: Spent,
    /// The part of it that lies before `open_from`.
    settled: Spent,
    open_from: i64,
    /// A hash of the prices that were used.
    prices: u32,
}

impl Spending {
    /// What was added, unless the prices changed meanwhile.
    pub fn since(&self, before: &Self) -> Option<Spent> {
        let added = self.whole.plus(&before.whole, -1);
        let has_same_prices = self.prices == before.prices || before.whole.replies == 0;
        let was_repriced = added.unpriced_replies < 0 || added.estimated_replies < 0;
        (has_same_prices && !was_repriced).then_some(added)
    }

    fn adds_up_to(&self, replies: i64, xp: i64) -> bool {
        (self.whole.replies, self.whole.xp) == (replies, xp)
    }
}

/// What all sessions have cost since a moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpendingSince {
    from: i64,
    /// The lifetime's other replies and XP. While they stay the same, nothing has arrived with an earlier time.
    others: (i64, i64),
    pub spending: Spending,
}

impl SpendingSince {
    /// Whether it would spare the next run more work than `known` does.
    pub fn is_worth_keeping(&self, known: Option<&Self>) -> bool {
        let kept = |one: &Self| {
            (
                one.from,
                one.others,
                one.spending.open_from,
                one.spending.prices,
            )
        };
        known.map(kept) != Some(kept(self))
    }
}

/// Prices replies as reports do. Each result adds up to the ledger's totals: where `known` does not, it starts afresh.
#[derive(Clone, Copy)]
pub struct Pricer<'a> {
    pub ledger: &'a Reader<'a>,
    pub config: &'a Config,
    pub now: i64,
}

impl Pricer<'_> {
    /// It also gives what the replies that it read show of the user's habits.
    pub fn session(
        self,
        session: SessionId,
        totals: &Totals,
        known: Option<&Spending>,
    ) -> Result<(Spending, BTreeSet<Habit>)> {
        if totals.replies == 0 {
            return Ok(Default::default());
        }
        let read = |settled: &Spent, first: i64, last: i64| {
            let groups = self.ledger.session_groups(session, first, last)?;
            let habits = groups.iter().flat_map(Habit::shown_by).collect();
            anyhow::Ok((self.add(settled, &groups), habits))
        };
        let adds_up =
            |(spending, _): &(Spending, _)| spending.adds_up_to(totals.replies, totals.xp());
        if let Some(known) = known.filter(|known| self.can_build_on(known)) {
            let found = read(&known.settled, known.open_from, self.now)?;
            if adds_up(&found) {
                return Ok(found);
            }
        }
        let stored = self.ledger.session(session)?.unwrap_or_default();
        if let Some((first, last)) = stored.first_at.zip(stored.last_at) {
            let found = read(&Spent::default(), first, last)?;
            if adds_up(&found) {
                return Ok(found);
            }
        }
        // Replies without a timestamp lie outside the session's known life.
        read(&Spent::default(), i64::MIN, i64::MAX)
    }

    /// Builds on what was noted at the session's last turn.
    pub fn session_so_far(self, session: SessionId, totals: &Totals) -> Result<Spent> {
        let known = self.ledger.state(SESSION_NEWS, session)?.spending;
        Ok(self.session(session, totals, known.as_ref())?.0.whole)
    }

    /// `from` is the start of a quarter-hour.
    pub fn since(self, from: i64, known: Option<&SpendingSince>) -> Result<SpendingSince> {
        let lifetime = self.ledger.lifetime()?;
        let read = |settled: &Spent, first: i64| {
            let window = Window {
                from: Some(first),
                to: Some(self.open_from() + QUARTER_HOUR),
            };
            let mut groups = Vec::new();
            self.ledger
                .each_reply_group(&window.into(), |group| groups.push(group))?;
            let spending = self.add(settled, &groups);
            let whole = &spending.whole;
            let others = (lifetime.replies - whole.replies, lifetime.xp() - whole.xp);
            anyhow::Ok(SpendingSince {
                from,
                others,
                spending,
            })
        };
        if let Some(known) =
            known.filter(|known| known.from == from && self.can_build_on(&known.spending))
        {
            let found = read(&known.spending.settled, known.spending.open_from)?;
            if found.others == known.others {
                return Ok(found);
            }
        }
        read(&Spent::default(), from)
    }

    fn add(self, settled: &Spent, groups: &[ReplyGroup]) -> Spending {
        let mut prices = query::prices(self.config, self.ledger);
        let (mut older, mut open) = (Sum::default(), Sum::default());
        for group in groups {
            let sum = if group.at < self.open_from() {
                &mut older
            } else {
                &mut open
            };
            sum.add_replies(group, prices.cost(group));
        }
        let settled = settled.plus(&Spent::from(&older), 1);
        Spending {
            whole: settled.plus(&Spent::from(&open), 1),
            settled,
            open_from: self.open_from(),
            prices: prices_hash(self.config),
        }
    }

    /// A provisional price is looked at again in each quarter-hour.
    fn can_build_on(self, known: &Spending) -> bool {
        let is_final = known.settled.provisional_replies() == 0;
        known.prices == prices_hash(self.config)
            && (known.open_from == self.open_from()
                || is_final && known.open_from < self.open_from())
    }

    fn open_from(self) -> i64 {
        self.now - self.now.rem_euclid(QUARTER_HOUR)
    }
}

/// The list comes with the binary, so the version stands for it.
pub fn prices_hash(config: &Config) -> u32 {
    crc32fast::hash(format!("{}{:?}", env!("CARGO_PKG_VERSION"), config.prices).as_bytes())
}
