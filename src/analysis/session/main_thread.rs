//! The main thread's context, reply by reply.

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::money::{BySource, Charged};
use crate::analysis::query::Sum;
use crate::ledger::threads::{ContextItem, Thread};
use crate::model::calendar::timestamp;
use crate::model::compaction::Compaction;
use crate::model::reply::{Cache, Cause};

#[derive(Default, Serialize)]
pub struct MainThread {
    /// One for each of its replies, in order.
    pub context: Vec<Request>,
    pub compactions: Vec<TimedCompaction>,
    #[serde(skip)]
    pub sum: Sum,
}

#[derive(Serialize)]
pub struct Request {
    pub at: Timestamp,
    pub tokens: i64,
    /// Those tokens, as far as they can be told apart.
    pub sources: BySource,
    pub miss: Option<Cause>,
}

#[derive(Serialize)]
pub struct TimedCompaction {
    pub at: Timestamp,
    #[serde(flatten)]
    pub compaction: Compaction,
}

impl MainThread {
    pub fn largest(&self) -> Option<&Request> {
        self.context.iter().max_by_key(|request| request.tokens)
    }

    pub(super) fn see_request(&mut self, charged: &Charged) {
        if charged.group.subagent || charged.is_further {
            return;
        }
        self.context.push(Request {
            at: timestamp(charged.group.at),
            tokens: charged.context_tokens,
            sources: charged.context().rounded(),
            miss: match charged.group.cache {
                Cache::Missed(cause) => Some(cause),
                _ => None,
            },
        });
    }

    pub(super) fn see_compactions(&mut self, thread: &Thread) {
        for (at, arrival) in &thread.arrivals {
            if let ContextItem::Compaction(compaction) = arrival
                && !thread.subagent
            {
                self.compactions.push(TimedCompaction {
                    at: timestamp(*at),
                    compaction: compaction.clone(),
                });
            }
        }
    }

    /// A main reply that a side question replayed can carry that agent's id, and then comes in a thread of its own.
    pub(super) fn put_in_order(&mut self) {
        self.context.sort_by_key(|request| request.at);
    }
}
