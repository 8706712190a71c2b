//! A session's cost by part, for each group of its replies. It holds no price, so it stays true when one changes,
//! and the ledger keeps it until the session does.

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::charge::{Charged, Weights, weigh};
use super::source::Part;
use super::walk::walk;
use crate::analysis::query::{By, Query};
use crate::ledger::threads::{GroupTotal, StoredSplit, Thread};
use crate::ledger::{Fault, Ledger, Reader, Scope, SessionId};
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

/// Visits each group of replies that the query takes, one thread after another. Each group has one value of each of
/// the keys, and its parts name their files and commands only if a key asks for those.
///
/// A reply's context depends on all that came before it, so a filter never shortens a thread's walk. `progress` is
/// told how many sessions are done, and of how many.
pub fn each_charge(
    query: &Query,
    keys: &[By],
    prices: &mut Prices,
    progress: &mut dyn FnMut(u64, u64),
    mut visit: impl FnMut(&Charged),
) -> Result<()> {
    let (ledger, scope) = (query.context.ledger, &query.scope_for(keys)?);
    let with_targets = keys.iter().any(|by| by.is_target());
    let cut = cut_quarters(scope);
    let mut sessions = BTreeSet::new();
    ledger.each_reply_group(scope, |group| {
        if query.takes(&group) {
            sessions.insert(group.session);
        }
    })?;
    for (done, &session) in (0..).zip(&sessions) {
        progress(done, sessions.len() as u64);
        for ThreadSplit { parts, groups } in split(ledger, session, &cut, with_targets)? {
            for split in groups.iter().filter(|one| scope.window.contains(one.at)) {
                let group = ledger.group_of(split.at, split.total)?;
                if query.takes(&group) {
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
                let without_targets =
                    Vec::from_iter(split.iter().map(ThreadSplit::without_targets));
                splits.push(StoredSplit {
                    session,
                    value: postcard::to_allocvec(&without_targets)?,
                    with_targets: postcard::to_allocvec(&split)?,
                });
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

/// The stored one if it serves, and otherwise a replay.
fn split(
    ledger: &Reader,
    session: SessionId,
    cut: &BTreeSet<i64>,
    with_targets: bool,
) -> Result<Vec<ThreadSplit>> {
    let stored = ledger.split(session, with_targets)?;
    let stored: Option<Vec<ThreadSplit>> =
        stored.and_then(|bytes| postcard::from_bytes(&bytes).ok());
    if let Some(threads) = stored.filter(|threads| threads.iter().all(|one| one.serves(cut))) {
        return Ok(threads);
    }
    let threads = replay(ledger, session, cut)?;
    Ok(match with_targets {
        true => threads,
        false => threads.iter().map(ThreadSplit::without_targets).collect(),
    })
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
        let finish = |(at, total, weights)| GroupSplit::new(at, total, weights);
        Self {
            parts: context.into_parts(),
            groups: groups.into_iter().map(finish).collect(),
        }
    }

    /// With one part for each tool.
    fn without_targets(&self) -> Self {
        let (mut parts, mut indexes) = (Vec::new(), HashMap::default());
        let merged = Vec::from_iter(self.parts.iter().map(|part| {
            let part = Part {
                target: None,
                ..part.clone()
            };
            *indexes.entry(part.clone()).or_insert_with(|| {
                parts.push(part);
                parts.len() - 1
            })
        }));
        let merge = |group: &GroupSplit| {
            let mut sums: HashMap<usize, Weights> = HashMap::default();
            for &(index, weights) in &group.weights {
                *sums.entry(merged[index]).or_default() += weights;
            }
            GroupSplit::new(group.at, group.total, sums)
        };
        let groups = self.groups.iter().map(merge).collect();
        Self { parts, groups }
    }

    /// Whether none of its groups is cut, and each has only parts that it knows, which damage could undo.
    fn serves(&self, cut: &BTreeSet<i64>) -> bool {
        self.groups.iter().all(|group| {
            let mut indexes = group.weights.iter().map(|&(index, _)| index);
            !cut.contains(&group.at) && indexes.all(|index| index < self.parts.len())
        })
    }
}

impl GroupSplit {
    fn new(at: i64, total: GroupTotal, weights: HashMap<usize, Weights>) -> Self {
        let weights = weights.into_iter();
        let mut weights =
            Vec::from_iter(weights.map(|(index, weights)| (index, weights.rounded())));
        weights.sort_unstable_by_key(|&(index, _)| index);
        Self { at, total, weights }
    }
}
