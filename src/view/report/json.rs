//! A report as JSON.

use serde::{Serialize, Serializer};

use crate::model::level::Level;
use crate::model::totals::{Tokens, Totals};
use crate::price;
use crate::report::{
    About, Entry, Extras, Matched, Measure, Report, Subject, ToolSums, estimated_tokens,
};

#[derive(Serialize)]
pub struct Json<'a> {
    totals: Totals,
    #[serde(flatten)]
    extras: Extras,
    cache_hit_rate: Option<f64>,
    prices_as_of: &'static str,
    unlogged: Tokens,
    unlogged_cost_usd: f64,
    level: Level,
    bad_lines: i64,
    matched: &'a Matched,
    by: Option<String>,
    #[serde(serialize_with = "one_by_one")]
    rows: &'a Report,
}

#[derive(Serialize)]
struct Row<'a> {
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<&'a str>>,
    #[serde(flatten)]
    about: Option<&'a About>,
    #[serde(flatten)]
    measure: Measure,
    #[serde(flatten)]
    tools: Option<ToolSums>,
    #[serde(flatten)]
    reminders: Option<ReminderSize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_tokens: Option<i64>,
}

#[derive(Serialize)]
struct ReminderSize {
    bytes: i64,
    reminders_without_size: i64,
}

pub fn of(report: &Report) -> Json<'_> {
    let Measure { totals, extras } = report.whole.to_measure();
    Json {
        cache_hit_rate: totals.tokens.cache_hit_rate(),
        totals,
        extras,
        prices_as_of: price::as_of(),
        unlogged: report.unlogged,
        unlogged_cost_usd: report.unlogged_cost_usd,
        level: report.level,
        bad_lines: report.bad_lines,
        matched: &report.matched,
        by: report.rows.as_ref().map(|rows| rows.keys.to_string()),
        rows: report,
    }
}

/// There can be very many rows, so each is made only to be written.
fn one_by_one<S: Serializer>(report: &&Report, serializer: S) -> Result<S::Ok, S::Error> {
    let subject = report.subject();
    serializer.collect_seq(report.entries().map(|entry| Row::new(entry, subject)))
}

impl<'a> Row<'a> {
    fn new(Entry { keys, about, tally }: Entry<'a>, subject: Subject) -> Self {
        let mut row = Self {
            key: keys.join(","),
            keys: Some(keys).filter(|keys| keys.len() > 1),
            about,
            measure: tally.to_measure(),
            tools: None,
            reminders: None,
            estimated_tokens: None,
        };
        match subject {
            Subject::Tools => {
                row.tools = Some(tally.tools);
                row.estimated_tokens = Some(estimated_tokens(tally.tools.result_bytes));
            }
            Subject::Reminders => {
                row.reminders = Some(ReminderSize {
                    bytes: tally.reminder_bytes,
                    reminders_without_size: tally.reminders_without_size,
                });
                row.estimated_tokens = Some(estimated_tokens(tally.reminder_bytes));
            }
            Subject::Replies | Subject::Misses => {}
        }
        row
    }
}
