//! An audit as text. Every list is cut to a few rows, so the report stays a page or two whatever the transcript.

use std::collections::BTreeMap;

use super::messages::{COUNTER_LABELS, compaction_effect};
use super::number::{bytes, counted, exact, short};
use super::report::tag_counts;
use super::{Paint, table};
use crate::audit::spread::{Sample, Spread};
use crate::audit::usage::{ReminderRow, ReplyRow};
use crate::audit::{Audit, Evidence, Location};
use crate::model::totals::{COUNTERS, Tokens};
use crate::text::escape;
use crate::transcript::reminders::Class;

const INDENT: usize = 16;
const FEW: usize = 3;
const SOME: usize = 6;
const NAMES: usize = 40;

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

struct Page<'a> {
    audit: &'a Audit,
    evidence: Option<&'a Evidence>,
    paint: Paint,
}

fn with_counters(cells: impl IntoIterator<Item = String>, tokens: Tokens) -> Vec<String> {
    cells
        .into_iter()
        .chain(tokens.counters().map(exact))
        .collect()
}

fn counter_heading<'a>(titles: &[&'a str]) -> Vec<&'a str> {
    [titles, &COUNTER_LABELS].concat()
}

impl Page<'_> {
    fn source(&self) -> String {
        let (audit, source) = (self.audit, &self.audit.source);
        let mut size = vec![
            bytes(source.bytes),
            counted(source.lines, "line"),
            counted(source.parsed_records, "record"),
            counted(source.bad_lines, "bad line"),
        ];
        if source.unfinished_last_line.is_some() {
            size.push("the last line is unfinished".into());
        }
        size.push(
            if source.grew_meanwhile {
                "grew while it was read"
            } else {
                "did not grow meanwhile"
            }
            .into(),
        );
        let agents = &audit.subagent_sources;
        let sums = [
            counted(agents.len() as i64, "file"),
            bytes(agents.iter().map(|file| file.bytes).sum()),
            counted(agents.iter().map(|file| file.bad_lines).sum(), "bad line"),
        ];
        let window = [("from", audit.from), ("before", audit.to)]
            .into_iter()
            .filter_map(|(word, time)| Some(format!("{word} {}", time?)));
        let gaps = source
            .gaps
            .iter()
            .map(|gap| format!("line {}: {}", gap.line, escape(&gap.detail)));
        [
            source
                .path
                .iter()
                .map(|path| {
                    format!(
                        "{}{}\n",
                        self.paint.dim(format!("{:INDENT$}", "  File")),
                        escape(path)
                    )
                })
                .collect(),
            self.line("SHA-256", [source.sha256.clone()]),
            self.line("Read", size),
            self.line("Not counted", self.first(gaps, SOME)),
            self.line("Subagents", sums.into_iter().filter(|_| !agents.is_empty())),
            self.line("Window", window),
            self.line("Kinds", self.commonest(&source.record_kinds, SOME)),
            self.line("Clients", self.commonest(&source.client_versions, FEW)),
        ]
        .concat()
    }

    fn usage(&self) -> String {
        let (totals, usage) = (&self.audit.totals, &self.audit.usage);
        let row = |label: String, replies: String, tokens: Tokens| {
            with_counters([label, replies, exact(tokens.xp())], tokens)
        };
        let models = usage.by_model.iter().take(SOME).map(|(model, used)| {
            row(
                format!("  {}", self.name(model)),
                exact(used.replies),
                used.tokens,
            )
        });
        let rules = [
            ("if all lines", usage.other_rules.all_lines),
            ("if first line", usage.other_rules.first_line),
            ("if last line", usage.other_rules.last_line),
        ];
        let rows = [row("counted".into(), exact(totals.replies), totals.tokens)]
            .into_iter()
            .chain(models);
        let rows = rows.chain(rules.map(|(rule, tokens)| row(rule.into(), String::new(), tokens)));
        let mut text = table::with_heading(
            self.paint,
            &counter_heading(&["", "replies", "XP"]),
            rows,
            1,
        ) + &self.rest(usage.by_model.len(), SOME, ".usage.by_model");
        text += &self.agents();
        let doubts = [
            (usage.replies_without_id, "without an id"),
            (usage.unfinished_replies, "unfinished"),
            (usage.replies_whose_versions_differ, "whose versions differ"),
            (usage.conflicts, "in conflict"),
        ];
        text += &self.line(
            "Replies",
            doubts.map(|(count, what)| format!("{} {what}", exact(count))),
        );
        let Some(evidence) = self.evidence else {
            return text;
        };
        let differing = evidence.replies.iter().filter(|row| row.versions_differ);
        text += &self.line(
            "Line chosen",
            self.first(
                differing.map(|row| format!("{} {}", self.name(&row.key), self.at(&row.location))),
                FEW,
            ),
        );
        text += &self.line(
            "Other usage",
            self.commonest(&evidence.usage_elsewhere, FEW),
        );
        let reply = |row: &ReplyRow| {
            with_counters(
                [self.at(&row.location), self.name(&row.key)],
                row.reply.usage.tokens,
            )
        };
        text + &self.listing(
            &counter_heading(&["largest", "reply"]),
            evidence.largest_replies.iter().map(reply),
            2,
            20,
            ".replies",
        )
    }

    /// Nothing for a session without subagents.
    fn agents(&self) -> String {
        let mut agents: Vec<_> = self.audit.usage.by_agent.iter().collect();
        if agents.len() < 2 {
            return String::new();
        }
        agents.sort_by_key(|(_, used)| std::cmp::Reverse(used.tokens.xp()));
        let rows = agents.into_iter().map(|(agent, used)| {
            with_counters(
                [
                    self.name(agent),
                    exact(used.replies),
                    exact(used.tokens.xp()),
                ],
                used.tokens,
            )
        });
        self.listing(
            &counter_heading(&["agent", "replies", "XP"]),
            rows,
            1,
            FEW + 1,
            ".usage.by_agent",
        )
    }

    fn tags(&self) -> String {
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

    fn after_reminders(&self) -> String {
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

    fn tools(&self) -> String {
        let mut mix: Vec<_> = self.audit.tools.iter().collect();
        mix.sort_by_key(|(_, used)| std::cmp::Reverse(used.result_bytes));
        let mix = mix.into_iter().map(|(class, used)| {
            vec![
                self.name(class),
                exact(used.calls),
                exact(used.result_bytes as i64),
            ]
        });
        let mut agents: Vec<_> = self.audit.completeness.iter().collect();
        agents.sort_by_key(|row| {
            row.calls_without_result + row.results_without_call + row.subagents_without_file == 0
        });
        let agents = agents.into_iter().map(|row| {
            let counts = [
                row.tool_calls,
                row.calls_without_result,
                row.results_without_call,
                row.subagents_without_file,
            ];
            [self.name(&row.agent)]
                .into_iter()
                .chain(counts.map(exact))
                .collect()
        });
        let others = self
            .audit
            .other_tools
            .iter()
            .map(|(tool, used)| (tool.clone(), used.calls))
            .collect();
        self.listing(&["class", "calls", "result bytes"], mix, 1, 8, ".tools")
            + &self.line("Other calls", self.commonest(&others, SOME))
            + &self.listing(
                &[
                    "agent",
                    "calls",
                    "no result",
                    "no call",
                    "missing subagents",
                ],
                agents,
                1,
                FEW,
                ".completeness",
            )
    }

    fn compactions(&self) -> String {
        let rows = self.audit.compactions.iter().map(|row| {
            vec![
                self.at(&row.location),
                self.name(&row.compaction.trigger),
                compaction_effect(&row.compaction, self.paint),
            ]
        });
        self.listing(&["at", "trigger", "tokens"], rows, 3, FEW, ".compactions")
    }

    /// Of the latest compactions, whose losses still matter.
    fn dropped_names(&self) -> String {
        let losses = self
            .evidence
            .map_or(&[][..], |evidence| &evidence.dropped_names);
        let mut text = String::new();
        for loss in &losses[losses.len().saturating_sub(FEW)..] {
            let time = loss
                .time
                .map_or("at an unknown time".into(), |time| time.to_string());
            let names = counted(loss.names() as i64, "name");
            text += &format!(
                "  {time}: kept {} of {names}\n",
                exact(loss.kept.len() as i64)
            );
            if !loss.dropped.is_empty() {
                let shown = &loss.dropped[..loss.dropped.len().min(NAMES)];
                text += &self.paint.paragraph(4, &escape(&shown.join(", ")));
                text += &self.rest(loss.dropped.len(), NAMES, ".dropped_names");
            }
        }
        text + &self.rest(losses.len(), FEW, ".dropped_names")
    }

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

    fn name(&self, text: &str) -> String {
        self.paint.cut_end(&escape(text), 30)
    }

    fn at(&self, location: &Location) -> String {
        format!(
            "{}:{}",
            self.paint.cut_end(&escape(&location.agent), 14),
            location.line
        )
    }

    fn line(&self, label: &str, items: impl IntoIterator<Item = String>) -> String {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.paint.labelled(&format!("  {label}"), INDENT, items)
        } else {
            String::new()
        }
    }

    fn first(&self, mut items: impl Iterator<Item = String>, most: usize) -> Vec<String> {
        let mut shown: Vec<String> = items.by_ref().take(most).collect();
        shown.extend(
            Some(items.count())
                .filter(|&left| left > 0)
                .map(|left| format!("{} more", exact(left as i64))),
        );
        shown
    }

    fn commonest(&self, counts: &BTreeMap<String, i64>, most: usize) -> Vec<String> {
        let mut sorted: Vec<_> = counts.iter().collect();
        sorted.sort_by_key(|(_, count)| -**count);
        self.first(
            sorted.into_iter().map(|(name, count)| {
                format!(
                    "{} {}",
                    self.paint.cut_end(&escape(name), 50),
                    exact(*count)
                )
            }),
            most,
        )
    }

    fn listing(
        &self,
        heading: &[&str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
        text_columns: usize,
        most: usize,
        field: &str,
    ) -> String {
        match rows.len() {
            0 => String::new(),
            all => {
                table::with_heading(self.paint, heading, rows.take(most), text_columns)
                    + &self.rest(all, most, field)
            }
        }
    }

    fn rest(&self, all: usize, shown: usize, field: &str) -> String {
        let note = |left: usize| {
            format!(
                "  {}\n",
                self.paint.dim(format!(
                    "and {} more: --json | jq {field}",
                    exact(left as i64)
                ))
            )
        };
        all.checked_sub(shown)
            .filter(|&left| left > 0)
            .map(note)
            .unwrap_or_default()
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
