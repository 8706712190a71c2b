//! An audit as text. Every list is cut to a few rows, so the report stays a page or two whatever the transcript.

mod compactions;
mod page;
mod source;
mod tags;
mod tools;
mod usage;

use super::Paint;
use crate::audit::Audit;
use page::Page;

pub fn render(audit: &Audit, paint: Paint) -> String {
    let page = Page {
        audit,
        evidence: audit.evidence.as_ref(),
        paint,
    };
    let sections = [
        ("Source", page.source()),
        ("Usage", page.usage()),
        ("Tags", page.tags()),
        ("Reminders and the next reply", page.after_reminders()),
        ("Tools", page.tools()),
        ("Compactions", page.compactions()),
        ("Names that compactions dropped", page.dropped_names()),
        ("How to read this", page.rules()),
    ];
    let shown = sections.iter().filter(|(_, body)| !body.is_empty());
    shown
        .map(|(title, body)| format!("{}\n{body}", paint.bold(title)))
        .collect::<Vec<_>>()
        .join("\n")
}

impl Page<'_> {
    fn rules(&self) -> String {
        let closing = format!(
            "`--json` lists everything in full. Generated at {}.",
            self.audit.generated_at
        );
        self.audit
            .rules
            .into_iter()
            .chain([&*closing])
            .map(|rule| self.paint.paragraph(2, rule))
            .collect()
    }
}
