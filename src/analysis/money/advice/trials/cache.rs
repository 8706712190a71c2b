//! The other cache lifetime, for main threads and for subagents. An hour costs more for every write, and saves the
//! misses after short pauses.

use std::collections::BTreeMap;

use anyhow::Result;

use super::ENOUGH_REPLIES;
use super::amount::Amount;
use super::item::{Rejection, Signs};
use super::setup::{Setting, Setup, wanted};
use super::step::Lifetime::{self, FiveMinutes, OneHour};
use super::{AdviceItem, History, ReplyGroup, Step, Tariffs, Thread, Trial};
use crate::ledger::SessionId;
use crate::model::calendar::HOUR;
use crate::model::number::counted;

/// After a pause of 6 to 60 minutes, real 1-hour caches still missed 14 times in 138.
const MISSES_AVOIDED: f64 = 0.9;

#[derive(Default)]
pub struct Lifetimes {
    /// By whether they are subagents', and by session.
    threads: BTreeMap<(bool, SessionId), Threads>,
    /// Of every reply that was walked.
    times: Vec<i64>,
    replies: i64,
}

#[derive(Default)]
struct Threads {
    longer: Switch,
    shorter: Switch,
    /// For each that began on a 1-hour cache: when, and what writing the part that it read would cost.
    /// Another thread had cached that part, so whether five minutes would do is known only once all are seen.
    first_reads: Vec<(i64, Amount)>,
    last_written: Option<Lifetime>,
}

/// What going over to one lifetime would have done.
#[derive(Clone, Copy, Default)]
struct Switch {
    saved: Amount,
    /// Those that only the longer lifetime outlasts.
    pauses: i64,
}

impl Threads {
    fn see(&mut self, step: &Step, is_first: bool) {
        // How a subscription's limits weigh a 1-hour write is not known.
        let Some(tariff) = step.tariff.filter(|tariff| !tariff.is_subscription) else {
            return;
        };
        let group = step.group;
        self.last_written = Lifetime::written_by(group).or(self.last_written);
        let premium = tariff.price(|rates| rates.cache_write_1h - rates.cache_write_5m);
        self.longer.saved += premium * (group.cache_write_1h - group.tokens.cache_write) as f64;
        self.shorter.saved += premium * group.cache_write_1h as f64;

        let rewrite = tariff.price(|rates| rates.cache_write_5m - rates.cache_read);
        let rewrite = rewrite * group.tokens.cache_read as f64;
        if is_first && group.cache_write_1h > 0 {
            self.first_reads.push((group.at, rewrite));
        }
        match step.lifetime {
            FiveMinutes if step.is_cold() && step.pause <= HOUR && !step.changed_model => {
                let miss = tariff.price(|rates| rates.cache_write_1h - rates.cache_read);
                self.longer.saved += miss * (MISSES_AVOIDED * group.miss_tokens as f64);
                self.longer.pauses += 1;
            }
            OneHour if step.pause > FiveMinutes.millis() => {
                self.shorter.saved = self.shorter.saved - rewrite;
                self.shorter.pauses += i64::from(step.pause <= HOUR);
            }
            _ => {}
        }
    }
}

impl Trial for Lifetimes {
    fn see_replies(&mut self, group: &ReplyGroup, _: &mut Tariffs) {
        self.replies += group.replies;
    }

    fn see_thread(&mut self, thread: &Thread, steps: &[Step]) {
        let threads = self.threads.entry((thread.subagent, thread.session));
        let threads = threads.or_default();
        for (index, step) in steps.iter().enumerate() {
            self.times.push(step.group.at);
            threads.see(step, index == 0);
        }
    }

    fn items(mut self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        self.times.sort_unstable();
        for threads in self.threads.values_mut() {
            for &(at, rewrite) in &threads.first_reads {
                let earlier = self.times[..self.times.partition_point(|&time| time < at)].last();
                if earlier.is_none_or(|earlier| at - earlier > FiveMinutes.millis()) {
                    threads.shorter.saved = threads.shorter.saved - rewrite;
                }
            }
        }
        Ok(vec![
            self.item("cache_1h", false, OneHour, history),
            self.item("cache_5m", false, FiveMinutes, history),
            self.item("subagent_cache_1h", true, OneHour, history),
            self.item("subagent_cache_5m", true, FiveMinutes, history),
        ])
    }
}

impl Lifetimes {
    fn item(
        &self,
        id: &'static str,
        subagents: bool,
        to: Lifetime,
        history: &History,
    ) -> AdviceItem {
        let (mut total, mut signs) = (Switch::default(), Signs::default());
        for (&(_, session), threads) in self.threads.iter().filter(|(of, _)| of.0 == subagents) {
            let (this, opposite) = match to {
                OneHour => (threads.longer, threads.shorter),
                FiveMinutes => (threads.shorter, threads.longer),
            };
            total.saved += this.saved;
            total.pauses += this.pauses;
            if let Some(written) = threads.last_written {
                signs.see(session, written == to, [opposite.saved * -1.0; 2]);
            }
        }
        AdviceItem {
            id,
            saving: (!signs.0.is_empty()).then(|| history.saving([total.saved; 2])),
            setting: Some(setting(subagents, to, history.setup)),
            is_taken: history.shows(&signs, 0),
            rejection: (self.replies < ENOUGH_REPLIES).then_some(Rejection::TooLittleHistory),
            signs,
            ..words(subagents, to, total.pauses)
        }
    }
}

fn setting(of_subagents: bool, to: Lifetime, setup: &Setup) -> Setting {
    let (key, variable) = match of_subagents {
        true => (
            "subagentPromptCacheTtl",
            "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL",
        ),
        false => ("promptCacheTtl", "CLAUDE_CODE_PROMPT_CACHE_TTL"),
    };
    let (value, other, forced) = match to {
        OneHour => ("1h", "5m", setup.switch("FORCE_PROMPT_CACHING_5M")),
        FiveMinutes => ("5m", "1h", None),
    };
    setup
        .setting(vec![wanted(&[key], value)])
        .unless(forced)
        .unless(setup.variable(variable, |set| set == other))
}

fn words(of_subagents: bool, to: Lifetime, pauses: i64) -> AdviceItem {
    let evidence = match (to, pauses) {
        (OneHour, _) => format!(
            "{} came after a pause of 5 to 60 minutes.",
            counted(pauses, "cache miss")
        ),
        (FiveMinutes, 0) => "You pay extra to cache for an hour, and no pause needed it.".into(),
        (FiveMinutes, _) => format!(
            "You pay extra to cache for an hour, and only {} needed it.",
            counted(pauses, "pause")
        ),
    };
    let lifetime = if to == OneHour { "1-hour" } else { "5-minute" };
    let whose = if of_subagents { " for subagents" } else { "" };
    AdviceItem {
        title: format!("Use a {lifetime} cache{whose}"),
        name: format!("a {lifetime} cache{whose}"),
        evidence,
        assumes: "the same pauses, and that you pay list prices".into(),
        made: format!("A {lifetime} cache{whose}"),
        ..AdviceItem::default()
    }
}
