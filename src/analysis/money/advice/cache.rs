//! Trials of the other cache lifetime. An hour costs more for every write, and saves the misses after short pauses.

use super::item::{Change, Item, Range};
use super::setup::{Key, Setup};
use super::step::{Lifetime, Step};
use crate::model::calendar::HOUR;

/// After a pause of 6 to 60 minutes, real 1-hour caches still missed 14 times in 138.
const MISSES_AVOIDED: f64 = 0.9;
const MAIN_KEY: Key = Key {
    name: "promptCacheTtl",
    variable: "CLAUDE_CODE_PROMPT_CACHE_TTL",
};
const SUBAGENT_KEY: Key = Key {
    name: "subagentPromptCacheTtl",
    variable: "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL",
};

/// Of the main threads, or of the subagents.
#[derive(Default)]
pub struct Lifetimes {
    longer: Outcome,
    shorter: Outcome,
    /// For each thread that began on a 1-hour cache: when, and what writing the part that it read would cost.
    /// Another thread had cached that part, so whether five minutes would do is known only once all are seen.
    first_reads: Vec<(i64, f64)>,
    /// When the cache was last written, and for how long.
    latest: Option<(i64, Lifetime)>,
}

#[derive(Default)]
struct Outcome {
    saved: f64,
    pauses: usize,
}

impl Lifetimes {
    pub fn see(&mut self, step: &Step) {
        let group = step.group;
        let Some(rates) = step.rates else {
            return;
        };
        let written = Lifetime::written_by(group).map(|lifetime| (group.at, lifetime));
        self.latest = self.latest.max(written);

        let for_an_hour = rates.cache_write_1h - rates.cache_write_5m;
        self.longer.saved -= (group.tokens.cache_write - group.cache_write_1h) as f64 * for_an_hour;
        self.shorter.saved += group.cache_write_1h as f64 * for_an_hour;

        let rewrite = group.tokens.cache_read as f64 * (rates.cache_write_5m - rates.cache_read);
        if step.is_first && group.cache_write_1h > 0 {
            self.first_reads.push((group.at, rewrite));
        }
        match step.lifetime {
            Lifetime::FiveMinutes
                if step.is_cold() && step.pause <= HOUR && !step.changed_model =>
            {
                let miss = group.miss_tokens as f64 * (rates.cache_write_1h - rates.cache_read);
                self.longer.saved += MISSES_AVOIDED * miss;
                self.longer.pauses += 1;
            }
            Lifetime::OneHour if step.pause > Lifetime::FiveMinutes.millis() => {
                self.shorter.saved -= rewrite;
                self.shorter.pauses += usize::from(step.pause <= HOUR);
            }
            _ => {}
        }
    }

    /// `times` are those of all threads' replies, in order. There are no items if no cache was written.
    pub fn items(mut self, of_subagents: bool, times: &[i64], setup: &Setup) -> Vec<Item> {
        let Some((_, latest)) = self.latest else {
            return Vec::new();
        };
        for (at, rewrite) in self.first_reads {
            let earlier = times[..times.partition_point(|&time| time < at)].last();
            if earlier.is_none_or(|earlier| at - earlier > Lifetime::FiveMinutes.millis()) {
                self.shorter.saved -= rewrite;
            }
        }
        let key = if of_subagents { SUBAGENT_KEY } else { MAIN_KEY };
        let item = |to, value: &str, outcome: Outcome| {
            let change = Change::Cache {
                of_subagents,
                to,
                pauses: outcome.pauses,
            };
            let is_taken = latest == to || setup.value(key).as_deref() == Some(value);
            let setting = setup.to_set(key, value.into());
            Item::new(
                change,
                Range::exactly(outcome.saved),
                Some(setting),
                is_taken,
            )
        };
        vec![
            item(Lifetime::OneHour, "1h", self.longer),
            item(Lifetime::FiveMinutes, "5m", self.shorter),
        ]
    }
}
