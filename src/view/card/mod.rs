//! The profile card as text.

pub mod json;
pub mod svg;

use super::badge::percent_done;
use super::messages::{cost, counters};
use super::number::{counted, percent, short};
use super::report::tag_counts;
use super::{Paint, heatmap, table};
use crate::game::achievements;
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
    let mut sections = vec![heading(profile, paint)];
    if profile.spent.replies > 0 || !profile.days.is_empty() || !profile.reminders.is_empty() {
        sections.extend([
            figures(profile, paint),
            heatmap::render(profile, paint),
            tops(profile, paint),
            earned(profile, paint),
        ]);
    } else if profile.is_lifetime() {
        sections.push(how_to_begin(paint));
    } else {
        sections.push("No replies on these days.\n".into());
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// The time that the card covers, in words.
fn period(profile: &Profile) -> String {
    let last = profile.until.unwrap_or(profile.today);
    match profile.since {
        Some(first) if first == first.first_of_year() && last == first.last_of_year() => {
            first.strftime("%Y in review").to_string()
        }
        Some(first) if first == first.first_of_month() && last == first.last_of_month() => {
            first.strftime("%B %Y in review").to_string()
        }
        Some(first) => format!("{first} to {last}"),
        None if profile.until.is_some() => format!("until {last}"),
        None => {
            let before = profile.before_logs.as_ref().map(|before| before.since);
            let first = before.or(profile.days.keys().next().copied());
            first.unwrap_or(last).strftime("since %B %Y").to_string()
        }
    }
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
    let level = profile.level;
    let bar = paint.progress(
        level.progress(),
        paint.width.saturating_sub(36).clamp(5, 24),
        Paint::accent,
    );
    let name = paint.bold(format!("Lv {} {}", level.level, level.title()));
    let mut text = format!(
        "{} {name}  {bar} {}\n",
        paint.accent(paint.emblem()),
        percent_done(level)
    );
    if !profile.is_lifetime() {
        return text + &paint.labelled("", 2, [period(profile)]);
    }
    let next = format!("{} XP to Lv {}", short(level.remaining()), level.level + 1);
    let pace = profile
        .days_to_next_level()
        .map(|days| format!("about {} at your recent pace", counted(days, "day")));
    text += &paint.labelled("", 2, [next].into_iter().chain(pace));
    if let Some(before) = &profile.before_logs {
        let tokens = before.tokens.map(|tokens| {
            let about = paint.glyph("≈", "~");
            format!(
                "{about} {} tokens before the logs, by the client's own count",
                short(tokens)
            )
        });
        text += &paint.labelled("", 2, [period(profile)].into_iter().chain(tokens));
    }
    text
}

fn figures(profile: &Profile, paint: Paint) -> String {
    let spent = profile.spent;
    let xp = |label: &str, xp: i64| format!("{label} {}", paint.bold(short(xp)));
    let mut streaks = vec![
        format!("longest {}", counted(profile.longest_streak(), "day")),
        counted(profile.days.len() as i64, "active day"),
    ];
    let spans = if profile.is_lifetime() {
        streaks.insert(0, format!("current {}", counted(profile.streak(), "day")));
        vec![
            xp("today", profile.xp_since(profile.today)),
            xp("this week", profile.xp_this_week()),
            xp("lifetime", spent.xp),
        ]
    } else {
        vec![xp("gained", spent.xp)]
    };
    let mut usage = vec![counted(spent.replies, "reply")];
    if !profile.is_private {
        usage.extend(cost(spent).map(|cost| format!("{cost} at list prices")));
    }
    if profile.missed_xp > 0 {
        usage.push(format!(
            "cache misses {} of XP",
            percent(profile.missed_xp, spent.xp)
        ));
    }
    let mut text = paint.labelled("XP", INDENT, spans);
    text += &paint.labelled("Tokens", INDENT, counters(profile.tokens, short));
    text += &paint.labelled("Usage", INDENT, usage);
    text += &paint.labelled("Streak", INDENT, streaks);
    if let Some((day, xp)) = profile.best_day() {
        text += &paint.labelled("Best day", INDENT, [format!("{} XP on {day}", short(xp))]);
    }
    text + &paint.labelled("Reminders", INDENT, tag_counts(&profile.reminders, paint))
}

fn earned(profile: &Profile, paint: Paint) -> String {
    let (earned, mut text) = (profile.earned(), String::new());
    if !earned.is_empty() {
        let count = paint.bold(format!("{} of {}", earned.len(), achievements::ALL.len()));
        let names = earned
            .iter()
            .map(|progress| progress.achievement.name.into());
        text += &paint.labelled("Earned", INDENT, [count].into_iter().chain(names));
    }
    if let Some(next) = profile.next_achievement() {
        let achievement = next.achievement;
        let aim = format!("{}: {}", achievement.name, achievement.description);
        text += &paint.labelled(
            "Next",
            INDENT,
            [aim, format!("{} of {}", next.count, achievement.goal)],
        );
    }
    text
}

/// Repositories and models share one table, so that their columns line up.
fn tops(profile: &Profile, paint: Paint) -> String {
    let lists: [(&str, &[Share]); 2] = [
        ("Repos", &profile.repositories),
        ("Models", &profile.models),
    ];
    let rows: Vec<(&str, &Share)> = lists
        .iter()
        .flat_map(|(label, rows)| [*label, "", ""].into_iter().zip(rows.iter().take(TOP)))
        .collect();
    let whole = profile.spent.xp;
    let name_width = paint.width.saturating_sub(INDENT + 16).clamp(8, 34);
    let cells = |(_, row): &(&str, &Share)| {
        let xp = row.xp;
        vec![
            paint.cut_start(&escape(&row.name), name_width),
            short(xp),
            percent(xp, whole),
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
                paint.bar(row.xp, whole, room)
            );
            format!("{}\n", line.trim_end())
        });
    lines.collect()
}
