//! `fresh_start`: `/clear` in place of going on with a large context whose cache has expired.

use anyhow::Result;

use super::amount::{Amount, percent};
use super::item::{Confidence, Signs, both};
use super::replay::{self, Cut, REWORK};
use super::{AdviceItem, History, Step, Thread, Trial};
use crate::ledger::SessionId;
use crate::model::calendar::DAY;
use crate::model::number::{counted, short};

const LARGE_CONTEXT: f64 = 100_000.0;
const TIME_THAT_SHOWS_A_HABIT: i64 = 7 * DAY;

#[derive(Default)]
pub struct FreshStart {
    saved: Vec<(SessionId, [Amount; 2])>,
    /// The size of each context that was written again.
    reloaded: Vec<f64>,
    /// What the replies after a break would have saved on their own, at the low end.
    saved_at_once: Amount,
    signs: Signs,
}

fn is_due(step: &Step, context: f64) -> bool {
    step.is_cold() && context >= LARGE_CONTEXT
}

impl Trial for FreshStart {
    fn see_thread(&mut self, thread: &Thread, steps: &[Step]) {
        let large = steps.iter();
        let large = large.filter(|step| step.counts() && step.context_tokens >= LARGE_CONTEXT);
        for step in large.filter(|_| !thread.subagent) {
            let is_reloaded = is_due(step, step.context_tokens);
            self.signs
                .see(thread.session, !is_reloaded, Default::default());
            if is_reloaded {
                self.reloaded.push(step.context_tokens);
                let dropped = step.context_tokens - replay::left_by_cut(step, REWORK[0]);
                self.saved_at_once += replay::cost_of_carrying(step, dropped.max(0.0));
            }
        }
        if !thread.subagent {
            let saved = REWORK.map(|rework| replay::replay(steps, Cut::Clear, rework, is_due));
            self.saved.push((thread.session, saved));
        }
    }

    fn items(mut self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        self.reloaded.sort_by(f64::total_cmp);
        let ends = self.saved.iter().map(|(_, saved)| *saved).reduce(both);
        let ends = ends.unwrap_or_default();
        Ok(vec![AdviceItem {
            id: "fresh_start",
            basis: Confidence::SameWork,
            title: "Start afresh after a break".into(),
            name: "/clear after a break".into(),
            evidence: self.evidence(ends[0], history),
            assumes: format!(
                "the same work, after a recap and {} read again",
                replay::rework_in_words()
            ),
            habit: "When you come back to a session of over 100k, /clear it and give a recap."
                .into(),
            saving: Some(history.saving(ends)),
            is_taken: !self.reloaded.is_empty()
                && history.shows(&self.signs, TIME_THAT_SHOWS_A_HABIT),
            ..AdviceItem::default()
        }])
    }
}

impl FreshStart {
    fn evidence(&self, saved: Amount, history: &History) -> String {
        let (Some(least), Some(most)) = (self.reloaded.first(), self.reloaded.last()) else {
            return "You never went on with a large context after its cache had expired.".into();
        };
        let sizes = match [least, most].map(|&tokens| short(tokens as i64)) {
            [least, most] if least == most => least,
            [least, most] => format!("{least} to {most}"),
        };
        let share = |part: Amount| {
            let worth = |amount| history.saving([amount; 2]).worth.low;
            worth(part) / worth(saved)
        };
        let mut origin = match share(self.saved_at_once) > 0.5 {
            true => "which is most of the saving.".to_owned(),
            false => "but most of the saving is in later reads.".to_owned(),
        };
        let sessions = self.saved.iter().map(|(id, ends)| (*id, share(ends[0])));
        if let Some((session, share)) = sessions.max_by(|(_, a), (_, b)| a.total_cmp(b))
            && share > 0.5
            && self.reloaded.len() > 1
            && history.sessions.len() > 1
        {
            let name = history.session_name(session);
            origin += &format!(" {} of it is in {name}.", percent(share.min(1.0)));
        }
        let breaks = counted(self.reloaded.len() as i64, "break");
        format!("{breaks} reloaded {sizes} tokens, {origin}")
    }
}
