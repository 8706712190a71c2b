//! What each segment of the status line says.

mod fit;

use serde::{Deserialize, Serialize};

use super::Style;
use super::budget;
use super::limits::label;
use super::messages::cost;
use super::number::{counted, duration, exact, short, usd};
use crate::analysis::budget::{BudgetUse, WARNING_SHARE};
use crate::analysis::limits::window::{FIVE_HOUR, SEVEN_DAY};
use crate::analysis::news::limits::LimitUse;
use crate::analysis::news::spending::Spent;
use crate::claude::payload::PromptCache;
use crate::config::segment::Segment;
use crate::model::level::Level;
use crate::model::totals::{SYSTEM_REMINDER, TagCounts};
use crate::os::text::escape;
use fit::{BadgePart, Priority};

const BAR_CELLS: usize = 10;
const LONGEST_NAME: usize = 32;
const RARE_TAGS_SHOWN: usize = 4;
/// From here on a cell of the bar takes days to fill, so a percentage stands beside it.
const SLOW_LEVEL: i64 = 30;
const HALF_USED_PERCENT: f64 = 50.0;
const HIGH_LIMIT_PERCENT: f64 = 80.0;

/// What the ledger says. Whatever is not known is left out of the line.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    pub lifetime_xp: Option<i64>,
    pub session_xp: Option<i64>,
    pub reminders: TagCounts,
    pub cost: Option<Spent>,
    pub today: Option<Spent>,
    /// In an hour.
    pub burn: Option<Spent>,
    pub streak: Option<i64>,
    pub budgets: Vec<BudgetUse>,
    /// What a prompt costs on a cold cache, if that is worth saying.
    pub cold_usd: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Badge {
    pub figures: Figures,
    pub working: bool,
    pub notice: Option<Notice>,
    pub context: Option<ContextUse>,
    pub model: Option<String>,
    pub limits: Vec<LimitUse>,
    pub cache: Option<PromptCache>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    /// The words of `--segments` that name none.
    pub unknown_segments: Vec<String>,
    /// Whether the terminal may draw characters of ambiguous width two cells wide.
    pub is_east_asian: bool,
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
    pub(super) fn render(self, style: Style) -> String {
        match self {
            Self::CatchingUp => style.dim("catching up"),
            Self::NotCounting => style.alarm("not counting: run `xptally doctor`"),
            Self::Unusable(remedy) => style.alarm(remedy),
        }
    }

    /// For when there are no numbers to stand beside.
    pub fn alone(self, style: Style) -> String {
        format!("{} xptally: {}", style.emblem(), self.render(style))
    }
}

impl Badge {
    pub fn render(&self, segments: &[Segment], style: Style) -> String {
        let mut lines = Vec::new();
        for (index, segments) in segments.split(|&one| one == Segment::Newline).enumerate() {
            let mut parts = Vec::from_iter(
                segments
                    .iter()
                    .flat_map(|&segment| self.parts(segment, style)),
            );
            if index == 0 {
                self.add_notices(&mut parts, style);
            }
            if !parts.is_empty() {
                lines.push(fit::line(parts, style, self.is_east_asian));
            }
        }
        lines.join("\n")
    }

    fn add_notices(&self, parts: &mut Vec<BadgePart>, style: Style) {
        match self.notice {
            None => {}
            Some(notice) if self.figures.lifetime_xp.is_none() => {
                parts.insert(0, Priority::Warning.of(notice.alone(style)));
            }
            Some(notice @ Notice::CatchingUp) => {
                parts.push(Priority::CatchingUp.of(notice.render(style)));
            }
            Some(notice) => parts.push(Priority::Warning.of(notice.render(style))),
        }
        for word in &self.unknown_segments {
            let typo = format!("no segment `{}`", name(word, style));
            parts.push(Priority::Typo.of(style.alarm(typo)));
        }
    }

    fn parts(&self, segment: Segment, style: Style) -> Vec<BadgePart> {
        let one = |weight: Priority, text: Option<String>| {
            Vec::from_iter(text.map(|text| weight.of(text)))
        };
        let extra = |text| one(Priority::Extra, text);
        let named = |text: &Option<String>| Some(name(text.as_ref()?, style));
        let (colour, emblem): (fn(Style, String) -> String, _) = if self.working {
            (Style::notable, style.glyph("✦", "*"))
        } else {
            (Style::accent, style.emblem())
        };
        let rank = |level: Level| {
            let number = style.bold(format!("Lv {}", level.level));
            format!("{} {number}", colour(style, emblem.into()))
        };
        let limits = |name: &str| {
            let chosen = self
                .limits
                .iter()
                .filter(|one| one.limit.name.starts_with(name));
            chosen.flat_map(|one| self.limit(one, style)).collect()
        };
        let dollars = |spent: &Option<Spent>| Some(style.plain(&cost(spent.as_ref()?)?));
        let figures = &self.figures;
        let level = figures.lifetime_xp.map(Level::at);
        match segment {
            Segment::Level => one(Priority::Level, level.map(rank)),
            Segment::Bar => level.map_or_else(Vec::new, |level| bar(level, colour, style)),
            Segment::Xp => one(
                Priority::Xp,
                level.map(|level| format!("{} XP", short(level.xp))),
            ),
            Segment::Session => one(
                Priority::Session,
                figures.session_xp.map(|xp| gain("session", xp, style)),
            ),
            Segment::Reminders => reminders(&figures.reminders, style),
            Segment::Context => Vec::from_iter(self.context.map(|used| context(used, style))),
            Segment::Limits => limits(""),
            Segment::FiveHours => limits(FIVE_HOUR),
            Segment::SevenDays => limits(SEVEN_DAY),
            Segment::Budget => Vec::from_iter(self.nearest_budget(style)),
            Segment::Cold => Vec::from_iter(self.cold(style)),
            Segment::Today => extra(
                figures
                    .today
                    .as_ref()
                    .map(|day| gain("today", day.xp, style)),
            ),
            Segment::Streak => extra(
                figures
                    .streak
                    .filter(|&days| days > 0)
                    .map(|days| format!("streak {}", counted(days, "day"))),
            ),
            Segment::Model => one(Priority::Model, named(&self.model)),
            Segment::Folder => extra(named(&self.folder)),
            Segment::Branch => extra(named(&self.branch).map(|branch| format!("on {branch}"))),
            Segment::Burn => extra(
                figures
                    .burn
                    .as_ref()
                    .map(|hour| format!("burn {}/h", short(hour.xp))),
            ),
            Segment::Cache => extra(self.cache.map(|cache| self.cache_state(cache, style))),
            Segment::Cost => one(Priority::Cost, dollars(&figures.cost)),
            Segment::TodayUsd => extra(dollars(&figures.today).map(|cost| format!("today {cost}"))),
            Segment::BurnUsd => extra(dollars(&figures.burn).map(|cost| format!("burn {cost}/h"))),
            Segment::Newline => Vec::new(),
        }
    }

    /// The one of which the most is used.
    fn nearest_budget(&self, style: Style) -> Option<BadgePart> {
        let known = self.figures.budgets.iter().filter(|one| one.used.is_some());
        let nearest = known.max_by(|a, b| a.share().total_cmp(&b.share()))?;
        let text = style.plain(&format!(
            "{} {}/{}",
            nearest.budget.span,
            budget::used(nearest)?,
            budget::allowance(nearest.budget.allowance)
        ));
        Some(match nearest.share() >= WARNING_SHARE {
            true => Priority::Warning.of(style.alarm(text + "!")),
            false => Priority::Budget.of(text),
        })
    }

    fn cache_state(&self, cache: PromptCache, style: Style) -> String {
        let state = match cache.expires_at {
            Some(at) if at > self.now => format!("cache {}", duration(at - self.now)),
            _ => style.notable("cache cold"),
        };
        match cache.tokens_if_cold {
            Some(tokens) => state + &style.dim(format!(" ({})", short(tokens))),
            None => state,
        }
    }

    /// While Claude works, the next request is not the user's to hold back.
    fn cold(&self, style: Style) -> Option<BadgePart> {
        let cost = self.figures.cold_usd.filter(|_| !self.working)?;
        let cost = format!("{}{}", style.glyph("≈", "~"), usd(cost));
        let (state, link) = match self.cache?.expires_at {
            Some(at) if at > self.now => (format!("cold in {}", duration(at - self.now)), ", then"),
            _ => ("cold".into(), ":"),
        };
        let long = style.notable(format!("cache {state}{link} next prompt {cost}"));
        Some(
            Priority::Warning
                .of(long)
                .or_short(style.notable(format!("{state} {cost}"))),
        )
    }

    fn limit(&self, LimitUse { limit, full_at }: &LimitUse, style: Style) -> Vec<BadgePart> {
        let is_high = limit.used_percent >= HIGH_LIMIT_PERCENT;
        let label = name(&label(&limit.name), style);
        let mut text = gauge(&label, limit.used_percent, is_high, style);
        if let Some(at) = full_at {
            let about = style.glyph("≈", "~");
            text += &style.alarm(format!(" full in {about}{}", duration(at - self.now)));
        }
        let resets = style.glyph("↻", "resets");
        let reset = limit
            .resets_at
            .map(|at| style.dim(format!("{resets} {}", duration(at - self.now))));
        let weight = if is_high || full_at.is_some() {
            Priority::Warning
        } else if limit.used_percent.round() >= HALF_USED_PERCENT {
            Priority::HalfUsedLimit
        } else {
            Priority::Limit
        };
        match reset {
            None => vec![weight.of(text)],
            Some(reset) if weight == Priority::Limit => {
                vec![weight.of(text), Priority::FarReset.of(reset)]
            }
            Some(reset) => vec![weight.of(text), Priority::Reset.of(reset)],
        }
    }
}

fn name(text: &str, style: Style) -> String {
    style.cut_end(&escape(text), LONGEST_NAME)
}

fn bar(level: Level, colour: fn(Style, String) -> String, style: Style) -> Vec<BadgePart> {
    let mut parts = vec![Priority::Bar.of(style.progress(level.progress(), BAR_CELLS, colour))];
    if level.level >= SLOW_LEVEL {
        parts.push(Priority::Percent.of(style.dim(percent_done(level))));
    }
    parts
}

/// Rounded down, so that it never reads 100%.
pub(super) fn percent_done(level: Level) -> String {
    let tenths = (level.progress() * 1000.0) as i64;
    format!("{}.{}%", tenths / 10, tenths % 10)
}

fn gain(label: &str, xp: i64, style: Style) -> String {
    format!("{label} {}", style.good(format!("+{}", short(xp))))
}

/// A high gauge has a mark as well as a colour, so that it shows under `NO_COLOR`.
fn gauge(label: &str, percent: f64, high: bool, style: Style) -> String {
    let text = format!("{label} {}%", percent.round() as i64);
    if high { style.alarm(text + "!") } else { text }
}

fn context(ContextUse { percent, high }: ContextUse, style: Style) -> BadgePart {
    let weight = if high {
        Priority::Warning
    } else {
        Priority::Context
    };
    weight.of(gauge("ctx", percent, high, style))
}

fn reminders(counts: &TagCounts, style: Style) -> Vec<BadgePart> {
    let (common, rare) = split_reminders(counts, style);
    let common =
        (common > 0).then(|| Priority::Reminders.of(format!("reminders {}", exact(common))));
    common
        .into_iter()
        .chain(rare.into_iter().map(|text| Priority::RareTag.of(text)))
        .collect()
}

pub(super) fn reminder_counts(counts: &TagCounts, style: Style) -> Vec<String> {
    let (common, mut words) = split_reminders(counts, style);
    words.insert(0, format!("reminders {}", exact(common)));
    words
}

/// How many are the client's own, and each rarer tag in words. Tags past the first few are added to the count.
fn split_reminders(counts: &TagCounts, style: Style) -> (i64, Vec<String>) {
    let rare: Vec<_> = counts
        .iter()
        .filter(|(name, _)| &***name != SYSTEM_REMINDER)
        .take(RARE_TAGS_SHOWN)
        .collect();
    let common = counts.values().sum::<i64>() - rare.iter().map(|(_, count)| **count).sum::<i64>();
    let rare = rare
        .iter()
        .map(|(tag, count)| style.notable(format!("{} {}", name(tag, style), exact(**count))));
    (common, rare.collect())
}
