//! `window_200k`: compact long sessions sooner.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::amount::Amount;
use super::item::{Confidence, Signs, both};
use super::replay::{self, Cut, REWORK, cost_of_carrying, cost_of_cut, left_by_cut};
use super::setup::{Setting, Setup, wanted, with_tilde};
use super::{AdviceItem, History, Step, Thread, Trial};
use crate::ledger::SessionId;
use crate::ledger::threads::ContextItem;
use crate::model::number::{counted, short};

const ID: &str = "window_200k";
const KEY: &str = "autoCompactWindow";
/// `/autocompact` saves a model's own window here, which wins over `KEY` in the same file.
const BY_MODEL: &str = "modelSettings";
const SWITCH: &str = "autoCompactEnabled";
/// Below this, whether a smaller window pays depends on how much rework is assumed.
const WINDOW: f64 = 200_000.0;
const LARGEST_WINDOW: f64 = 1_000_000.0;
/// The client compacts this far below its window.
const MARGIN: f64 = 33_000.0;
/// The client's count of a context is an estimate, and may be off by this much.
const SLACK: f64 = 5_000.0;

pub struct SmallerWindow {
    /// The window that is set, if that is small enough, or else the one that is advised.
    window: f64,
    saved: [Amount; 2],
    large_sessions: i64,
    peak_tokens: f64,
    /// For each family of models that was seen to outgrow the window: the size at which the client then compacted, if
    /// it did. Some models have no larger window, and their compactions owe nothing to the setting.
    limits: BTreeMap<String, Option<f64>>,
    /// The limits from before the change was made.
    old_limits: BTreeMap<String, f64>,
    /// For each thread that came near the window: its model's family, whether it was compacted there, and the saving.
    seen: Vec<(SessionId, String, bool, [Amount; 2])>,
}

impl SmallerWindow {
    pub fn new(history: &History) -> Self {
        let set = history.setup.value(&[KEY]).map(|(value, _)| value);
        let old_limits = serde_json::from_value(history.baseline(ID).clone());
        Self {
            window: set.and_then(small_enough).unwrap_or(WINDOW),
            saved: Default::default(),
            large_sessions: 0,
            peak_tokens: 0.0,
            limits: BTreeMap::new(),
            old_limits: old_limits.unwrap_or_default(),
            seen: Vec::new(),
        }
    }

    /// The client compacted before this reply because the context had reached the window, and not for being idle.
    fn is_at_window(&self, before: &Step, step: &Step) -> bool {
        let size = compacted_at(before, step);
        size.is_some_and(|size| size >= self.window - MARGIN - SLACK)
            && before.context_tokens <= self.window
    }

    /// Replays a thread as if the client had compacted only at `limit`.
    fn cost_without(&self, steps: &[Step], limit: f64, rework: f64) -> Amount {
        // `extra` is how much larger the context is than it really was.
        let (mut cost, mut extra) = (Amount::default(), 0.0);
        for [before, step] in pairs(steps) {
            if self.is_at_window(before, step) {
                let size = compacted_at(before, step).unwrap_or(before.context_tokens);
                cost = cost - cost_of_cut(step, Cut::Compact, size, rework);
                extra += size - step.context_tokens - rework;
            } else if step.was_compacted {
                extra = 0.0;
            }
            if step.context_tokens + extra > limit {
                cost += cost_of_cut(step, Cut::Compact, step.context_tokens + extra, rework);
                extra = left_by_cut(step, rework) - step.context_tokens;
            }
            cost += cost_of_carrying(step, extra);
        }
        cost
    }

    fn setting(&self, setup: &Setup) -> Setting {
        let file = setup.file_where(|json| !json[KEY].is_null() || by_model(json).count() > 0);
        let json = file.map_or(&Value::Null, |file| file.json());
        let value = |now: &Value| small_enough(now).map_or(json!(WINDOW as i64), |_| now.clone());
        let mut keys = vec![wanted(&[KEY], value(&json[KEY]))];
        keys.extend(by_model(json).map(|(model, now)| wanted(&[BY_MODEL, model, KEY], value(now))));

        let is_larger = |text: &str| text.parse().is_ok_and(|window: f64| window > WINDOW);
        setup
            .setting_in(file, keys)
            .unless(setup.variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW", is_larger))
            .unless(setup.switch("DISABLE_AUTO_COMPACT"))
            .unless(setup.switch("DISABLE_COMPACT"))
            .unless(switched_off(setup))
    }
}

impl Trial for SmallerWindow {
    fn see_thread(&mut self, thread: &Thread, steps: &[Step]) {
        let counted = steps.iter().filter(|step| step.counts());
        let peak = counted.max_by(|a, b| a.context_tokens.total_cmp(&b.context_tokens));
        let Some(peak) = peak.filter(|_| !thread.subagent) else {
            return;
        };
        let is_due = |_: &Step, context: f64| context > WINDOW - MARGIN;
        let saved = REWORK.map(|rework| replay::replay(steps, Cut::Compact, rework, is_due));
        self.saved = both(self.saved, saved);
        self.large_sessions += i64::from(is_due(peak, peak.context_tokens));
        self.peak_tokens = self.peak_tokens.max(peak.context_tokens);

        let family = family(&peak.group.model);
        let pairs = pairs(steps).filter(|[_, step]| step.counts());
        if peak.context_tokens > WINDOW {
            let large = pairs.clone().filter(|[it, _]| it.context_tokens > WINDOW);
            let sizes = large.filter_map(|[before, step]| compacted_at(before, step));
            let limit = self.limits.entry(family.clone()).or_default();
            *limit = sizes.chain(*limit).reduce(f64::max);
        }
        let went_on = pairs.clone().any(|[before, step]| {
            before.context_tokens > self.window - MARGIN + 3.0 * SLACK && !step.was_compacted
        });
        if went_on || pairs.into_iter().any(|[a, b]| self.is_at_window(a, b)) {
            let limit = self.old_limits.get(&family);
            let saved = limit.map(|&limit| REWORK.map(|it| self.cost_without(steps, limit, it)));
            let seen = (thread.session, family, !went_on, saved.unwrap_or_default());
            self.seen.push(seen);
        }
    }

    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let setting = self.setting(history.setup);
        let set = setting.edits.iter().filter_map(|edit| edit.before.as_f64());
        let largest = set.reduce(f64::max).unwrap_or(LARGEST_WINDOW) - MARGIN;
        let limit = |seen: &Option<f64>| seen.unwrap_or(largest.max(self.peak_tokens));
        let mut limits = self.old_limits.clone();
        limits.extend(self.limits.iter().map(|(it, at)| (it.clone(), limit(at))));

        let mut signs = Signs::default();
        for (session, family, shows, saved) in &self.seen {
            if limits.is_empty() || limits.contains_key(family) {
                signs.see(*session, *shows, *saved);
            }
        }
        Ok(vec![AdviceItem {
            id: ID,
            basis: Confidence::SameWork,
            title: "Compact at a window of 200k".into(),
            name: "a 200k window".into(),
            evidence: format!(
                "{} would have been compacted; the largest context was {} tokens.",
                counted(self.large_sessions, "session"),
                short(self.peak_tokens as i64)
            ),
            assumes: format!(
                "the same work, with {} read again after each compaction",
                replay::rework_in_words()
            ),
            made: format!("Compacting at {}", short(self.window as i64)),
            saving: Some(history.saving(self.saved)),
            setting: Some(setting),
            is_taken: history.shows(&signs, 0),
            signs,
            baseline: json!(limits),
            ..AdviceItem::default()
        }])
    }
}

/// Each step but the first, with the one before it.
fn pairs<'s, 'a>(steps: &'s [Step<'a>]) -> impl Iterator<Item = [&'s Step<'a>; 2]> + Clone {
    steps.windows(2).map(|pair| [&pair[0], &pair[1]])
}

fn small_enough(window: &Value) -> Option<f64> {
    window.as_f64().filter(|&window| window <= WINDOW)
}

/// Each model that has a window of its own in a settings file.
fn by_model(json: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let models = json[BY_MODEL].as_object().into_iter().flatten();
    models.filter_map(|(model, settings)| Some((&**model, settings.get(KEY)?)))
}

fn switched_off(setup: &Setup) -> Option<String> {
    let (is_on, file) = match setup.value(&[SWITCH]) {
        Some((value, file)) => (value.clone(), file.into()),
        None => setup
            .client_state()
            .map(|(file, it)| (it[SWITCH].clone(), file))?,
    };
    (is_on == false).then(|| {
        format!(
            "{SWITCH} is false in {}, so nothing is compacted.",
            with_tilde(&file)
        )
    })
}

/// The size of the context, if the client compacted it by itself between these replies.
fn compacted_at(before: &Step, step: &Step) -> Option<f64> {
    step.arrivals.iter().find_map(|(_, arrival)| match arrival {
        ContextItem::Compaction(compaction) if &*compaction.trigger == "auto" => {
            let logged = compaction.tokens_before.unwrap_or(0) as f64;
            Some(logged.max(before.context_tokens))
        }
        _ => None,
    })
}

/// Such as `opus`, which outlasts a change of version.
fn family(model: &str) -> String {
    let name = model.rsplit("claude-").next().unwrap_or(model);
    let mut words = name.split(|sign: char| !sign.is_alphabetic());
    words.find(|word| !word.is_empty()).unwrap_or(name).into()
}
