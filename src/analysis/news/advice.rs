//! What the greeting says of advice: each verdict once, and a large saving once a week. That takes a pass over a month
//! of history, so the background job works it out.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::money::advice::{Advice, Outcome};
use crate::ledger::{Ledger, Reader, StateKey};
use crate::model::calendar::DAY;

/// The least that the first piece of advice must save.
const WORTH_MENTIONING: f64 = 0.10;
const NEWS: StateKey<AdviceNews> = StateKey::new("advice");

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct AdviceNews {
    /// What the first piece of advice would have saved, until a greeting has mentioned it.
    advice_percent: Option<i64>,
    advice_worked_out_at: i64,
    advice_mentioned_at: i64,
    /// By change and outcome. The sentence goes once it has been told.
    verdicts: BTreeMap<String, Option<String>>,
}

/// `advise` is asked at most once a day.
pub fn work_out_if_due(
    ledger: &Ledger,
    now: i64,
    advise: impl FnOnce(&Reader) -> Result<Advice>,
) -> Result<()> {
    let is_within = |at: i64, span: i64| (0..span).contains(&(now - at));
    let news = ledger.read(|reader| reader.state(NEWS, ()))?;
    if is_within(news.advice_worked_out_at, DAY) {
        return Ok(());
    }
    let advice = ledger.read(advise)?;
    advice.note_changes(ledger)?;
    update(ledger, |news| {
        news.advice_worked_out_at = now;
        let is_due = !is_within(news.advice_mentioned_at, 7 * DAY);
        let share = advice.first_share();
        let share = share.filter(|&share| is_due && share >= WORTH_MENTIONING);
        news.advice_percent = share.map(|share| (share * 100.0).round() as i64);

        news.verdicts.retain(|_, sentence| sentence.is_none());
        for verdict in advice.verdicts.iter() {
            let (row, outcome) = (&verdict.change.row, verdict.outcome);
            let key = format!("{} {} {outcome}", row.advice, row.applied_at);
            if outcome != Outcome::TooEarly {
                let sentence = verdict.sentence.clone();
                news.verdicts.entry(key).or_insert(Some(sentence));
            }
        }
    })
}

/// For after the settings have changed.
pub fn outdate(ledger: &Ledger) -> Result<()> {
    update(ledger, |news| {
        (news.advice_percent, news.advice_worked_out_at) = (None, 0);
        news.verdicts.retain(|_, sentence| sentence.is_none());
    })
}

/// The sentences for a greeting, which no later one gets.
pub fn take(ledger: &Ledger, now: i64) -> Result<Vec<String>> {
    let mut sentences = Vec::new();
    let news = ledger.read(|reader| reader.state(NEWS, ()))?;
    if news.advice_percent.is_some() || news.verdicts.values().any(Option::is_some) {
        update(ledger, |news| {
            sentences.extend(news.verdicts.values_mut().filter_map(Option::take));
            if let Some(percent) = news.advice_percent.take() {
                news.advice_mentioned_at = now;
                sentences.push(format!(
                    "One change would have saved ≈{percent}% of the last 30 days:"
                ));
            }
        })?;
    }
    Ok(sentences)
}

fn update(ledger: &Ledger, change: impl FnOnce(&mut AdviceNews)) -> Result<()> {
    ledger.write(|writer| writer.update_state(NEWS, (), change))
}
