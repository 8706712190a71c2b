//! `xptally advise --json`.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::analysis::money::BySource;
use crate::analysis::money::advice::{
    Advice, AdviceItem, Bounds, ChangeVerdict, Confidence, Rejection, Setting, with_tilde,
};
use crate::claude::edit::one_line;
use crate::model::calendar::timestamp;
use crate::model::price::settled;
use crate::model::totals::Name;

#[derive(Serialize)]
pub struct AdviceJson<'a> {
    cost_usd: f64,
    /// The part of it that a subscription covered.
    subscription_usd: f64,
    unpriced_models: &'a BTreeSet<Name>,
    replies: i64,
    sessions: usize,
    sources: BySource,
    changes: Vec<ChangeJson<'a>>,
    advice: Vec<ItemJson<'a>>,
    rejected: Vec<ItemJson<'a>>,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    id: &'a str,
    applied_at: Timestamp,
    by_hand: bool,
    file: String,
    verdict: String,
    sessions: usize,
    saved_usd: Option<Bounds>,
    saved_usage: Option<Bounds>,
    cause: Option<&'a str>,
}

#[derive(Serialize)]
struct ItemJson<'a> {
    id: &'static str,
    basis: Confidence,
    saved_usd: Bounds,
    saved_usage: Option<Bounds>,
    how: String,
    title: &'a str,
    evidence: &'a str,
    assumes: &'a str,
    setting: Option<Value>,
    file: Option<String>,
    blocked_by: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Rejection>,
}

impl<'a> AdviceJson<'a> {
    pub fn of(advice: &'a Advice) -> Self {
        let spent = &advice.spent;
        Self {
            cost_usd: spent.usd(),
            subscription_usd: settled(spent.cost.subscription_usd()),
            unpriced_models: &spent.sum.unpriced_models,
            replies: spent.sum.replies,
            sessions: spent.sessions,
            sources: spent.sources,
            changes: advice.verdicts.iter().map(ChangeJson::of).collect(),
            advice: advice.advice.iter().map(ItemJson::of).collect(),
            rejected: advice.rejected.iter().map(ItemJson::of).collect(),
        }
    }
}

impl<'a> ChangeJson<'a> {
    fn of(verdict: &'a ChangeVerdict) -> Self {
        let change = &verdict.change;
        Self {
            id: change.id(),
            applied_at: timestamp(change.row.applied_at),
            by_hand: change.row.by_hand,
            file: with_tilde(change.file()),
            verdict: verdict.outcome.to_string(),
            sessions: verdict.sessions,
            saved_usd: verdict.saved.map(|saved| saved.usd),
            saved_usage: verdict.saved.and_then(|saved| saved.usage),
            cause: verdict.cause.as_deref(),
        }
    }
}

impl<'a> ItemJson<'a> {
    fn of(item: &'a AdviceItem) -> Self {
        let setting = item.setting.as_ref();
        Self {
            id: item.id,
            basis: item.basis,
            saved_usd: item.saved().usd,
            saved_usage: item.saved().usage,
            how: setting.map_or_else(|| item.habit.clone(), how_to_merge),
            title: &item.title,
            evidence: &item.evidence,
            assumes: &item.assumes,
            setting: setting.map(Setting::json),
            file: setting.map(|setting| with_tilde(&setting.file)),
            blocked_by: setting.and_then(|setting| setting.obstacle.as_deref()),
            reason: item.rejection,
        }
    }
}

fn how_to_merge(setting: &Setting) -> String {
    let (json, file) = (one_line(&setting.json()), with_tilde(&setting.file));
    let obstacle = setting.obstacle.clone();
    obstacle.unwrap_or_else(|| format!("Merge {json} into {file}"))
}
