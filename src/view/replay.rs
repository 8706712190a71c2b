//! A replay as text: what it will run, and what came of it.

use std::path::Path;

use super::Style;
use super::compare::with_verdict;
use super::document::{Column, Document, Table, Tone, Value};
use super::number::{counted, exact};
use crate::context::replay::client;
use crate::context::replay::plan::ReplayPlan;
use crate::context::replay::plan::Side;
use crate::context::replay::verdict::{Conclusion, Measure, ReplayVerdict};
use crate::os::text::escape;

const QUESTION_WIDTH: usize = 100;

/// Of the environment only the names are shown, since a value may be a key.
pub fn announcement(plan: &ReplayPlan, results: &Path, style: Style) -> String {
    let sessions = i64::from(plan.pairs) * 2;
    let mut lines = vec![format!(
        "This runs {} of sessions with {} each, {} in all, and spends your tokens.",
        counted(plan.pairs.into(), "pair"),
        counted(plan.questions.len() as i64, "question"),
        counted(sessions * plan.questions.len() as i64, "turn"),
    )];
    for (question, number) in plan.questions.iter().zip(1..) {
        lines.push(format!(
            "  {number}. {}",
            style.cut_end(&escape(question), QUESTION_WIDTH)
        ));
    }
    lines.push(format!(
        "Each session is: {} {}",
        plan.client.display(),
        client::FLAGS.join(" ")
    ));
    for side in [Side::A, Side::B] {
        let condition = plan.condition(side);
        lines.push(format!("  {side}  in {}", condition.folder.display()));
        if !condition.flags.is_empty() {
            lines.push(format!("     with {}", condition.flags.join(" ")));
        }
        if !condition.env.is_empty() {
            let names: Vec<&str> = condition.env.keys().map(String::as_str).collect();
            lines.push(format!("     setting {}", names.join(", ")));
        }
    }
    lines.push(format!("The results go to {}", results.display()));
    lines.iter().map(|line| escape(line) + "\n").collect()
}

pub fn document(conclusion: &Conclusion, pairs: usize) -> Document {
    let title = format!("medians of {}", counted(pairs as i64, "pair"));
    let numbers = ["A", "spread", "B", "spread", "A − B"].map(Column::number);
    let columns = [Column::text(&title)].into_iter().chain(numbers);
    let table = Table::new(columns, conclusion.measures.iter().map(cells));
    let verdict = match conclusion.verdict {
        ReplayVerdict::ASaves => Tone::Good.of("A saves"),
        ReplayVerdict::NoSaving => Tone::Strong.of("no saving"),
        ReplayVerdict::NoClearDifference => Tone::Strong.of("no clear difference"),
        ReplayVerdict::NotComparable => Tone::Alarm.of("not comparable"),
    };
    with_verdict(table, verdict, &conclusion.reasons, &conclusion.notes)
}

fn cells(row: &Measure) -> Vec<Value> {
    let sign = if row.difference > 0 { "+" } else { "" };
    vec![
        Value::text(&row.measure),
        Value::Count(row.a.median),
        Value::Count(row.a.spread()),
        Value::Count(row.b.median),
        Value::Count(row.b.spread()),
        Value::Text(format!("{sign}{}", exact(row.difference))),
    ]
}
