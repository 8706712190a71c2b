//! An audit's tokens: by model and agent, by the wrong rules, and in its largest replies.

use super::page::{FEW, Page, SOME, counter_heading, with_counters};
use crate::audit::usage::ReplyRow;
use crate::model::totals::Tokens;
use crate::view::number::exact;
use crate::view::table;

impl Page<'_> {
    pub(super) fn usage(&self) -> String {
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
}
