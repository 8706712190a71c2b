//! Trials of the same tokens at a lower price: at standard speed, and with subagents on Sonnet.

use serde_json::json;

use super::item::{Change, Item, Range};
use super::setup::Setup;
use super::timeline::{SESSIONS_THAT_SHOW_A_CHANGE, Seen, Timeline};
use crate::ledger::ReplyGroup;
use crate::model::price::Prices;
use crate::model::reply::STANDARD_SPEED;

const FAST_MODE_KEY: &str = "fastMode";
const SUBAGENT_MODEL_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
/// Stands in where an Opus has no Sonnet of the same version.
const OLDER_SONNET: &str = "claude-sonnet-4-6";

#[derive(Default)]
struct Repriced {
    saved: f64,
    replies: usize,
    last: Option<Seen>,
}

impl Repriced {
    fn add(&mut self, group: &ReplyGroup, cheaper: &ReplyGroup, prices: &mut Prices) {
        if let Some((paid, instead)) = prices.usd(group).zip(prices.usd(cheaper)) {
            self.saved += paid - instead;
            self.replies += 1;
            self.last = self.last.max(Some(Seen::of(group)));
        }
    }
}

#[derive(Default)]
pub struct StandardSpeed(Repriced);

impl StandardSpeed {
    pub fn see(&mut self, group: &ReplyGroup, prices: &mut Prices) {
        if &*group.speed == "fast" {
            let mut standard = group.clone();
            standard.speed = STANDARD_SPEED.into();
            self.0.add(group, &standard, prices);
        }
    }

    pub fn item(self, setup: &Setup, timeline: &Timeline) -> Option<Item> {
        let Repriced {
            saved,
            replies,
            last,
        } = self.0;
        let is_taken = match setup.strongest(&[FAST_MODE_KEY]) {
            Some((_, value)) => value == "false",
            None => timeline.has_stopped(last),
        };
        let setting = setup.setting(&[FAST_MODE_KEY], json!({ FAST_MODE_KEY: false }));
        let change = Change::FastMode { replies };
        (replies > 0).then(|| Item::new(change, Range::exactly(saved), Some(setting), is_taken))
    }
}

#[derive(Default)]
pub struct SubagentsOnSonnet {
    on_opus: Repriced,
    /// A reply from each session that had a subagent on Sonnet.
    on_sonnet: Vec<Seen>,
}

impl SubagentsOnSonnet {
    pub fn see(&mut self, group: &ReplyGroup, prices: &mut Prices) {
        if group.model.contains("opus") {
            let mut sonnet = group.clone();
            sonnet.model = group.model.replace("opus", "sonnet").into();
            if prices.usd(&sonnet).is_none() {
                sonnet.model = OLDER_SONNET.into();
            }
            self.on_opus.add(group, &sonnet, prices);
        } else if group.model.contains("sonnet") {
            self.on_sonnet.pop_if(|last| last.session == group.session);
            self.on_sonnet.push(Seen::of(group));
        }
    }

    pub fn item(self, setup: &Setup) -> Option<Item> {
        let Repriced {
            saved,
            replies,
            last,
        } = self.on_opus;
        let set = setup.variable(SUBAGENT_MODEL_VARIABLE);
        let is_set = set.is_some_and(|model| model.contains("sonnet") || model.contains("haiku"));
        let since = self.on_sonnet.iter().filter(|&&seen| Some(seen) > last);
        let is_taken = is_set || since.count() >= SESSIONS_THAT_SHOW_A_CHANGE;
        let setting = setup.to_set_variable(SUBAGENT_MODEL_VARIABLE, "sonnet");
        let change = Change::SubagentModel { replies };
        (replies > 0).then(|| Item::new(change, Range::exactly(saved), Some(setting), is_taken))
    }
}
