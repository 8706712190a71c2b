//! A session's cost by part, for each group of its replies. It holds no price, so it stays true when one changes,
//! and the ledger keeps it until the session does.

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::charge::{Charged, Weights, weigh};
use super::source::Part;
use super::walk::walk;
use crate::ledger::threads::{GroupTotal, Thread};
use crate::ledger::{Fault, Ledger, Reader, ReplyGroup, Scope, SessionId};
use crate::model::calendar::{QUARTER_HOUR, Window};
use crate::model::price::Prices;

/// A transaction of [`refill`] takes about 20 ms, so that a hook seldom writes during one.
const REPLIES_AT_ONCE: i64 = 5000;

#[derive(Serialize, Deserialize)]
struct ThreadSplit {
    parts: Vec<Part>,
    groups: Vec<GroupSplit>,
}

#[derive(Serialize, Deserialize)]
struct GroupSplit {
    /// As in [`ReplyGroup`].
    at: i64,
    total: GroupTotal,
    /// By the index of the part.
    weights: Vec<(usize, Weights)>,
}

/// Visits each group of replies in the scope that `takes` accepts, one thread after another.
///
/// A reply's context depends on all that came before it, so the scope never shortens a thread's walk. `progress` is
/// told how many sessions are done, and of how many.
pub fn each_charge(
    ledger: &Reader,
    scope: &Scope,
    takes: &dyn Fn(&ReplyGroup) -> bool,
    prices: &mut Prices,
    progress: &mut dyn FnMut(u64, u64),
    mut visit: impl FnMut(&Charged),
) -> Result<()> {
    let cut = cut_quarters(scope);
    let mut sessions = BTreeSet::new();
    ledger.each_reply_group(scope, |group| {
        if takes(&group) {
            sessions.insert(group.session);
        }
    })?;
    for (done, &session) in (0..).zip(&sessions) {
        progress(done, sessions.len() as u64);
        for ThreadSplit { parts, groups } in split(ledger, session, &cut)? {
            for split in groups.iter().filter(|one| scope.window.contains(one.at)) {
                let group = ledger.group_of(split.at, split.total)?;
                if takes(&group) {
                    let weights = split.weights.iter();
                    let weights = weights.map(|&(index, weights)| (&parts[index], weights));
                    visit(&Charged {
                        group: &group,
                        weights: weights.collect(),
                        rates: prices.rates(&group),
                    });
                }
            }
        }
    }
    Ok(())
}

/// Stores the splits that the ledger lacks for the sessions in a window. That only saves later readers a replay, so it
/// passes over what a hook got in the way of, and gives up quietly on a ledger that cannot be written.
pub fn refill(ledger: &Ledger, window: Window, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
    let mut missing = ledger.read(|reader| reader.sessions_without_split(window))?;
    let total = missing.len();
    while !missing.is_empty() {
        progress((total - missing.len()) as u64, total as u64);
        let stored = ledger.store_splits(|reader| {
            let (mut splits, mut replies) = (Vec::new(), 0);
            while let Some(session) = missing.pop_if(|_| replies < REPLIES_AT_ONCE) {
                replies += reader.used_by(session)?.0;
                let split = replay(reader, session, &BTreeSet::new())?;
                splits.push((session, postcard::to_allocvec(&split)?));
            }
            Ok(splits)
        });
        match stored {
            Err(error) if Fault::is_damage(&error) => return Err(error),
            Err(error) if !matches!(Fault::of(&error), Some(Fault::Busy)) => break,
            _ => {}
        }
    }
    Ok(())
}

/// The stored one, unless a group of it lies in a quarter-hour that is cut.
fn split(ledger: &Reader, session: SessionId, cut: &BTreeSet<i64>) -> Result<Vec<ThreadSplit>> {
    let is_uncut = |threads: &Vec<ThreadSplit>| {
        let mut groups = threads.iter().flat_map(|thread| &thread.groups);
        !groups.any(|group| cut.contains(&group.at))
    };
    let stored = ledger.split(session)?;
    match stored
        .and_then(|bytes| postcard::from_bytes(&bytes).ok())
        .filter(is_uncut)
    {
        Some(threads) => Ok(threads),
        None => replay(ledger, session, cut),
    }
}

fn replay(ledger: &Reader, session: SessionId, cut: &BTreeSet<i64>) -> Result<Vec<ThreadSplit>> {
    let threads = ledger.threads_of(session)?;
    Ok(threads
        .iter()
        .map(|thread| ThreadSplit::of(thread, cut))
        .collect())
}

/// The quarter-hours with an edge or a cut inside them, whose replies cannot be taken together.
fn cut_quarters(scope: &Scope) -> BTreeSet<i64> {
    let edges = [scope.window.from, scope.window.to].into_iter().flatten();
    let moments = edges.chain(scope.cuts.iter().copied());
    let inside = moments.filter(|at| at % QUARTER_HOUR != 0);
    inside.map(quarter_start).collect()
}

fn quarter_start(at: i64) -> i64 {
    at - at.rem_euclid(QUARTER_HOUR)
}

impl ThreadSplit {
    fn of(thread: &Thread, cut: &BTreeSet<i64>) -> Self {
        let mut indexes = HashMap::default();
        let mut groups: Vec<(i64, GroupTotal, HashMap<usize, Weights>)> = Vec::new();
        let context = walk(thread, |reply, context| {
            let start = quarter_start(reply.group.at);
            let at = if cut.contains(&start) {
                reply.group.at
            } else {
                start
            };
            let index = *indexes.entry((at, reply.total.key)).or_insert(groups.len());
            match groups.get_mut(index) {
                Some((_, total, _)) => *total += reply.total,
                None => groups.push((at, reply.total, HashMap::default())),
            }
            for (part, weights) in weigh(reply, &context.held) {
                *groups[index].2.entry(part.index).or_default() += weights;
            }
        });
        let finish = |(at, total, weights): (_, _, HashMap<usize, Weights>)| {
            let rounded = weights
                .into_iter()
                .map(|(part, weights)| (part, weights.rounded()));
            let mut weights = Vec::from_iter(rounded);
            weights.sort_unstable_by_key(|&(part, _)| part);
            GroupSplit { at, total, weights }
        };
        Self {
            parts: context.into_parts(),
            groups: groups.into_iter().map(finish).collect(),
        }
    }
}
