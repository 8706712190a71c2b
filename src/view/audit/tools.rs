//! An audit's tool calls, and whether each has its result.

use super::page::{FEW, Page, SOME};
use crate::view::number::exact;

impl Page<'_> {
    pub(super) fn tools(&self) -> String {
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
}
