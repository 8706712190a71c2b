//! The doctor's findings as text.

use super::Style;
use super::backfill::gap_line;
use super::number::{counted, exact};
use crate::analysis::doctor::{Diagnosis, Finding, Recovery, Status};
use crate::os::text::escape;

const EXAMPLES_SHOWN: usize = 3;

pub fn render(diagnosis: &Diagnosis, style: Style) -> String {
    let mut text = diagnosis
        .repair
        .as_ref()
        .map(|repair| format!("{}\n{}\n", style.bold("Repair"), recovery(repair)))
        .unwrap_or_default();
    for findings in diagnosis.findings.chunk_by(|a, b| a.area == b.area) {
        text += &format!("{}\n", style.bold(findings[0].area));
        text.extend(findings.iter().map(|each| finding(each, style)));
        text += "\n";
    }
    match diagnosis
        .findings
        .iter()
        .filter(|finding| finding.status == Status::Action)
        .count() as i64
    {
        0 => text + "Nothing needs action.\n",
        count => text + &format!("{} to act on.\n", counted(count, "finding")),
    }
}

pub fn finding(finding: &Finding, style: Style) -> String {
    let mark = match finding.status {
        Status::Ok => style.good("ok  "),
        Status::Note => style.notable("note"),
        Status::Action => style.alarm("FIX "),
    };
    let mut text = format!("  {mark}  {}\n", escape(&finding.message));
    let examples = finding
        .details
        .iter()
        .map(|detail| escape(detail))
        .chain(finding.examples.iter().map(gap_line));
    text.extend(
        examples
            .take(EXAMPLES_SHOWN)
            .map(|example| format!("        {}\n", style.dim(example))),
    );
    text.extend(
        finding
            .advice
            .iter()
            .map(|advice| style.paragraph(8, &format!("{} {}", style.arrow(), escape(advice)))),
    );
    text
}

fn recovery(repair: &Recovery) -> String {
    let mut lines = vec![match &repair.damage {
        Some(damage) => {
            format!("The ledger was damaged ({damage}), so a new one was built and checked.")
        }
        None => "The ledger was sound.".into(),
    }];
    for source in &repair.sources {
        if source.replies > 0 {
            lines.push(format!(
                "Restored {} from {}.",
                counted(source.replies, "reply"),
                source.path
            ));
        }
        if let Some(problem) = &source.problem {
            lines.push(format!("{} is no sound copy: {problem}.", source.path));
        }
    }
    lines.push(format!(
        "Read the logs again and recovered {} from them.",
        counted(repair.replies_from_logs, "reply")
    ));
    if repair.replies_lost > 0 {
        let lost = counted(repair.replies_lost, "reply");
        lines.push(format!(
            "Lost {lost} that no copy has: replies whose logs are deleted are not recovered."
        ));
    }
    if repair.damage.is_some() {
        lines.push("If only the damaged part held a reminder or a tool call, that is gone.".into());
    }
    if let Some(folder) = &repair.set_aside {
        lines.push(format!("Set the damaged files aside in {folder}."));
    }
    lines.push(format!(
        "The ledger holds {} and {} XP.",
        counted(repair.totals.replies, "reply"),
        exact(repair.totals.xp())
    ));
    lines
        .iter()
        .map(|line| format!("  {}\n", escape(line)))
        .collect()
}
