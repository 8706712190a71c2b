//! An audit's reminders and mentions, and the replies that followed them.

use super::page::{FEW, Page, SOME, counter_heading, with_counters};
use crate::audit::spread::{Sample, Spread};
use crate::audit::usage::ReminderRow;
use crate::model::totals::COUNTERS;
use crate::text::escape;
use crate::transcript::reminders::Class;
use crate::view::number::{counted, exact, short};
use crate::view::report::tag_counts;
use crate::view::table;

impl Page<'_> {
    pub(super) fn tags(&self) -> String {
        let audit = self.audit;
        let mut text = self.line("Reminders", tag_counts(&audit.totals.reminders, self.paint))
            + &self.line("Mentions", tag_counts(&audit.totals.mentions, self.paint));
        let names = audit
            .texts
            .iter()
            .map(|(text, hits)| (format!("\"{}\"", self.name(text)), hits));
        let names: Vec<_> = names
            .chain(audit.tags.iter().map(|(tag, hits)| (self.name(tag), hits)))
            .collect();
        let rows = names.into_iter().map(|(name, hits)| {
            vec![
                name,
                exact(hits.occurrences),
                exact(hits.records_with_match),
            ]
        });
        text += &self.listing(
            &["with copies", "occurrences", "records"],
            rows,
            1,
            SOME + audit.texts.len(),
            ".tags",
        );
        let Some(evidence) = self.evidence else {
            return text;
        };
        // One of each name, the rarest first, since those are what people come looking for.
        let mut found: Vec<_> = evidence.occurrences.iter().collect();
        found.sort_by_key(|each| {
            (
                audit.tags.get(&each.name).map(|hits| hits.occurrences),
                &each.name,
                each.counts_as == Some(Class::Copy),
            )
        });
        found.dedup_by_key(|each| &each.name);
        for each in found.iter().take(FEW) {
            let class = each.counts_as.map_or("text", <&str>::from);
            let heading = format!(
                "{} {class} in {} {}",
                self.at(&each.location),
                self.name(&each.record_kind),
                escape(&each.path)
            );
            let excerpt = format!(
                "{}{}{}",
                escape(&each.before),
                self.paint.notable(format!("[{}]", self.name(&each.name))),
                escape(&each.after)
            );
            text += &format!(
                "  {}\n    {excerpt}\n",
                self.paint.dim(self.paint.cut_end(&heading, 96))
            );
        }
        if evidence.occurrences_not_listed > 0 {
            let count = counted(evidence.occurrences_not_listed, "occurrence");
            text += &self.line(
                "Not listed",
                [format!("{count} past the limit, all of them counted")],
            );
        }
        text + &self.rest(
            evidence.occurrences.len(),
            found.len().min(FEW),
            ".occurrences",
        )
    }

    pub(super) fn after_reminders(&self) -> String {
        let pair = |row: &ReminderRow| {
            let cells = [
                self.at(&row.location),
                self.name(row.attachment.as_ref().unwrap_or(&row.tag)),
            ];
            row.next_reply.as_ref().map_or_else(
                || [&cells[..], &["no reply".into()]].concat(),
                |reply| with_counters(cells.clone(), reply.tokens),
            )
        };
        let pairs = self
            .evidence
            .map_or(&[][..], |evidence| &evidence.reminders)
            .iter()
            .map(pair);
        let mut text = self.listing(
            &counter_heading(&["at", "reminder"]),
            pairs,
            2,
            FEW,
            ".reminders",
        );
        let spreads: Vec<&Spread> = self
            .audit
            .after_reminders
            .iter()
            .filter(|spread| spread.after_reminder.replies > 0)
            .collect();
        for spread in spreads.iter().take(2) {
            let stretch = format!(
                "{}, {}, after {}",
                self.name(&spread.agent),
                self.name(&spread.model),
                counted(spread.compactions_before, "compaction")
            );
            let rows = [
                ("after one", &spread.after_reminder),
                ("others", &spread.others),
            ]
            .map(|(label, sample)| sample_row(label, sample));
            text += &format!(
                "  {stretch}: median (range)\n{}",
                table::with_heading(self.paint, &counter_heading(&["", "replies"]), rows, 1)
            );
        }
        text + &self.rest(spreads.len(), 2, ".after_reminders")
    }
}

fn sample_row(label: &str, sample: &Sample) -> Vec<String> {
    let range = |counter: &str| {
        sample.ranges.get(counter).map_or("-".into(), |range| {
            format!(
                "{} ({}-{})",
                short(range.median.round() as i64),
                short(range.min),
                short(range.max)
            )
        })
    };
    [label.into(), exact(sample.replies as i64)]
        .into_iter()
        .chain(COUNTERS.map(range))
        .collect()
}
