//! What each segment of the status line says.

mod fit;

use std::iter;

use super::Paint;
use super::limits::label;
use super::number::{counted, duration, exact, short, usd};
use crate::claude::payload::{Limit, PromptCache};
use crate::config::segment::Segment;
use crate::model::level::Level;
use crate::model::totals::{SYSTEM_REMINDER, Totals};
use crate::os::text::escape;
use fit::{Part, Weight};

const BAR_CELLS: usize = 10;
const LONGEST_NAME: usize = 32;
const RARE_TAGS_SHOWN: usize = 4;
/// From here on a cell of the bar takes days to fill, so a percentage stands beside it.
const SLOW_LEVEL: i64 = 30;
const HALF_USED_PERCENT: f64 = 50.0;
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
    /// What a prompt costs on a cold cache, if that is near and worth saying.
    pub cold_usd: Option<f64>,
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

#[derive(Clone, Debug)]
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

impl Badge {
    pub fn render(&self, segments: &[Segment], paint: Paint) -> String {
        let mut parts: Vec<Part> = segments
            .iter()
            .flat_map(|&segment| self.parts(segment, paint))
            .collect();
        match self.notice {
            None => {}
            Some(notice) if self.level.is_none() => {
                parts.insert(0, Weight::Warning.of(notice.alone(paint)));
            }
            Some(notice @ Notice::CatchingUp) => {
                parts.push(Weight::CatchingUp.of(notice.render(paint)));
            }
            Some(notice) => parts.push(Weight::Warning.of(notice.render(paint))),
        }
        for word in &self.unknown_segments {
            let typo = format!("no segment `{}`", name(word, paint));
            parts.push(Weight::Typo.of(paint.alarm(typo)));
        }
        fit::line(parts, paint, self.is_east_asian)
    }

    fn parts(&self, segment: Segment, paint: Paint) -> Vec<Part> {
        let one =
            |weight: Weight, text: Option<String>| Vec::from_iter(text.map(|text| weight.of(text)));
        let extra = |text| one(Weight::Extra, text);
        let named = |text: &Option<String>| Some(name(text.as_ref()?, paint));
        let (colour, emblem): (fn(Paint, String) -> String, _) = if self.working {
            (Paint::notable, paint.glyph("✦", "*"))
        } else {
            (Paint::accent, paint.emblem())
        };
        let rank = |level: Level| {
            let number = paint.bold(format!("Lv {}", level.level));
            format!("{} {number}", colour(paint, emblem.into()))
        };
        let (level, session) = (self.level, self.session.as_ref());
        match segment {
            Segment::Level => one(Weight::Level, level.map(rank)),
            Segment::Bar => level.map_or_else(Vec::new, |level| bar(level, colour, paint)),
            Segment::Xp => one(
                Weight::Xp,
                level.map(|level| format!("{} XP", short(level.xp))),
            ),
            Segment::Session => one(
                Weight::Session,
                session.map(|totals| gain("session", totals.xp(), paint)),
            ),
            Segment::Reminders => session.map_or_else(Vec::new, |totals| reminders(totals, paint)),
            Segment::Context => Vec::from_iter(self.context.map(|used| context(used, paint))),
            Segment::Limits => {
                let limits = self.limits.iter();
                limits.flat_map(|limit| self.limit(limit, paint)).collect()
            }
            Segment::Cold => Vec::from_iter(self.cold(paint)),
            Segment::Today => extra(self.today.map(|xp| gain("today", xp, paint))),
            Segment::Streak => extra(
                self.streak
                    .map(|days| format!("streak {}", counted(days, "day"))),
            ),
            Segment::Model => extra(named(&self.model)),
            Segment::Folder => extra(named(&self.folder)),
            Segment::Branch => extra(named(&self.branch).map(|branch| format!("on {branch}"))),
            Segment::Burn => extra(self.burn.map(|xp| format!("burn {}/h", short(xp)))),
            Segment::Cache => extra(self.cache.map(|cache| self.cache_state(cache, paint))),
            Segment::Cost => extra(self.cost_usd.map(usd)),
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

    /// While Claude works, the next request is not the user's to hold back.
    fn cold(&self, paint: Paint) -> Option<Part> {
        let cost = self.cold_usd.filter(|_| !self.working)?;
        let cost = format!("{}{}", paint.glyph("≈", "~"), usd(cost));
        let (state, link) = match self.cache?.expires_at {
            Some(at) if at > self.now => (format!("cold in {}", duration(at - self.now)), ", then"),
            _ => ("cold".into(), ":"),
        };
        let long = paint.notable(format!("cache {state}{link} next prompt {cost}"));
        Some(
            Weight::Warning
                .of(long)
                .or_short(paint.notable(format!("{state} {cost}"))),
        )
    }

    fn limit(&self, LimitUse { limit, full_at }: &LimitUse, paint: Paint) -> Vec<Part> {
        let is_high = limit.used_percent >= HIGH_LIMIT_PERCENT;
        let label = name(&label(&limit.name), paint);
        let mut text = gauge(&label, limit.used_percent, is_high, paint);
        if let Some(at) = full_at {
            let about = paint.glyph("≈", "~");
            text += &paint.alarm(format!(" full in {about}{}", duration(at - self.now)));
        }
        let resets = paint.glyph("↻", "resets");
        let reset = limit
            .resets_at
            .map(|at| paint.dim(format!("{resets} {}", duration(at - self.now))));
        let weight = if is_high || full_at.is_some() {
            Weight::Warning
        } else if limit.used_percent.round() >= HALF_USED_PERCENT {
            Weight::HalfUsedLimit
        } else {
            Weight::Limit
        };
        match reset {
            None => vec![weight.of(text)],
            Some(reset) if weight == Weight::Limit => vec![weight.of(format!("{text} {reset}"))],
            Some(reset) => vec![weight.of(text), Weight::Reset.of(reset)],
        }
    }
}

fn name(text: &str, paint: Paint) -> String {
    paint.cut_end(&escape(text), LONGEST_NAME)
}

fn bar(level: Level, colour: fn(Paint, String) -> String, paint: Paint) -> Vec<Part> {
    let mut parts = vec![Weight::Bar.of(paint.progress(level.progress(), BAR_CELLS, colour))];
    if level.level >= SLOW_LEVEL {
        parts.push(Weight::Percent.of(paint.dim(percent_done(level))));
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
fn gauge(label: &str, percent: f64, high: bool, paint: Paint) -> String {
    let text = format!("{label} {}%", percent.round() as i64);
    if high { paint.alarm(text + "!") } else { text }
}

fn context(ContextUse { percent, high }: ContextUse, paint: Paint) -> Part {
    let weight = if high {
        Weight::Warning
    } else {
        Weight::Context
    };
    weight.of(gauge("ctx", percent, high, paint))
}

fn reminders(totals: &Totals, paint: Paint) -> Vec<Part> {
    let weights = iter::once(Weight::Reminders).chain(iter::repeat(Weight::RareTag));
    let counts = weights.zip(reminder_counts(totals, paint));
    counts.map(|(weight, text)| weight.of(text)).collect()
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
    let rare = rare
        .iter()
        .map(|(tag, count)| paint.notable(format!("{} {}", name(tag, paint), exact(**count))));
    [format!("reminders {}", exact(common))]
        .into_iter()
        .chain(rare)
        .collect()
}
