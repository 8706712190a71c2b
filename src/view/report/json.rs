//! A report as JSON.

use serde::{Serialize, Serializer};

use super::columns::{self, Figure};
use crate::analysis::query::{About, By, Extras, Matched, Sum};
use crate::analysis::report::{KeyedSum, Plan, RankedRows, Report, Usual};
use crate::model::level::Level;
use crate::model::price;
use crate::model::totals::{Tokens, Totals};
use crate::view::document::Value;

#[derive(Serialize)]
pub struct ReportJson<'a> {
    totals: Totals,
    #[serde(flatten)]
    extras: Extras<'a>,
    cache_hit_rate: Option<f64>,
    prices_as_of: &'static str,
    extra_usd: f64,
    unlogged: Tokens,
    unlogged_cost_usd: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    usual: Option<&'a Usual>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<Plan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    projected_usd: Option<f64>,
    level: Level,
    skipped_lines: i64,
    bad_lines: i64,
    replies_without_usage: i64,
    matched: &'a Matched,
    by: Option<String>,
    #[serde(serialize_with = "one_by_one")]
    rows: Option<&'a RankedRows>,
}

#[derive(Serialize)]
struct RowJson<'a> {
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<&'a str>>,
    #[serde(flatten)]
    about: Option<&'a About>,
    #[serde(flatten)]
    sum: Option<&'a Sum>,
    #[serde(flatten)]
    figures: SubjectFigures<'a>,
}

/// The figures that only a row of its subject has.
struct SubjectFigures<'a> {
    list: &'a [Figure],
    row: &'a Sum,
    total: &'a Sum,
}

pub fn of(report: &Report) -> ReportJson<'_> {
    let (whole, listing) = (&report.whole, report.listing.as_ref());
    let keys = listing.map(|listing| listing.rows.keys.iter().map(By::to_string));
    ReportJson {
        totals: whole.totals(),
        extras: whole.extras(),
        cache_hit_rate: whole.tokens.cache_hit_rate(),
        prices_as_of: price::as_of(),
        extra_usd: report.extra.usd(),
        unlogged: report.unlogged.tokens,
        unlogged_cost_usd: report.unlogged.usd,
        usual: report.usual.as_ref(),
        plan: report.plan,
        projected_usd: report.projected_usd,
        level: report.level,
        skipped_lines: report.skipped_lines,
        bad_lines: report.bad_lines,
        replies_without_usage: report.replies_without_usage,
        matched: &report.matched,
        by: keys.map(|keys| keys.collect::<Vec<_>>().join(",")),
        rows: listing,
    }
}

/// There can be very many rows, so each is made only to be written.
fn one_by_one<S: Serializer>(
    listing: &Option<&RankedRows>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let Some(listing) = listing else {
        return serializer.collect_seq([(); 0]);
    };
    let subject = listing.rows.subject;
    let figures = columns::of_subject(subject);
    serializer.collect_seq(
        listing
            .entries()
            .map(|KeyedSum { keys, about, sum }| RowJson {
                key: keys.join(","),
                keys: Some(keys).filter(|keys| keys.len() > 1),
                about,
                sum: Some(sum).filter(|_| !subject.is_only_dollars()),
                figures: SubjectFigures {
                    list: &figures,
                    row: sum,
                    total: &listing.total,
                },
            }),
    )
}

impl Serialize for SubjectFigures<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.list.iter().filter_map(|figure| {
            let name = figure.name?;
            let number: serde_json::Value = match (figure.value)(self.row, self.total) {
                Value::Count(count) => count.into(),
                other => other.number().map(price::settled).into(),
            };
            Some((name, number))
        }))
    }
}
