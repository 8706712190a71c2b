//! The profile card.

use super::messages::counters;
use super::number::{counted, percent, short, usd};
use super::report::tag_counts;
use super::{Paint, heatmap, table};
use crate::game::profile::{Profile, Share};
use crate::text::escape;

const WIDEST: usize = 80;
const INDENT: usize = 11;
const TOP: usize = 3;

pub fn render(profile: &Profile, paint: Paint) -> String {
    let paint = Paint {
        width: paint.width.min(WIDEST),
        ..paint
    };
    if profile.totals.is_empty() {
        return heading(profile, paint) + "\n" + &how_to_begin(paint);
    }
    let sections = [
        heading(profile, paint),
        figures(profile, paint),
        heatmap::render(&profile.days, profile.today, paint),
        tops(profile, paint),
    ];
    sections.join("\n")
}

fn how_to_begin(paint: Paint) -> String {
    let steps = [
        ("xptally install", "put the badge into Claude Code"),
        ("xptally backfill PATH", "count logs that lie elsewhere"),
        ("xptally import FILE", "merge another machine's export"),
    ];
    let steps =
        steps.map(|(command, job)| format!("  {}{job}\n", paint.bold(format!("{command:24}"))));
    format!(
        "No history yet. Every reply in Claude Code earns XP. To begin:\n\n{}",
        steps.concat()
    )
}

fn heading(profile: &Profile, paint: Paint) -> String {
    let level = profile.level();
    let bar = paint.progress(
        level.progress(),
        paint.width.saturating_sub(36).clamp(5, 24),
        Paint::accent,
    );
    let name = paint.bold(format!("Lv {} {}", level.level, level.title()));
    let next = format!("{} XP to Lv {}", short(level.remaining()), level.level + 1);
    let pace = profile
        .days_to_next_level()
        .map(|days| format!("about {} at your recent pace", counted(days, "day")));
    let done = (level.progress() * 100.0) as i64;
    format!(
        "{} {name}  {bar} {done}%\n{}",
        paint.accent(paint.emblem()),
        paint.labelled("", 2, [next].into_iter().chain(pace))
    )
}

fn figures(profile: &Profile, paint: Paint) -> String {
    let totals = &profile.totals;
    let more = if profile.has_unpriced { "+" } else { "" };
    let spans = [
        ("today", profile.xp_since(profile.today)),
        ("this week", profile.xp_this_week()),
        ("lifetime", totals.xp()),
    ];
    let streaks = [
        format!("current {}", counted(profile.streak, "day")),
        format!(
            "longest {}",
            counted(profile.longest_streak() as i64, "day")
        ),
    ];
    let mut text = paint.labelled(
        "XP",
        INDENT,
        spans.map(|(label, xp)| format!("{label} {}", paint.bold(short(xp)))),
    );
    text += &paint.labelled("Tokens", INDENT, counters(totals.tokens, short));
    let priced = profile
        .cost_usd
        .map(|cost| format!("{}{more} at list prices", usd(cost)));
    text += &paint.labelled(
        "Usage",
        INDENT,
        [counted(totals.replies, "reply")].into_iter().chain(priced),
    );
    text += &paint.labelled("Streak", INDENT, streaks);
    if let Some((day, xp)) = profile.best_day() {
        text += &paint.labelled("Best day", INDENT, [format!("{} XP on {day}", short(xp))]);
    }
    text + &paint.labelled("Reminders", INDENT, tag_counts(&totals.reminders, paint))
}

/// Projects and models share one table, so that their columns line up.
fn tops(profile: &Profile, paint: Paint) -> String {
    let lists: [(&str, &[Share]); 2] =
        [("Projects", &profile.projects), ("Models", &profile.models)];
    let rows: Vec<(&str, &Share)> = lists
        .iter()
        .flat_map(|(label, rows)| [*label, "", ""].into_iter().zip(rows.iter().take(TOP)))
        .collect();
    let lifetime = profile.totals.xp();
    let name_width = paint.width.saturating_sub(INDENT + 16).clamp(8, 34);
    let cells = |(_, row): &(&str, &Share)| {
        let xp = row.xp;
        vec![
            paint.cut_start(&escape(&row.name), name_width),
            short(xp),
            percent(xp, lifetime),
        ]
    };
    let lines = table::lines(rows.iter().map(cells), 1)
        .into_iter()
        .zip(&rows)
        .map(|(line, (label, row))| {
            let room = paint
                .width
                .saturating_sub(INDENT + console::measure_text_width(&line) + 2)
                .min(20);
            let line = format!(
                "{}{line}  {}",
                paint.dim(format!("{label:INDENT$}")),
                paint.bar(row.xp, lifetime, room)
            );
            format!("{}\n", line.trim_end())
        });
    lines.collect()
}
