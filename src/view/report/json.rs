//! A report as JSON.

use serde::{Serialize, Serializer};

use crate::analysis::query::{
    About, By, Extras, Matched, Subject, Sum, ToolSums, estimated_tokens,
};
use crate::analysis::report::{Entry, Listing, Plan, Report, Usual};
use crate::model::level::Level;
use crate::model::price;
use crate::model::totals::{Tokens, Totals};

#[derive(Serialize)]
pub struct Json<'a> {
    totals: Totals,
    #[serde(flatten)]
    extras: Extras<'a>,
    cache_hit_rate: Option<f64>,
    prices_as_of: &'static str,
    unlogged: Tokens,
    unlogged_cost_usd: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    usual: Option<&'a Usual>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<Plan>,
    level: Level,
    bad_lines: i64,
    replies_without_usage: i64,
    matched: &'a Matched,
    by: Option<String>,
    #[serde(serialize_with = "one_by_one")]
    rows: Option<&'a Listing>,
}

#[derive(Serialize)]
struct Row<'a> {
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<&'a str>>,
    #[serde(flatten)]
    about: Option<&'a About>,
    #[serde(flatten)]
    sum: Option<&'a Sum>,
    #[serde(flatten)]
    of_subject: Option<OfSubject>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum OfSubject {
    Source {
        cost_usd: f64,
    },
    Tool {
        #[serde(flatten)]
        sums: ToolSums,
        estimated_tokens: i64,
        carried_cost_usd: f64,
    },
    Reminder {
        bytes: i64,
        reminders_without_size: i64,
        estimated_tokens: i64,
        carried_cost_usd: f64,
    },
}

pub fn of(report: &Report) -> Json<'_> {
    let (whole, listing) = (&report.whole, report.listings.first());
    let keys = listing.map(|listing| listing.rows.keys.iter().map(By::to_string));
    Json {
        totals: whole.totals(),
        extras: whole.extras(),
        cache_hit_rate: whole.tokens.cache_hit_rate(),
        prices_as_of: price::as_of(),
        unlogged: report.unlogged.tokens,
        unlogged_cost_usd: report.unlogged.usd,
        usual: report.usual.as_ref(),
        plan: report.plan,
        level: report.level,
        bad_lines: report.bad_lines,
        replies_without_usage: report.replies_without_usage,
        matched: &report.matched,
        by: keys.map(|keys| keys.collect::<Vec<_>>().join(",")),
        rows: listing,
    }
}

/// There can be very many rows, so each is made only to be written.
fn one_by_one<S: Serializer>(listing: &Option<&Listing>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(listing.iter().flat_map(|listing| {
        listing
            .entries()
            .map(|entry| Row::new(entry, listing.rows.subject))
    }))
}

impl<'a> Row<'a> {
    fn new(Entry { keys, about, sum }: Entry<'a>, subject: Subject) -> Self {
        let of_subject = match subject {
            Subject::Replies | Subject::Misses => None,
            Subject::Sources => Some(OfSubject::Source {
                cost_usd: sum.usd(),
            }),
            Subject::Tools => Some(OfSubject::Tool {
                sums: sum.tools,
                estimated_tokens: estimated_tokens(sum.tools.result_bytes),
                carried_cost_usd: price::settled(sum.carried_usd),
            }),
            Subject::Reminders => Some(OfSubject::Reminder {
                bytes: sum.reminder_bytes,
                reminders_without_size: sum.reminders_without_size,
                estimated_tokens: estimated_tokens(sum.reminder_bytes),
                carried_cost_usd: price::settled(sum.carried_usd),
            }),
        };
        Self {
            key: keys.join(","),
            keys: Some(keys).filter(|keys| keys.len() > 1),
            about,
            sum: Some(sum).filter(|_| subject != Subject::Sources),
            of_subject,
        }
    }
}
