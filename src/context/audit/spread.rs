//! Replies after a reminder beside the others. Models and stretches between compactions are kept apart, because
//! either changes the counters far more than a reminder could.

use std::collections::BTreeMap;

use serde::Serialize;

use super::usage::AuditedReply;
use crate::model::totals::{COUNTERS, Name, Tokens};

#[derive(Debug, Serialize)]
pub struct Spread {
    pub agent: Name,
    pub model: Name,
    pub compactions_before: i64,
    pub after_reminder: Sample,
    pub others: Sample,
}

#[derive(Debug, Serialize)]
pub struct Sample {
    pub replies: usize,
    /// By counter; empty without replies.
    #[serde(flatten)]
    pub ranges: BTreeMap<&'static str, SpreadRange>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SpreadRange {
    pub min: i64,
    pub median: f64,
    pub max: i64,
}

pub(super) fn of(replies: &[AuditedReply]) -> Vec<Spread> {
    let mut groups: BTreeMap<(bool, Name, i64, Name), [Vec<Tokens>; 2]> = BTreeMap::new();
    for row in replies {
        let key = (
            row.reply.subagent,
            row.location.agent.clone(),
            row.compactions_before,
            row.reply.usage.model.clone(),
        );
        groups.entry(key).or_default()[usize::from(row.after_reminder)]
            .push(row.reply.usage.tokens);
    }
    let spreads = groups.into_iter().map(
        |((_, agent, compactions_before, model), [others, after])| Spread {
            agent,
            model,
            compactions_before,
            after_reminder: Sample::of(&after),
            others: Sample::of(&others),
        },
    );
    spreads.collect()
}

impl Sample {
    fn of(replies: &[Tokens]) -> Self {
        let range = |index: usize| {
            let mut counts: Vec<i64> = replies
                .iter()
                .map(|tokens| tokens.counters()[index])
                .collect();
            counts.sort_unstable();
            let (min, max) = (*counts.first()?, *counts.last()?);
            let median = (counts[(counts.len() - 1) / 2] + counts[counts.len() / 2]) as f64 / 2.0;
            Some((COUNTERS[index], SpreadRange { min, median, max }))
        };
        Self {
            replies: replies.len(),
            ranges: (0..4).filter_map(range).collect(),
        }
    }
}
