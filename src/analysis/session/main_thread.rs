//! The main thread's context, reply by reply.

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::money::{self, BySource};
use crate::analysis::query::Sum;
use crate::ledger::threads::{ContextItem, Thread};
use crate::model::calendar::timestamp;
use crate::model::compaction::Compaction;
use crate::model::price::Prices;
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

    pub(super) fn of(threads: &[Thread], prices: &mut Prices) -> Self {
        let mut main = Self::default();
        for thread in threads.iter().filter(|thread| !thread.subagent) {
            money::walk(thread, |reply, context| {
                let group = &reply.group;
                main.sum.add_replies(group, prices.cost(group));
                main.context.extend((!reply.is_further).then(|| Request {
                    at: timestamp(group.at),
                    tokens: reply.context_tokens,
                    sources: context.tokens().rounded(),
                    miss: match group.cache {
                        Cache::Missed(cause) => Some(cause),
                        _ => None,
                    },
                }));
            });
            for (at, arrival) in &thread.arrivals {
                if let ContextItem::Compaction(compaction) = arrival {
                    main.compactions.push(TimedCompaction {
                        at: timestamp(*at),
                        compaction: compaction.clone(),
                    });
                }
            }
        }
        // A main reply that a side question replayed can come in a thread of its own.
        main.context.sort_by_key(|request| request.at);
        main
    }
}
