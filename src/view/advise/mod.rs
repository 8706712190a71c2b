//! `xptally advise`: where the money went, and what to change.

mod json;
mod words;

use std::collections::BTreeSet;

pub use json::Json;
pub use words::Words;

use super::document::{Block, Column, Document, Kind, Table, Text, Tone, Value};
use super::number::{counted, one_decimal, usd};
use crate::analysis::money::advice::{
    Advice, Basis, ENOUGH_REPLIES, Item, MOST_ADVICE, Range, Rejection, Spent,
};
use crate::analysis::money::{BySource, Part, Source};
use crate::model::calendar::{Calendar, Window};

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
    let count = advice.advice.len();
    let by_source = match count {
        ..=2 => Block::Table(sources(spent).keep(LISTED_SOURCES)),
        _ => shares(spent.sources),
    };
    let rereading = (count <= 3).then(|| rereading(spent));
    let head = [opening(spent, span), by_source].into_iter();
    document.section(head.chain(rereading).chain(start_up(spent)));
    let mut changes = changes(advice, count < MOST_ADVICE).sections;
    if count > 3 {
        document.section(changes.drain(..count).flatten());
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

/// The changes that would have paid, and then those that would not. Without room, one clause says what they all assume.
pub fn changes(advice: &Advice, has_room: bool) -> Document {
    let mut document = Document::default();
    for (place, item) in advice.advice.iter().enumerate() {
        document.section(change(place + 1, item, &advice.spent, has_room));
    }
    let closing = match advice.advice[..] {
        [] => why_none(&advice.spent),
        _ => how_to_apply(&advice.advice, has_room)
            .into_iter()
            .chain(too_little_history(&advice.spent).filter(|_| has_room))
            .collect(),
    };
    let closing = closing.into_iter().map(Text::from).chain(tried(advice));
    document.section(closing.map(Block::Sentence));
    document
}

pub fn opening(spent: &Spent, span: &str) -> Block {
    let cost = Value::cost(Some(spent.usd()), !spent.unpriced_models.is_empty());
    let verb = match spent.is_mostly_subscription() {
        true => "would have cost",
        false => "cost",
    };
    let usage = Text::from(format!("Your usage {span} {verb} "));
    Block::sentence(usage + Tone::Strong.of(cost.shown(false)) + " at list prices.")
}

pub fn rereading(spent: &Spent) -> Block {
    let share = percent(spent.rereading_usd / spent.usd());
    Block::sentence(format!(
        "Across all sources, {share} of the cost went on re-reading context."
    ))
}

/// No change that is tried makes it smaller, so it needs a word of its own where it is the largest source.
pub fn start_up(spent: &Spent) -> Option<Block> {
    let (largest, _) = *spent.sources.largest_first().first()?;
    let what = "Start-up is the system prompt and tools; fewer MCP servers or plugins shrink it.";
    (largest == Source::StartUp).then(|| Block::sentence(what))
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

fn change(number: usize, item: &Item, spent: &Spent, has_room: bool) -> Vec<Block> {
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
    let assumes = has_room.then(|| Tone::Quiet.of(format!("Assumes {}.", words.assumes)));
    let sentences = [headline, words.evidence.into()].into_iter().chain(assumes);
    sentences.map(Block::Sentence).chain([action]).collect()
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

/// A figure alone, in the unit that savings have.
fn amount(dollars: f64, spent: &Spent) -> String {
    match spent.is_mostly_subscription() {
        true => saving(Range::exactly(dollars), spent),
        false => usd(dollars),
    }
}

/// Where there is no advice, a costly list of skills is still worth a look.
fn why_none(spent: &Spent) -> Vec<String> {
    let (listing, smallest) = (spent.on_listing_skills(), spent.smallest_saving());
    let skills = (listing >= smallest).then(|| {
        let cost = amount(listing, spent);
        format!("Listing your skills cost {cost}; /skills switches off any that you do not need.")
    });
    let smallest = amount(smallest, spent);
    let verdict = too_little_history(spent).unwrap_or_else(|| match skills {
        Some(_) => format!("No other change would have saved {smallest}."),
        None => {
            format!(
                "Nothing is clearly worth changing: no further change would have saved {smallest}."
            )
        }
    });
    skills.into_iter().chain([verdict]).collect()
}

fn too_little_history(spent: &Spent) -> Option<String> {
    let replies = counted(spent.replies, "reply");
    (!spent.is_enough_history()).then(|| {
        format!(
            "With {replies} there is too little history to say more; it takes {ENOUGH_REPLIES}."
        )
    })
}

fn how_to_apply(items: &[Item], has_room: bool) -> Option<String> {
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
    let overlap = match has_room {
        true => "The savings overlap.",
        false => "The savings overlap, and assume that the work stays the same.",
    };
    let overlap = (items.len() > 1).then(|| overlap.into());
    let sentences: Vec<String> = merge.into_iter().chain(overlap).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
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
            Some(Rejection::TooSmall) => {
                losing.push(format!("{name} (saves {})", amount(saved, spent)))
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

/// Whole, but for a small share.
fn percent(share: f64) -> String {
    let percent = share * 100.0;
    one_decimal(if percent < 10.0 {
        percent
    } else {
        percent.round()
    }) + "%"
}
