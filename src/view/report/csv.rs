//! A report as CSV: its rows, or the totals as the only row.

use anyhow::Result;

use crate::model::totals::{COUNTERS, Totals};
use crate::report::{Extras, Report};
use crate::text::escape;

const MORE_COLUMNS: [&str; 8] = [
    "xp",
    "reminders",
    "mentions",
    "subagent_replies",
    "subagent_xp",
    "unfinished_replies",
    "cost_usd",
    "unpriced_models",
];

pub fn render(report: &Report) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(
        ["key", "replies"]
            .iter()
            .chain(&COUNTERS)
            .chain(&MORE_COLUMNS),
    )?;
    if report.by.is_none() {
        writer.write_record(cells("total", &report.totals, &report.extras))?;
    }
    for row in &report.rows {
        writer.write_record(cells(&row.key, &row.measure.totals, &row.measure.extras))?;
    }
    Ok(writer.into_inner()?)
}

fn cells(key: &str, totals: &Totals, extras: &Extras) -> impl Iterator<Item = String> {
    let more = [
        totals.xp(),
        totals.reminder_count(),
        totals.mention_count(),
        extras.subagent_replies,
        extras.subagent_xp,
        extras.unfinished_replies,
    ];
    let counts = [totals.replies]
        .into_iter()
        .chain(totals.tokens.counters())
        .chain(more)
        .map(|count| count.to_string());
    let cost = extras
        .cost_usd
        .map(|usd| format!("{usd:.6}"))
        .unwrap_or_default();
    let unpriced = extras
        .unpriced_models
        .iter()
        .map(|model| &**model)
        .collect::<Vec<_>>()
        .join(" ");
    [inert(key)]
        .into_iter()
        .chain(counts)
        .chain([cost, inert(&unpriced)])
}

/// Puts an apostrophe before whatever a spreadsheet would take for a formula. Some split cells at `;` too.
fn inert(text: &str) -> String {
    let guard = |part: &str| {
        let is_formula = part
            .trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    escape(text).split_inclusive(';').map(guard).collect()
}
