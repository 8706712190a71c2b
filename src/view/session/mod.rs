//! `xptally session`: why it cost what it did, and then the detail.

mod context;
mod lists;
mod why;

use super::document::{Block, Document, Kind, Text, Tone};
use super::number::{counted, exact, percent, share, short};
use super::{facts, limits, names};
use crate::analysis::query::{Sum, Unlogged};
use crate::analysis::session::SessionReport;
use crate::model::calendar::Calendar;
use crate::model::totals::Name;

pub fn document(story: &SessionReport, unlogged: Unlogged, calendar: &Calendar) -> Document {
    let mut document = Document::default();
    let title = story
        .about
        .title
        .as_deref()
        .map(names::title)
        .map(Block::heading);
    document.section(
        title
            .into_iter()
            .chain(why::sentences(story).map(Block::Sentence)),
    );
    document.section(figures(story, unlogged, calendar));
    document.section(context::chart(&story.main, calendar));
    document.section(context::sources(story));
    let tables = [
        lists::turns(story, calendar),
        lists::subagents(story),
        lists::results("Tool results", Kind::Text, &story.tools, story),
        lists::results("Costliest files", Kind::Path, &story.files, story),
        lists::results("Costliest commands", Kind::Text, &story.commands, story),
        lists::reminders(story),
    ];
    for table in tables {
        document.section([Block::Table(table)]);
    }
    document.section(resume(story));
    document
}

fn figures(story: &SessionReport, unlogged: Unlogged, calendar: &Calendar) -> Vec<Block> {
    let whole = &story.whole;
    let project = story.about.project.iter().map(Name::to_string);
    let moves = story.moved_to.iter().map(|folder| format!("then {folder}"));
    let branches = story.branches.iter().map(|branch| format!("on {branch}"));
    let xp: [Text; 2] = [
        Tone::Strong.of(exact(whole.xp())),
        counted(whole.replies, "reply").into(),
    ];
    let mut subagents = Vec::new();
    if !story.subagents.is_empty() {
        subagents.extend(story.subagent_count().map(exact));
        subagents.push(facts::part_of(whole, whole.subagent_usd, whole.subagent_xp));
    }
    let not_counted = (whole.unfinished_replies > 0).then(|| {
        let replies = counted(whole.unfinished_replies, "reply");
        format!("some output of {replies}, which the logs have only in part")
    });
    let of_week = (story.week_percent).map(|percent| limits::points(percent) + " of your week");
    let mut misses = facts::cache_misses(whole);
    let causes = whole.misses.causes.iter();
    misses.extend(
        causes.map(|(&cause, count)| match why::what_came_before(cause) {
            Some(event) => format!("{count} after {event}"),
            None => format!("{count} of unknown cause"),
        }),
    );
    vec![
        Block::fact("Session", [&*story.id]),
        Block::fact("Forked from", story.forked_from.as_deref()),
        Block::fact("Where", project.chain(moves).chain(branches)),
        Block::fact("When", when(story, calendar)),
        Block::fact("XP", xp),
        Block::fact("Tokens", facts::counters(whole.tokens, short)),
        Block::fact("Models", models(story)),
        Block::fact("Subagents", subagents),
        Block::fact("Cache misses", misses),
        facts::cost(whole),
        Block::fact("Limit", of_week),
        facts::cost_parts(whole),
        facts::unlogged(unlogged),
        Block::fact("Not counted", not_counted),
    ]
}

fn when(story: &SessionReport, calendar: &Calendar) -> Option<String> {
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

/// With their shares of the cost, or of the XP if one of them has no price.
fn models(story: &SessionReport) -> Vec<String> {
    let (whole, models) = (&story.whole, &story.models);
    let is_priced = whole.usd() > 0.0 && !whole.is_partial();
    let with_share = |(model, sum): &(Name, Sum)| match models.len() {
        1 => model.to_string(),
        _ if is_priced => format!("{model} {} of cost", share(sum.usd() / whole.usd())),
        _ => format!("{model} {} of XP", percent(sum.xp(), whole.xp())),
    };
    models.iter().map(with_share).collect()
}

fn resume(story: &SessionReport) -> Vec<Block> {
    if !story.has_transcript {
        let gone = "Its transcript is not on this machine, so it cannot be resumed here.";
        return vec![Block::sentence(gone)];
    }
    let heading = (!story.resume.is_empty()).then(|| Block::heading("To resume it"));
    let commands = story.resume.iter().cloned().map(Block::Paste);
    heading.into_iter().chain(commands).collect()
}
