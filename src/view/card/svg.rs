//! The card as one self-contained picture. It brings its own background, so it suits any page.

use std::f64::consts::TAU;

use maud::{Markup, html};

use super::period;
use crate::analysis::game::achievements;
use crate::analysis::game::profile::Profile;
use crate::os::text::escape;
use crate::view::document::{HeatMap, HeatMapDay, Shade};
use crate::view::heatmap;
use crate::view::names::cut;
use crate::view::number::{exact, percent, short};

const WIDTH: i64 = 840;
const LEFT: i64 = 36;
const RIGHT: i64 = WIDTH - LEFT;
const CALENDAR_TOP: i64 = 176;
const CELL_PITCH: i64 = 14;
const LISTS_TOP: i64 = 330;
const ROW_PITCH: i64 = 30;
const ACHIEVEMENTS_LEFT: i64 = 350;
const MODELS_SHOWN: usize = 3;
const LONGEST_MODEL: usize = 30;
/// Up to this many days would be a sliver of a heat map, and get a bar each.
const MOST_BARS: usize = 120;

const FONTS: &str = "-apple-system, 'Segoe UI', Inter, Helvetica, Arial, sans-serif";
const INK: &str = "#f1f4fb";
const MUTED: &str = "#98a3bd";
const TRACK: &str = "#222b42";
const TILE: &str = "#1b2339";
const ACCENT: &str = "#4fe0c0";
const GOLD: &str = "#ffd479";
const BEFORE_LOGS: &str = "#414d70";
const SHADES: [&str; 4] = ["#17565c", "#1b8580", "#2cb7a2", "#6cf2d0"];
const STAR: &str = "m0 -6l1.8 3.8 4.1.5-3 2.9.8 4.1-3.7-2-3.7 2 .8-4.1-3-2.9 4.1-.5z";

pub fn render(profile: &Profile) -> Markup {
    let calendar = heatmap::of(profile);
    let days: Vec<&HeatMapDay> = calendar.weeks.iter().flatten().flatten().collect();
    let (models, below_models) = models(profile);
    let (earned, below_earned) = earned(profile);
    let footer = below_models.max(below_earned) + 24;
    let (height, level) = (footer + 24, profile.level);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height) viewBox={ "0 0 " (WIDTH) " " (height) }
            role="img" font-family=(FONTS) font-size="11" fill=(MUTED) {
            title { "Claude Code: level " (level.level) " " (level.title()) ", " (short(level.xp)) " XP" }
            linearGradient id="night" x2="1" y2="1" {
                stop stop-color="#18203a" {}
                stop offset="1" stop-color="#0e1322" {}
            }
            rect x="0.5" y="0.5" width=(WIDTH - 1) height=(height - 1) rx="18" fill="url(#night)" stroke="#36415f" {}
            (heading(profile))
            (figures(profile))
            @if days.len() <= MOST_BARS { (bars(&days)) } @else { (heat_map(&calendar)) }
            (models)
            (earned)
            text x=(LEFT) y=(footer) { "XP counts the new tokens of every reply in Claude Code" }
            text x=(RIGHT) y=(footer) font-weight="600" text-anchor="end" { "xptally" }
        }
    }
}

fn rect((x, y): (i64, i64), (width, height): (i64, i64), radius: i64, fill: &str) -> Markup {
    html! { rect x=(x) y=(y) width=(width) height=(height) rx=(radius) fill=(fill) {} }
}

fn heading(profile: &Profile) -> Markup {
    let (level, x, y, radius) = (profile.level, LEFT + 48, 82, 44);
    let round = TAU * f64::from(radius);
    let sign = if profile.is_lifetime() { "" } else { "+" };
    let left = LEFT + 118;
    html! {
        g fill="none" stroke-width="8" stroke-linecap="round" transform={ "rotate(-90 " (x) " " (y) ")" } {
            circle cx=(x) cy=(y) r=(radius) stroke=(TRACK) {}
            circle cx=(x) cy=(y) r=(radius) stroke=(ACCENT)
                stroke-dasharray=(format!("{:.1} {round:.1}", round * level.progress())) {}
        }
        text x=(x) y="68" font-size="10" font-weight="600" text-anchor="middle" { "LEVEL" }
        text x=(x) y="98" font-size="30" font-weight="700" fill=(INK) text-anchor="middle" { (level.level) }
        text x=(left) y="46" font-size="13" font-weight="600" letter-spacing="1.5" fill=(GOLD) { "CLAUDE CODE" }
        text x=(left) y="80" font-size="32" font-weight="700" fill=(INK) { (level.title()) }
        text x=(left) y="106" font-size="18" font-weight="600" fill=(ACCENT) { (sign) (short(profile.sum.xp())) " XP" }
        text x=(left) y="126" font-size="13" { (period(profile)) }
    }
}

fn figures(profile: &Profile) -> Markup {
    let first = if profile.is_lifetime() {
        (exact(profile.streak()), "day streak")
    } else {
        (short(profile.sum.replies), "replies")
    };
    let days = profile.days.len();
    let figures = [
        first,
        (exact(profile.longest_streak()), "longest streak"),
        (
            exact(days as i64),
            if days == 1 {
                "active day"
            } else {
                "active days"
            },
        ),
    ];
    html! {
        @for (x, (figure, label)) in [RIGHT - 274, RIGHT - 162, RIGHT - 50].into_iter().zip(figures) {
            (rect((x - 50, 48), (100, 70), 12, TILE))
            text x=(x) y="82" font-size="26" font-weight="700" fill=(INK) text-anchor="middle" { (figure) }
            text x=(x) y="103" text-anchor="middle" { (label) }
        }
    }
}

fn fill(shade: Shade) -> &'static str {
    match shade {
        Shade::Idle => TRACK,
        Shade::BeforeLogs => BEFORE_LOGS,
        Shade::Quartile(quartile) => SHADES[quartile],
    }
}

/// Its cells are as wide as it takes for the history to fill the picture.
fn heat_map(calendar: &HeatMap) -> Markup {
    let left = LEFT + 29;
    let mut days = calendar.weeks.iter().flatten().flatten();
    let x_of =
        |column: usize| left + (RIGHT + 3 - left) * column as i64 / calendar.weeks.len() as i64;
    let legend = CALENDAR_TOP + 7 * CELL_PITCH + 7;
    html! {
        @for (column, month) in calendar.months() {
            text x=(x_of(column)) y=(CALENDAR_TOP - 8) { (month) }
        }
        @for (weekday, label) in ["Mon", "", "Wed", "", "Fri", "", ""].iter().enumerate() {
            @let y = CALENDAR_TOP + weekday as i64 * CELL_PITCH;
            text x=(LEFT) y=(y + 9) font-size="10" { (label) }
            @for (column, week) in calendar.weeks.iter().enumerate() {
                @if let Some(day) = week[weekday] {
                    (rect((x_of(column), y), (x_of(column + 1) - x_of(column) - 3, 11), 3, fill(day.shade)))
                }
            }
        }
        @if days.any(|day| day.shade == Shade::BeforeLogs) {
            (rect((left, legend), (11, 11), 3, BEFORE_LOGS))
            text x=(left + 17) y=(legend + 9) { "active before the logs" }
        }
        text x=(RIGHT - 94) y=(legend + 9) text-anchor="end" { "less" }
        @for (index, shade) in (0..).zip(SHADES) {
            (rect((RIGHT - 88 + index * CELL_PITCH, legend), (11, 11), 3, shade))
        }
        text x=(RIGHT) y=(legend + 9) text-anchor="end" { "more" }
    }
}

fn bars(days: &[&HeatMapDay]) -> Markup {
    let (floor, count) = (CALENDAR_TOP + 100, days.len() as i64);
    let best = days.iter().map(|day| day.xp).fold(1, i64::max);
    let x_of = |index: i64| LEFT + (RIGHT + 3 - LEFT) * index / count;
    html! {
        @for (index, day) in (0..).zip(days) {
            @let (x, width, height) = (x_of(index), x_of(index + 1) - x_of(index) - 3, 4 + day.xp * 110 / best);
            (rect((x, floor - height), (width, height), 2, fill(day.shade)))
            @if index % (count / 8 + 1) == 0 {
                text x=(x + width / 2) y=(floor + 18) text-anchor="middle" { (day.date.strftime("%b %-d")) }
            }
        }
    }
}

/// The list, and where it ends.
fn models(profile: &Profile) -> (Markup, i64) {
    let mut models = profile.models_by_name();
    models.truncate(MODELS_SHOWN);
    let width = ACHIEVEMENTS_LEFT - LEFT - 40;
    let y_of = |row: usize| LISTS_TOP + 14 + row as i64 * (ROW_PITCH + 2);
    let list = html! {
        text x=(LEFT) y=(LISTS_TOP) font-weight="600" { "TOP MODELS, BY XP" }
        @for (row, model) in models.iter().enumerate() {
            @let y = y_of(row);
            // XML forbids these two characters.
            @let name = escape(&model.name).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
            text x=(LEFT) y=(y + 12) font-size="13" fill=(INK) { (cut(name, LONGEST_MODEL)) }
            text x=(LEFT + width) y=(y + 12) font-size="12" text-anchor="end" { (percent(model.sum.xp(), profile.sum.xp())) }
            (rect((LEFT, y + 19), (width, 4), 2, TRACK))
            (rect((LEFT, y + 19), ((width * model.sum.xp() / profile.sum.xp().max(1)).max(4), 4), 2, ACCENT))
        }
    };
    (list, y_of(models.len()))
}

/// At a size of 12. The viewer's font is not known, so this is the width in a wide one.
fn width_of(name: &str) -> i64 {
    let widths = name.chars().map(|letter| match letter {
        ' ' | 'f' | 'i' | 'l' | 'r' | 't' | 'I' => 4,
        'm' | 'w' | 'M' | 'W' => 12,
        _ => 8,
    });
    widths.sum()
}

/// The list, and where it ends.
fn earned(profile: &Profile) -> (Markup, i64) {
    let (mut x, mut y) = (ACHIEVEMENTS_LEFT, LISTS_TOP + 14);
    let mut badges = Vec::new();
    for progress in profile.earned() {
        let name = progress.achievement.name;
        let width = 34 + width_of(name);
        if x + width > RIGHT {
            (x, y) = (ACHIEVEMENTS_LEFT, y + ROW_PITCH);
        }
        badges.push(html! {
            (rect((x, y), (width, 24), 12, TRACK))
            path d={ "M" (x + 14) " " (y + 12) (STAR) } fill=(GOLD) {}
            text x=(x + 8 + width / 2) y=(y + 16) font-size="12" fill=(INK) text-anchor="middle" { (name) }
        });
        x += width + 6;
    }
    let list = html! {
        text x=(ACHIEVEMENTS_LEFT) y=(LISTS_TOP) font-weight="600" { "ACHIEVEMENTS" }
        text x=(RIGHT) y=(LISTS_TOP) text-anchor="end" { (badges.len()) " of " (achievements::ALL.len()) }
        @if badges.is_empty() {
            text x=(x) y=(y + 12) font-size="13" { "None yet" }
        }
        @for badge in &badges { (badge) }
    };
    (list, y + ROW_PITCH)
}
