//! Budgets in words: the command's screen, the warnings, and what a stop says.

use serde_json::{Value, json};

use super::document::{Block, Document, Tone};
use super::facts::round_usd;
use super::limits::clock;
use super::messages::{cost, cost_or_zero};
use super::number::{counted, one_decimal, usd};
use crate::analysis::budget::{BudgetUse, WARNING_SHARE};
use crate::analysis::news::spending::Spent;
use crate::config::budget::{Allowance, BudgetSpan};
use crate::model::calendar::{Calendar, timestamp};
use crate::model::price::settled;

/// `$20`, `$20.50` or `90%`.
pub fn allowance(allowance: Allowance) -> String {
    match allowance {
        Allowance::Usd(amount) => round_usd(amount),
        Allowance::Percent(percent) => one_decimal(percent) + "%",
    }
}

/// `$12.40` or `57%`. None while no limit has been read.
pub fn used(one: &BudgetUse) -> Option<String> {
    match one.budget.allowance {
        Allowance::Usd(_) => Some(cost_or_zero(&one.spent)),
        Allowance::Percent(_) => Some(one_decimal(one.used?) + "%"),
    }
}

/// `$12.40 of $20`
fn used_of_allowance(one: &BudgetUse) -> String {
    let allowed = allowance(one.budget.allowance);
    match (used(one), one.budget.allowance) {
        (Some(used), Allowance::Usd(_)) => format!("{used} of {allowed}"),
        (Some(used), _) => format!("{used} of the 7-day limit, with {allowed} allowed"),
        (None, _) => format!("{allowed} of the 7-day limit (not read yet)"),
    }
}

/// A meter for each budget, and what they leave out.
pub fn blocks(all: &[BudgetUse], calendar: &Calendar) -> Vec<Block> {
    let meter = |one: &BudgetUse| {
        let tone = if one.share() >= WARNING_SHARE {
            Tone::Alarm
        } else {
            Tone::Strong
        };
        let mut note = tone.of(used_of_allowance(one))
            + if one.budget.stops {
                ", set to stop Claude"
            } else {
                ", only warns"
            };
        if let Some(at) = one.resets_at {
            note = note + Tone::Quiet.of(format!(", resets {}", clock(at, calendar)));
        }
        Block::Meter {
            label: one.budget.span.to_string().into(),
            share: one.share().min(1.0),
            note,
        }
    };
    let unpriced = all.iter().map(|one| one.spent.unpriced_replies).max();
    let unpriced = unpriced.filter(|&replies| replies > 0).map(uncounted);
    all.iter()
        .map(meter)
        .chain(unpriced.map(Block::sentence))
        .collect()
}

pub fn uncounted(replies: i64) -> String {
    format!(
        "Not counted in the budget: {} of a model with no price. `xptally doctor` says how to add one.",
        counted(replies, "reply")
    )
}

pub fn document(
    all: &[BudgetUse],
    month: &Spent,
    projection: Option<f64>,
    calendar: &Calendar,
) -> Document {
    let mut document = Document::default();
    document.section(blocks(all, calendar));
    if all.is_empty() {
        document.section([
            Block::sentence("There is no budget. This one would stop Claude at $50 a day:"),
            Block::Paste("xptally budget day 50 --stop".into()),
        ]);
    }
    document.section(cost(month).map(|so_far| {
        let more = if month.unpriced_replies > 0 { "+" } else { "" };
        let pace = projection.map(|end| format!(" At this pace it ends at ≈{}{more}.", usd(end)));
        Block::sentence(format!(
            "This month has cost {so_far} so far.{}",
            pace.unwrap_or_default()
        ))
    }));
    document
}

pub fn json(all: &[BudgetUse], month: &Spent, projection: Option<f64>) -> Value {
    let row = |one: &BudgetUse| {
        json!({
            "span": one.budget.span,
            "unit": match one.budget.allowance {
                Allowance::Usd(_) => "usd",
                Allowance::Percent(_) => "percent",
            },
            "limit": one.budget.allowance.number(),
            "used": one.used.map(settled),
            "stop": one.budget.stops,
            "reached": one.is_reached(),
            "unpriced_replies": one.spent.unpriced_replies,
            "resets_at": one.resets_at.map(|at| timestamp(at).to_string()),
        })
    };
    json!({
        "budgets": Vec::from_iter(all.iter().map(row)),
        "month_usd": settled(month.usd),
        "month_projected_usd": projection.map(settled),
    })
}

fn name(one: &BudgetUse) -> &'static str {
    match one.budget.span {
        BudgetSpan::Session => "this session's budget",
        BudgetSpan::Day => "today's budget",
        BudgetSpan::Week => "this week's budget",
        BudgetSpan::Month => "this month's budget",
    }
}

/// For the summary.
pub fn warning(one: &BudgetUse) -> String {
    let state = match one.is_reached() {
        true => format!("You have reached {}", name(one)),
        false => format!(
            "You have used {}% of {}",
            (one.share() * 100.0) as i64,
            name(one)
        ),
    };
    format!("{state}: {}", used_of_allowance(one))
}

/// Why no request was made, and what to type to go on.
pub fn stop(one: &BudgetUse) -> String {
    let command = format!("/xptally:budget {}", one.budget.span);
    let used = one.used.unwrap_or(0.0);
    let raised = match one.budget.allowance {
        Allowance::Usd(_) => Some(format!("{}", (used * 1.5).ceil())),
        Allowance::Percent(_) => {
            (used < 100.0).then(|| format!("{}%", (used + 5.0).ceil().min(100.0)))
        }
    };
    let raise = raised.map(|amount| format!("To raise it: {command} {amount} --stop\n"));
    format!(
        "xptally stopped Claude at {}: {}.\n{}To lift it: {command} off",
        name(one),
        used_of_allowance(one),
        raise.unwrap_or_default()
    )
}

/// The only words that a budget sends the model.
pub fn wrap_up(one: &BudgetUse) -> String {
    let left = one.budget.allowance.number() - one.used.unwrap_or(0.0);
    let left = match one.budget.allowance {
        Allowance::Usd(_) => usd(left),
        Allowance::Percent(_) => format!("{}% of the 7-day limit", one_decimal(left)),
    };
    format!(
        "The user set a spending limit, and {left} is left of {}. After that you will be stopped. \
         Wrap up: finish what is half done, and say what remains.",
        name(one)
    )
}
