//! What the script reads: the dashboard's rows as columns of JSON. `script/data.js` has the same types.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Serialize;

use super::{Page, Preset, SessionInfo};
use crate::analysis::dashboard::{Column, Dashboard};
use crate::analysis::money::Source;
use crate::analysis::query::{By, Sum};
use crate::model::price;
use crate::model::totals::Name;
use crate::os::text::escape;
use crate::view::{facts, names};

/// Costs are whole billionths of a dollar, which add up exactly in any order.
const NANO: f64 = 1e9;

type Measure = (&'static str, fn(&Sum) -> i64);

const PRIVATE_MEASURES: [Measure; 2] = [("replies", |sum| sum.replies), ("xp", Sum::xp)];
const MEASURES: [Measure; 16] = [
    ("cost", |sum| nanos(sum.usd())),
    ("unpriced", |sum| sum.unpriced_replies),
    ("estimated", |sum| sum.estimated_replies),
    ("input", |sum| sum.tokens.input),
    ("output", |sum| sum.tokens.output),
    ("cacheWrite", |sum| sum.tokens.cache_write),
    ("cacheRead", |sum| sum.tokens.cache_read),
    ("searches", |sum| sum.web_searches),
    ("inputCost", |sum| nanos(sum.cost_parts.input)),
    ("outputCost", |sum| nanos(sum.cost_parts.output)),
    ("cacheWriteCost", |sum| nanos(sum.cost_parts.cache_write)),
    ("cacheReadCost", |sum| nanos(sum.cost_parts.cache_read)),
    ("searchesCost", |sum| nanos(sum.cost_parts.web_search)),
    ("misses", |sum| sum.misses.count),
    ("missesCost", |sum| nanos(sum.misses.cost_usd)),
    ("unfinished", |sum| sum.unfinished_replies),
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    unit: &'static str,
    prices: Option<&'static str>,
    is_private: bool,
    has_span: bool,
    is_filtered: bool,
    presets: Vec<Range<'a>>,
    rows: BTreeMap<String, Names<'a>>,
    measures: BTreeMap<&'static str, Vec<i64>>,
    parts: BTreeMap<String, Names<'a>>,
    charges: Vec<Vec<i64>>,
    sessions: Vec<Session<'a>>,
}

#[derive(Serialize)]
struct Range<'a> {
    id: &'a str,
    title: &'a str,
    from: Date,
    to: Date,
    usual: Option<i64>,
}

#[derive(Serialize)]
struct Names<'a> {
    names: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Vec<&'static str>>,
    labels: &'a [u32],
}

/// Its title, its first and last minute, and the commands that resume it. Names would double the size.
#[derive(Serialize)]
struct Session<'a>(String, String, String, Option<&'a [String]>);

/// Fit to stand in a `script` element.
pub fn json(page: &Page) -> String {
    let Dashboard {
        rows, sums, parts, ..
    } = &page.dashboard;
    let further = MEASURES.iter().filter(|_| !page.is_private);
    let measures = PRIVATE_MEASURES.iter().chain(further);
    let mut whole = Sum::default();
    sums.iter().for_each(|sum| whole += sum);
    let data = Data {
        prices: page.is_in_dollars().then(|| facts::whose_prices(&whole)),
        unit: if page.is_in_dollars() { "cost" } else { "xp" },
        is_private: page.is_private,
        has_span: page.filter.window != Default::default(),
        is_filtered: !page.filter.is_only_of_time(),
        presets: page
            .presets
            .iter()
            .map(|preset| range(preset, page))
            .collect(),
        rows: rows.iter().map(names_of).collect(),
        measures: measures
            .map(|(name, of)| (*name, sums.iter().map(of).collect()))
            .collect(),
        parts: parts.iter().map(names_of).collect(),
        charges: charges(page),
        sessions: page.sessions.iter().map(|one| session(one, page)).collect(),
    };
    let json = serde_json::to_string(&data).expect("maps with text for keys");
    json.replace('<', "\\u003c")
}

fn nanos(usd: f64) -> i64 {
    (usd * NANO).round() as i64
}

fn range<'a>(preset: &'a Preset, page: &Page) -> Range<'a> {
    let usual = preset
        .report
        .as_ref()
        .and_then(|report| report.usual.as_ref());
    Range {
        id: preset.id,
        title: preset.title,
        from: preset.from,
        to: preset.to,
        usual: usual.map(|usual| match page.is_in_dollars() {
            true => nanos(usual.cost_usd),
            false => usual.xp,
        }),
    }
}

/// The likes of `(no tool)` are for rows to add up, and are left empty.
fn names_of(column: &Column) -> (String, Names<'_>) {
    let all = || column.names.iter().map(|name| &**name);
    let short = match column.by {
        By::Repo | By::File => {
            let ends = names::distinct_ends(all());
            Some(all().map(|path| escape(ends[path])).collect())
        }
        By::Model => Some(short_models(&column.names)),
        _ => None,
    };
    let meaning = |name| {
        Source::ALL
            .iter()
            .find(|source| source.name() == name)
            .map_or("", |source| source.meaning())
    };
    let names = Names {
        details: (column.by == By::Source).then(|| all().map(meaning).collect()),
        names: all()
            .map(|name| {
                if name.starts_with("(no ") {
                    String::new()
                } else {
                    escape(name)
                }
            })
            .collect(),
        short,
        labels: &column.labels,
    };
    (column.by.to_string(), names)
}

/// Two ids of one model keep their ids, to be told apart.
fn short_models(ids: &[Name]) -> Vec<String> {
    let shown = Vec::from_iter(ids.iter().map(|id| price::shown_name(id)));
    let is_alone =
        |name: &&String| shown.iter().flatten().filter(|other| other == name).count() == 1;
    let short = |(id, name): (&Name, &Option<String>)| {
        escape(name.as_ref().filter(is_alone).map_or(id, |name| name))
    };
    ids.iter().zip(&shown).map(short).collect()
}

/// For each row: a part, its cost and its calls, then the next part. A private page has shares of its whole for costs.
fn charges(page: &Page) -> Vec<Vec<i64>> {
    let dashboard = &page.dashboard;
    let unit = match page.is_private {
        true => dashboard.sums.iter().map(Sum::usd).sum(),
        false => 1.0,
    };
    let mut charges = Vec::from_iter(&dashboard.charges);
    charges.sort_unstable_by_key(|&(place, _)| place);
    let mut rows = vec![Vec::new(); dashboard.sums.len()];
    for (&(row, part), charge) in charges {
        rows[row as usize].extend([part.into(), nanos(charge.usd / unit), charge.calls]);
    }
    rows
}

fn session<'a>(session: &'a SessionInfo, page: &Page) -> Session<'a> {
    let minute = |at: Option<i64>| {
        let time = at.map(|at| {
            page.calendar
                .local_time(at)
                .strftime("%Y-%m-%d %H:%M")
                .to_string()
        });
        time.unwrap_or_default()
    };
    let title = session.title.as_deref().map(names::title);
    Session(
        escape(&title.unwrap_or_default()),
        minute(session.first_at),
        minute(session.last_at),
        session.resume.as_deref(),
    )
}
