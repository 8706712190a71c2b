//! `xptally advise`: where the money went, and what to change.

mod json;
mod words;

use std::collections::BTreeSet;

pub use json::Json;
pub use words::Words;

use super::document::{Block, Column, Document, Kind, Table, Text, Tone, Value};
use super::number::{counted, one_decimal, usd};
use crate::calendar::{Calendar, Window};
use crate::money::advice::{Advice, Basis, ENOUGH_REPLIES, Item, Range, Rejection, Spent};
use crate::money::{BySource, Part, Source};

const LISTED_SOURCES: usize = 5;

/// `span` follows a figure, as in "in the last 30 days". The more changes there are, the tighter it is set, so as to
/// fit one screen.
pub fn document(advice: &Advice, span: &str) -> Document {
    let (spent, mut document) = (&advice.spent, Document::default());
    if spent.usd() == 0.0 {
        let text = match spent.replies {
            0 => format!("There are no replies {span}, so there is nothing to advise on."),
            _ => format!("No reply {span} has a price. `prices` in the config can give one."),
        };
        document.section([Block::sentence(text)]);
        return document;
    }
    let opening = Block::sentence(opening(spent, span));
    let mut changes = changes(advice).sections;
    match advice.advice.len() {
        ..=2 => document.section([opening, Block::Table(sources(spent).keep(LISTED_SOURCES))]),
        3 => document.section([opening, shares(spent.sources)]),
        _ => {
            document.section([opening, shares(spent.sources)]);
            document.section(changes.drain(..advice.advice.len()).flatten());
        }
    }
    document.sections.extend(changes);
    document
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

/// The changes that would have paid, and then those that would not.
pub fn changes(advice: &Advice) -> Document {
    let mut document = Document::default();
    for (place, item) in advice.advice.iter().enumerate() {
        document.section(change(place + 1, item, &advice.spent));
    }
    let closing = [verdict(advice), skill_list(advice), tried(advice)]
        .into_iter()
        .flatten();
    document.section(closing.map(Block::Sentence));
    document
}

pub fn opening(spent: &Spent, span: &str) -> Text {
    let unpriced = if spent.unpriced_models.is_empty() {
        ""
    } else {
        "+"
    };
    let cost = Tone::Strong.of(usd(spent.usd()) + unpriced);
    let rereading = percent(spent.rereading_usd / spent.usd());
    if spent.is_mostly_subscription() {
        let share = format!("{rereading} of your usage {span} went on re-reading context. ");
        Text::from(share) + "At list prices it would all have cost " + cost + "."
    } else {
        cost + format!(" at list prices {span}; {rereading} went on re-reading context.")
    }
}

/// Each source with its cost and share, the costliest first.
pub fn sources(spent: &Spent) -> Table {
    let columns = [
        Column::text("source"),
        Column::new("", Kind::Detail),
        Column::number("cost"),
        Column::number("share"),
    ];
    let rows = spent.sources.largest_first().into_iter();
    let rows = rows.map(|(source, amount)| {
        let named = spent.named.iter().filter(|(part, _)| part.source == source);
        let detail = match named.max_by(|a, b| a.1.total_cmp(b.1).then(b.0.cmp(a.0))) {
            Some((part, &cost)) => format!("{} from {}", usd(cost), name_of(part)),
            None => meaning(source).into(),
        };
        let share = Value::Share(amount / spent.usd());
        vec![
            Value::text(source.name()),
            Value::Text(detail),
            Value::Usd(amount),
            share,
        ]
    });
    Table::new(columns, rows).titled("By source").with_bar(2)
}

fn name_of(part: &Part) -> String {
    match &part.hook {
        Some(hook) => format!("hook {hook}"),
        None => part.name.as_deref().unwrap_or_default().into(),
    }
}

fn meaning(source: Source) -> &'static str {
    match source {
        Source::StartUp => "system prompt, tool definitions",
        Source::Summaries => "what compactions left",
        Source::Reminders => "skill lists, CLAUDE.md, hooks",
        Source::Prompts => "what you typed or pasted",
        Source::EarlierOutput => "the model's text, read again",
        Source::ToolResults => "files read, commands' output",
        Source::Unexplained => "context that the logs lack",
        Source::Output => "the model writing and thinking",
        Source::CacheMisses => "context written a second time",
        Source::Advisor => "further replies within a reply",
        Source::Searches => "web searches",
    }
}

/// The largest, on one line.
fn shares(cost: BySource) -> Block {
    let largest = cost.largest_first().into_iter().take(3);
    let share =
        |(source, usd): (Source, f64)| format!("{} {}", source.name(), percent(usd / cost.total()));
    Block::fact("By source", largest.map(share))
}

fn change(number: usize, item: &Item, spent: &Spent) -> Vec<Block> {
    let words = Words::of(&item.change);
    let saving = Tone::Good.of(saving(item.saved_usd, spent));
    let ranked = Tone::Strong.of(format!("{number}. {}", words.title));
    let headline = match item.change.basis() {
        Basis::PriceOnly => Tone::Strong.of(words.title) + ": saves " + saving + ", by price alone",
        Basis::Ceiling => ranked + ": saves up to " + saving,
        Basis::Arithmetic | Basis::SameWork => ranked + ": saves " + saving,
    };
    let action = match &item.setting {
        Some(setting) => Block::Paste(words::one_line(&setting.json)),
        None => Block::sentence(words.habit.unwrap_or_default()),
    };
    vec![
        Block::sentence(headline),
        Block::sentence(words.evidence),
        Block::sentence(Tone::Quiet.of(format!("Assumes {}.", words.assumes))),
        action,
    ]
}

/// A subscriber pays no list prices, so for them the share comes first.
fn saving(saved: Range, spent: &Spent) -> String {
    let range = |show: &dyn Fn(f64) -> String| match [saved.low, saved.high].map(show) {
        [low, high] if low == high => low,
        [low, high] => format!("{low} to {high}"),
    };
    let (dollars, share) = (range(&usd), range(&|amount| percent(amount / spent.usd())));
    if spent.is_mostly_subscription() {
        format!("{share} of your usage")
    } else {
        format!("{dollars} ({share})")
    }
}

/// Where the settings go, or why there is no advice.
fn verdict(advice: &Advice) -> Option<Text> {
    let (spent, items) = (&advice.spent, &advice.advice);
    if items.is_empty() && !spent.is_enough_history() {
        let replies = counted(spent.replies, "reply");
        return Some(
            format!(
                "With {replies} there is too little history to tell; it takes {ENOUGH_REPLIES}."
            )
            .into(),
        );
    }
    if items.is_empty() {
        let smallest = usd(spent.smallest_saving());
        return Some(
            format!(
                "Nothing is clearly worth changing: no further change would have saved {smallest}."
            )
            .into(),
        );
    }
    let settings = items.iter().filter_map(|item| item.setting.as_ref());
    let files: BTreeSet<&str> = settings.map(|setting| &*setting.file).collect();
    let merge = match Vec::from_iter(files).as_slice() {
        [] => None,
        [file] => Some(format!("Merge settings into {file}.")),
        files => Some(format!(
            "Merge each setting into the file that has its key now, or else into your own: {}.",
            files.join(", ")
        )),
    };
    let overlap = (items.len() > 1).then(|| "The savings overlap.".into());
    let sentences: Vec<String> = merge.into_iter().chain(overlap).collect();
    (!sentences.is_empty()).then(|| sentences.join(" ").into())
}

/// Where there is no advice, a costly list of skills is still worth a look.
fn skill_list(advice: &Advice) -> Option<Text> {
    let cost = advice.spent.on_listing_skills();
    (advice.advice.is_empty() && cost >= advice.spent.smallest_saving()).then(|| {
        let cost = usd(cost);
        format!("Listing your skills cost {cost}; /skills switches off any that you do not need.")
            .into()
    })
}

/// Changes that would have made no difference are left out, and so is a cache lifetime that was in use all along.
fn tried(advice: &Advice) -> Option<Text> {
    let (spent, mut losing, mut taken) = (&advice.spent, Vec::new(), Vec::new());
    for item in &advice.rejected {
        let (name, saved) = (Words::of(&item.change).name, item.saved_usd.low);
        let share = saved / spent.usd();
        match item.rejection {
            _ if share.abs() < 0.001 || !spent.is_enough_history() => {}
            Some(Rejection::AlreadyTaken) if saved >= spent.smallest_saving() => taken.push(name),
            Some(Rejection::CostsMore | Rejection::TooSmall) if saved < 0.0 => {
                losing.push(format!("{name} (costs {} more)", percent(-share)));
            }
            Some(Rejection::TooSmall) => losing.push(format!("{name} (saves {})", usd(saved))),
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

/// Whole, but for a small share.
fn percent(share: f64) -> String {
    let percent = share * 100.0;
    one_decimal(if percent < 10.0 {
        percent
    } else {
        percent.round()
    }) + "%"
}
