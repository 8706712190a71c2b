//! Replays a main thread with its context cut short.

use super::amount::Amount;
use super::step::Step;
use crate::analysis::money::compaction::{
    HEAVY_REWORK, LEFT_BY_COMPACTION, SUMMARY_OUTPUT, USUAL_REWORK, WRITE_AFTER_COMPACTION,
};
use crate::model::number::short;

/// For the two ends of a saving.
pub const REWORK: [f64; 2] = [HEAVY_REWORK, USUAL_REWORK];

pub fn rework_in_words() -> String {
    let [usual, heavy] = [USUAL_REWORK, HEAVY_REWORK].map(|tokens| short(tokens as i64));
    format!("{usual} to {heavy} tokens")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Compact,
    Clear,
}

/// What is saved by cutting wherever `is_due` says so of a step and of the context that it would have.
pub fn replay(
    steps: &[Step],
    cut: Cut,
    rework: f64,
    is_due: impl Fn(&Step, f64) -> bool,
) -> Amount {
    // `dropped` is how much smaller the context is than it really was.
    let (mut saved, mut dropped) = (Amount::default(), 0.0_f64);
    for step in steps {
        let droppable = (step.context_tokens - step.start_up_tokens).max(0.0);
        dropped = match step.was_compacted {
            true => 0.0,
            false => dropped.min(droppable),
        };
        let context = step.context_tokens - dropped;
        let left = left_by_cut(step, rework);
        if is_due(step, context) && context > left {
            dropped = step.context_tokens - left;
            saved = saved - cost_of_cut(step, cut, context, rework);
        }
        saved += cost_of_carrying(step, dropped);
    }
    saved
}

pub fn left_by_cut(step: &Step, rework: f64) -> f64 {
    step.start_up_tokens + LEFT_BY_COMPACTION + rework
}

/// A cold context would have been written again anyway.
pub fn cost_of_cut(step: &Step, cut: Cut, context: f64, rework: f64) -> Amount {
    let cost = step.tariff.map(|tariff| {
        tariff.price(|rates| {
            let (read, write) = (rates.cache_read, step.write_rate(rates));
            let summary = match cut {
                Cut::Clear => 0.0,
                Cut::Compact if step.is_cold() => context * write + SUMMARY_OUTPUT * rates.output,
                Cut::Compact => context * read + SUMMARY_OUTPUT * rates.output,
            };
            match step.is_cold() {
                true => summary,
                false => summary + (WRITE_AFTER_COMPACTION + rework) * (write - read),
            }
        })
    });
    cost.unwrap_or_default()
}

/// What a reply pays for having these tokens in its context: a read, or a write where its cache missed.
pub fn cost_of_carrying(step: &Step, tokens: f64) -> Amount {
    let missed = tokens.min(step.group.miss_tokens as f64);
    let cost = step.tariff.filter(|_| tokens != 0.0).map(|tariff| {
        tariff.price(|rates| (tokens - missed) * rates.cache_read + missed * step.write_rate(rates))
    });
    cost.unwrap_or_default()
}
