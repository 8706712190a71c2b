//! How a day, week or month compares with the usual, and why it differs.

use crate::analysis::query::By;
use crate::analysis::report::{Difference, Factor, Period, Report, Usual};
use crate::view::document::{Block, Text, Tone};
use crate::view::names::distinct_ends;
use crate::view::number::{counted, exact, one_decimal, short, usd};

/// Such as "3× your usual $4.00 for a week".
pub fn ratio(usual: &Usual) -> Text {
    let period: &str = usual.period.into();
    let size = match usual.ratio {
        _ if usual.is_ordinary() => "about".into(),
        ratio @ 1.0.. => format!("{}×", one_decimal(ratio)),
        ratio => format!("{:.0}% of", ratio * 100.0),
    };
    let figure = match usual.why {
        Some(_) => usd(usual.cost_usd),
        None => format!("{} XP", short(usual.xp)),
    };
    let point = if usual.is_partial {
        "by this point of"
    } else {
        "for"
    };
    Tone::Strong.of(size) + format!(" your usual {figure} {point} a {period}")
}

/// The ratio, what it rests on, and where the cost changed most.
pub fn against_the_usual(usual: &Usual) -> Vec<Text> {
    let periods = counted(usual.periods as i64, usual.period.into());
    let mut items = vec![ratio(usual), format!("median of {periods}").into()];
    if let Some(change) = &usual.change {
        let name = match change.by {
            By::Repo => distinct_ends(change.among.iter().map(|path| &**path))[&*change.key],
            _ => &change.key,
        };
        let (by, amount) = (change.by, more_or_less(change.usd));
        items.push(format!("the largest change is {by} {name}, with {amount}").into());
    }
    items
}

/// None unless the period has replies and a cost that needs explaining.
fn reasons(report: &Report) -> Option<(&Usual, [Difference; 5])> {
    let usual = report.usual.as_ref().filter(|usual| !usual.is_ordinary())?;
    let why = usual.why.as_ref().filter(|_| report.whole.replies > 0)?;
    Some((usual, why.largest_first()))
}

/// The largest reason, in one sentence.
pub fn lead(report: &Report) -> Option<Block> {
    let (usual, [largest, ..]) = reasons(report)?;
    let period: &str = usual.period.into();
    let subject = match (usual.is_partial, usual.period) {
        (true, Period::Day) => "Today has cost ".into(),
        (true, _) => format!("This {period} has cost "),
        (false, _) => format!("That {period} cost "),
    };
    let (now, before) = (largest.now.round() as i64, largest.usual.round() as i64);
    let figures = match largest.factor {
        Factor::Replies => format!(": {} against about {}", exact(now), exact(before.max(1))),
        Factor::Context | Factor::Output => {
            format!(": {} tokens a reply against {}", short(now), short(before))
        }
        Factor::Misses | Factor::Prices => String::new(),
    };
    let amount = more_or_less(report.whole.usd() - usual.cost_usd);
    let text = Text::from(subject) + Tone::Strong.of(amount);
    Some(Block::sentence(
        text + format!(
            " than usual, above all because of {}{figures}.",
            words(largest)
        ),
    ))
}

pub fn why(report: &Report) -> Block {
    let all = reasons(report).into_iter().flat_map(|(_, all)| all);
    let items = all.filter(|one| one.usd.abs() >= 0.005).map(|one| {
        let sign = if one.usd > 0.0 { "+" } else { "" };
        format!("{} {sign}{}", words(one), usd(one.usd))
    });
    Block::fact("Why", items)
}

/// `command` is the one that made this report.
pub fn look_closer(report: &Report, command: &str) -> Option<Block> {
    let (_, [largest, ..]) = reasons(report).filter(|_| report.listing.is_none())?;
    let by = match largest.factor {
        Factor::Replies | Factor::Output => By::Session,
        Factor::Context => By::Source,
        Factor::Misses => By::Miss,
        Factor::Prices => By::Model,
    };
    let command = Tone::Command.of(format!("{command} --by {by}"));
    Some(Block::sentence(Text::from("To look closer: ") + command))
}

fn words(difference: Difference) -> &'static str {
    let (more, less) = match difference.factor {
        Factor::Replies => ("more replies", "fewer replies"),
        Factor::Context => ("larger contexts", "smaller contexts"),
        Factor::Output => ("more output", "less output"),
        Factor::Misses => ("more cache misses", "fewer cache misses"),
        Factor::Prices => ("dearer models", "cheaper models"),
    };
    if difference.usd > 0.0 { more } else { less }
}

fn more_or_less(amount: f64) -> String {
    let direction = if amount > 0.0 { "more" } else { "less" };
    format!("{} {direction}", usd(amount.abs()))
}
