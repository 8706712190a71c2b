//! What hooks say: the greeting, the summary of a turn, and the compaction watch.

use super::Paint;
use super::badge::{Notice, reminder_counts};
use super::number::{counted, exact, one_decimal, short};
use crate::guard::Loss;
use crate::ledger::Standing;
use crate::level::Level;
use crate::model::compaction::Compaction;
use crate::model::totals::Tokens;
use crate::text::escape;

const COMPACT_LINE: &str =
    "/compact Keep all names, file paths, numbers and decisions, and what was ruled out and why.";

pub fn greeting(level: Level, level_up: bool, paint: Paint) -> String {
    let next = format!("{} to Lv {}", short(level.remaining()), level.level + 1);
    format!(
        "{} {}{}{next}",
        paint.accent(paint.emblem()),
        rank(level, level_up, paint),
        paint.divider()
    )
}

pub struct Summary<'a> {
    pub gained: i64,
    pub level: Level,
    pub level_up: bool,
    pub session: &'a Standing,
    pub notice: Option<Notice>,
}

impl Summary<'_> {
    pub fn render(&self, paint: Paint) -> String {
        let gained = format!(
            "{} {} this turn",
            paint.accent(paint.emblem()),
            paint.good(format!("+{} XP", exact(self.gained)))
        );
        let mut first = vec![gained, rank(self.level, self.level_up, paint)];
        first.extend(self.notice.map(|notice| notice.render(paint)));
        let mut second = vec![format!(
            "session: {}",
            paint.list(counters(self.session.totals.tokens, short))
        )];
        second.extend(reminder_counts(&self.session.totals, paint));
        second.extend(
            (self.session.compactions > 0).then(|| counted(self.session.compactions, "compaction")),
        );
        [first, second]
            .map(|parts| parts.join(&paint.divider()))
            .join("\n")
    }
}

fn rank(level: Level, level_up: bool, paint: Paint) -> String {
    let news = if level_up {
        paint.notable(format!("{} Level up! ", paint.glyph("★", "*")))
    } else {
        String::new()
    };
    let bar = paint.progress(level.progress(), 10, Paint::accent);
    format!(
        "{news}{} {} {bar} {} XP",
        paint.bold(format!("Lv {}", level.level)),
        level.title(),
        short(level.xp)
    )
}

pub(super) const COUNTER_LABELS: [&str; 4] = ["input", "output", "cache write", "cache read"];

pub(super) fn counters(tokens: Tokens, number: fn(i64) -> String) -> impl Iterator<Item = String> {
    COUNTER_LABELS
        .into_iter()
        .zip(tokens.counters())
        .map(move |(label, count)| format!("{label} {}", number(count)))
}

pub fn context_warning(percent: f64, paint: Paint) -> String {
    let state = paint.alarm(format!("The context is {}% full.", percent.round() as i64));
    format!("{state} Automatic compaction can lose facts that this keeps:\n{COMPACT_LINE}")
}

pub fn compacted(compaction: &Compaction, loss: Option<&Loss>, paint: Paint) -> String {
    let mut notice = format!(
        "Context compacted ({}): {}",
        escape(&compaction.trigger),
        compaction_effect(compaction, paint)
    );
    if let Some(loss) = loss.filter(|loss| loss.names() > 0) {
        let names = counted(loss.names() as i64, "name");
        notice += &format!(
            "{}kept {} of {names}",
            paint.divider(),
            exact(loss.kept.len() as i64)
        );
    }
    notice
}

pub(super) fn compaction_effect(compaction: &Compaction, paint: Paint) -> String {
    let ratio = compaction
        .ratio()
        .map(|ratio| format!(", {}{}", one_decimal(ratio), paint.times()))
        .unwrap_or_default();
    match (
        compaction.tokens_before.map(short),
        compaction.tokens_after.map(short),
    ) {
        (Some(before), Some(after)) => format!("{before} {} {after}{ratio}", paint.arrow()),
        (Some(before), None) => format!("from {before} tokens"),
        (None, _) => "size not logged".into(),
    }
}
