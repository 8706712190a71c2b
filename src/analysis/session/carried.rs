//! A session's tool results and reminders: how large they were, and what it cost to carry them in the context.

use std::cmp::Reverse;

use serde::Serialize;

use crate::analysis::query::{NONE, Rows, SumRow, ToolSums};
use crate::model::facts::UNKNOWN;
use crate::model::price::settled;
use crate::model::totals::Name;

/// The results of one tool, or of the calls with one file or command.
#[derive(Serialize)]
pub struct Results {
    pub name: Name,
    #[serde(flatten)]
    pub sums: ToolSums,
    pub carried_cost_usd: f64,
}

#[derive(Serialize)]
pub struct Reminders {
    /// The type of the attachment that carried them, or else their tag.
    pub name: Name,
    pub hook: Option<Name>,
    pub count: i64,
    pub bytes: i64,
    pub without_size: i64,
    pub carried_cost_usd: f64,
}

/// The largest first. `left_out` are the rows that name nothing.
pub fn results(rows: &Rows, left_out: &[&str]) -> Vec<Results> {
    let named = rows
        .by_cost()
        .into_iter()
        .filter(|(name, _)| !left_out.contains(&&***name));
    let mut list = Vec::from_iter(named.map(|(name, sum)| Results {
        name: name.clone(),
        sums: sum.tools,
        carried_cost_usd: settled(sum.carried_usd),
    }));
    list.sort_by_key(|one| Reverse((one.sums.result_bytes, one.sums.calls)));
    list
}

/// The largest first, of rows by reminder and hook.
pub fn reminders(rows: &Rows) -> Vec<Reminders> {
    let reminders = |row: &SumRow| {
        let mut values = rows.values(row);
        let (reminder, hook) = (values.next()?, values.next()?);
        let (sum, name) = (&row.sum, reminder.split_once('/'));
        (sum.reminders() > 0 || sum.carried_usd > 0.0).then(|| Reminders {
            name: name.map_or(reminder.clone(), |(_, attachment)| attachment.into()),
            hook: Some(hook.clone()).filter(|hook| ![NONE, UNKNOWN].contains(&&**hook)),
            count: sum.reminders(),
            bytes: sum.reminder_bytes,
            without_size: sum.reminders_without_size,
            carried_cost_usd: settled(sum.carried_usd),
        })
    };
    let mut list = Vec::from_iter(rows.list.iter().filter_map(reminders));
    list.sort_by_key(|one| {
        (
            Reverse((one.bytes, one.count)),
            one.name.clone(),
            one.hook.clone(),
        )
    });
    list
}
