//! What hooks say: the greeting, the summary of a turn, and the news that may follow either.

use super::Style;
use super::badge::{Notice, reminder_counts};
use super::document::Value;
use super::facts::counters;
use super::limits::{clock, title};
use super::number::{counted, exact, one_decimal, short, usd};
use crate::analysis::game::achievements::Achievement;
use crate::analysis::news::TurnSummary;
use crate::analysis::news::ahead::LongContext;
use crate::analysis::news::spending::Spent;
use crate::claude::payload::ColdResume;
use crate::context::guard::Loss;
use crate::ledger::SessionTotals;
use crate::model::calendar::Calendar;
use crate::model::compaction::Compaction;
use crate::model::level::Level;
use crate::model::reply::Cause;
use crate::model::totals::Totals;
use crate::os::text::escape;

/// What the client puts before the summary: `  ⎿  Stop says: `.
const BEFORE_SUMMARY: usize = 16;
/// And before the greeting: `  ⎿  SessionStart:startup says: `.
const BEFORE_GREETING: usize = 32;
const ACHIEVEMENTS_NAMED: usize = 2;
const COMPACT_LINE: &str =
    "/compact Keep all names, file paths, numbers and decisions, and what was ruled out and why.";

/// Without its end if the client would have to wrap it.
pub fn greeting(level: Level, level_up: bool, style: Style) -> String {
    let brief = format!(
        "{} {}",
        style.accent(style.emblem()),
        rank(level, level_up, style)
    );
    let next = format!("{} to Lv {}", short(level.remaining()), level.level + 1);
    let whole = format!("{brief}{}{next}", style.divider());
    if BEFORE_GREETING + console::measure_text_width(&whole) <= style.width {
        whole
    } else {
        brief
    }
}

pub fn counting_history(style: Style) -> String {
    format!(
        "{} xptally is counting your history",
        style.accent(style.emblem())
    )
}

/// `fault` says what is wrong with the config, or with one line of it.
pub fn config_fault(fault: &str, style: Style) -> String {
    format!("{} {}", style.alarm("xptally ignores"), escape(fault))
}

pub fn install_again(style: Style) -> String {
    style.notable("Run `xptally install` and restart Claude Code, to get this version's commands.")
}

pub fn names_are_kept(style: Style) -> String {
    format!(
        "{} to keep none, /xptally:config keep_titles false",
        style.notable("xptally now keeps your sessions' names, on this machine only;")
    )
}

pub fn last_session(spent: &Spent, reminders: i64, style: Style) -> String {
    let mut figures = vec![format!("+{} XP", short(spent.xp))];
    figures.extend(cost(spent).map(|cost| style.plain(&cost)));
    figures.push(counted(spent.replies, "reply"));
    figures.push(counted(reminders, "reminder"));
    format!("{} {}", style.dim("Last session here:"), figures.join(", "))
}

/// None if nothing has a price. `≈` marks an estimate, and `+` a sum that leaves out a model without a price.
pub(super) fn cost(spent: &Spent) -> Option<String> {
    (spent.replies > spent.unpriced_replies).then(|| cost_or_zero(spent))
}

pub(super) fn cost_or_zero(spent: &Spent) -> String {
    let cost =
        Value::Usd(spent.usd).marked(spent.estimated_replies > 0, spent.unpriced_replies > 0);
    cost.shown(false)
}

impl TurnSummary {
    fn gain(&self, style: Style) -> String {
        let gained = style.good(format!("+{} XP", exact(self.gained)));
        format!("{gained} this turn")
    }

    /// One line, and a second for a new level.
    pub fn render(
        &self,
        totals: &Totals,
        spent: &Spent,
        notice: Option<Notice>,
        style: Style,
    ) -> String {
        let mut turn = vec![self.gain(style)];
        turn.extend(
            self.turn
                .as_ref()
                .and_then(cost)
                .map(|cost| style.plain(&cost)),
        );
        let mut session = vec![format!("session {}", short(totals.xp()))];
        session.extend(cost(spent).map(|cost| style.plain(&cost)));
        session.extend(reminder_counts(&totals.reminders, style));
        let line = |between: &str| {
            let mut parts = vec![turn.join(between), session.join(between)];
            parts.extend(notice.map(|notice| notice.render(style)));
            parts.join(&style.divider())
        };
        let mut text = line(", ");
        if BEFORE_SUMMARY + console::measure_text_width(&text) > style.width {
            text = line(" ");
        }
        if self.level_up {
            text = format!("{text}\n{}", rank(self.level, true, style));
        }
        text
    }

    /// Two lines, with the level and the session's four counters.
    pub fn in_full(&self, session: &SessionTotals, notice: Option<Notice>, style: Style) -> String {
        let gained = format!("{} {}", style.accent(style.emblem()), self.gain(style));
        let mut first = vec![gained, rank(self.level, self.level_up, style)];
        first.extend(notice.map(|notice| notice.render(style)));
        let mut second = vec![format!(
            "session: {}",
            style.list(counters(session.totals.tokens, short))
        )];
        second.extend(reminder_counts(&session.totals.reminders, style));
        second
            .extend((session.compactions > 0).then(|| counted(session.compactions, "compaction")));
        [first, second]
            .map(|parts| parts.join(&style.divider()))
            .join("\n")
    }
}

fn rank(level: Level, level_up: bool, style: Style) -> String {
    let news = if level_up {
        style.notable(format!("{} Level up! ", style.glyph("★", "*")))
    } else {
        String::new()
    };
    let bar = style.progress(level.progress(), 10, Style::accent);
    format!(
        "{news}{} {} {bar} {} XP",
        style.bold(format!("Lv {}", level.level)),
        level.title(),
        short(level.xp)
    )
}

/// However many there are, they take one line.
pub fn achievements(earned: &[&Achievement], style: Style) -> String {
    let heading = |text: &str| style.notable(format!("{} {text}:", style.glyph("★", "*")));
    if let [one] = earned {
        return format!(
            "{} {} ({})",
            heading("Achievement"),
            style.bold(one.name),
            one.description
        );
    }
    let named = earned.iter().take(ACHIEVEMENTS_NAMED);
    let names: Vec<&str> = named.map(|one| one.name).collect();
    let more = match earned.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more (/xptally:card)"),
    };
    format!(
        "{} {}{more}",
        heading(&format!("{} achievements", earned.len())),
        names.join(", ")
    )
}

pub fn cache_miss(turn: &Spent, style: Style) -> String {
    let causes = turn.miss_causes().map(|cause| match cause {
        Cause::ToolsChanged => "the tools changed",
        Cause::SystemChanged => "the system prompt changed",
        Cause::MessagesChanged => "earlier messages changed",
        Cause::ModelChanged => "the model changed",
        Cause::Expired => "the cache had expired",
        Cause::ClientUpdated => "Claude Code was updated",
        Cause::Unknown => "cause unknown",
    });
    let cause = Vec::from_iter(causes).join("; ");
    let mut lost = format!("{} tokens written again", short(turn.miss_tokens));
    if turn.miss_usd > 0.0 {
        lost += &format!(", {}", usd(turn.miss_usd));
    }
    format!("{} {lost} ({cause})", style.notable("Cache miss:"))
}

pub fn limit_fills(
    name: &str,
    full_at: i64,
    resets_at: i64,
    calendar: &Calendar,
    style: Style,
) -> String {
    format!(
        "{} full at about {} at this pace; resets {}",
        style.alarm(format!("{}:", escape(&title(name)))),
        clock(full_at, calendar),
        clock(resets_at, calendar)
    )
}

pub fn cold_resume(cold: ColdResume, style: Style) -> String {
    let (tokens, cost) = (short(cold.tokens), usd(cold.usd));
    let words = format!(" the next prompt writes {tokens} of context again, ≈{cost}");
    style.notable("Cache cold:") + &style.plain(&words)
}

pub fn long_context(long: LongContext, style: Style) -> String {
    let (tokens, cost) = (short(long.tokens), usd(long.usd_a_reply));
    let reading = style.plain(&format!("Each reply re-reads {tokens} for ≈{cost};"));
    let replies = counted(long.pays_after, "reply");
    style.notable(reading) + &style.plain(&format!(" /compact pays off after ≈{replies}"))
}

pub fn advice(sentence: &str, style: Style) -> String {
    format!("{} /xptally:advise", style.notable(style.plain(sentence)))
}

pub fn context_warning(percent: f64, is_guided: bool, style: Style) -> String {
    let state = style.alarm(format!("The context is {}% full.", percent.round() as i64));
    if is_guided {
        return format!("{state} The next compaction will be guided, be it /compact or automatic.");
    }
    format!("{state} Automatic compaction can lose facts that this keeps:\n{COMPACT_LINE}")
}

pub fn compacted(compaction: &Compaction, loss: Option<&Loss>, style: Style) -> String {
    let mut notice = format!(
        "Context compacted ({}): {}",
        escape(&compaction.trigger),
        style.plain(&compaction_effect(compaction))
    );
    if let Some(loss) = loss.filter(|loss| loss.names() > 0) {
        let names = counted(loss.names() as i64, "name");
        notice += &format!(
            "{}kept {} of {names}",
            style.divider(),
            exact(loss.kept.len() as i64)
        );
        if !loss.dropped.is_empty() {
            notice += " (/xptally:audit --dropped)";
        }
    }
    notice
}

fn compaction_effect(compaction: &Compaction) -> String {
    let ratio = compaction
        .ratio()
        .map(|ratio| format!(", {}×", one_decimal(ratio)))
        .unwrap_or_default();
    match (
        compaction.tokens_before.map(short),
        compaction.tokens_after.map(short),
    ) {
        (Some(before), Some(after)) => format!("{before} → {after}{ratio}"),
        (Some(before), None) => format!("from {before} tokens"),
        (None, _) => "size not logged".into(),
    }
}
