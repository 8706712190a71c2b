//! Usage that no reply shows: titles, compaction, side questions, suggestions. It is what the client's
//! meter has beyond a session's replies, and never less than the side calls that the client logged.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::selection::Selection;
use crate::calendar::Window;
use crate::ledger::{Reader, ReplyGroup, SessionEntry, SessionId};
use crate::model::session::Meter;
use crate::model::totals::Tokens;
use crate::price::{Price, Prices};

type Metered<'a> = (&'a SessionEntry, Meter);

#[derive(Clone, Copy, Default)]
struct Amount {
    tokens: Tokens,
    usd: f64,
}

/// The client prices its meter by the list, so the user's overrides have no part in the difference.
static NO_OVERRIDES: BTreeMap<String, Price> = BTreeMap::new();

/// It must be shown every reply of the chosen sessions, whatever the window, to take their cost off
/// the meters.
pub struct Unlogged {
    list: Prices<'static>,
    beyond_replies: HashMap<SessionId, Amount>,
    side_calls: BTreeMap<SessionId, Amount>,
}

impl Unlogged {
    pub fn new(reader: &Reader, selection: &Selection) -> Result<Self> {
        let mut unlogged = Self {
            list: Prices::new(&NO_OVERRIDES),
            beyond_replies: HashMap::default(),
            side_calls: BTreeMap::new(),
        };
        // A meter is of a whole session, and cannot be split by branch, model or agent.
        if !selection.filters.is_empty() {
            return Ok(unlogged);
        }
        let meters: HashMap<SessionId, Metered> = meter_owners(reader, selection)?
            .into_iter()
            .map(|metered| (metered.0.id, metered))
            .collect();
        let window = selection.window;
        // A meter has no times but its start, so it counts where that falls, and its side calls with it.
        let is_in_window = |meter: &Meter| {
            meter
                .start
                .map_or(window == Window::default(), |start| window.contains(start))
        };
        for (session, meter) in meters.values() {
            let tokens = (meter.tokens - session.tokens).map(|count| count.max(0));
            if selection.has(session.id) && is_in_window(meter) && tokens.sum() > 0 {
                let usd = meter.micro_usd as f64 / 1e6;
                unlogged
                    .beyond_replies
                    .insert(session.id, Amount { tokens, usd });
            }
        }
        for call in reader.side_calls()? {
            let group = ReplyGroup::of_usage(&call, &call.body.usage);
            let counts_here = meters
                .get(&group.session)
                .map_or(window.contains(group.at), |(_, meter)| is_in_window(meter));
            if counts_here && selection.has(group.session) {
                let amount = unlogged.side_calls.entry(group.session).or_default();
                amount.tokens += group.tokens;
                amount.usd += unlogged.list.usd(&group).unwrap_or(0.0);
            }
        }
        Ok(unlogged)
    }

    pub fn needs_replies(&self) -> bool {
        !self.beyond_replies.is_empty()
    }

    pub fn see(&mut self, group: &ReplyGroup) {
        if let Some(amount) = self.beyond_replies.get_mut(&group.session) {
            amount.usd -= self.list.usd(group).unwrap_or(f64::INFINITY);
        }
    }

    /// The tokens, and their cost in US dollars.
    pub fn sum(self) -> (Tokens, f64) {
        // In a fixed order, so that the same ledger gives the same last digit.
        let mut amounts: BTreeMap<SessionId, Amount> = self.beyond_replies.into_iter().collect();
        for (session, least) in self.side_calls {
            let amount = amounts.entry(session).or_default();
            amount.tokens += (least.tokens - amount.tokens).map(|short| short.max(0));
            amount.usd = amount.usd.max(least.usd);
        }
        let add = |(tokens, usd): (Tokens, f64), amount: &Amount| {
            (tokens + amount.tokens, usd + amount.usd.max(0.0))
        };
        amounts.values().fold((Tokens::default(), 0.0), add)
    }
}

/// A fork inherits its parent's meter, and so does a branch. Each meter belongs to the session that replied first.
fn meter_owners<'a>(reader: &Reader, selection: &'a Selection) -> Result<Vec<Metered<'a>>> {
    let mut owners = Vec::new();
    let mut by_start: HashMap<i64, Vec<Metered>> = HashMap::default();
    for session in selection.sessions().filter(|session| !session.known.fork) {
        let Some(meter) = session.known.meter else {
            continue;
        };
        match meter.start {
            Some(start) => by_start.entry(start).or_default().push((session, meter)),
            None => owners.push((session, meter)),
        }
    }
    let rivals: Vec<SessionId> = by_start
        .values()
        .filter(|group| group.len() > 1)
        .filter(|group| group.iter().any(|(session, _)| selection.has(session.id)))
        .flatten()
        .map(|(session, _)| session.id)
        .collect();
    let first_replies = if rivals.is_empty() {
        HashMap::default()
    } else {
        reader.first_replies(&rivals)?
    };
    let rank = |(session, _): &Metered<'a>| {
        (
            first_replies.get(&session.id).copied().unwrap_or(i64::MAX),
            &session.name,
        )
    };
    owners.extend(
        by_start
            .into_values()
            .filter_map(|group| group.into_iter().min_by_key(rank)),
    );
    Ok(owners)
}
