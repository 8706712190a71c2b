//! An audit's reminders and mentions, and the replies that followed them.

use super::parts::{FEW, SOME, at, columns, counter_columns, listing, more, with_counters};
use crate::context::audit::spread::Sample;
use crate::context::audit::usage::ReminderRow;
use crate::context::audit::{Audit, Evidence};
use crate::model::totals::COUNTERS;
use crate::transcript::reminders::Class;
use crate::view::document::{Block, Table, Text, Tone, Value};
use crate::view::facts;
use crate::view::names::cut;
use crate::view::number::{counted, short};

const SPREADS: usize = 2;

pub fn blocks(audit: &Audit) -> Vec<Block> {
    if audit.tags.is_empty() && audit.texts.is_empty() && audit.totals.reminders.is_empty() {
        return vec![Block::sentence("None.")];
    }
    let mut blocks = vec![
        facts::tags("Reminders", &audit.totals.reminders),
        facts::tags("Only quoted", &audit.totals.mentions),
    ];
    let texts = audit
        .texts
        .iter()
        .map(|(text, hits)| (format!("\"{text}\""), hits));
    let tags = audit.tags.iter().map(|(tag, hits)| (tag.to_string(), hits));
    let rows = texts.chain(tags).map(|(name, hits)| {
        vec![
            Value::Text(name),
            Value::Count(hits.occurrences),
            Value::Count(hits.records_with_match),
        ]
    });
    let columns = columns(&["with copies"], &["occurrences", "records"]);
    blocks.extend(listing(columns, rows, SOME + audit.texts.len(), ".tags"));
    blocks.extend(
        audit
            .evidence
            .iter()
            .flat_map(|evidence| excerpts(audit, evidence)),
    );
    blocks
}

/// One of each name, the rarest first, since those are what people come looking for.
fn excerpts(audit: &Audit, evidence: &Evidence) -> Vec<Block> {
    let mut found: Vec<_> = evidence.occurrences.iter().collect();
    found.sort_by_key(|each| {
        let count = audit.tags.get(&each.name).map(|hits| hits.occurrences);
        (count, &each.name, each.counts_as == Some(Class::Copy))
    });
    found.dedup_by_key(|each| &each.name);
    found.truncate(FEW);
    let mut blocks = Vec::new();
    for each in &found {
        let class = each.counts_as.map_or("text", <&str>::from);
        let place = format!("{class} in {} {}", each.record_kind, each.path);
        let name = Tone::Notable.of(format!("[{}]", cut(&each.name, 30)));
        let excerpt = Text::from(&*each.before) + name + &*each.after;
        blocks.push(Block::fact(
            &at(&each.location),
            [Tone::Quiet.of(cut(&place, 80)), excerpt],
        ));
    }
    let left = evidence.occurrences_not_listed;
    let note = format!(
        "{} past the limit, all of them counted",
        counted(left, "occurrence")
    );
    blocks.push(Block::fact("Not listed", (left > 0).then_some(note)));
    blocks.extend(more(
        evidence.occurrences.len() - found.len(),
        ".occurrences",
    ));
    blocks
}

pub fn after_reminders(audit: &Audit) -> Vec<Block> {
    let pair = |row: &ReminderRow| {
        let name = row.attachment.as_ref().unwrap_or(&row.tag);
        let cells = [Value::Text(at(&row.location)), Value::text(name)];
        match &row.next_reply {
            Some(reply) => with_counters(cells, reply.tokens),
            None => cells
                .into_iter()
                .chain(COUNTERS.map(|_| Value::Unknown("-")))
                .collect(),
        }
    };
    let pairs = audit
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.reminders)
        .map(pair);
    let mut blocks = listing(
        counter_columns(&["at", "reminder"], &[]),
        pairs,
        FEW,
        ".reminders",
    );
    let mut spreads = audit
        .after_reminders
        .iter()
        .filter(|spread| spread.after_reminder.replies > 0);
    for spread in spreads.by_ref().take(SPREADS) {
        let (agent, model) = (cut(&spread.agent, 30), cut(&spread.model, 30));
        let compactions = counted(spread.compactions_before, "compaction");
        let rows = [
            sample_row("after one", &spread.after_reminder),
            sample_row("others", &spread.others),
        ];
        blocks.extend([
            Block::sentence(format!(
                "{agent}, {model}, after {compactions}: median (range)"
            )),
            Block::Table(Table::new(counter_columns(&[""], &["replies"]), rows)),
        ]);
    }
    blocks.extend(more(spreads.count(), ".after_reminders"));
    blocks
}

fn sample_row(label: &str, sample: &Sample) -> Vec<Value> {
    let range = |counter: &str| {
        sample
            .ranges
            .get(counter)
            .map_or(Value::Unknown("-"), |range| {
                let [median, min, max] =
                    [range.median.round() as i64, range.min, range.max].map(short);
                Value::Text(format!("{median} ({min}-{max})"))
            })
    };
    let start = [Value::text(label), Value::Count(sample.replies as i64)];
    start.into_iter().chain(COUNTERS.map(range)).collect()
}
