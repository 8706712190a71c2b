//! Usage that no reply shows: titles, compaction, side questions, suggestions. It is what the client's
//! meter has beyond a session's replies, and never less than the side calls that the client logged.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use crate::claude::layers;
use crate::ledger::groups::Metered;
use crate::ledger::{Reader, ReplyGroup, SessionId};
use crate::model::calendar::Window;
use crate::model::group::Requests;
use crate::model::price::{Basis, Price, Prices, settled};
use crate::model::totals::Tokens;

#[derive(Clone, Copy, Debug, Default)]
pub struct Unlogged {
    pub tokens: Tokens,
    /// What the client's own meters show beyond the list price of the sessions' replies.
    pub usd: f64,
}

/// The client prices its meter by the list, so the user's overrides have no part in the difference.
static NO_OVERRIDES: BTreeMap<String, Price> = BTreeMap::new();

/// A meter that shows more tokens than its session's replies used.
struct Excess {
    of: Metered,
    tokens: Tokens,
    replies: i64,
    seen: Priced,
}

/// Those of a session's replies that have been priced.
#[derive(Default)]
struct Priced {
    replies: i64,
    usd: f64,
    /// The excess tokens at the rates of the latest of these replies.
    excess_usd: f64,
}

/// The meters and side calls of some sessions in a window.
pub struct Meters {
    list: Prices<'static>,
    excesses: HashMap<SessionId, Excess>,
    side_calls: BTreeMap<SessionId, Unlogged>,
}

impl Meters {
    pub(super) fn new(
        ledger: &Reader,
        window: Window,
        has: impl Fn(SessionId) -> bool,
    ) -> Result<Self> {
        let mut calls = ledger.side_calls()?;
        calls.retain(|call| has(SessionId::of(&call.claim.session)));
        let callers = calls.iter().filter(|call| window.contains(call.time.at));
        let callers: HashSet<_> = callers
            .map(|call| SessionId::of(&call.claim.session))
            .collect();
        // A meter has no times but its start, so it counts where that falls, and its side calls with it.
        let is_in_window = |one: &Metered| {
            let start = one.meter.start;
            start.map_or(window == Window::default(), |start| window.contains(start))
        };
        let matters = |one: &Metered| {
            has(one.session) && (is_in_window(one) || callers.contains(&one.session))
        };
        let owners = owners(ledger, matters)?;

        let mut meters = Self {
            list: Prices::new(&NO_OVERRIDES, |_| Vec::new()),
            excesses: HashMap::default(),
            side_calls: BTreeMap::new(),
        };
        for &of in owners.values().filter(|one| is_in_window(one)) {
            let (replies, used) = ledger.used_by(of.session)?;
            let tokens = (of.meter.tokens - used).map(|count| count.max(0));
            if tokens.sum() > 0 {
                let seen = Priced::default();
                meters.excesses.insert(
                    of.session,
                    Excess {
                        of,
                        tokens,
                        replies,
                        seen,
                    },
                );
            }
        }
        for call in &calls {
            let (session, usage) = (SessionId::of(&call.claim.session), &call.body.usage);
            if owners
                .get(&session)
                .map_or(window.contains(call.time.at), is_in_window)
            {
                let amount = meters.side_calls.entry(session).or_default();
                amount.tokens += usage.tokens;
                amount.usd += meters.list.usd(usage).unwrap_or(0.0);
            }
        }
        Ok(meters)
    }

    /// A session whose replies have all been shown here need not be read again.
    pub fn see(&mut self, group: &ReplyGroup) {
        if let Some(Excess { seen, tokens, .. }) = self.excesses.get_mut(&group.session) {
            seen.replies += group.replies;
            // Only a listed price can be subtracted from the meter.
            let listed = self
                .list
                .cost(group)
                .filter(|cost| cost.basis == Basis::List);
            seen.usd += listed.map_or(f64::INFINITY, |cost| cost.usd);
            let excess = Requests {
                tokens: *tokens,
                cache_write_1h: 0,
                web_searches: 0,
                ..group.into()
            };
            seen.excess_usd = self.list.usd(excess).unwrap_or(0.0);
        }
    }

    pub fn unlogged(mut self, ledger: &Reader) -> Result<Unlogged> {
        let mut unread = Vec::new();
        for excess in self.excesses.values_mut() {
            if excess.seen.replies != excess.replies {
                excess.seen = Priced::default();
                unread.push(excess.of);
            }
        }
        for group in ledger.groups_of(&unread)? {
            self.see(&group);
        }

        let mut amounts = self.side_calls;
        // An organisation can give the meter its own prices, from which list prices cannot be subtracted.
        let is_repriced = !self.excesses.is_empty() && layers::organisation_sets("modelPricing");
        for (session, excess) in self.excesses {
            let usd = match is_repriced {
                true => excess.seen.excess_usd,
                false => excess.of.meter.micro_usd as f64 / 1e6 - excess.seen.usd,
            };
            let least = amounts.entry(session).or_default();
            least.tokens += (excess.tokens - least.tokens).map(|more| more.max(0));
            least.usd = least.usd.max(usd);
        }
        let mut sum = Unlogged::default();
        for amount in amounts.values() {
            sum.tokens += amount.tokens;
            sum.usd += amount.usd;
        }
        sum.usd = settled(sum.usd);
        Ok(sum)
    }
}

/// A branch inherits its parent's meter. Each meter belongs to the session that replied first.
fn owners(
    ledger: &Reader,
    matters: impl Fn(&Metered) -> bool,
) -> Result<HashMap<SessionId, Metered>> {
    let mut all = ledger.metered_sessions()?;
    all.sort_by_key(|one| one.meter.start);
    let shares =
        |a: &Metered, b: &Metered| a.meter.start.is_some() && a.meter.start == b.meter.start;
    let sharing = all
        .chunk_by(shares)
        .filter(|rivals| rivals.iter().any(&matters));
    let (alone, contests): (Vec<&[Metered]>, Vec<_>) =
        sharing.partition(|rivals| rivals.len() == 1);
    let first_replies = ledger.first_replies(&Vec::from_iter(
        contests.concat().iter().map(|one| one.session),
    ))?;

    let mut owners = alone.concat();
    for rivals in contests {
        let mut ranked = Vec::new();
        for (place, one) in rivals.iter().enumerate() {
            let first = first_replies.get(&one.session).unwrap_or(&i64::MAX);
            ranked.push((first, ledger.session_name(one.session)?, place));
        }
        owners.extend(ranked.into_iter().min().map(|(.., place)| rivals[place]));
    }
    owners.retain(&matters);
    Ok(owners.into_iter().map(|one| (one.session, one)).collect())
}
