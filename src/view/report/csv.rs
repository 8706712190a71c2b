//! A report as CSV: its rows, or the totals as the only row.

use anyhow::Result;
use jiff::Timestamp;

use crate::model::totals::COUNTERS;
use crate::report::{About, By, Entry, Report, Subject};
use crate::text::escape;

/// A column's title, and its cell in one row.
type Cell = (&'static str, String);

pub fn render(report: &Report) -> Result<Vec<u8>> {
    let keys = report.rows.as_ref().map(|rows| rows.keys);
    let total = Entry {
        keys: vec!["total"; keys.map_or(1, |keys| keys.iter().count())],
        about: None,
        tally: &report.whole,
    };
    let is_by_session = keys.is_some_and(|keys| keys.has(By::Session));
    let cells = |entry: &Entry| {
        let mut cells = usage_cells(entry);
        cells.extend(subject_cells(entry, report.subject()));
        if is_by_session {
            cells.extend(session_cells(entry.about.unwrap_or(&About::default())));
        }
        cells.into_iter()
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells(&total).map(|(title, _)| title))?;
    if keys.is_none() {
        writer.write_record(cells(&total).map(|(_, cell)| cell))?;
    }
    for entry in report.entries() {
        writer.write_record(cells(&entry).map(|(_, cell)| cell))?;
    }
    Ok(writer.into_inner()?)
}

fn count((title, count): (&'static str, i64)) -> Cell {
    (title, count.to_string())
}

fn usage_cells(Entry { keys, tally, .. }: &Entry) -> Vec<Cell> {
    let (extras, misses) = (&tally.usage().extras, tally.misses());
    let dollars = |usd: f64| format!("{usd:.6}");
    let unpriced: Vec<&str> = extras
        .unpriced_models
        .iter()
        .map(|model| &**model)
        .collect();
    let mut cells: Vec<Cell> = ["key", "second_key"]
        .into_iter()
        .zip(keys.iter().map(|key| inert(key)))
        .collect();
    cells.push(count(("replies", tally.usage().totals.replies)));
    cells.extend(
        COUNTERS
            .into_iter()
            .zip(tally.tokens().counters())
            .map(count),
    );
    cells.extend([
        count(("xp", tally.xp())),
        count(("reminders", tally.reminders())),
        count(("mentions", tally.mentions())),
        count(("subagent_replies", extras.subagent_replies)),
        count(("subagent_xp", extras.subagent_xp)),
        count(("unfinished_replies", extras.unfinished_replies)),
        ("cost_usd", extras.cost_usd.map(dollars).unwrap_or_default()),
        ("unpriced_models", inert(&unpriced.join(" "))),
        count(("cache_misses", misses.count)),
        count(("cache_miss_tokens", misses.tokens)),
        ("cache_miss_cost_usd", dollars(misses.cost_usd)),
        count(("cache_miss_unknown_replies", misses.unknown_replies)),
    ]);
    cells
}

fn subject_cells(Entry { tally, .. }: &Entry, subject: Subject) -> Vec<Cell> {
    match subject {
        Subject::Replies | Subject::Misses => Vec::new(),
        Subject::Reminders => vec![
            count(("bytes", tally.reminder_bytes)),
            count(("reminders_without_size", tally.reminders_without_size)),
        ],
        Subject::Tools => vec![
            count(("calls", tally.tools.calls)),
            count(("errors", tally.tools.errors)),
            count(("result_bytes", tally.tools.result_bytes)),
            count(("images", tally.tools.images)),
        ],
    }
}

fn session_cells(about: &About) -> [Cell; 6] {
    let text = |text: Option<&str>| inert(text.unwrap_or_default());
    let time = |at: Option<Timestamp>| at.map(|at| at.to_string()).unwrap_or_default();
    [
        ("project", text(about.project.as_deref())),
        ("repository", text(about.repository.as_deref())),
        ("branch", text(about.branch.as_deref())),
        ("title", text(about.title.as_deref())),
        ("first_at", time(about.first_at)),
        ("last_at", time(about.last_at)),
    ]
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
