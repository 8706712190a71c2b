//! `heavy_file`, `heavy_command` and `heavy_reminder`: all that the costliest one of each cost.

use anyhow::Result;

use super::item::Confidence;
use super::things::{Thing, ThingCost};
use super::{AdviceItem, History, Trial};
use crate::analysis::query::estimated_tokens;
use crate::model::number::{counted, short};

pub struct HeavyThings;

impl Trial for HeavyThings {
    fn items(self: Box<Self>, history: &History) -> Result<Vec<AdviceItem>> {
        let costliest_first = |is_of_kind: fn(&Thing) -> bool| {
            let things = history
                .things
                .iter()
                .map(|((_, thing), cost)| (thing, cost));
            let mut things = Vec::from_iter(things.filter(|(thing, _)| is_of_kind(thing)));
            things.sort_by(|(_, a), (_, b)| b.total.cost.usd.total_cmp(&a.total.cost.usd));
            things.into_iter().map(|(it, cost)| item(it, cost, history))
        };
        let file = costliest_first(|thing| matches!(thing, Thing::File { .. })).next();
        let command = costliest_first(|thing| matches!(thing, Thing::Command(_))).next();
        let reminders = costliest_first(|thing| matches!(thing, Thing::Hook(_) | Thing::ClaudeMd));
        let still_sent = reminders.min_by_key(|item| item.is_taken);
        Ok([file, command, still_sent].into_iter().flatten().collect())
    }
}

fn item(thing: &Thing, cost: &ThingCost, history: &History) -> AdviceItem {
    let name = thing.name(history);
    let (id, title, habit) = match thing {
        Thing::File { .. } => (
            "heavy_file",
            format!("Read less of {name}"),
            "Split it, or tell Claude in CLAUDE.md to read only the part that it needs.",
        ),
        Thing::Command(_) => (
            "heavy_command",
            format!("Get less output from {name}"),
            "Tell Claude in CLAUDE.md to run it quietly, or to filter what it prints.",
        ),
        Thing::Hook(_) => (
            "heavy_reminder",
            format!("Shorten the output of {name}"),
            "Find it with /hooks, and have it print less, or less often.",
        ),
        _ => (
            "heavy_reminder",
            format!("Shorten {name}"),
            "Open it with /memory, and cut what Claude seldom needs.",
        ),
    };
    let sessions = counted(cost.sessions.len() as i64, "session");
    let tokens = estimated_tokens(cost.total.bytes / cost.total.times.max(1));
    let evidence = match cost.total.times {
        0 => format!("It stayed in the context of {sessions}."),
        1 => format!(
            "It came into the context once, with ≈{} tokens.",
            short(tokens)
        ),
        times => format!(
            "It came into the context {} in {sessions}, with ≈{} tokens on average.",
            counted(times, "time"),
            short(tokens)
        ),
    };
    AdviceItem {
        id,
        basis: Confidence::Ceiling,
        title,
        name: format!("less from {name}"),
        evidence,
        assumes: "that all of it goes, so cutting half of it saves half as much".into(),
        habit: habit.into(),
        saving: Some(history.saving([cost.total.cost; 2])),
        is_taken: id == "heavy_reminder" && is_no_longer_sent(cost, history),
        ..AdviceItem::default()
    }
}

fn is_no_longer_sent(cost: &ThingCost, history: &History) -> bool {
    let sessions = history.sessions.keys();
    let signs = sessions
        .map(|id| (*id, !cost.sessions.contains(id)))
        .collect();
    history.shows(&signs, 0)
}
