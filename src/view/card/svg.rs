//! The card as one self-contained picture. It brings its own background, so it suits any page.

use jiff::civil::Date;

use super::period;
use crate::calendar::add_days;
use crate::game::achievements;
use crate::game::profile::Profile;
use crate::text::escape;
use crate::view::Paint;
use crate::view::heatmap::{Grid, Shade, WEEKS};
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
/// A span of up to this many days would be a sliver of a heat map, and gets a bar for each day.
const MOST_BARS: usize = 120;

const INK: &str = "#f1f4fb";
const MUTED: &str = "#98a3bd";
const TRACK: &str = "#222b42";
const ACCENT: &str = "#4fe0c0";
const GOLD: &str = "#ffd479";
const BEFORE_LOGS: &str = "#414d70";
const SHADES: [&str; 4] = ["#17565c", "#1b8580", "#2cb7a2", "#6cf2d0"];

#[derive(Clone, Copy)]
struct Font {
    size: i64,
    weight: i64,
    fill: &'static str,
    anchor: &'static str,
}

const BODY: Font = Font {
    size: 13,
    weight: 400,
    fill: INK,
    anchor: "start",
};
const NOTE: Font = Font {
    size: 11,
    fill: MUTED,
    ..BODY
};
const HEADING: Font = Font {
    weight: 600,
    ..NOTE
};
const FIGURE: Font = Font {
    size: 26,
    weight: 700,
    ..BODY
};

impl Font {
    fn centred(self) -> Self {
        Self {
            anchor: "middle",
            ..self
        }
    }

    fn flush_right(self) -> Self {
        Self {
            anchor: "end",
            ..self
        }
    }
}

#[derive(Default)]
struct Canvas(String);

impl Canvas {
    fn text(&mut self, x: i64, y: i64, font: Font, text: &str) {
        let Font {
            size,
            weight,
            fill,
            anchor,
        } = font;
        self.0 += &format!(
            "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" font-weight=\"{weight}\" fill=\"{fill}\" \
             text-anchor=\"{anchor}\">{}</text>\n",
            as_text(text)
        );
    }

    fn rect(&mut self, (x, y): (i64, i64), (width, height): (i64, i64), radius: i64, fill: &str) {
        self.0 += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\" fill=\"{fill}\"/>\n"
        );
    }

    /// The share of a ring, clockwise from its top.
    fn arc(&mut self, (x, y): (i64, i64), radius: i64, share: f64, stroke: &str) {
        let round = std::f64::consts::TAU * radius as f64;
        self.0 += &format!(
            "<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius}\" fill=\"none\" stroke=\"{stroke}\" stroke-width=\"8\" \
             stroke-linecap=\"round\" stroke-dasharray=\"{:.1} {round:.1}\" transform=\"rotate(-90 {x} {y})\"/>\n",
            round * share
        );
    }

    fn star(&mut self, x: i64, y: i64) {
        self.0 += &format!(
            "<path d=\"M{x} {y}m0 -6l1.8 3.8 4.1.5-3 2.9.8 4.1-3.7-2-3.7 2 .8-4.1-3-2.9 4.1-.5z\" fill=\"{GOLD}\"/>\n"
        );
    }
}

/// Without markup, and without the characters that XML forbids.
fn as_text(text: &str) -> String {
    escape(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

pub fn render(profile: &Profile) -> String {
    let mut canvas = Canvas::default();
    heading(&mut canvas, profile);
    match days_of_short_span(profile) {
        Some(days) => bars(&mut canvas, profile, &days),
        None => heat_map(&mut canvas, profile),
    }
    let bottom = models(&mut canvas, profile).max(earned(&mut canvas, profile));
    canvas.text(RIGHT, bottom + 24, HEADING.flush_right(), "xptally");
    canvas.text(
        LEFT,
        bottom + 24,
        NOTE,
        "XP counts the new tokens of every reply in Claude Code",
    );
    let (height, level) = (bottom + 48, profile.level);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="-apple-system, 'Segoe UI', Inter, Helvetica, Arial, sans-serif">
<title>Level {} {}, {} XP</title>
<linearGradient id="night" x2="1" y2="1"><stop stop-color="#18203a"/><stop offset="1" stop-color="#0e1322"/></linearGradient>
<rect x="0.5" y="0.5" width="{}" height="{}" rx="18" fill="url(#night)" stroke="#36415f"/>
{}</svg>
"##,
        level.level,
        level.title(),
        short(level.xp),
        WIDTH - 1,
        height - 1,
        canvas.0
    )
}

fn heading(canvas: &mut Canvas, profile: &Profile) {
    let (level, centre) = (profile.level, (LEFT + 48, 82));
    canvas.arc(centre, 44, 1.0, TRACK);
    canvas.arc(centre, 44, level.progress(), ACCENT);
    canvas.text(
        centre.0,
        68,
        Font {
            size: 10,
            ..HEADING
        }
        .centred(),
        "LEVEL",
    );
    canvas.text(
        centre.0,
        98,
        Font { size: 30, ..FIGURE }.centred(),
        &level.level.to_string(),
    );

    let left = LEFT + 118;
    canvas.text(left, 72, Font { size: 32, ..FIGURE }, level.title());
    let sign = if profile.is_lifetime() { "" } else { "+" };
    let xp = format!("{sign}{} XP", short(profile.spent.xp));
    canvas.text(
        left,
        99,
        Font {
            size: 18,
            weight: 600,
            fill: ACCENT,
            ..BODY
        },
        &xp,
    );
    canvas.text(
        left,
        120,
        Font {
            fill: MUTED,
            ..BODY
        },
        &period(profile),
    );

    let first = if profile.is_lifetime() {
        (exact(profile.streak()), "day streak")
    } else {
        (short(profile.spent.replies), "replies")
    };
    let figures = [
        first,
        (exact(profile.longest_streak()), "longest streak"),
        (exact(profile.days.len() as i64), "active days"),
    ];
    for (x, (figure, label)) in [RIGHT - 272, RIGHT - 160, RIGHT - 48]
        .into_iter()
        .zip(figures)
    {
        canvas.rect((x - 52, 48), (100, 70), 12, "#1b2339");
        canvas.text(x - 2, 82, FIGURE.centred(), &figure);
        canvas.text(x - 2, 103, NOTE.centred(), label);
    }
}

fn fill(shade: Shade) -> &'static str {
    match shade {
        Shade::Idle => TRACK,
        Shade::BeforeLogs => BEFORE_LOGS,
        Shade::Quartile(quartile) => SHADES[quartile],
    }
}

fn heat_map(canvas: &mut Canvas, profile: &Profile) {
    let grid = Grid::new(profile, WEEKS);
    let left = RIGHT + 3 - WEEKS as i64 * CELL_PITCH;
    let x_of = |column: usize| left + column as i64 * CELL_PITCH;
    for (column, month) in grid.months() {
        canvas.text(x_of(column), CALENDAR_TOP - 8, NOTE, &month);
    }
    for (weekday, label) in (0..).zip(["Mon", "", "Wed", "", "Fri", "", ""]) {
        let y = CALENDAR_TOP + weekday * CELL_PITCH;
        if !label.is_empty() {
            canvas.text(LEFT, y + 9, Font { size: 10, ..NOTE }, label);
        }
        for (column, shade) in grid.row(weekday).enumerate() {
            if let Some(shade) = shade {
                canvas.rect((x_of(column), y), (11, 11), 3, fill(shade));
            }
        }
    }
    let y = CALENDAR_TOP + 7 * CELL_PITCH + 7;
    if grid.reaches_before_logs() {
        canvas.rect((left, y), (11, 11), 3, BEFORE_LOGS);
        canvas.text(left + 17, y + 9, NOTE, "active before the logs");
    }
    canvas.text(RIGHT - 94, y + 9, NOTE.flush_right(), "less");
    for (index, shade) in (0..).zip(SHADES) {
        canvas.rect((RIGHT - 88 + index * CELL_PITCH, y), (11, 11), 3, shade);
    }
    canvas.text(RIGHT, y + 9, NOTE.flush_right(), "more");
}

fn days_of_short_span(profile: &Profile) -> Option<Vec<Date>> {
    let (first, last) = (profile.since?, profile.last_day());
    let days = (0..=MOST_BARS as i64).map(|day| add_days(first, day));
    let days: Vec<Date> = days.take_while(|&day| day <= last).collect();
    (1..=MOST_BARS).contains(&days.len()).then_some(days)
}

fn bars(canvas: &mut Canvas, profile: &Profile, days: &[Date]) {
    let (grid, floor, count) = (
        Grid::new(profile, WEEKS),
        CALENDAR_TOP + 100,
        days.len() as i64,
    );
    let best = profile.best_day().map_or(1, |(_, xp)| xp);
    let x_of = |index: i64| LEFT + (RIGHT + 3 - LEFT) * index / count;
    for (index, &day) in (0..).zip(days) {
        let xp = profile.days.get(&day).copied().unwrap_or(0);
        let (x, height) = (x_of(index), 4 + xp * 110 / best);
        let width = x_of(index + 1) - x - 3;
        canvas.rect(
            (x, floor - height),
            (width, height),
            2,
            fill(grid.shade(day)),
        );
        if index % (count / 8 + 1) == 0 {
            canvas.text(
                x + width / 2,
                floor + 18,
                NOTE.centred(),
                &day.strftime("%b %-d").to_string(),
            );
        }
    }
}

/// Returns where the list ends.
fn models(canvas: &mut Canvas, profile: &Profile) -> i64 {
    let (paint, width) = (
        Paint {
            colour: false,
            ascii: false,
            width: LONGEST_MODEL,
        },
        ACHIEVEMENTS_LEFT - LEFT - 40,
    );
    canvas.text(LEFT, LISTS_TOP, HEADING, "TOP MODELS");
    let mut y = LISTS_TOP + 14;
    for model in profile.models.iter().take(MODELS_SHOWN) {
        canvas.text(
            LEFT,
            y + 12,
            BODY,
            &paint.cut_end(&escape(&model.name), LONGEST_MODEL),
        );
        canvas.text(
            LEFT + width,
            y + 12,
            Font { size: 12, ..NOTE }.flush_right(),
            &percent(model.xp, profile.spent.xp),
        );
        canvas.rect((LEFT, y + 19), (width, 4), 2, TRACK);
        let filled = width * model.xp / profile.spent.xp.max(1);
        canvas.rect((LEFT, y + 19), (filled.max(4), 4), 2, ACCENT);
        y += ROW_PITCH + 2;
    }
    y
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

/// Returns where the list ends.
fn earned(canvas: &mut Canvas, profile: &Profile) -> i64 {
    let earned = profile.earned();
    canvas.text(ACHIEVEMENTS_LEFT, LISTS_TOP, HEADING, "ACHIEVEMENTS");
    let count = format!("{} of {}", earned.len(), achievements::ALL.len());
    canvas.text(RIGHT, LISTS_TOP, NOTE.flush_right(), &count);
    let (mut x, mut y) = (ACHIEVEMENTS_LEFT, LISTS_TOP + 14);
    if earned.is_empty() {
        canvas.text(
            x,
            y + 12,
            Font {
                fill: MUTED,
                ..BODY
            },
            "None yet",
        );
    }
    for progress in earned {
        let name = progress.achievement.name;
        let width = 34 + width_of(name);
        if x + width > RIGHT {
            (x, y) = (ACHIEVEMENTS_LEFT, y + ROW_PITCH);
        }
        canvas.rect((x, y), (width, 24), 12, TRACK);
        canvas.star(x + 14, y + 12);
        canvas.text(
            x + 8 + width / 2,
            y + 16,
            Font { size: 12, ..BODY }.centred(),
            name,
        );
        x += width + 6;
    }
    y + ROW_PITCH
}
