//! The colours of series, as the style sheet's classes. A source has the same one everywhere.

use crate::analysis::money::Source;

/// For the largest series of any other chart.
pub const RANKED: [&str; 6] = ["blue", "amber", "green", "pink", "sky", "vermilion"];
const REST: &str = "grey";

fn of_source(name: &str) -> Option<&'static str> {
    let source = Source::ALL.iter().find(|source| source.name() == name)?;
    Some(match source {
        Source::StartUp => "sky",
        Source::Summaries => "indigo",
        Source::Reminders => "amber",
        Source::Prompts => "pink",
        Source::EarlierOutput => "mint",
        Source::ToolResults => "blue",
        Source::Unexplained => REST,
        Source::Output => "green",
        Source::CacheMisses => "vermilion",
        Source::Advisor => "olive",
        Source::Searches => "wine",
    })
}

/// None unless every name is that of a source.
pub fn of_sources<'a>(names: impl Iterator<Item = &'a str>) -> Option<Vec<&'static str>> {
    names.map(of_source).collect()
}

pub fn of_series<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<&'static str> {
    let by_rank = |(rank, _)| RANKED.get(rank).copied().unwrap_or(REST);
    of_sources(names.clone()).unwrap_or_else(|| names.enumerate().map(by_rank).collect())
}
