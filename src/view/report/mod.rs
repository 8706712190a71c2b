//! A report as text: what its filters matched, a table of rows if there are any, then the totals.

mod columns;
pub mod csv;
pub mod json;
mod labels;
mod notes;
mod rows;

use super::Paint;
use super::messages::counters;
use super::number::{cost, counted, exact, one_decimal, percent, usd};
use crate::calendar::Calendar;
use crate::model::totals::{TagCounts, Tokens};
use crate::price;
use crate::report::{Matched, Measure, Report, Subject};
use crate::text::escape;

const INDENT: usize = 13;
const TAGS_LISTED: usize = 8;
const NAMES_LISTED: usize = 4;

/// On a screen, the totals under a table are the main ones, so that its top stays in sight.
pub fn render(report: &Report, calendar: &Calendar, paint: Paint, is_screen: bool) -> String {
    let mut sections = vec![matched(&report.matched, paint)];
    if let Some(rows) = &report.rows {
        sections.push(rows::render(report, rows, calendar, paint));
        sections.push(notes::render(rows, paint));
    }
    let whole = report.whole.to_measure();
    let lines = match &report.rows {
        Some(rows) if is_screen || rows.keys.subject() != Subject::Replies => {
            main_totals(&whole, paint)
        }
        _ => totals(report, &whole, paint),
    };
    sections.push(labelled(lines, paint));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// A label and its items.
pub(super) type Line = (&'static str, Vec<String>);

/// A line without items is left out.
pub(super) fn labelled(lines: Vec<Line>, paint: Paint) -> String {
    let filled = lines.into_iter().filter(|(_, items)| !items.is_empty());
    filled
        .map(|(label, items)| paint.labelled(label, INDENT, items))
        .collect()
}

fn matched(matched: &Matched, paint: Paint) -> String {
    let mut lines = Vec::new();
    if let Some(found) = &matched.project {
        let mut items = first_few(found.folders.iter().map(|folder| escape(folder)).collect());
        items.push(format!(
            "{} in {}, with subfolders and worktrees",
            counted(found.sessions.len() as i64, "session"),
            counted(found.projects.len() as i64, "folder"),
        ));
        let wholes = found.part_of.iter();
        items.extend(first_few(
            wholes
                .map(|repository| format!("part of {}", escape(repository)))
                .collect(),
        ));
        lines.push(("Project", items));
    }
    if let Some(models) = &matched.models {
        lines.push((
            "Model",
            first_few(models.iter().map(|model| escape(model)).collect()),
        ));
    }
    if let Some(sessions) = matched.sessions {
        let mut items = vec![counted(sessions as i64, "session")];
        if sessions == 0 {
            items.push("titles outlast their logs only with `keep_titles`".into());
        }
        lines.push(("Search", items));
    }
    labelled(lines, paint)
}

fn first_few(mut names: Vec<String>) -> Vec<String> {
    if names.len() > NAMES_LISTED {
        let more = names.split_off(NAMES_LISTED).len();
        names.push(format!("{more} more"));
    }
    names
}

fn main_totals(whole: &Measure, paint: Paint) -> Vec<Line> {
    vec![
        ("XP", vec![paint.bold(exact(whole.totals.xp()))]),
        ("Cache misses", cache_misses(whole)),
        ("Cost", price(whole)),
    ]
}

fn totals(report: &Report, whole: &Measure, paint: Paint) -> Vec<Line> {
    let (Measure { totals, extras }, level) = (whole, report.level);
    let mut replies = vec![
        exact(totals.replies),
        format!("{} unfinished", exact(extras.unfinished_replies)),
    ];
    if extras.web_searches > 0 {
        replies.push(format!("web searches {}", exact(extras.web_searches)));
    }
    let subagents = vec![
        format!("{} of XP", percent(extras.subagent_xp, totals.xp())),
        counted(extras.subagent_replies, "reply"),
    ];
    let hits = totals.tokens.cache_hit_rate();
    let hits = hits.map(|rate| one_decimal(rate * 100.0) + "%");
    let lifetime = vec![
        format!("Lv {} {}", level.level, level.title()),
        format!("{} XP", exact(level.xp)),
        format!("next level at {}", exact(level.next_at)),
    ];
    let mut lines = vec![
        ("XP", vec![paint.bold(exact(totals.xp()))]),
        ("Tokens", counters(totals.tokens, exact).collect()),
        ("Cache hits", hits.into_iter().collect()),
        ("Cache misses", cache_misses(whole)),
        ("Replies", replies),
        ("Subagents", subagents),
        ("Cost", price(whole)),
        (
            "Unlogged",
            unlogged(report.unlogged, report.unlogged_cost_usd),
        ),
    ];
    // Reminders have no model.
    if report.matched.models.is_none() {
        lines.push(("Reminders", tag_counts(&totals.reminders, paint)));
        lines.push(("Mentions", tag_counts(&totals.mentions, paint)));
    }
    lines.push(("Lifetime", lifetime));
    if report.bad_lines > 0 {
        let bad_lines = counted(report.bad_lines, "bad line");
        lines.push((
            "Gaps",
            vec![format!("{bad_lines}; `xptally doctor` lists them")],
        ));
    }
    lines
}

pub(super) fn cache_misses(whole: &Measure) -> Vec<String> {
    let misses = &whole.extras.cache_misses;
    let mut items = Vec::new();
    if misses.count > 0 {
        items.push(exact(misses.count));
        items.push(format!(
            "{} of XP",
            percent(misses.tokens, whole.totals.xp())
        ));
    } else if misses.unknown_replies < whole.totals.replies {
        items.push("none".into());
    }
    if misses.cost_usd > 0.0 {
        items.push(usd(misses.cost_usd));
    }
    if misses.unknown_replies > 0 {
        items.push(format!(
            "not known for {}",
            counted(misses.unknown_replies, "reply")
        ));
    }
    items
}

pub(super) fn price(whole: &Measure) -> Vec<String> {
    let (extras, mut items) = (&whole.extras, Vec::new());
    if extras.cost_usd.is_some() {
        items.push(format!(
            "{} at the list prices of {}",
            cost(extras),
            price::as_of()
        ));
    }
    let unpriced = extras.unpriced_models.iter();
    items.extend(first_few(
        unpriced
            .map(|model| format!("{} is unpriced", escape(model)))
            .collect(),
    ));
    items
}

pub(super) fn unlogged(tokens: Tokens, cost_usd: f64) -> Vec<String> {
    let mut items = Vec::new();
    if tokens != Tokens::default() {
        items.extend(counters(tokens, exact));
    }
    if cost_usd > 0.0 {
        items.push(format!("{} more", usd(cost_usd)));
    }
    items
}

pub(super) fn tag_counts(counts: &TagCounts, paint: Paint) -> Vec<String> {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| -**count);
    let mut items: Vec<String> = sorted
        .iter()
        .take(TAGS_LISTED)
        .map(|(name, count)| format!("{} {}", paint.cut_end(&escape(name), 40), exact(**count)))
        .collect();
    match counts.len() {
        0 => items.push("none".into()),
        1..=TAGS_LISTED => {}
        all => items.push(format!("{} more", all - TAGS_LISTED)),
    }
    items
}
