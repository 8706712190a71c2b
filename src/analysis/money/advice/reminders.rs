//! What the reminders cost that the user writes: each hook's output, and the CLAUDE.md files.

use std::collections::BTreeMap;

use super::item::{Change, Item, Range, Sender};
use super::timeline::{Seen, Timeline};
use crate::analysis::money::charge::Charged;
use crate::analysis::money::source::{Part, Source};
use crate::ledger::SessionId;

const CLAUDE_MD_ATTACHMENTS: [&str; 2] = ["instructions", "nested_memory"];

#[derive(Default)]
pub struct HeavyReminders(BTreeMap<Sender, Sent>);

#[derive(Default)]
struct Sent {
    usd: f64,
    sessions: usize,
    /// The sum of the most that it took of a context in each session.
    tokens: f64,
    /// The session that is being walked, and that most so far.
    current: Option<(SessionId, f64)>,
    last: Option<Seen>,
}

impl HeavyReminders {
    pub fn see(&mut self, charged: &Charged) {
        let session = charged.group.session;
        for (held, usd) in charged.carried() {
            let Some(sender) = sender_of(&held.part) else {
                continue;
            };
            let sent = self.0.entry(sender).or_default();
            let so_far = sent.current.filter(|&(current, _)| current == session);
            let most = so_far.map_or(0.0, |(_, most)| most);
            sent.usd += usd;
            sent.sessions += usize::from(so_far.is_none());
            sent.tokens += (held.tokens - most).max(0.0);
            sent.current = Some((session, held.tokens.max(most)));
            sent.last = sent.last.max(Some(Seen::of(charged.group)));
        }
    }

    /// Of the costliest that is still sent, or else of the costliest.
    pub fn item(self, timeline: &Timeline) -> Option<Item> {
        let items = self.0.into_iter().map(|(sender, sent)| {
            let change = Change::HeavyReminder {
                sender,
                sessions: sent.sessions,
                tokens_a_session: sent.tokens / sent.sessions as f64,
            };
            let is_taken = timeline.has_stopped(sent.last);
            Item::new(change, Range::exactly(sent.usd), None, is_taken)
        });
        items.max_by(|a, b| {
            let is_sent = |item: &Item| item.rejection.is_none();
            (is_sent(a).cmp(&is_sent(b))).then(a.saved_usd.low.total_cmp(&b.saved_usd.low))
        })
    }
}

fn sender_of(part: &Part) -> Option<Sender> {
    if part.source != Source::Reminders {
        return None;
    }
    match (&part.hook, part.name.as_deref()) {
        (Some(hook), _) => Some(Sender::Hook(hook.clone())),
        (None, Some(name)) if CLAUDE_MD_ATTACHMENTS.contains(&name) => Some(Sender::ClaudeMd),
        _ => None,
    }
}
