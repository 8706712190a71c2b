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

pub fn document(report: &SessionReport, unlogged: Unlogged, calendar: &Calendar) -> Document {
    let mut document = Document::default();
    let title = report
        .about
        .title
        .as_deref()
        .map(names::title)
        .map(Block::heading);
    document.section(
        title
            .into_iter()
            .chain(why::sentences(report).map(Block::Sentence)),
    );
    document.section(figures(report, unlogged, calendar));
    document.section(context::chart(&report.main, calendar));
    document.section(context::sources(report));
    let tables = [
        lists::turns(report, calendar),
        lists::subagents(report),
        lists::results("Tool results", Kind::Text, &report.tools, report),
        lists::results("Costliest files", Kind::Path, &report.files, report),
        lists::results("Costliest commands", Kind::Text, &report.commands, report),
        lists::reminders(report),
    ];
    for table in tables {
        document.section([Block::Table(table)]);
    }
    document.section(resume(report));
    document
}

fn figures(report: &SessionReport, unlogged: Unlogged, calendar: &Calendar) -> Vec<Block> {
    let whole = &report.whole;
    let project = report.about.project.iter().map(Name::to_string);
    let moves = report
        .moved_to
        .iter()
        .map(|folder| format!("then {folder}"));
    let branches = report.branches.iter().map(|branch| format!("on {branch}"));
    let xp: [Text; 2] = [
        Tone::Strong.of(exact(whole.xp())),
        counted(whole.replies, "reply").into(),
    ];
    let mut subagents = Vec::new();
    if !report.subagents.is_empty() {
        subagents.extend(report.subagent_count().map(exact));
        subagents.push(facts::part_of(whole, whole.subagent_usd, whole.subagent_xp));
    }
    let of_week = (report.week_percent).map(|percent| limits::points(percent) + " of your week");
    let mut misses = facts::cache_misses(whole);
    let causes = whole.misses.causes.iter();
    misses.extend(
        causes.map(|(&cause, count)| match why::what_came_before(cause) {
            Some(event) => format!("{count} after {event}"),
            None => format!("{count} of unknown cause"),
        }),
    );
    vec![
        Block::fact("Session", [&*report.id]),
        Block::fact("Forked from", report.forked_from.as_deref()),
        Block::fact("Where", project.chain(moves).chain(branches)),
        Block::fact("When", when(report, calendar)),
        Block::fact("XP", xp),
        Block::fact("Tokens", facts::counters(whole.tokens, short)),
        Block::fact("Models", models(report)),
        Block::fact("Subagents", subagents),
        Block::fact("Cache misses", misses),
        facts::cost(whole),
        facts::extra_usage(&report.extra),
        Block::fact("Limit", of_week),
        facts::cost_parts(whole),
        facts::unlogged(unlogged),
        Block::fact("Not counted", facts::unfinished(whole)),
    ]
}

fn when(report: &SessionReport, calendar: &Calendar) -> Option<String> {
    let [first, last] = [report.about.first_at?, report.about.last_at?]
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
fn models(report: &SessionReport) -> Vec<String> {
    let (whole, models) = (&report.whole, &report.models);
    let is_priced = whole.usd() > 0.0 && !whole.is_partial();
    let with_share = |(model, sum): &(Name, Sum)| match models.len() {
        1 => model.to_string(),
        _ if is_priced => format!("{model} {} of cost", share(sum.usd() / whole.usd())),
        _ => format!("{model} {} of XP", percent(sum.xp(), whole.xp())),
    };
    models.iter().map(with_share).collect()
}

fn resume(report: &SessionReport) -> Vec<Block> {
    if !report.has_transcript {
        let gone = "Its transcript is not on this machine, so it cannot be resumed here.";
        return vec![Block::sentence(gone)];
    }
    let heading = (!report.resume.is_empty()).then(|| Block::heading("To resume it"));
    let commands = report.resume.iter().cloned().map(Block::Paste);
    heading.into_iter().chain(commands).collect()
}
