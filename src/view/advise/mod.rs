//! `xptally advise`: what came of earlier changes, where the money went, and what to change.

pub mod edits;
mod json;

pub use json::AdviceJson;

use super::document::{Block, Column, Document, Kind, Table, Text, Tone, Value};
use super::facts;
use super::number::{counted, usd};
use crate::analysis::money::advice::{
    Advice, AdviceItem, ChangeVerdict, Confidence, CostBreakdown, ENOUGH_REPLIES, MOST_ADVICE,
    Outcome, Rejection, percent,
};
use crate::analysis::money::{BySource, Source};
use crate::model::calendar::{Calendar, Window};

const LISTED_SOURCES: usize = 5;

/// `span` follows a figure, as in "in the last 30 days". The more changes there are, the tighter it is set, so as to
/// fit one screen.
pub fn document(advice: &Advice, span: &str) -> Document {
    let (spent, mut document) = (&advice.spent, Document::default());
    document.section(verdicts(advice));
    if spent.usd() == 0.0 {
        let text = match spent.sum.replies {
            0 => format!("There are no replies {span}, so there is nothing to advise on."),
            _ => format!("No reply {span} has a price. `prices` in the config can give one."),
        };
        document.section([Block::sentence(text)]);
        return document;
    }
    let count = advice.advice.len();
    let by_source = match count {
        ..=2 => Block::Table(sources(spent).keep(LISTED_SOURCES)),
        _ => shares(spent.sources),
    };
    document.section([opening(spent, span), by_source]);
    let has_room = count < MOST_ADVICE;
    match count {
        ..=3 => document.sections.extend(items(advice, has_room)),
        _ => document.section(items(advice, has_room).flatten()),
    }
    document.section(closing(advice, has_room));
    document
}

/// The verdicts and the advice, with all the room that they need.
pub fn changes(advice: &Advice) -> Document {
    let mut document = Document::default();
    document.section(verdicts(advice));
    document.sections.extend(items(advice, true));
    document.section(closing(advice, true));
    document
}

/// The best saving in a few words, or else the largest things.
pub fn best(advice: &Advice) -> Vec<Block> {
    let Some(item) = advice.advice.first() else {
        return largest(&advice.spent).into_iter().collect();
    };
    let action = match &item.setting {
        Some(_) => to_apply(item.id),
        None => Block::sentence(&*item.habit),
    };
    vec![Block::sentence(headline("", item, &advice.spent)), action]
}

/// A window in words, by its first and last day.
pub fn span(window: Window, calendar: &Calendar) -> String {
    let first = window.from.map(|at| calendar.date(at));
    match (first, window.to.map(|at| calendar.date(at - 1))) {
        (Some(first), Some(last)) if first == last => format!("on {first}"),
        (Some(first), Some(last)) => format!("from {first} to {last}"),
        (Some(first), None) => format!("since {first}"),
        (None, Some(last)) => format!("up to {last}"),
        (None, None) => "in all".into(),
    }
}

fn verdicts(advice: &Advice) -> Vec<Block> {
    let blocks = |verdict: &ChangeVerdict| {
        let id = verdict.change.id();
        let tone = match verdict.outcome {
            Outcome::TooEarly => Tone::Plain,
            Outcome::InEffect if !verdict.leans_to_a_loss() => Tone::Good,
            _ => Tone::Notable,
        };
        let cause = verdict.cause.clone();
        let sentences = [
            Some(tone.of(&verdict.sentence)),
            cause.map(Text::from),
            verdict.leans_to_a_loss().then(|| edits::way_back(id)),
        ];
        let sentences = sentences.into_iter().flatten().map(Block::Sentence);
        sentences.chain([Block::button("Undo", ["advise", "--undo", id])])
    };
    advice.verdicts.iter().flat_map(blocks).collect()
}

fn opening(spent: &CostBreakdown, span: &str) -> Block {
    let cost = facts::cost_of(&spent.sum);
    let verb = match spent.is_mostly_subscription() {
        true => "would have cost",
        false => "cost",
    };
    let usage = Text::from(format!("Your usage {span} {verb} "));
    let prices = format!(" at {}.", facts::whose_prices(&spent.sum));
    Block::sentence(usage + Tone::Strong.of(cost.shown(false)) + prices)
}

/// Each source with its cost and share, the costliest first.
fn sources(spent: &CostBreakdown) -> Table {
    let columns = [
        Column::text("source"),
        Column::new("", Kind::Detail),
        Column::number("cost"),
        Column::number("share"),
    ];
    let rows = spent.sources.largest_first().into_iter();
    let rows = rows.map(|(source, amount)| {
        vec![
            Value::text(source.name()),
            Value::text(source.meaning()),
            Value::Usd(amount),
            Value::Share(amount / spent.usd()),
        ]
    });
    Table::new(columns, rows).titled("By source").with_bar(2)
}

/// The largest, on one line.
fn shares(cost: BySource) -> Block {
    let largest = cost.largest_first().into_iter().take(3);
    let share =
        |(source, usd): (Source, f64)| format!("{} {}", source.name(), percent(usd / cost.total()));
    Block::fact("By source", largest.map(share))
}

fn headline(number: &str, item: &AdviceItem, spent: &CostBreakdown) -> Text {
    let title = Tone::Strong.of(format!("{number}{}", item.title));
    let saved = match item.basis {
        Confidence::Ceiling => item.saved().at_most(),
        _ => item.saved(),
    };
    let saving = Tone::Good.of(saved.text_with_share(spent.cost));
    match item.basis {
        Confidence::PriceOnly => title + ": saves " + saving + ", by price alone",
        Confidence::Ceiling => title + ": saves at most " + saving,
        Confidence::Arithmetic | Confidence::SameWork => title + ": saves " + saving,
    }
}

/// Without room, the closing says in one clause what they all assume.
fn items(advice: &Advice, has_room: bool) -> impl Iterator<Item = Vec<Block>> {
    advice.advice.iter().zip(1..).map(move |(item, number)| {
        let mut blocks = vec![
            Block::Sentence(headline(&format!("{number}. "), item, &advice.spent)),
            Block::sentence(&*item.evidence),
        ];
        let assumes = Tone::Quiet.of(format!("Assumes {}.", item.assumes));
        blocks.extend(has_room.then_some(Block::Sentence(assumes)));
        match item.setting.as_ref().map(|it| &it.obstacle) {
            None => blocks.push(Block::sentence(&*item.habit)),
            Some(Some(obstacle)) => blocks.push(Block::sentence(Tone::Notable.of(obstacle))),
            Some(None) => blocks.extend([
                to_apply(item.id),
                Block::button("Apply", ["advise", "--apply", item.id]),
            ]),
        }
        blocks
    })
}

/// By its id, since a number holds only under the same filters.
fn to_apply(id: &str) -> Block {
    Block::Paste(format!("xptally advise --apply {id}"))
}

fn closing(advice: &Advice, has_room: bool) -> Vec<Block> {
    let (spent, items) = (&advice.spent, &advice.advice);
    let mut sentences = Vec::new();
    if items.len() > 1 {
        sentences.push(Text::from(match has_room {
            true => "The savings overlap, so do not add them up.",
            false => "The savings overlap, and assume that the work stays the same.",
        }));
    }
    if has_room && items.iter().any(|item| item.saved().usage.is_some()) {
        let why = "Usage is weighed as plans' limits seem to: cache reads count for little.";
        sentences.push(Tone::Quiet.of(why));
    }
    if !spent.is_enough_history() && has_room {
        let replies = counted(spent.sum.replies, "reply");
        sentences.push(Text::from(format!(
            "With {replies} there is too little history to say more; it takes {ENOUGH_REPLIES}."
        )));
    } else if items.is_empty() {
        let smallest = match spent.is_mostly_subscription() {
            true => percent(spent.smallest_saving / spent.usd()) + " of your usage",
            false => usd(spent.smallest_saving),
        };
        let further = if advice.verdicts.is_empty() {
            ""
        } else {
            "further "
        };
        sentences.push(
            format!("No {further}change that was tried would clearly have saved {smallest}.")
                .into(),
        );
    }
    let largest = largest(spent).filter(|_| items.is_empty());
    let sentences = sentences.into_iter().chain(tried(advice));
    sentences.map(Block::Sentence).chain(largest).collect()
}

/// The largest things in the largest source.
fn largest(spent: &CostBreakdown) -> Option<Block> {
    let (source, _) = *spent.sources.largest_first().first()?;
    let things = spent.largest.iter();
    let things = Vec::from_iter(things.map(|(name, cost)| format!("{name} ({})", usd(*cost))));
    let (name, things) = (source.name(), things.join(", "));
    let key = match source {
        Source::CacheMisses => "miss",
        _ if !spent.is_itemised => "source,session",
        Source::ToolResults => "source,tool",
        Source::StartUp => "startup",
        _ => "reminder",
    };
    let text = Text::from(format!(
        "The largest source is {name}. Costliest in it: {things}. See "
    ));
    Some(Block::sentence(
        text + Tone::Command.of(format!("xptally report --by {key}")) + ".",
    ))
}

/// Changes that would have made next to no difference are left out, and so are those that have a verdict.
fn tried(advice: &Advice) -> Option<Text> {
    let (spent, mut losing, mut taken) = (&advice.spent, Vec::new(), Vec::new());
    for item in advice.rejected.iter().filter(|_| spent.is_enough_history()) {
        let (name, saved) = (&item.name, item.saved());
        let has_verdict = advice.verdicts.iter().any(|it| it.change.id() == item.id);
        match item.rejection {
            _ if has_verdict || saved.worth.low.abs() < 0.001 * spent.usd() => {}
            _ if item.is_taken && saved.worth.low >= spent.smallest_saving => {
                taken.push(name.clone());
            }
            Some(Rejection::CostsMore | Rejection::TooSmall)
                if item.basis != Confidence::Ceiling =>
            {
                losing.push(format!("{name} (would have {})", saved.outcome("")));
            }
            _ => {}
        }
    }
    let lists = [("Not worth it", losing), ("Done already", taken)].into_iter();
    let lists = lists.filter(|(_, names)| !names.is_empty());
    let sentences: Vec<String> = lists
        .map(|(label, names)| format!("{label}: {}.", names.join(", ")))
        .collect();
    (!sentences.is_empty()).then(|| Tone::Quiet.of(sentences.join(" ")))
}
