//! A session's tool results and reminders: how large they were, and what it cost to carry them in the context.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::money::{Charged, Source};
use crate::analysis::query::ToolSums;
use crate::ledger::threads::{ContextItem, Thread};
use crate::model::price::settled;
use crate::model::totals::Name;

#[derive(Default, Serialize)]
pub struct Tool {
    pub name: Name,
    #[serde(flatten)]
    pub sums: ToolSums,
    pub carried_cost_usd: f64,
}

#[derive(Default, Serialize)]
pub struct Reminder {
    /// The type of the attachment that carried it, or else its tag.
    pub name: Name,
    pub hook: Option<Name>,
    pub count: i64,
    pub bytes: i64,
    pub without_size: i64,
    pub carried_cost_usd: f64,
}

#[derive(Default)]
pub struct Carried {
    tools: BTreeMap<Name, Tool>,
    reminders: BTreeMap<(Name, Option<Name>), Reminder>,
}

impl Carried {
    pub fn see_arrivals(&mut self, thread: &Thread) {
        for (_, arrival) in &thread.arrivals {
            match *arrival {
                ContextItem::ToolResult {
                    tool: Some(ref name),
                    bytes,
                    images,
                    failed,
                } => {
                    self.tool(name).sums += ToolSums {
                        calls: 1,
                        errors: failed.into(),
                        result_bytes: bytes,
                        images,
                    };
                }
                ContextItem::Reminder {
                    ref name,
                    ref hook,
                    count,
                    bytes,
                    ..
                } => {
                    let reminder = self.reminder(name, hook);
                    reminder.count += count;
                    match bytes {
                        Some(bytes) => reminder.bytes += bytes,
                        None => reminder.without_size += count,
                    }
                }
                _ => {}
            }
        }
    }

    pub fn see_charge(&mut self, charged: &Charged) {
        for (part, usd) in charged.parts() {
            match (part.source, &part.name) {
                (Source::ToolResults, Some(name)) => self.tool(name).carried_cost_usd += usd,
                (_, Some(name)) => self.reminder(name, &part.hook).carried_cost_usd += usd,
                (_, None) => {}
            }
        }
    }

    /// The largest first.
    pub fn into_lists(self) -> (Vec<Tool>, Vec<Reminder>) {
        let mut tools: Vec<Tool> = self.tools.into_values().collect();
        tools.sort_by_key(|tool| Reverse((tool.sums.result_bytes, tool.sums.calls)));
        let mut reminders: Vec<Reminder> = self.reminders.into_values().collect();
        reminders.sort_by_key(|reminder| Reverse((reminder.bytes, reminder.count)));
        let of_tools = tools.iter_mut().map(|tool| &mut tool.carried_cost_usd);
        let of_reminders = reminders.iter_mut().map(|each| &mut each.carried_cost_usd);
        for usd in of_tools.chain(of_reminders) {
            *usd = settled(*usd);
        }
        (tools, reminders)
    }

    fn tool(&mut self, name: &Name) -> &mut Tool {
        self.tools.entry(name.clone()).or_insert_with(|| Tool {
            name: name.clone(),
            ..Tool::default()
        })
    }

    fn reminder(&mut self, name: &Name, hook: &Option<Name>) -> &mut Reminder {
        let entry = self.reminders.entry((name.clone(), hook.clone()));
        entry.or_insert_with(|| Reminder {
            name: name.clone(),
            hook: hook.clone(),
            ..Reminder::default()
        })
    }
}
