//! The doctor's findings as a document.

use super::backfill::gap_line;
use super::document::{Block, Document, Text, Tone};
use super::number::{counted, exact};
use crate::analysis::doctor::{Diagnosis, Finding, Recovery, Status};

const EXAMPLES_SHOWN: usize = 3;

pub fn document(diagnosis: &Diagnosis) -> Document {
    let mut document = Document::default();
    if let Some(repair) = &diagnosis.repair {
        let lines = recovery(repair).into_iter().map(Block::Paste);
        document.section([Block::heading("Repair")].into_iter().chain(lines));
    }
    for findings in diagnosis.findings.chunk_by(|a, b| a.area == b.area) {
        let heading = Block::heading(findings[0].area.to_string());
        document.section([heading].into_iter().chain(findings.iter().map(finding)));
    }
    let faults = diagnosis
        .findings
        .iter()
        .filter(|finding| finding.status == Status::Action);
    document.section([Block::sentence(match faults.count() as i64 {
        0 => "Nothing needs action.".into(),
        count => format!("{} to act on.", counted(count, "finding")),
    })]);
    document
}

pub fn finding(finding: &Finding) -> Block {
    let examples = finding.examples.iter().map(gap_line);
    let details = finding.details.iter().cloned().chain(examples);
    Block::Item {
        mark: match finding.status {
            Status::Ok => Tone::Good.of("ok  "),
            Status::Note => Tone::Notable.of("note"),
            Status::Action => Tone::Alarm.of("FIX "),
        },
        text: finding.message.as_str().into(),
        details: details.take(EXAMPLES_SHOWN).collect(),
        remark: finding
            .advice
            .as_deref()
            .map(|advice| Text::from("→ ") + advice),
    }
}

fn recovery(repair: &Recovery) -> Vec<String> {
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
}
