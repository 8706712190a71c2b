//! `xptally advise --json`.

use std::collections::BTreeSet;

use serde::Serialize;

use super::words::{self, Words};
use crate::analysis::money::BySource;
use crate::analysis::money::advice::{Advice, Basis, Item, Range, Rejection};
use crate::model::price::settled;
use crate::model::totals::Name;

#[derive(Serialize)]
pub struct Json<'a> {
    cost_usd: f64,
    /// The part of it that a subscription covered.
    subscription_usd: f64,
    unpriced_models: &'a BTreeSet<Name>,
    replies: i64,
    sessions: usize,
    sources: BySource,
    advice: Vec<ItemJson<'a>>,
    rejected: Vec<ItemJson<'a>>,
}

#[derive(Serialize)]
struct ItemJson<'a> {
    id: &'static str,
    basis: Basis,
    saved_usd: Range,
    how: String,
    title: String,
    evidence: String,
    assumes: String,
    setting: Option<&'a serde_json::Value>,
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Rejection>,
}

impl<'a> Json<'a> {
    pub fn of(advice: &'a Advice) -> Self {
        let spent = &advice.spent;
        Self {
            cost_usd: settled(spent.usd()),
            subscription_usd: settled(spent.subscription_usd),
            unpriced_models: &spent.unpriced_models,
            replies: spent.replies,
            sessions: spent.sessions,
            sources: spent.sources,
            advice: advice.advice.iter().map(ItemJson::of).collect(),
            rejected: advice.rejected.iter().map(ItemJson::of).collect(),
        }
    }
}

impl<'a> ItemJson<'a> {
    fn of(item: &'a Item) -> Self {
        let (words, setting) = (Words::of(&item.change), item.setting.as_ref());
        Self {
            id: item.change.id(),
            basis: item.change.basis(),
            saved_usd: Range {
                low: settled(item.saved_usd.low),
                high: settled(item.saved_usd.high),
            },
            how: words::how(item),
            title: words.title,
            evidence: words.evidence,
            assumes: words.assumes,
            setting: setting.map(|setting| &setting.json),
            file: setting.map(|setting| &*setting.file),
            reason: item.rejection,
        }
    }
}
