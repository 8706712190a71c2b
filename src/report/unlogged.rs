//! Usage that the client's meter shows and no reply does: titles, compaction, side questions, suggestions.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::selection::Selection;
use crate::calendar::Window;
use crate::ledger::{Ledger, SessionRow};
use crate::model::event::Meter;
use crate::model::totals::Tokens;
use crate::price::Prices;

type Metered<'a> = (&'a SessionRow, Meter);

/// The tokens, and their cost in US dollars. A meter has no times but its start, so it counts where that falls.
pub fn of(ledger: &Ledger, selection: &Selection) -> Result<(Tokens, f64)> {
    let mut tokens = Tokens::default();
    let mut unexplained_usd = BTreeMap::new();
    for (session, meter) in meter_owners(ledger, selection)? {
        let in_window = meter
            .start
            .map_or(selection.window == Window::default(), |start| {
                selection.window.contains(start)
            });
        let extra = (meter.tokens - session.tokens).map(|count| count.max(0));
        if in_window && selection.has(session.id) && extra.sum() > 0 {
            tokens += extra;
            unexplained_usd.insert(session.id, meter.micro_usd as f64 / 1e6);
        }
    }
    if !unexplained_usd.is_empty() {
        // The client prices its meter by the list, so the user's overrides have no part in the difference.
        let no_overrides = BTreeMap::new();
        let mut list = Prices::new(&no_overrides);
        ledger.each_reply_group(Window::default(), |group| {
            if let Some(usd) = unexplained_usd.get_mut(&group.session) {
                *usd -= list.usd(&group).unwrap_or(f64::INFINITY);
            }
        })?;
    }
    Ok((
        tokens,
        unexplained_usd
            .values()
            .fold(0.0, |sum, usd| sum + usd.max(0.0)),
    ))
}

/// A fork inherits its parent's meter, and so does a branch. Each meter belongs to the session that replied first.
fn meter_owners<'a>(ledger: &Ledger, selection: &'a Selection) -> Result<Vec<Metered<'a>>> {
    let mut owners = Vec::new();
    let mut by_start: HashMap<i64, Vec<Metered>> = HashMap::new();
    for session in selection
        .sessions
        .values()
        .filter(|session| !session.facts.fork)
    {
        let Some(meter) = session.facts.meter else {
            continue;
        };
        meter
            .start
            .map_or(&mut owners, |start| by_start.entry(start).or_default())
            .push((session, meter));
    }
    let rivals: Vec<i64> = by_start
        .values()
        .filter(|group| group.len() > 1)
        .flatten()
        .map(|(session, _)| session.id)
        .collect();
    let first_replies = if rivals.is_empty() {
        HashMap::new()
    } else {
        ledger.first_replies(&rivals)?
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
