//! The top of the page: this month against the usual, the level, and the limits.

use maud::{Markup, html};

use super::{document, table};
use crate::analysis::game::profile::Profile;
use crate::analysis::limits::overview::Overview;
use crate::analysis::report::Report;
use crate::model::calendar::Calendar;
use crate::view::document::{Document, Value};
use crate::view::number::{counted, short};
use crate::view::{card, facts, limits, report};

/// In dollars, unless the page is private or nothing has a price. A month without replies gives way to the totals.
pub fn month(month: &Report, totals: &Report, calendar: &Calendar, is_private: bool) -> Markup {
    let is_idle = month.whole.replies == 0 && totals.whole.replies > 0;
    let (report, title) = match is_idle {
        true => (totals, "In all"),
        false => (month, "%B so far"),
    };
    let whole = &report.whole;
    let is_in_dollars = !is_private && whole.cost_usd.is_some();
    let xp = |xp: i64| (Value::Text(format!("{} XP", short(xp))), xp as f64);
    let (figure, amount) = match is_in_dollars {
        true => (facts::cost_of(whole), whole.usd()),
        false => xp(whole.xp()),
    };
    html! {
        section.panel #month {
            h2 { (calendar.today.strftime(title)) }
            p.figure { (figure.shown(false)) @if is_in_dollars { " " small { "at list prices" } } }
            @if let Some(usual) = &report.usual {
                @let (usual_figure, usual_amount) = match is_in_dollars {
                    true => (Value::Usd(usual.cost_usd), usual.cost_usd),
                    false => xp(usual.xp),
                };
                @let larger = amount.max(usual_amount);
                .pair {
                    span { "This month" } (table::bar(amount / larger)) span { (figure.shown(false)) }
                    span.quiet { "Usual by now" }
                    .grey { (table::bar(usual_amount / larger)) }
                    span.quiet { (usual_figure.shown(false)) }
                }
                @if !is_private { p { (document::items(&report::against_the_usual(usual))) } }
            } @else if is_idle {
                p { (calendar.today.strftime("No replies yet in %B.")) }
            } @else {
                p { "There are too few earlier months to say what is usual." }
            }
            @match report.plan.filter(|_| !is_private) {
                Some(plan) => p.quiet { (facts::plan(plan)) },
                None => p.quiet { (counted(whole.replies, "reply")) @if is_in_dollars { " · " (short(whole.xp())) " XP" } },
            }
        }
    }
}

pub fn level(profile: &Profile) -> Markup {
    let level = profile.level;
    html! {
        section.panel #level {
            h2 { "Level" }
            p.figure { (level.level) " " small { (level.title()) } }
            .meter { (table::bar(level.progress())) }
            div { @for line in card::way_ahead(profile) { p { (line) } } }
            p.quiet { (short(level.xp)) " XP · " (counted(profile.days.len() as i64, "active day")) }
        }
    }
}

/// Only a subscription has limits to show.
pub fn limits(overview: &Overview, calendar: &Calendar) -> Markup {
    let mut windows = Document::default();
    for window in &overview.windows {
        windows.section(limits::current_window(window, overview.now, calendar));
    }
    html! {
        @if !windows.sections.is_empty() { section.panel #limits aria-label="Limits" { (document::render(&windows)) } }
    }
}
