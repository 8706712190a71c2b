//! A session's turns: each prompt of the user's, and all the replies that it led to.

use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::query::Sum;
use crate::ledger::Reader;
use crate::ledger::threads::{ThreadReply, TurnId};
use crate::model::calendar::timestamp;
use crate::model::price::Prices;
use crate::model::totals::Name;
use crate::transcript::excerpt;

#[derive(Serialize)]
pub struct Turn {
    /// From 1. None for the replies whose prompt is not known.
    pub number: Option<usize>,
    pub at: Timestamp,
    /// How it began.
    pub prompt: Option<String>,
    #[serde(flatten)]
    pub sum: Sum,
    #[serde(skip)]
    id: Option<Name>,
}

/// The costliest first. `replies` are in order of time.
pub fn of(
    replies: &[&ThreadReply],
    ledger: &Reader,
    transcripts: &[&PathBuf],
    prices: &mut Prices,
) -> Result<Vec<Turn>> {
    let (mut turns, mut numbers) = (Vec::<Turn>::new(), 1..);
    let mut places: HashMap<Option<TurnId>, usize> = HashMap::default();
    // The place of the main thread's latest turn.
    let mut current = None;
    for &reply in replies {
        let (group, own) = (&reply.group, places.get(&reply.turn).copied());
        // A subagent whose prompt is its own works for the turn that is going on. So does the answer to the notice that
        // a background agent has finished.
        let place = match reply.turn {
            None if group.subagent => current.or(own),
            _ if group.subagent || reply.is_unprompted => own.or(current),
            _ => own,
        };
        let place = place.unwrap_or(turns.len());
        if place == turns.len() {
            turns.push(Turn {
                number: reply.turn.and_then(|_| numbers.next()),
                at: timestamp(group.at),
                prompt: None,
                sum: Sum::default(),
                id: reply.turn.map(|turn| ledger.prompt_id(turn)).transpose()?,
            });
            places.insert(reply.turn, place);
        }
        if !group.subagent {
            current = Some(place);
        }
        turns[place].sum.add_replies(group, prices.cost(group));
    }

    for transcript in transcripts {
        let unread = turns.iter().filter(|turn| turn.prompt.is_none());
        let ids: Vec<Name> = unread.filter_map(|turn| turn.id.clone()).collect();
        let mut prompts = excerpt::prompts(transcript, &ids);
        for turn in turns.iter_mut().filter(|turn| turn.prompt.is_none()) {
            turn.prompt = turn.id.as_ref().and_then(|id| prompts.remove(id));
        }
    }
    turns.sort_by_key(|turn| turn.sum.costliest_first());
    Ok(turns)
}
