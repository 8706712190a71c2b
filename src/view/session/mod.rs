//! `xptally session` as text.

mod chart;
mod lists;

use super::messages::counters;
use super::number::{counted, exact, percent, short};
use super::{Paint, report};
use crate::calendar::Calendar;
use crate::model::totals::Name;
use crate::report::Measure;
use crate::session::Story;
use crate::text::escape;

const WIDEST: usize = 100;

pub fn render(story: &Story, calendar: &Calendar, paint: Paint) -> String {
    let paint = Paint {
        width: paint.width.min(WIDEST),
        ..paint
    };
    let mut sections = Vec::new();
    if story.is_from_elsewhere {
        sections.push(paint.paragraph(
            0,
            "This folder has no session, so here is the latest of all.",
        ));
    }
    sections.extend([
        heading(story, paint) + &figures(story, calendar, paint),
        chart::render(story, paint),
        lists::turns(story, calendar, paint),
        lists::subagents(story, paint),
        lists::tools(story, paint),
        lists::reminders(story, paint),
        resume(story, paint),
    ]);
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn heading(story: &Story, paint: Paint) -> String {
    match &story.about.title {
        Some(title) => paint.bold(paint.cut_end(&escape(title), paint.width)) + "\n",
        None => String::new(),
    }
}

fn figures(story: &Story, calendar: &Calendar, paint: Paint) -> String {
    let whole = Measure {
        totals: story.totals.clone(),
        extras: story.extras.clone(),
    };
    let mut place: Vec<String> = story
        .about
        .project
        .iter()
        .map(|project| escape(project))
        .collect();
    place.extend(
        story
            .branches
            .iter()
            .map(|branch| format!("on {}", escape(branch))),
    );
    let mut xp = vec![
        paint.bold(exact(whole.totals.xp())),
        counted(whole.totals.replies, "reply"),
    ];
    if whole.extras.subagent_xp > 0 {
        xp.push(format!(
            "subagents {}",
            percent(whole.extras.subagent_xp, whole.totals.xp())
        ));
    }
    let mut misses = report::cache_misses(&whole);
    for (&cause, count) in &whole.extras.cache_misses.causes {
        misses.push(format!("{} {count}", <&str>::from(cause)));
    }
    let lines = vec![
        ("Session", vec![escape(&story.id)]),
        ("Where", place),
        ("When", when(story, calendar).into_iter().collect()),
        ("XP", xp),
        ("Tokens", counters(whole.totals.tokens, short).collect()),
        ("Models", models(story)),
        ("Cache misses", misses),
        ("Cost", report::price(&whole)),
        (
            "Unlogged",
            report::unlogged(story.unlogged, story.unlogged_cost_usd),
        ),
    ];
    report::labelled(lines, paint)
}

fn when(story: &Story, calendar: &Calendar) -> Option<String> {
    let [first, last] = [story.about.first_at?, story.about.last_at?]
        .map(|at| calendar.local_time(at.as_millisecond()));
    let end = if first.date() == last.date() {
        "%H:%M"
    } else {
        "%Y-%m-%d %H:%M"
    };
    Some(format!(
        "{} to {}",
        first.strftime("%Y-%m-%d %H:%M"),
        last.strftime(end)
    ))
}

fn models(story: &Story) -> Vec<String> {
    let mut models: Vec<_> = story.models.iter().collect();
    models.sort_by_key(|(_, xp)| -**xp);
    let share = |(model, &xp): (&Name, &i64)| {
        format!("{} {}", escape(model), percent(xp, story.totals.xp()))
    };
    models.into_iter().map(share).collect()
}

/// The commands are to be pasted, so they are never wrapped or cut.
fn resume(story: &Story, paint: Paint) -> String {
    if !story.has_transcript {
        return paint.paragraph(
            0,
            "Its transcript is not on this machine, so it cannot be resumed here.",
        );
    }
    let lines: String = story
        .resume
        .iter()
        .map(|command| format!("  {command}\n"))
        .collect();
    if lines.is_empty() {
        return lines;
    }
    format!("{}\n{lines}", paint.bold("To resume it"))
}
