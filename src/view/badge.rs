//! The status line.

use console::measure_text_width;

use super::Paint;
use super::number::{counted, duration, exact, short, usd};
use crate::claude::payload::Limit;
use crate::level::Level;
use crate::model::totals::{SYSTEM_REMINDER, Totals};
use crate::segment::Segment;
use crate::text::escape;

const BAR_CELLS: usize = 10;
const LONGEST_NAME: usize = 32;
const RARE_TAGS_SHOWN: usize = 4;
const HIGH_LIMIT_PERCENT: f64 = 80.0;

/// Whatever is not known is left out of the line.
#[derive(Debug, Default)]
pub struct Badge {
    pub level: Option<Level>,
    pub session: Option<Totals>,
    pub working: bool,
    pub notice: Option<Notice>,
    pub context: Option<ContextUse>,
    pub today: Option<i64>,
    pub streak: Option<i64>,
    pub model: Option<String>,
    pub cost_usd: Option<f64>,
    pub limits: Vec<Limit>,
    pub now: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct ContextUse {
    pub percent: f64,
    pub high: bool,
}

/// Why the numbers are behind or missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    CatchingUp,
    /// A transcript cannot be read or the ledger cannot be written.
    NotCounting,
    /// The ledger's numbers cannot be shown; this is what to do.
    Unusable(&'static str),
}

impl Notice {
    pub(super) fn render(self, paint: Paint) -> String {
        match self {
            Self::CatchingUp => paint.dim("catching up"),
            Self::NotCounting => paint.alarm("not counting: run `xptally doctor`"),
            Self::Unusable(remedy) => paint.alarm(remedy),
        }
    }

    /// For when there are no numbers to stand beside.
    pub fn alone(self, paint: Paint) -> String {
        format!("{} xptally: {}", paint.emblem(), self.render(paint))
    }
}

/// The order in which parts give way on a narrow terminal, first to go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Extra,
    Limit,
    Reminders,
    Bar,
    RareTag,
    Context,
    Session,
    CatchingUp,
    Xp,
    Warning,
    Level,
}

struct Part {
    text: String,
    weight: Weight,
}

impl Part {
    /// Level, bar and XP read as one phrase.
    fn is_rank(&self) -> bool {
        matches!(self.weight, Weight::Level | Weight::Bar | Weight::Xp)
    }
}

impl Badge {
    pub fn render(&self, segments: &[Segment], paint: Paint) -> String {
        let mut parts: Vec<Part> = segments
            .iter()
            .flat_map(|&segment| self.parts(segment, paint))
            .collect();
        match (self.notice, self.level) {
            (None, _) => {}
            (Some(notice), None) => parts.insert(
                0,
                Part {
                    text: notice.alone(paint),
                    weight: Weight::Warning,
                },
            ),
            (Some(notice), Some(_)) => {
                let weight = if notice == Notice::CatchingUp {
                    Weight::CatchingUp
                } else {
                    Weight::Warning
                };
                parts.push(Part {
                    text: notice.render(paint),
                    weight,
                });
            }
        }
        loop {
            let line = join(&parts, paint);
            let lightest = (0..parts.len())
                .rev()
                .min_by_key(|&index| parts[index].weight);
            match lightest.filter(|_| parts.len() > 1 && measure_text_width(&line) > paint.width) {
                Some(index) => drop(parts.remove(index)),
                None => return paint.cut_end(&line, paint.width),
            }
        }
    }

    fn parts(&self, segment: Segment, paint: Paint) -> Vec<Part> {
        let one = |text: Option<String>, weight: Weight| {
            text.map(|text| Part { text, weight }).into_iter().collect()
        };
        let colour: fn(Paint, String) -> String = if self.working {
            Paint::notable
        } else {
            Paint::accent
        };
        let emblem = if self.working {
            paint.glyph("✦", "*")
        } else {
            paint.emblem()
        };
        match segment {
            Segment::Level => one(
                self.level.map(|level| {
                    format!(
                        "{} {}",
                        colour(paint, emblem.into()),
                        paint.bold(format!("Lv {}", level.level))
                    )
                }),
                Weight::Level,
            ),
            Segment::Bar => one(
                self.level
                    .map(|level| paint.progress(level.progress(), BAR_CELLS, colour)),
                Weight::Bar,
            ),
            Segment::Xp => one(
                self.level.map(|level| format!("{} XP", short(level.xp))),
                Weight::Xp,
            ),
            Segment::Session => one(
                self.session
                    .as_ref()
                    .map(|totals| gain("session", totals.xp(), paint)),
                Weight::Session,
            ),
            Segment::Today => one(self.today.map(|xp| gain("today", xp, paint)), Weight::Extra),
            Segment::Streak => one(
                self.streak
                    .map(|days| format!("streak {}", counted(days, "day"))),
                Weight::Extra,
            ),
            Segment::Model => one(
                self.model
                    .as_ref()
                    .map(|model| paint.cut_end(&escape(model), LONGEST_NAME)),
                Weight::Extra,
            ),
            Segment::Cost => one(self.cost_usd.map(usd), Weight::Extra),
            Segment::Reminders => {
                let texts = self
                    .session
                    .iter()
                    .flat_map(|totals| reminder_counts(totals, paint));
                texts
                    .enumerate()
                    .map(|(index, text)| Part {
                        text,
                        weight: if index == 0 {
                            Weight::Reminders
                        } else {
                            Weight::RareTag
                        },
                    })
                    .collect()
            }
            Segment::Context => self
                .context
                .iter()
                .map(|context| gauge("ctx", context.percent, context.high, Weight::Context, paint))
                .collect(),
            Segment::Limits => self
                .limits
                .iter()
                .filter_map(|limit| self.limit(limit, paint))
                .collect(),
        }
    }

    /// A limit whose reset has passed says nothing true any more.
    fn limit(&self, limit: &Limit, paint: Paint) -> Option<Part> {
        let mut part = gauge(
            limit.label,
            limit.used_percent,
            limit.used_percent >= HIGH_LIMIT_PERCENT,
            Weight::Limit,
            paint,
        );
        if let Some(at) = limit.resets_at {
            let left = Some(at - self.now).filter(|&left| left > 0)?;
            part.text += &paint.dim(format!(
                " {} {}",
                paint.glyph("↻", "resets"),
                duration(left)
            ));
        }
        Some(part)
    }
}

fn gain(label: &str, xp: i64, paint: Paint) -> String {
    format!("{label} {}", paint.good(format!("+{}", short(xp))))
}

/// A high gauge has a mark as well as a colour, so that it shows under `NO_COLOR`.
fn gauge(label: &str, percent: f64, high: bool, weight: Weight, paint: Paint) -> Part {
    let text = format!("{label} {}%", percent.round() as i64);
    if high {
        Part {
            text: paint.alarm(text + "!"),
            weight: Weight::Warning,
        }
    } else {
        Part { text, weight }
    }
}

/// The client's own reminders, then each rarer tag. Tags past the first few are added to the first count.
pub(super) fn reminder_counts(totals: &Totals, paint: Paint) -> Vec<String> {
    let rare: Vec<_> = totals
        .reminders
        .iter()
        .filter(|(name, _)| &***name != SYSTEM_REMINDER)
        .take(RARE_TAGS_SHOWN)
        .collect();
    let common = totals.reminder_count() - rare.iter().map(|(_, count)| **count).sum::<i64>();
    let rare = rare.iter().map(|(name, count)| {
        paint.notable(format!(
            "{} {}",
            paint.cut_end(&escape(name), LONGEST_NAME),
            exact(**count)
        ))
    });
    [format!("reminders {}", exact(common))]
        .into_iter()
        .chain(rare)
        .collect()
}

fn join(parts: &[Part], paint: Paint) -> String {
    let phrases = parts.chunk_by(|a, b| a.is_rank() && b.is_rank());
    phrases
        .map(|phrase| {
            phrase
                .iter()
                .map(|part| &*part.text)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect::<Vec<_>>()
        .join(&paint.divider())
}
