//! Trials of a shorter context: compacting at 200k, and starting afresh once the cache is cold.

use super::item::{Change, Item, Range};
use super::setup::{Key, Setup};
use super::step::Step;
use super::timeline::{Seen, Timeline};
use crate::analysis::money::compaction::{
    HEAVY_REWORK, LEFT_BY_COMPACTION, SUMMARY_OUTPUT, USUAL_REWORK, WRITE_AFTER_COMPACTION,
};
use crate::ledger::threads::{ContextItem, Thread};
use crate::model::calendar::DAY;
use crate::model::totals::Name;

/// Below this, whether a smaller window pays depends on how much rework is assumed.
const WINDOW: i64 = 200_000;
/// The client compacts 33,000 tokens below its window.
const COMPACTS_AT: f64 = WINDOW as f64 - 33_000.0;
const WINDOW_KEY: Key = Key {
    name: "autoCompactWindow",
    variable: "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
};
const LARGE_CONTEXT: f64 = 100_000.0;
/// A habit counts as changed after this many sessions, over this long, without it.
const NEW_HABIT: (usize, i64) = (10, 7 * DAY);

#[derive(Clone, Copy)]
enum Cut {
    Compact,
    Clear,
}

/// Replays a main thread with its context cut short. Returns the dollars saved.
fn replay(steps: &[Step], cut: Cut, rework: f64) -> f64 {
    // `dropped` is how much smaller the context is than it really was.
    let (mut saved, mut dropped) = (0.0, 0.0_f64);
    for step in steps {
        let droppable = (step.context_tokens - step.start_up_tokens).max(0.0);
        dropped = if step.was_compacted {
            0.0
        } else {
            dropped.min(droppable)
        };
        let context = step.context_tokens - dropped;
        let left = step.start_up_tokens + LEFT_BY_COMPACTION + rework;
        let is_due = match cut {
            Cut::Compact => context > COMPACTS_AT,
            Cut::Clear => step.is_cold() && context >= LARGE_CONTEXT,
        };
        let is_cut = is_due && context > left;
        if is_cut {
            dropped = step.context_tokens - left;
        }

        let Some(rates) = step.rates else { continue };
        let (read, write) = (rates.cache_read, step.write_rate(rates));
        if is_cut && matches!(cut, Cut::Compact) {
            let to_summarise = context * if step.is_cold() { write } else { read };
            saved -= to_summarise + SUMMARY_OUTPUT * rates.output;
        }
        if is_cut && !step.is_cold() {
            saved -= (WRITE_AFTER_COMPACTION + rework) * (write - read);
        }
        saved += dropped * read + dropped.min(step.group.miss_tokens as f64) * (write - read);
    }
    saved
}

/// Dollars saved with heavy rework, and with the usual.
#[derive(Default)]
struct Savings(f64, f64);

impl Savings {
    fn add(&mut self, steps: &[Step], cut: Cut) {
        self.0 += replay(steps, cut, HEAVY_REWORK);
        self.1 += replay(steps, cut, USUAL_REWORK);
    }

    fn range(&self) -> Range {
        Range::between(self.0, self.1)
    }
}

#[derive(Default)]
pub struct SmallerWindow {
    saved: Savings,
    large_sessions: usize,
    peak_tokens: f64,
    /// When a context was last larger than the window, and on which model.
    last_outgrown: Option<(i64, Name)>,
    /// The same for each time that the client compacted by itself within the window.
    compacted_within: Vec<(i64, Name)>,
}

impl SmallerWindow {
    pub fn see(&mut self, thread: &Thread, steps: &[Step]) {
        self.saved.add(steps, Cut::Compact);
        let counted = steps.iter().filter(|step| step.rates.is_some());
        let peak = counted.clone().map(|step| step.context_tokens);
        let peak = peak.fold(0.0, f64::max);
        self.large_sessions += usize::from(peak > COMPACTS_AT);
        self.peak_tokens = self.peak_tokens.max(peak);

        let moment = |step: &Step| (step.group.at, step.group.model.clone());
        let outgrown = counted
            .clone()
            .rfind(|step| step.context_tokens > WINDOW as f64);
        self.last_outgrown = self.last_outgrown.take().max(outgrown.map(moment));
        let within = thread.arrivals.iter().rfind(|(_, arrival)| {
            matches!(arrival, ContextItem::Compaction(compaction) if &*compaction.trigger == "auto"
                && compaction.tokens_before.is_some_and(|tokens| tokens <= WINDOW))
        });
        let before = within.and_then(|(at, _)| counted.clone().rfind(|step| step.group.at <= *at));
        self.compacted_within.extend(before.map(moment));
    }

    pub fn item(self, setup: &Setup) -> Item {
        let set = setup.value(WINDOW_KEY).and_then(|text| text.parse().ok());
        // Another model may have compacted early only because its own window is smaller.
        let is_shown = self.last_outgrown.is_some_and(|(outgrown_at, model)| {
            let mut compactions = self.compacted_within.iter();
            compactions.any(|(at, on)| *at > outgrown_at && *on == model)
        });
        let change = Change::Window {
            sessions: self.large_sessions,
            peak_tokens: self.peak_tokens,
        };
        let is_taken = is_shown || set.is_some_and(|window: i64| window <= WINDOW);
        let setting = setup.to_set(WINDOW_KEY, WINDOW.into());
        Item::new(change, self.saved.range(), Some(setting), is_taken)
    }
}

#[derive(Default)]
pub struct FreshStart {
    saved: Savings,
    times: usize,
    tokens: f64,
    last: Option<Seen>,
}

impl FreshStart {
    pub fn see(&mut self, steps: &[Step]) {
        self.saved.add(steps, Cut::Clear);
        for step in steps {
            if step.rates.is_some() && step.is_cold() && step.context_tokens >= LARGE_CONTEXT {
                self.times += 1;
                self.tokens += step.context_tokens;
                self.last = self.last.max(Some(Seen::of(step.group)));
            }
        }
    }

    pub fn item(self, timeline: &Timeline) -> Item {
        let (sessions, time) = NEW_HABIT;
        let is_taken = self.last.is_some_and(|last| {
            timeline.since(last).count() >= sessions
                && timeline.since(last).any(|at| at - last.at >= time)
        });
        let change = Change::FreshStart {
            times: self.times,
            mean_tokens: self.tokens / self.times.max(1) as f64,
        };
        Item::new(change, self.saved.range(), None, is_taken)
    }
}
