//! The same tokens at a lower price: `fast_mode` and `subagent_model`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::amount::Amount;
use super::item::{Confidence, Signs};
use super::setup::wanted;
use super::{AdviceItem, History, ReplyGroup, Tariffs, Trial};
use crate::ledger::SessionId;
use crate::model::number::counted;
use crate::model::reply::STANDARD_SPEED;
use crate::model::totals::Name;

const MODEL_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
/// Without it the other is only a default, which most kinds of subagent override.
const FORCE_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
/// Stands in where an Opus has no Sonnet of the same version.
const OLDER_SONNET: &str = "claude-sonnet-4-6";

/// Replies as they were, and as they would have been.
#[derive(Default)]
struct Repriced {
    saved: Amount,
    /// For each session: whether all its replies were as advised, and what they would then cost.
    sessions: BTreeMap<SessionId, (bool, Amount)>,
}

impl Repriced {
    /// `instead` is None if the replies are as advised.
    fn add(&mut self, group: &ReplyGroup, instead: Option<ReplyGroup>, tariffs: &mut Tariffs) {
        let advised = tariffs.cost(instead.as_ref().unwrap_or(group));
        if let Some((paid, advised)) = tariffs.cost(group).zip(advised) {
            self.saved += paid - advised;
            let session = self.sessions.entry(group.session);
            let (shows, cost) = session.or_insert((true, Amount::default()));
            *shows &= instead.is_none();
            *cost += advised;
        }
    }

    /// Nothing says which later replies would have been dearer, so they are taken to be the same share as before.
    fn item(self, id: &'static str, applies: bool, history: &History) -> AdviceItem {
        let old_markup = history.baseline(id).as_f64().unwrap_or(0.0);
        let (mut signs, mut cost) = (Signs::default(), 0.0);
        for (session, (shows, advised)) in self.sessions {
            signs.see(session, shows, [advised * old_markup; 2]);
            cost += advised.usd;
        }
        AdviceItem {
            id,
            saving: applies.then(|| history.saving([self.saved; 2])),
            is_taken: history.shows(&signs, 0),
            signs,
            baseline: json!(self.saved.usd / cost),
            ..AdviceItem::default()
        }
    }
}

#[derive(Default)]
pub struct StandardSpeed {
    repriced: Repriced,
    fast_replies: i64,
}

impl Trial for StandardSpeed {
    fn see_replies(&mut self, group: &ReplyGroup, tariffs: &mut Tariffs) {
        let standard = (&*group.speed == "fast").then(|| ReplyGroup {
            speed: STANDARD_SPEED.into(),
            ..group.clone()
        });
        self.fast_replies += standard.as_ref().map_or(0, |it| it.replies);
        self.repriced.add(group, standard, tariffs);
    }

    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let replies = counted(self.fast_replies, "reply");
        Ok(vec![AdviceItem {
            title: "Switch fast mode off".into(),
            name: "standard speed".into(),
            evidence: format!("{replies} ran in fast mode, at a higher price."),
            assumes: "the same replies, which then come more slowly".into(),
            made: "Fast mode off".into(),
            setting: Some(history.setup.setting(vec![wanted(&["fastMode"], false)])),
            ..self
                .repriced
                .item("fast_mode", self.fast_replies > 0, history)
        }])
    }
}

#[derive(Default)]
pub struct SubagentsOnSonnet {
    repriced: Repriced,
    /// On a model that is dearer than Sonnet, and on Haiku, which the setting moves up.
    dearer_replies: i64,
    haiku_replies: i64,
    /// The Opus that was seen last, and the Sonnet of its version, which is what `sonnet` meant to that client.
    last_opus: Option<Name>,
    sonnet: Option<Name>,
}

impl Trial for SubagentsOnSonnet {
    fn see_replies(&mut self, group: &ReplyGroup, tariffs: &mut Tariffs) {
        let on = |model: &str| ReplyGroup {
            model: model.into(),
            speed: STANDARD_SPEED.into(),
            ..group.clone()
        };
        if group.model.contains("opus") && self.last_opus.as_ref() != Some(&group.model) {
            let same_version = on(&group.model.replace("opus", "sonnet"));
            self.sonnet = tariffs.of(&same_version).map(|_| same_version.model);
            self.last_opus = Some(group.model.clone());
        }
        if !group.subagent || !group.model.contains("claude") {
            return;
        }
        let sonnet = self.sonnet.as_deref().unwrap_or(OLDER_SONNET);
        let sonnet = (!group.model.contains("sonnet")).then(|| on(sonnet));
        if group.model.contains("haiku") {
            self.haiku_replies += group.replies;
        } else if sonnet.is_some() {
            self.dearer_replies += group.replies;
        }
        self.repriced.add(group, sonnet, tariffs);
    }

    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let mut evidence = format!(
            "Subagents made {} on dearer models",
            counted(self.dearer_replies, "reply")
        );
        if self.haiku_replies > 0 {
            let replies = counted(self.haiku_replies, "reply");
            evidence += &format!(", and {replies} on Haiku would cost more");
        }
        let set = history.setup.value(&["env", MODEL_VARIABLE]);
        let set = set.and_then(|(model, _)| model.as_str());
        let model = set.filter(|model| model.contains("sonnet"));
        let setting = history.setup.setting(vec![
            wanted(&["env", MODEL_VARIABLE], model.unwrap_or("sonnet")),
            wanted(&["env", FORCE_VARIABLE], "1"),
        ]);
        let applies = self.dearer_replies > 0;
        Ok(vec![AdviceItem {
            basis: Confidence::PriceOnly,
            title: "Run all subagents on Sonnet".into(),
            name: "subagents on Sonnet".into(),
            evidence: evidence + ".",
            assumes: "the same tokens, whichever model an agent asks for; quality may differ"
                .into(),
            made: "Subagents on Sonnet".into(),
            setting: Some(setting),
            ..self.repriced.item("subagent_model", applies, history)
        }])
    }
}
