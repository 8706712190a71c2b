//! A replay as text: what it will run, and what came of it.

use std::path::Path;

use super::number::{counted, exact};
use super::{Paint, table};
use crate::context::replay::plan::Plan;
use crate::context::replay::verdict::{Conclusion, Measure, Verdict};
use crate::context::replay::{Side, client};
use crate::text::escape;

const QUESTION_WIDTH: usize = 100;

/// Of the environment only the names are shown, since a value may be a key.
pub fn announcement(plan: &Plan, results: &Path, paint: Paint) -> String {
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
            paint.cut_end(&escape(question), QUESTION_WIDTH)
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

pub fn conclusion(conclusion: &Conclusion, pairs: usize, paint: Paint) -> String {
    let cells = |row: &Measure| {
        let sign = if row.difference > 0 { "+" } else { "" };
        vec![
            paint.cut_end(&escape(&row.measure), 32),
            exact(row.a.median),
            exact(row.a.spread()),
            exact(row.b.median),
            exact(row.b.spread()),
            format!("{sign}{}", exact(row.difference)),
        ]
    };
    let title = format!("medians of {}", counted(pairs as i64, "pair"));
    let heading = [
        &title,
        "A",
        "spread",
        "B",
        "spread",
        paint.glyph("A − B", "A - B"),
    ];
    let table = table::with_heading(paint, &heading, conclusion.measures.iter().map(cells), 1);
    let verdict = match conclusion.verdict {
        Verdict::ASaves => paint.good("A saves"),
        Verdict::NoSaving => paint.bold("no saving"),
        Verdict::NoClearDifference => paint.bold("no clear difference"),
        Verdict::NotComparable => paint.alarm("not comparable"),
    };
    let paragraphs = |indent: usize, texts: &[String]| -> String {
        texts
            .iter()
            .map(|text| paint.paragraph(indent, &escape(text)))
            .collect()
    };
    format!(
        "{table}\nVerdict: {verdict}\n{}\n{}",
        paragraphs(2, &conclusion.reasons),
        paragraphs(0, &conclusion.notes)
    )
}
