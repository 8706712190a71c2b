//! Adds what each reply paid for its context to the rows by source, or by a part of one.

use anyhow::Result;

use crate::analysis::money::{self, Charged, Part, Source};
use crate::analysis::query::{By, Group, Query, Reminder, Rows, Subject};
use crate::model::facts::UNKNOWN;
use crate::model::price::Prices;

pub fn add(
    query: &Query,
    tables: &mut [Rows],
    prices: &mut Prices,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<()> {
    let is_charged = |rows: &&mut Rows| !matches!(rows.subject, Subject::Replies | Subject::Misses);
    let mut tables: Vec<&mut Rows> = tables.iter_mut().filter(is_charged).collect();
    if tables.is_empty() {
        return Ok(());
    }
    let keys = Vec::from_iter(tables.iter().flat_map(|rows| &rows.keys).copied());
    money::each_charge(query, &keys, prices, progress, |charged| {
        for rows in &mut tables {
            match rows.subject {
                Subject::Tools => carry(Source::ToolResults, charged, rows, query),
                Subject::Reminders => carry(Source::Reminders, charged, rows, query),
                Subject::StartUp => carry(Source::StartUp, charged, rows, query),
                _ => split(charged, rows, query),
            }
        }
    })
}

/// Any other key has the value of the reply that pays, such as its day.
fn carry(source: Source, charged: &Charged, rows: &mut Rows, query: &Query) {
    for (part, usd) in charged.parts().filter(|(part, _)| part.source == source) {
        rows.sum_for(&of_part(charged, part), &query.context)
            .carried_usd += usd;
    }
}

fn split(charged: &Charged, rows: &mut Rows, query: &Query) {
    let is_of_a_part = |by: &By| {
        by.only_of()
            .is_some_and(|subject| subject != Subject::Replies)
    };
    if rows.keys.iter().any(is_of_a_part) {
        for (part, usd) in charged.parts() {
            rows.sum_for(&of_part(charged, part), &query.context)
                .add_cost(usd);
        }
    } else {
        let mut group = Group::from(charged.group);
        for (source, usd) in charged.cost().iter() {
            group.source = Some(source.name());
            rows.sum_for(&group, &query.context).add_cost(usd);
        }
    }
}

/// One part of a group's cost, as the keys see it.
pub fn of_part<'a>(charged: &'a Charged, part: &'a Part) -> Group<'a> {
    let reminder = |tag| Reminder {
        tag,
        attachment: part.name.as_ref().filter(|&name| name != tag),
        hook: part.hook.as_ref(),
    };
    let name_in = |source| (part.source == source).then(|| part.name.as_deref().unwrap_or(UNKNOWN));
    Group {
        source: Some(part.source.name()),
        tool: name_in(Source::ToolResults),
        target: part.target.as_deref(),
        start_up: name_in(Source::StartUp),
        reminder: part.tag.as_ref().map(reminder),
        ..charged.group.into()
    }
}
