//! What the script reads: the dashboard's rows as columns of JSON. `script/data.js` has the same types.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Serialize;

use super::{Page, RangePreset, SessionInfo};
use crate::analysis::dashboard::{Charge, Dashboard, KeyColumn};
use crate::analysis::money::Source;
use crate::analysis::query::{By, Sum};
use crate::model::price;
use crate::model::totals::Name;
use crate::os::text::escape;
use crate::view::{facts, names};

/// Costs are whole numbers of so many parts of a dollar: short, and yet their sums are right to the cent.
const UNITS_A_DOLLAR: f64 = 1e7;

type Measure = (&'static str, fn(&Sum) -> i64);

const PRIVATE_MEASURES: [Measure; 2] = [("replies", |sum| sum.replies), ("xp", Sum::xp)];
const MEASURES: [Measure; 16] = [
    ("cost", |sum| units(sum.usd())),
    ("unpriced", |sum| sum.unpriced_replies),
    ("estimated", |sum| sum.estimated_replies),
    ("input", |sum| sum.tokens.input),
    ("output", |sum| sum.tokens.output),
    ("cacheWrite", |sum| sum.tokens.cache_write),
    ("cacheRead", |sum| sum.tokens.cache_read),
    ("searches", |sum| sum.web_searches),
    ("inputCost", |sum| units(sum.cost_parts.input)),
    ("outputCost", |sum| units(sum.cost_parts.output)),
    ("cacheWriteCost", |sum| units(sum.cost_parts.cache_write)),
    ("cacheReadCost", |sum| units(sum.cost_parts.cache_read)),
    ("searchesCost", |sum| units(sum.cost_parts.web_search)),
    ("misses", |sum| sum.misses.count),
    ("missesCost", |sum| units(sum.misses.cost_usd)),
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
    measures: BTreeMap<&'static str, String>,
    parts: BTreeMap<String, Names<'a>>,
    charges: Vec<String>,
    sessions: Vec<PageSession>,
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

/// Its title, its first and last minute, and the commands that resume it, with a line break for its id.
/// There can be very many, so each is kept short.
#[derive(Serialize)]
struct PageSession(String, String, String, Option<Vec<String>>);

/// Fit to stand in a `script` element.
pub fn json(page: &Page) -> String {
    let Dashboard {
        rows, sums, parts, ..
    } = &page.dashboard;
    let (ids, _) = page.dashboard.column(By::Session);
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
            .map(|(name, of)| (*name, packed(sums.iter().map(of))))
            .collect(),
        parts: parts.iter().map(names_of).collect(),
        charges: charges(page),
        sessions: ids
            .iter()
            .zip(&page.sessions)
            .map(|(id, one)| session(id, one, page))
            .collect(),
    };
    let json = serde_json::to_string(&data).expect("maps with text for keys");
    json.replace('<', "\\u003c")
}

fn units(usd: f64) -> i64 {
    (usd * UNITS_A_DOLLAR).round() as i64
}

/// As in a source map, which takes half the room of JSON: five bits a letter, the lowest first, with the sign before them.
fn packed(numbers: impl IntoIterator<Item = i64>) -> String {
    let letters = base64::alphabet::STANDARD;
    let (letters, mut text) = (letters.as_str().as_bytes(), String::new());
    for number in numbers {
        let mut rest = number.unsigned_abs() as usize * 2 + usize::from(number < 0);
        while rest >= 32 {
            text.push(letters[32 + rest % 32].into());
            rest /= 32;
        }
        text.push(letters[rest].into());
    }
    text
}

fn range<'a>(preset: &'a RangePreset, page: &Page) -> Range<'a> {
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
            true => units(usual.cost_usd),
            false => usual.xp,
        }),
    }
}

/// The likes of `(no tool)` are for rows to add up, and are left empty.
fn names_of(column: &KeyColumn) -> (String, Names<'_>) {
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
fn charges(page: &Page) -> Vec<String> {
    let dashboard = &page.dashboard;
    let unit = match page.is_private {
        true => dashboard.sums.iter().map(Sum::usd).sum(),
        false => 1.0,
    };
    let numbers = |charge: &Charge| {
        [
            charge.part.into(),
            units(charge.usd / unit),
            charge.calls.into(),
        ]
    };
    let rows = dashboard.charges.iter();
    rows.map(|row| packed(row.iter().flat_map(numbers)))
        .collect()
}

fn session(id: &str, session: &SessionInfo, page: &Page) -> PageSession {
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
    PageSession(
        escape(&title.unwrap_or_default()),
        minute(session.first_at),
        minute(session.last_at),
        session
            .resume
            .as_ref()
            .map(|lines| lines.iter().map(|line| line.replace(id, "\n")).collect()),
    )
}
