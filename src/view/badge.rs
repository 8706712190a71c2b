//! The status line.

use console::{measure_text_width, strip_ansi_codes};

use super::Paint;
use super::limits::label;
use super::number::{counted, duration, exact, short, usd};
use crate::claude::payload::{Limit, PromptCache};
use crate::config::segment::Segment;
use crate::model::level::Level;
use crate::model::totals::{SYSTEM_REMINDER, Totals};
use crate::text::escape;

const BAR_CELLS: usize = 10;
const LONGEST_NAME: usize = 32;
const RARE_TAGS_SHOWN: usize = 4;
/// From here on a cell of the bar takes days to fill, so a percentage stands beside it.
const SLOW_LEVEL: i64 = 30;
/// Our glyphs that are one cell wide in every terminal.
const NARROW_GLYPHS: [char; 5] = ['⚔', '✦', '▰', '▱', '↻'];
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
    pub limits: Vec<LimitUse>,
    pub cache: Option<PromptCache>,
    /// XP an hour.
    pub burn: Option<i64>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    /// The words of `--segments` that name none.
    pub unknown_segments: Vec<String>,
    /// Whether the terminal may draw characters of ambiguous width two cells wide.
    pub is_east_asian: bool,
    pub now: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct LimitUse {
    pub limit: Limit,
    /// Only if that is before its reset.
    pub full_at: Option<i64>,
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
    Typo,
    Extra,
    Percent,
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
        matches!(
            self.weight,
            Weight::Level | Weight::Bar | Weight::Percent | Weight::Xp
        )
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
        for name in &self.unknown_segments {
            let name = paint.cut_end(&escape(name), LONGEST_NAME);
            parts.push(Part {
                text: paint.alarm(format!("no segment `{name}`")),
                weight: Weight::Typo,
            });
        }
        loop {
            let line = join(&parts, paint);
            if self.width_of(&line) <= paint.width {
                return line;
            }
            let lightest = (0..parts.len())
                .rev()
                .min_by_key(|&index| parts[index].weight);
            match lightest {
                Some(index) if parts.len() > 1 => drop(parts.remove(index)),
                _ => {
                    let mut cuts = (1..=paint.width)
                        .rev()
                        .map(|width| paint.cut_end(&line, width));
                    return cuts
                        .find(|cut| self.width_of(cut) <= paint.width)
                        .unwrap_or_default();
                }
            }
        }
    }

    /// In an East Asian terminal, any character that is not known to be narrow is taken for wide.
    fn width_of(&self, line: &str) -> usize {
        let width = measure_text_width(line);
        if !self.is_east_asian {
            return width;
        }
        let is_ambiguous = |character: &char| {
            !character.is_ascii()
                && !NARROW_GLYPHS.contains(character)
                && measure_text_width(character.encode_utf8(&mut [0; 4])) == 1
        };
        width + strip_ansi_codes(line).chars().filter(is_ambiguous).count()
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
        let name =
            |name: &Option<String>| Some(paint.cut_end(&escape(name.as_ref()?), LONGEST_NAME));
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
            Segment::Bar => self
                .level
                .map_or_else(Vec::new, |level| bar(level, colour, paint)),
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
            Segment::Model => one(name(&self.model), Weight::Extra),
            Segment::Folder => one(name(&self.folder), Weight::Extra),
            Segment::Branch => one(
                name(&self.branch).map(|branch| format!("on {branch}")),
                Weight::Extra,
            ),
            Segment::Burn => one(
                self.burn.map(|xp| format!("burn {}/h", short(xp))),
                Weight::Extra,
            ),
            Segment::Cache => one(
                self.cache.map(|cache| self.cache_state(cache, paint)),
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

    fn cache_state(&self, cache: PromptCache, paint: Paint) -> String {
        let state = match cache.expires_at {
            Some(at) if at > self.now => format!("cache {}", duration(at - self.now)),
            _ => paint.notable("cache cold"),
        };
        match cache.tokens_if_cold {
            Some(tokens) => state + &paint.dim(format!(" ({})", short(tokens))),
            None => state,
        }
    }

    /// A limit whose reset has passed says nothing true any more.
    fn limit(&self, LimitUse { limit, full_at }: &LimitUse, paint: Paint) -> Option<Part> {
        let is_high = limit.used_percent >= HIGH_LIMIT_PERCENT;
        let mut part = gauge(
            label(limit.kind),
            limit.used_percent,
            is_high,
            Weight::Limit,
            paint,
        );
        if let Some(at) = full_at {
            let forecast = format!(
                " full in {}{}",
                paint.glyph("≈", "~"),
                duration(at - self.now)
            );
            part = Part {
                text: part.text + &paint.alarm(forecast),
                weight: Weight::Warning,
            };
        }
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

fn bar(level: Level, colour: fn(Paint, String) -> String, paint: Paint) -> Vec<Part> {
    let mut parts = vec![Part {
        text: paint.progress(level.progress(), BAR_CELLS, colour),
        weight: Weight::Bar,
    }];
    if level.level >= SLOW_LEVEL {
        parts.push(Part {
            text: paint.dim(percent_done(level)),
            weight: Weight::Percent,
        });
    }
    parts
}

/// Rounded down, so that it never reads 100%.
pub(super) fn percent_done(level: Level) -> String {
    let tenths = (level.progress() * 1000.0) as i64;
    format!("{}.{}%", tenths / 10, tenths % 10)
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
